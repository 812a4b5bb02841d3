"""Importing from the whale-pal plugin. Its revisions differ, so it is read leniently, and only ever read."""

import os
from itertools import product
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.whale_pal import cards, configuration, state, tables
from vaultmem.importers.whale_pal.common import Job, Json, dig, read_object
from vaultmem.notes.store import NoteStore
from vaultmem.reports import WhalePalImport
from vaultmem.translation import marked, tr

_PLUGIN_NAMES = ("whale-pal", "persona-framework")


def find_data(dsh_home: Path, profile: str | None) -> Path:
    """Find whale-pal's data folder, under either of the names that the plugin has had."""
    profiles = [profile] if profile else ["desktop", "default"]
    folders = [dsh_home / plugin / name for plugin, name in product(_PLUGIN_NAMES, profiles)]
    for folder in folders:
        if folder.is_dir():
            return folder
    raise InputError(
        tr("There is no whale-pal data in {folders}; give its folder, or --profile.", folders=folders[0])
    )


def import_whale_pal(store: NoteStore, data: Path, notes: Path | None = None) -> WhalePalImport:
    """Import it all in one change set. `notes` is whale-pal's vault, if its configuration names another."""
    if not any((data / name).is_file() for name in ("config.json", "state.json")):
        raise InputError(
            tr(
                "{data} has neither config.json nor state.json, so it is not whale-pal's data folder.",
                data=data,
            )
        )
    config = read_object(data / "config.json")
    remembered = read_object(data / "state.json")
    job = Job(store, f"whale-pal:{remembered.get('createdAt', '')}")
    vault = notes or _configured_vault(config)
    with store.change(marked("import whale-pal")):
        configuration.bring(job, config, remembered)
        state.bring(job, remembered, data)
        if vault and vault.is_dir():
            tables.bring(job, vault)
            cards.bring(job, vault)
        elif vault:
            job.leave(
                tr(
                    "its vault {vault} is not there, so neither ledger nor cards; name it with --notes",
                    vault=vault,
                )
            )
        if (data / "progress.json").exists():
            job.leave(tr("progress.json: a workflow here belongs to one conversation, so begin it again"))
    return WhalePalImport(job.imported, job.already_there, job.renumbered, tuple(job.left_out))


def _configured_vault(config: Json) -> Path | None:
    stated = dig(config, "knowledge.vaultPath")
    return Path(str(stated).replace("\\", os.sep)) if stated else None
