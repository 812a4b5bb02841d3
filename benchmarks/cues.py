"""Whether the needed memory comes up unasked. Run: python -m benchmarks.cues DATA"""

import json
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean
from typing import Any

import vaultmem
from benchmarks import common
from benchmarks.common import report
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

TARGETS = {"prefeval": 80, "coding": 80, "life-zh": 60, "quiet": 83}
SECTION_TOKENS = 300  # as if the vault had far outgrown the section


def outcomes(
    cases: list[dict[str, Any]], quiet: list[str], *, with_keywords: bool
) -> Iterator[tuple[str, bool, int]]:
    """In one vault: each message's set, whether its tail was right, and how long that was."""
    with common.scratch_vault() as folder, OpenVault(folder) as opened:
        set_up(opened.store)
        opened.store.configure({"prompt_tokens": SECTION_TOKENS})
        vm = vaultmem.VaultMemory(opened)
        names = [vm.remember(case["memory"], keywords=case["keywords"] * with_keywords).id for case in cases]
        for name, case in zip(names, cases, strict=True):
            given = vm.context(case["message"], folder)
            if name not in given.section:
                yield case["set"], name in given.tail, len(given.tail)
        for message in quiet:
            tail = vm.context(message, folder).tail
            yield "quiet", not tail, len(tail)


def main() -> None:
    data = json.loads((common.arguments(__doc__).parse_args().data / "cues.json").read_bytes())
    people = sorted({case["person"] for case in data["cases"] if "person" in case})
    for with_keywords in (True, False):
        results, lengths = defaultdict(list), []
        for person in people:
            cases = [case for case in data["cases"] if case.get("person", person) == person]
            for name, is_right, length in outcomes(cases, data["quiet"], with_keywords=with_keywords):
                results[name].append(is_right)
                lengths += [length] * (name != "quiet")
        label = "with keywords" if with_keywords else "text alone"
        for name, target in TARGETS.items():
            share = 100 * mean(results[name])
            judged = (f"at least {target}", share >= target) if with_keywords else ()
            report(f"{name}, {label}", f"{share:.0f} of 100 ({len(results[name])} trials)", *judged)
        report(f"memories in a tail, {label}", f"{mean(lengths):.1f}")

    together = list(outcomes(data["cases"], data["quiet"], with_keywords=True))
    for wanted in ("prefeval", "quiet"):
        share = 100 * mean(is_right for name, is_right, _ in together if name == wanted)
        report(f"{wanted}, all cases in one vault", f"{share:.0f} of 100")


if __name__ == "__main__":
    main()
