"""Random histories of two machines and a file sync. Run: python -m benchmarks.sync [HISTORIES]"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

from benchmarks.common import report
from tests.support.machines import History

STEPS = 16


def faults_of(seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        return [f"seed {seed}: {fault}" for fault in History(folder, seed).run(STEPS)[:1]]


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with ProcessPoolExecutor() as pool:
        faults = [fault for found in pool.map(faults_of, range(count)) for fault in found]
    print(*faults[:20], sep="\n")
    report(f"{count:,} histories of {STEPS} steps", f"{len(faults)} with a fault", "none", not faults)


if __name__ == "__main__":
    main()
