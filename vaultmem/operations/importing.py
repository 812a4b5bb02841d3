"""Bringing in what other programs recorded."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers import chat, exports, other_plugins, whale_pal
from vaultmem.importers.chat_log import ChatLog
from vaultmem.importers.other_plugins import Source as Source
from vaultmem.memory import scopes, session_scope
from vaultmem.memory.caller import Caller
from vaultmem.notes import transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.operations import agents
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import ChatImport, WhalePalImport
from vaultmem.search.index import Progress, no_progress
from vaultmem.translation import tr


def import_chat(
    vault: OpenVault,
    caller: Caller,
    file: Path,
    fields: Mapping[str, str] | None = None,
    *,
    by_day: bool = False,
    scope: str | None = None,
    preview: bool = False,
    progress: Progress = no_progress,
) -> ChatImport:
    """Import a chat log or an export as sessions. `fields` and `by_day` are only for a chat log.

    Without a `scope`, a chat log is global, and an export is private until learning has judged each chat.
    """
    caller.require_person()
    store = vault.store
    log = None if exports.is_export(file) else ChatLog(file, fields, by_day=by_day)
    if not log and (fields or by_day):
        raise InputError(
            tr("{file} is an export, and --field and --by-day are only for a chat log.", file=file)
        )
    with store.dry_run() if preview else nullcontext():
        default = GLOBAL if log else COMPANION
        written_to = default if scope is None else scopes.parse_scope(store, scope)
    # The importer makes its own preview, since a dry run would hold the whole import in memory.
    importer = chat.Importer(store, written_to, is_chosen=scope is not None, preview=preview)
    if log:
        return importer.import_log(log, progress)
    return importer.import_export(file, progress)


def change_scope(vault: OpenVault, caller: Caller, scope: str, session_ids: Sequence[str] = ()) -> int:
    """Move these imported chats, or all, with what was learned from them. Returns how many were changed."""
    caller.require_person()
    store = vault.store
    named = [transcripts.get(store, session_id) for session_id in session_ids]
    for session in named:
        if transcripts.host_of(session) != session_scope.IMPORTED_HOST:
            raise InputError(tr("{id} is not an imported chat.", id=session.id))
    sessions = named or transcripts.sessions(store, session_scope.IMPORTED_HOST)
    scope = scopes.parse_scope(store, scope)
    moving = session_scope.needing_move(store, sorted({session.id for session in sessions}), scope)
    session_scope.move(store, moving, scope)
    return len(moving)


def import_whale_pal(
    vault: OpenVault,
    caller: Caller,
    data: Path | None,
    profile: str | None,
    notes: Path | None,
    *,
    preview: bool,
) -> WhalePalImport:
    caller.require_person()
    with vault.store.dry_run() if preview else nullcontext():
        folder = data or whale_pal.find_data(agents.installer(agents.DSH).home(), profile)
        return whale_pal.import_whale_pal(vault.store, folder, notes)


def find_other_plugins(caller: Caller) -> list[Source]:
    caller.require_person()
    return other_plugins.find(agents.installer(agents.DSH).home())


def import_other_plugin(
    vault: OpenVault, caller: Caller, source: Source, *, preview: bool = False
) -> ChatImport | WhalePalImport:
    """Import what `find_other_plugins` found. headwater is a companion, so its chats get that scope."""
    if source.plugin == other_plugins.WHALE_PAL:
        return import_whale_pal(vault, caller, source.path, None, None, preview=preview)
    fields = other_plugins.headwater_fields(source.path)
    return import_chat(vault, caller, source.path, fields, by_day=True, scope=COMPANION, preview=preview)
