"""Looking after the vault as a whole. All of it is for the person alone."""

from collections.abc import Callable, Sequence
from pathlib import Path

from vaultmem.errors import InputError, NotFoundError
from vaultmem.forgetting import execution
from vaultmem.forgetting.execution import about_held as about_held
from vaultmem.maintenance import doctor, moving, plugin, undo_log
from vaultmem.maintenance.doctor import Finding as Finding
from vaultmem.maintenance.git import Committer
from vaultmem.memory import scopes
from vaultmem.memory.caller import Caller
from vaultmem.notes import projects
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Change, Forgetting
from vaultmem.search.index import IndexReport as IndexReport
from vaultmem.translation import counted, tr


def examine(
    vault: OpenVault, caller: Caller, *, fix: bool, redact: bool = False
) -> tuple[list[Finding], list[Finding]]:
    """What was repaired, and what is found then."""
    caller.require_person()
    repaired = doctor.fix(vault.store, vault.index) if fix else []
    if redact and (changed := execution.redact_stored(vault.store, vault.index)):
        repaired.append(
            Finding(
                "credentials",
                tr("Passwords and keys were taken out of {notes}.", notes=counted(changed, "note")),
            )
        )
    return repaired, [*doctor.examine(vault.store, vault.index), *plugin.examine(vault.root)]


def changes(
    vault: OpenVault, caller: Caller, record_id: str | None, *, with_recording: bool = False
) -> list[Change]:
    caller.require_person()
    return undo_log.changes(vault.store, record_id, with_recording=with_recording)


def undo(vault: OpenVault, caller: Caller, target: str | None) -> Change:
    caller.require_person()
    return undo_log.undo(vault.store, target)


def forget(
    vault: OpenVault,
    caller: Caller,
    target: str,
    *,
    as_text: bool = False,
    words: Sequence[str] = (),
    preview: bool = False,
) -> Forgetting:
    caller.require_person()
    if preview:
        return execution.preview(vault.store, target, as_text=as_text, words=words)
    return execution.forget(vault.store, vault.index, target, as_text=as_text, words=words)


def move(vault: OpenVault, caller: Caller, destination: Path) -> moving.Move:
    caller.require_person()
    return moving.move(vault.store, destination)


def update_index(vault: OpenVault, caller: Caller, *, rebuild: bool) -> tuple[IndexReport, dict[str, str]]:
    """With what is wrong with each note that could be indexed only in part."""
    caller.require_person()
    report = vault.index.rebuild() if rebuild else vault.index.catch_up()
    vault.index.tidy()
    return report, vault.index.problems()


def watch(vault: OpenVault, caller: Caller, report: Callable[[IndexReport], None]) -> None:
    """Keep the index current and the memory folder committed, in the background."""
    caller.require_person()
    vault.watch(report)
    Committer(vault.store).start()


def ask_for_catch_up(vault: OpenVault, caller: Caller) -> int:
    caller.require_person()
    return plugin.ask_for_catch_up(vault.store)


def join_projects(vault: OpenVault, caller: Caller, old: str, directory: str) -> str:
    """Give a directory the memory of the project that was at another path. Returns their scope."""
    caller.require_person()
    store, old = vault.store, old.strip().strip('"').removeprefix(projects.PREFIX)
    with store.change("join"):
        known = projects.with_scope(store, projects.PREFIX + old)
        kept = known.text("scope") if known else scopes.project_scope(store, old)
        if not store.catalog.in_scope(kept) or kept == GLOBAL:
            raise NotFoundError(tr("No project is known at {old}.", old=old))
        if scopes.directory_scope(store, directory) == COMPANION:
            raise InputError(tr("This is a companion directory, which belongs to no project."))
        projects.join(store, kept, scopes.parse_scope(store, projects.PREFIX + directory))
    return kept
