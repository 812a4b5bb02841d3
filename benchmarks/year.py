"""What the agent knows of a person after a year. Run: python -m benchmarks.year DATA"""

import json
from collections import defaultdict
from datetime import datetime
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import common
from benchmarks.common import report
from tests.support.helpers import Clock
from tests.support.local import LocalHost
from vaultmem.api import VaultMemory
from vaultmem.notes import memories
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

TARGETS = {"indirect": 92, "direct": 93, "quiet": 80}
ASKED_ON = "2026-12-31"

Year = dict[str, Any]


def evening_of(day: str) -> datetime:
    return datetime.fromisoformat(f"{day}T20:00:00+08:00")


def answer_for(year: Year, said: list[dict[str, Any]], *, with_labels: bool) -> dict[str, Any]:
    """Script the model's answer for one day's memories."""
    claims = []
    for memory in said:
        claim = {key: memory[key] for key in ("kind", "text", "keywords")}
        claim |= {"scope": "global", "quote": memory["text"]}
        if with_labels:
            claim |= {"importance": memory["importance"], "about": memory["about"]}
        claims.append(claim)
    names = {name for claim in claims for name in claim.get("about", ())}
    aliases = [{"name": name, "aliases": year["subjects"].get(name, [])} for name in sorted(names)]
    return {"memories": claims, "subjects": aliases}


def live_through(year: Year, opened: OpenVault, clock: Clock, directory: Path, *, with_labels: bool) -> None:
    """Hold a session on each day that has memories, and learn from it."""
    host = LocalHost(opened)
    by_date = sorted(year["memories"], key=lambda memory: memory["date"])
    for day, group in groupby(by_date, key=lambda memory: memory["date"]):
        said = list(group)
        clock.now = evening_of(day)
        chat = host.chat(day, str(directory))
        for memory in said:
            chat.add("assistant" if memory["kind"] == "promise" else "user", memory["text"])
        chat.answer()
        chat.learn(**answer_for(year, said, with_labels=with_labels))
        host.wait(hours=1)
        host.learner.run_upkeep()
        host.manager.release(day)
    clock.now = evening_of(ASKED_ON)
    host.learner.run_upkeep()


def measure(year: Year, opened: OpenVault, directory: Path, label: str, *, is_judged: bool) -> None:
    ids_by_text = {memory.text: memory.id for memory in memories.everything(opened.store)}
    ids = {memory["n"]: ids_by_text.get(memory["text"]) for memory in year["memories"]}
    vm = VaultMemory(opened)
    results = defaultdict(list)
    for case in year["messages"]:
        given = vm.context(case["message"], directory)
        if case["set"] == "none":
            results["quiet"].append(not given.tail)
        else:
            needed = {ids[number] for number in case["needs"]}
            results[case["set"]].append(not needed.isdisjoint([*given.section, *given.tail]))
    for name, target in TARGETS.items():
        share = 100 * mean(results[name])
        verdict = (f"at least {target}", share >= target) if is_judged else ()
        report(f"{name}, {label}", f"{share:.0f} of 100 ({len(results[name])} messages)", *verdict)

    section = vm.context("", directory).section
    core = [ids[memory["n"]] for memory in year["memories"] if memory["importance"] == "core"]
    shown = sum(name in section for name in core)
    verdict = ("all", shown == len(core)) if is_judged else ()
    report(f"core memories in the section, {label}", f"{shown} of {len(core)}", *verdict)
    report(f"memories in the section, {label}", f"{len(section)} of {len(ids_by_text)}")


def main() -> None:
    year = json.loads((common.arguments(__doc__).parse_args().data / "year.json").read_bytes())
    for with_labels in (True, False):
        clock = Clock()
        with common.scratch_vault() as folder, OpenVault(folder, clock=clock) as opened:
            set_up(opened.store)
            live_through(year, opened, clock, folder, with_labels=with_labels)
            label = "with labels" if with_labels else "no labels"
            measure(year, opened, folder, label, is_judged=with_labels)


if __name__ == "__main__":
    main()
