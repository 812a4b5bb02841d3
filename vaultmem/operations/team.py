"""Sharing a project's rules, decisions and lessons with teammates, through a Markdown file."""

from contextlib import nullcontext
from pathlib import Path

from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.importers.team import exporting, file_format
from vaultmem.importers.team.file_format import TeamFile
from vaultmem.importers.team.importing import Importer
from vaultmem.importers.text_file import read_text
from vaultmem.memory import scopes
from vaultmem.memory.caller import Caller
from vaultmem.notes import projects
from vaultmem.notes.schema import COMPANION
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import TeamExport, TeamImport
from vaultmem.storage import files
from vaultmem.translation import marked, reason_for, tr

USUAL_NAME = "TEAM-MEMORY.md"


def usual_file(directory: str) -> Path:
    """Give the team file at the top of the checkout that holds a directory."""
    start = Path(directory).resolve()
    return (scopes.checkout_around(start) or start) / USUAL_NAME


def export(
    vault: OpenVault, caller: Caller, directory: str, file: Path | None, *, preview: bool = False
) -> TeamExport:
    """Write the memory of a directory's project to a team file, or update that. With no file, only give the text."""
    caller.require_person()
    scope = _project_at(vault, directory)
    existing = _to_update(file) if file else None
    done = exporting.export(vault.store, scope, directory, existing)
    if not (existing or done.changes):
        nothing = tr(
            "{project} has no rules, decisions or lessons to export.", project=projects.name_of(scope)
        )
        raise NotFoundError("\n".join([nothing, *done.left_out]))
    if file and done.changes_the_file and not preview:
        _write(file, done.text)
    return done


def import_file(
    vault: OpenVault,
    caller: Caller,
    directory: str,
    file: Path,
    *,
    takes_theirs: bool = False,
    preview: bool = False,
) -> TeamImport:
    """Read a team file into a directory's project, as one change."""
    caller.require_person()
    store = vault.store
    _project_at(vault, directory)
    parsed = file_format.parse(read_text(file), str(file))
    parsed.id = parsed.id or file_format.id_for(file.name.casefold())
    with store.dry_run() if preview else nullcontext(), store.change(marked("import a team file")):
        scope = scopes.parse_scope(store, projects.PREFIX + directory)
        return Importer(store, scope, parsed, takes_theirs=takes_theirs).run()


def _project_at(vault: OpenVault, directory: str) -> str:
    scope = scopes.directory_scope(vault.store, directory)
    if scope == COMPANION:
        raise InputError(tr("This is a companion directory, which belongs to no project."))
    return scope


def _to_update(file: Path) -> TeamFile | None:
    """Read the file that is there, if any. One that no export has made is not ours to write."""
    text = read_text(file) if file.exists() else ""
    if not text.strip():
        return None
    if not file_format.is_exported(text):
        raise InputError(
            tr("{file} was not made by an export, so it is left alone. Name another file.", file=file)
        )
    return file_format.parse(text, str(file))


def _write(file: Path, text: str) -> None:
    """Write UTF-8 with the line endings that the file has, so that a diff shows only what changed."""
    try:
        if b"\r\n" in (files.read_if_present(file) or b""):
            text = text.replace("\n", "\r\n")
        file.parent.mkdir(parents=True, exist_ok=True)
        files.replace_file(file.resolve(), text.encode())
    except OSError as error:
        raise StorageError(
            tr("{file} cannot be written: {reason}.", file=file, reason=reason_for(error))
        ) from error
