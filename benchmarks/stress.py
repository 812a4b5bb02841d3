"""Writers killed at random, then many at once beside a person who edits. Run: python -m benchmarks.stress

First it shows how the time of reading a text grows when the text repeats the opening of a pattern.
It forks, so it needs Linux or macOS.
"""

import argparse
import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.common import report, scratch_vault
from vaultmem import folder_lists
from vaultmem.maintenance import doctor
from vaultmem.memory import lifecycle
from vaultmem.notes import ledger, memories
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault
from vaultmem.redaction.credentials import redact
from vaultmem.search.dates import period_in
from vaultmem.storage import files
from vaultmem.storage.repository import plain_remote

FORK = multiprocessing.get_context("fork")

SHORT_CHARACTERS = 80_000
LONGER = 4
MAX_GROWTH = 2 * LONGER  # linear time grows by LONGER, and quadratic time by its square

# What reads a text, and the text: its opening, the part that repeats, and its end.
REPEATS: list[tuple[str, Callable[[str], object], str, str, str]] = [
    ("redact", redact, "", "eyJ_", ""),
    ("redact", redact, "", "sk-1_", ""),
    ("redact", redact, "", "token=a1aaaaaaaaaaaa", "("),
    ("redact", redact, "", "authorization:", "("),
    ("redact", redact, "", "password=", ""),
    ("dates", lambda text: period_in(text, datetime.now().astimezone()), "", "上", ""),
    ("folder list", folder_lists.split, "", "“,", ""),
    ("git remote", plain_remote, "host:a", "/", "b"),
]


def seconds_for(read: Callable[[str], object], text: str) -> float:
    began = time.process_time()
    read(text)
    return time.process_time() - began


def repeat_openings() -> None:
    """Report how much longer a longer text takes, for each of `REPEATS`."""
    for name, read, opening, part, end in REPEATS:
        read(opening + part + end)  # compiles the patterns
        count = SHORT_CHARACTERS // len(part)
        short = seconds_for(read, opening + part * count + end)
        long = seconds_for(read, opening + part * count * LONGER + end)
        growth = long / max(short, 0.001)
        figure = f"{short:.3f} s, and {long:.3f} s for {LONGER} times the text"
        report(f"{name}, {part} repeated", figure, f"under {MAX_GROWTH} times as long", growth < MAX_GROWTH)


def correct_for_ever(vault: Path, acknowledge: Connection) -> None:
    """Each correction is one change to four notes."""
    store = OpenVault(vault).store
    latest = memories.everything(store)[-1]
    while True:
        latest = lifecycle.correct(store, latest, f"after {latest.id}")
        acknowledge.send(latest.id)


def kill_writers(vault: Path, kills: int) -> None:
    chance, acknowledged, interrupted = random.Random(1), set[str](), 0
    with OpenVault(vault) as engine:
        set_up(engine.store)
        memories.add(engine.store, "the first")
        pending = engine.root.state / "pending"
    for _ in range(kills):
        heard, said = FORK.Pipe(duplex=False)
        writer = FORK.Process(target=correct_for_ever, args=(vault, said))
        writer.start()
        acknowledged.add(heard.recv())
        time.sleep(chance.uniform(0, 0.03))
        writer.kill()
        writer.join()
        interrupted += pending.exists()
        while heard.poll():
            acknowledged.add(heard.recv())
    with OpenVault(vault) as engine:
        found = memories.everything(engine.store)
        is_one_chain = (
            sum(m.is_current for m in found) == 1 and len(ledger.everything(engine.store)) == len(found) - 1
        )
        faults = len(acknowledged - {memory.id for memory in found}) + (not is_one_chain) + problems(engine)
    figure = f"{len(acknowledged)} acknowledged, {interrupted} cut short, {faults} faults"
    report(f"{kills:,} kills", figure, "no fault", not faults)


def problems(engine: OpenVault) -> int:
    leftovers = list(engine.root.path.rglob(files.TEMPORARY_PATTERN))
    return len(leftovers) + sum(finding.is_problem for finding in doctor.examine(engine.store, engine.index))


def write_many(vault: Path, writer: int, writes: int) -> list[tuple[str, str]]:
    with OpenVault(vault) as engine:
        return [
            (memories.add(engine.store, text).id, text) for text in (f"{writer} {n}" for n in range(writes))
        ]


def write_together(vault: Path, writers: int, writes: int) -> None:
    with OpenVault(vault) as engine:
        set_up(engine.store)
    chance, edits = random.Random(2), Counter[Path]()
    with FORK.Pool(writers) as pool:
        running = pool.starmap_async(write_many, [(vault, writer, writes) for writer in range(writers)])
        while not running.ready():
            if notes := list(vault.glob("Memory/Memories/*.md")):
                edits[note := chance.choice(notes)] += 1
                files.replace_file(note, note.read_bytes() + b"edited\n")
            time.sleep(0.1)
        written = [pair for each in running.get() for pair in each]
    with OpenVault(vault) as engine:
        texts = {memory.id: memory.text.partition("\n")[0] for memory in memories.everything(engine.store)}
        lost_edits = sum(note.read_bytes().count(b"edited") != count for note, count in edits.items())
        faults = sum(texts.get(name) != text for name, text in written) + lost_edits + problems(engine)
    figure = f"{len(dict(written))} distinct ids, {edits.total()} edits, {faults} faults"
    report(
        f"{writers} writers of {writes} writes",
        figure,
        "no fault",
        not faults and len(dict(written)) == writers * writes,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("kills", 1000), ("writers", 8), ("writes", 500)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    repeat_openings()
    with scratch_vault() as vault:
        kill_writers(vault, given.kills)
    with scratch_vault() as vault:
        write_together(vault, given.writers, given.writes)


if __name__ == "__main__":
    main()
