"""Bringing in what other programs recorded. A preview is the same work, with the commit left out."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from vaultmem.importers import chat, whale_pal
from vaultmem.maintenance.plugin import dsh_home
from vaultmem.memory import scopes
from vaultmem.memory.caller import Caller
from vaultmem.notes.schema import GLOBAL
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import ChatImport, WhalePalImport
from vaultmem.search.index import Progress, no_progress


def import_chat(
    vault: OpenVault,
    caller: Caller,
    file: Path,
    fields: Mapping[str, str] | None = None,
    *,
    by_day: bool = False,
    scope: str = GLOBAL,
    preview: bool = False,
    progress: Progress = no_progress,
) -> ChatImport:
    caller.require_person()
    store, found = vault.store, chat.read_chat(file, fields, by_day=by_day)
    with store.dry_run() if preview else nullcontext(), progress(len(found)) as advance:
        return chat.import_chat(store, found, advance, scopes.parse_scope(store, scope))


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
        folder = data or whale_pal.find_data(dsh_home(), profile)
        return whale_pal.import_whale_pal(vault.store, folder, notes)
