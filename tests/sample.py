"""Generates `sample_vault/` from an invented conversation: `python -m tests.sample`."""

import os
import shutil
import tempfile

from tests.support.helpers import PROJECT, Clock, talk, write
from vaultmem.engine import Engine
from vaultmem.records import ledger, memories
from vaultmem.records.setup import set_up

OWN_NOTES = {
    "Projects/Export rewrite.md": "---\ntags: [work/ledgerly]\n---\nThe CSV export times out past 200,000 rows.\n",
    "生活/周末菜单.md": "番茄牛腩、清炒芥蓝。牛腩要提前一晚解冻。 #做饭\n",
}


def generate(vault):
    for path, text in OWN_NOTES.items():
        write(vault, path, text)
    with Engine(vault, clock=Clock()) as engine:
        store = engine.store
        set_up(store)
        said = talk(store, "Keep replies short, please. 不要客服腔。", "Understood.", source="sample:1")
        memories.add(
            store, "Keep replies short, with no customer-service tone.", "preference", sources=[said[0].link]
        )
        ledger.add(store, "Moved the export to streaming writes.", "task")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["VAULTMEM_HOME"]:
        shutil.rmtree(PROJECT / "sample_vault", ignore_errors=True)
        generate(PROJECT / "sample_vault")
