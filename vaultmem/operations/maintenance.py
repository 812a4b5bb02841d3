"""Looking after the vault as a whole. All of it is for the person alone."""

from collections.abc import Sequence
from pathlib import Path

from vaultmem.errors import InputError, NotFoundError
from vaultmem.forgetting import execution
from vaultmem.forgetting.execution import about_held as about_held
from vaultmem.forgetting.plan import KEEPING_NONE
from vaultmem.forgetting.plan import Keeping as Keeping
from vaultmem.maintenance import doctor, moving, undo_log
from vaultmem.maintenance.findings import Finding as Finding
from vaultmem.memory import scopes
from vaultmem.memory.caller import Caller
from vaultmem.notes import projects, transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.operations import agents
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Change, Forgetting
from vaultmem.translation import counted, tr


def examine(
    vault: OpenVault, caller: Caller, *, fix: bool, redact: bool = False
) -> tuple[list[Finding], list[Finding]]:
    """Check the vault and its installations. Give what was repaired, and what is found after that."""
    caller.require_person()
    repaired = doctor.fix(vault.store, vault.index) if fix else []
    if redact:
        changed = execution.redact_stored(vault.store, vault.index)
        if changed:
            text = tr("Passwords and keys were taken out of {notes}.", notes=counted(changed, "note"))
            repaired.append(Finding("credentials", text))
    found = doctor.examine(vault.store, vault.index)
    for name in agents.NAMES:
        found.extend(agents.installer(name).examine(vault))
    return repaired, found


def changes(
    vault: OpenVault, caller: Caller, record_id: str | None, *, with_recording: bool = False
) -> list[Change]:
    caller.require_person()
    execution.follow_other_machines(vault.store, vault.index)
    return undo_log.changes(vault.store, record_id, with_recording=with_recording)


def undo(vault: OpenVault, caller: Caller, target: str | None) -> Change:
    caller.require_person()
    execution.follow_other_machines(vault.store, vault.index)  # or this could bring back what they forgot
    return undo_log.undo(vault.store, target)


def forget(
    vault: OpenVault,
    caller: Caller,
    target: str,
    *,
    as_text: bool = False,
    words: Sequence[str] = (),
    keeping: Keeping = KEEPING_NONE,
    preview: bool = False,
) -> Forgetting:
    caller.require_person()
    if preview:
        return execution.preview(vault.store, target, as_text=as_text, words=words, keeping=keeping)
    return execution.forget(vault.store, vault.index, target, as_text=as_text, words=words, keeping=keeping)


def move(vault: OpenVault, caller: Caller, destination: Path) -> moving.Move:
    caller.require_person()
    return moving.move(vault.store, destination)


def ask_for_catch_up(vault: OpenVault, caller: Caller) -> int:
    """Have each agent read the logs of its recorded sessions again, and count those sessions."""
    caller.require_person()
    sources = [session.text("source") for session in transcripts.sessions(vault.store)]
    count = 0
    for name in agents.NAMES:
        prefix = f"{name}:"
        session_ids = [source.removeprefix(prefix) for source in sources if source.startswith(prefix)]
        count += agents.installer(name).ask_for_catch_up(vault, session_ids)
    return count


def join_projects(vault: OpenVault, caller: Caller, old: str, directory: str) -> str:
    """Give a directory the memory of the project that was at another path. Returns their scope."""
    caller.require_person()
    store = vault.store
    old = old.strip().strip('"').removeprefix(projects.PREFIX)
    with store.change("join"):
        known = projects.with_scope(store, projects.PREFIX + old)
        kept = known.text("scope") if known else scopes.project_scope(store, old)
        if not store.catalog.in_scope(kept) or kept == GLOBAL:
            raise NotFoundError(tr("No project is known at {old}.", old=old))
        if scopes.directory_scope(store, directory) == COMPANION:
            raise InputError(tr("This is a companion directory, which belongs to no project."))
        projects.join(store, kept, scopes.parse_scope(store, projects.PREFIX + directory))
    return kept
