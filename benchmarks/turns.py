"""What the plugin adds to a turn of the real host, with 10,000 notes. Run: python -m benchmarks.turns DATA

Two hosts run side by side on the scripted model, one with the plugin and one without, and take turns.
"""

import os
import re
import time
from contextlib import ExitStack, closing
from itertools import count
from statistics import median, quantiles

from benchmarks import common, speed
from benchmarks.common import report
from tests.support.dsh import Dsh
from tests.support.helpers import talk
from vaultmem.hosts.dsh.installer import plugin
from vaultmem.notes import memories
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

TURNS = 150
MEMORIES = 1000
THINKING_SECONDS = 0.15  # between turns; a person takes far longer
PASTED_LINES = 20_000  # 2 MB
TURNS_AFTER_PASTE = 20


def main() -> None:
    corpus = speed.corpus_from(common.arguments(__doc__).parse_args().data)
    sentences = [text for pair in zip(*corpus.sentences.values(), strict=False) for text in pair]
    # Real words of both languages, 14 to a memory.
    keywords = (
        re.findall(r"[a-z]{4,}|[一-鿿]{2}", " ".join(sentences[n : n + 8]))[:14] for n in count(MEMORIES, 3)
    )
    with common.scratch_vault() as vault, ExitStack() as stack:
        speed.write_notes(vault, corpus, 10_000 - MEMORIES)
        ours, bare = (
            stack.enter_context(closing(Dsh(vault.with_name(name), vault.with_name("user")))) for name in "ab"
        )
        os.environ["DSH_HOME"] = str(ours.home)
        with OpenVault(vault) as engine:
            set_up(engine.store)
            engine.store.configure({"max_facts": MEMORIES})
            with engine.store.change("benchmark"):
                for text in sentences[:MEMORIES]:
                    memories.add(engine.store, text[:200], keywords=next(keywords))
            talk(engine.store, *sentences[MEMORIES : 2 * MEMORIES], source="earlier:session")
            plugin.install("sdk", engine.path, "en")
        bare.start()
        ours.start()  # with no index yet, so the first turns run beside the first indexing

        def turn(host: Dsh, text: str) -> float:
            time.sleep(THINKING_SECONDS)
            return 1000 * speed.seconds(lambda: host.say("a", text))

        times = [(turn(ours, text), turn(bare, text)) for text in sentences[-TURNS - 1 :]]
        missed = "without waiting" in ours.command("a", "/vault status")

        line = "2026-03-09T14:05:00 INFO worker-7 request {0} for /api/v1/orders/{0} ended with status 200 in 12 ms\n"
        ours.say("pasting", "".join(map(line.format, range(PASTED_LINES))))
        beside_paste = [turn(ours, text) for text in sentences[:TURNS_AFTER_PASTE]]
    first, *added = (with_plugin - without for with_plugin, without in times)
    p95, usual = quantiles(added, n=20)[-1], median(without for _, without in times)
    report("added to a session's first turn", f"{first:.0f} ms", "5,000 ms", first <= 5000)
    report("added to a turn, median", f"{median(added):.0f} ms ({median(added) / usual:.2f} x a bare turn)")
    report("added to a turn, p95", f"{p95:.0f} ms ({p95 / usual:.2f} x a bare turn)", "50 ms", p95 < 50)
    report("added to a turn, most", f"{max(added):.0f} ms", "500 ms", max(added) <= 500)
    held_up = max(beside_paste) - usual
    report("added beside another chat's 2 MB paste, most", f"{held_up:.0f} ms", "500 ms", held_up <= 500)
    report("turns that went ahead without memory", "some" if missed else "none")


if __name__ == "__main__":
    main()
