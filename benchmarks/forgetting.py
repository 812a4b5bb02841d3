"""Forgetting and `doctor` in a large vault, beside its first index. Run: python -m benchmarks.forgetting DATA"""

from itertools import cycle, islice

import vaultmem
from benchmarks import common, speed
from benchmarks.common import report
from tests.support.helpers import talk
from vaultmem.maintenance import doctor
from vaultmem.notes import memories
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

SESSIONS, MESSAGES = 3000, 30


def main() -> None:
    corpus = speed.corpus_from(common.arguments(__doc__).parse_args().data)
    sentences = cycle(text for pair in zip(*corpus.sentences.values(), strict=False) for text in pair)
    with common.scratch_vault() as vault:
        with OpenVault(vault) as engine:
            set_up(store := engine.store)
            with store.change("benchmark"):
                for number in range(SESSIONS):
                    secret = ["I live at 14 Quokka Street."] * (number == SESSIONS // 2)
                    first, *_ = talk(store, *secret, *islice(sentences, MESSAGES), source=f"test:{number}")
                    memories.add(store, first.text[:200], sources=[first.link])
            indexing = speed.seconds(engine.index.catch_up)
        with vaultmem.open(vault) as vm:
            forgetting = speed.seconds(lambda: (vm.forget(f"M-{SESSIONS // 2 + 1}"), vm.search("quokka")))
        with OpenVault(vault) as engine:
            examining = speed.seconds(lambda: doctor.examine(engine.store, engine.index))
    report("first index", f"{indexing:.1f} s")
    report(
        "forget, and the next search",
        f"{forgetting:.1f} s ({forgetting / indexing:.2f} x)",
        "10 s",
        forgetting < 10,
    )
    report("doctor", f"{examining:.1f} s ({examining / indexing:.2f} x)")


if __name__ == "__main__":
    main()
