"""Writers killed at random, then many at once beside a person who edits. Run: python -m benchmarks.stress

It forks, so it needs Linux or macOS.
"""

import argparse
import multiprocessing
import random
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.common import report, scratch_vault
from vaultmem.maintenance import doctor
from vaultmem.memory import lifecycle
from vaultmem.notes import ledger, memories
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import files

FORK = multiprocessing.get_context("fork")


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
    with scratch_vault() as vault:
        kill_writers(vault, given.kills)
    with scratch_vault() as vault:
        write_together(vault, given.writers, given.writes)


if __name__ == "__main__":
    main()
