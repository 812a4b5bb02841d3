"""Peak memory and time for a large ChatGPT export. Run: python -m benchmarks.exports DATA [--megabytes 500]"""

import json
import random
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import psutil

from benchmarks import common, speed
from benchmarks.common import report
from tests.support.exports import chatgpt
from tests.support.helpers import START

TARGET_MEGABYTES = 500
LENGTHS = (2, 2, 4, 6, 10, 16, 40, 120)
"""Messages in a conversation. Each thousandth has 3,000."""


def write_export(file: Path, corpus: speed.Corpus, megabytes: int) -> int:
    """English and Chinese by turns, with short questions and long answers. Returns the number of conversations."""
    chance, size, count = random.Random(1), 0, 0
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as stream,
    ):
        while size < megabytes * 10**6:
            sentences = corpus.sentences[("English", "Chinese")[count % 2]]
            length = 3000 if count % 1000 == 999 else chance.choice(LENGTHS)
            texts = ["\n".join(chance.choices(sentences, k=(2, 12)[n % 2])) for n in range(length)]
            start = START - timedelta(hours=count)
            conversation = chatgpt(f"c{count}", *texts, title=texts[0][:30], start=start)
            size += stream.write(f"{',' if count else '['}{json.dumps(conversation)}".encode())
            count += 1
        stream.write(b"]")
    return count


def measure(name: str, vault: Path, *arguments: object) -> None:
    """The resident memory of the command and its workers together, looked at 20 times a second."""
    command = [sys.executable, "-m", "vaultmem", "--vault", str(vault), *map(str, arguments)]
    began, peak = time.monotonic(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{name} ended with status {process.returncode}")
    figure = f"{peak / 1e6:.0f} MB, {time.monotonic() - began:.0f} s"
    report(name, figure, f"{TARGET_MEGABYTES} MB", peak < TARGET_MEGABYTES * 10**6)


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--megabytes", type=int, default=500, help="size of the unpacked JSON")
    given = parser.parse_args()
    with common.scratch_vault() as vault:
        export = vault.with_name("export.zip")
        count = write_export(export, speed.corpus_from(given.data), given.megabytes)
        report("export", f"{given.megabytes} MB, {count:,} conversations")
        measure("init", vault, "init")
        measure("preview", vault, "import", "chat", export, "--preview")
        measure("import", vault, "import", "chat", export)
        notes = [file.stat().st_size for file in vault.rglob("S-*.md")]
        report("transcripts", f"{sum(notes) / 1e6:.0f} MB, {len(notes):,} notes")
        measure("first index", vault, "index")
        measure("search", vault, "search", "painting")
        measure("the same import again", vault, "import", "chat", export)
        measure("undo", vault, "undo")
        report("transcripts after undo", f"{len(list(vault.rglob('S-*.md')))} notes")
        measure("index after undo", vault, "index")


if __name__ == "__main__":
    main()
