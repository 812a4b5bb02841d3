"""Importing from the whale-pal plugin. Its revisions differ, so it is read leniently, and only ever read."""

import os
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.whale_pal import cards, configuration, state, tables
from vaultmem.importers.whale_pal.common import Job, dig, read_object
from vaultmem.notes.store import NoteStore
from vaultmem.reports import WhalePalImport
from vaultmem.translation import marked, tr


def find_data(dsh_home: Path, profile: str | None) -> Path:
    folders = [
        dsh_home / plugin / name
        for plugin in ("whale-pal", "persona-framework")
        for name in ([profile] if profile else ["desktop", "default"])
    ]
    if found := [folder for folder in folders if folder.is_dir()]:
        return found[0]
    raise InputError(
        tr("There is no whale-pal data in {folders}; give its folder, or --profile.", folders=folders[0])
    )


def import_whale_pal(store: NoteStore, data: Path, notes: Path | None = None) -> WhalePalImport:
    """One change set. `notes` is whale-pal's vault, if that is not where its configuration says."""
    if not any((data / name).is_file() for name in ("config.json", "state.json")):
        raise InputError(
            tr(
                "{data} has neither config.json nor state.json, so it is not whale-pal's data folder.",
                data=data,
            )
        )
    config, remembered = read_object(data / "config.json"), read_object(data / "state.json")
    job = Job(store, f"whale-pal:{remembered.get('createdAt', '')}")
    stated = dig(config, "knowledge.vaultPath")
    vault = notes or (Path(str(stated).replace("\\", os.sep)) if stated else None)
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
