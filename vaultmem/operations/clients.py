"""Clients: agents other than the host's, which use the tools and have no recorded session."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.memory import scopes
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.notes import known_settings, projects
from vaultmem.notes.schema import COMPANION
from vaultmem.operations import outside_changes
from vaultmem.operations.vault import OpenVault
from vaultmem.settings import Settings, read_settings
from vaultmem.storage import files
from vaultmem.storage.home import choose_vault
from vaultmem.storage.inert import to_label
from vaultmem.storage.parsing import decode, parse_note, text_of
from vaultmem.text import printable, shorten
from vaultmem.translation import marked
from vaultmem.typed_paths import expanded

UNNAMED = "an MCP client"
NAME_CHARACTERS = 60
NO_PROJECT = (
    "No project is known: the client named none, or only the home folder or a drive's root. So only global memories "
    "are shown, and nothing can be kept for a project. Do not save a project's facts as global. Tell the user to open "
    "the project's folder, or to add `--directory DIR` after `vaultmem mcp` in the client's settings."
)


def is_project(directory: str) -> bool:
    """Tell whether a directory may be a project. Clients that have none start in the home folder or at a root."""
    if not directory:
        return False
    path = os.path.realpath(directory)
    return path != os.path.dirname(path) and not scopes.is_among(path, [os.path.expanduser("~")])


def require_project(caller: Caller) -> None:
    """Refuse a write that is meant for a project if there is none, since every project would be shown it."""
    caller.require_writing()
    if not caller.directory:
        raise InputError(NO_PROJECT)


def caller_for(vault: OpenVault, directory: str, name: str) -> Caller:
    """Describe a client: like a session in that directory, except that it is never a companion."""
    store = vault.store
    store.folder()  # if there is none, this says what to do
    refusal = ""
    if scopes.is_below(directory, store.settings.excluded_directories):
        refusal = marked("The user keeps this directory out of the memory, so nothing is written from it.")
    if scopes.directory_scope(store, directory) == COMPANION:
        # What is said there is a confidence, and any scope that it could write to would pass that on.
        directory, refusal = "", marked("This is a companion directory, so only DSH can write from it.")
    if not is_project(directory):
        directory = ""
    label = shorten(to_label(printable(store.clean(name[:1000]))), NAME_CHARACTERS) or UNNAMED
    caller = scopes.caller_in(store, directory, MODEL)
    return replace(caller, write_refusal=refusal, signature=label, is_confined=True)


def written_settings(vault: OpenVault) -> Settings | None:
    """Read the settings from their note alone, if it is sound and where it was. No other note is looked at."""
    path = known_settings.read(vault.root).path
    content = files.read_or_empty(vault.root.disk_path / path) if path else b""
    note = parse_note(decode(content, "replace"))
    if text_of(note.properties.get("vaultmem")) != "settings":
        return None
    settings, _ = read_settings(note.properties)
    return settings


def is_still_chosen(vault: OpenVault, given: Path | None) -> bool:
    """Tell whether an open vault is still there, and is the one that a command would open now."""
    return vault.path.is_dir() and vault.path == Path(expanded(choose_vault(given))).resolve()


def accept_outside_changes(vault: OpenVault, _caller: Caller) -> None:
    """Do as a session does before a turn, so that a memory that the person wrote has an id that holds."""
    outside_changes.accept(vault.store)


@contextmanager
def signed_change(vault: OpenVault, caller: Caller, cause: str) -> Iterator[None]:
    """A change set. A client has no message to cite, so what it writes or changes bears its name."""
    store = vault.store
    with store.change(cause) as change:
        if caller.signature and caller.scope.startswith(projects.PREFIX):  # recording does this for a session
            projects.register(store, scopes.project_path(caller.directory), caller.scope)
        yield
        for edit in change.edits() if caller.signature else ():
            if edit.type in ("memory", "ledger") and edit.after:  # an undo may remove a ledger entry
                change.edit(edit.path, {"changed_by" if edit.before else "written_by": caller.signature})
