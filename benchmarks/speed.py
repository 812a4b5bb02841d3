"""Speed and memory of search, beside SQLite FTS5 in the same run. Run: python -m benchmarks.speed DATA [--large]

Needs ripgrep, and Linux or macOS for a child process's peak memory.
"""

import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import vaultmem
from benchmarks import common
from benchmarks.common import report
from vaultmem.notes import transcripts
from vaultmem.notes.messages import Message
from vaultmem.operations.vault import OpenVault

VAULTMEM = str(Path(sys.executable).with_name("vaultmem"))
QUERIES = ("painting", "support group", "游戏", "中国 铁路", '"last weekend"', "dog OR cat", "大学")
BARE_FTS5 = (
    "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2], sys.argv[3:]).fetchall())"
)
# A small parent, since a child's peak counts the memory of the process that it was forked from.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3))"
)


@dataclass(frozen=True)
class Corpus:
    sentences: dict[str, list[str]]
    questions: dict[str, list[str]]

    def notes(self, count: int) -> Iterator[str]:
        """About 1 KB each, English and Chinese by turns, from sentences drawn at random."""
        chance = random.Random(1)
        for number in range(count):
            text, sentences = "", self.sentences[("English", "Chinese")[number % 2]]
            while len(text.encode()) < 920:
                text += chance.choice(sentences) + "\n"
            yield f"---\ntags: [topic{number % 50}]\ncreated: 2026-{number % 12 + 1:02d}-15\n---\n{text}"


def corpus_from(data: Path) -> Corpus:
    sources = {"English": common.locomo(data), "Chinese": [common.cmrc(data)]}
    return Corpus(
        {
            language: [line["text"] for each in found for line in each.lines]
            for language, found in sources.items()
        },
        {
            language: random.Random(3).sample(
                sorted({text for each in found for text, _ in each.questions}), 100
            )
            for language, found in sources.items()
        },
    )


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def process_seconds(*command: object) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL))


def peak_megabytes(*command: object) -> float:
    return float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *map(str, command)]))


def interleaved(inputs: Sequence[str], *measures: Callable[[str], float]) -> list[float]:
    """The median of each measure, taken by turns so that a noisy machine slows them alike."""
    rows = [[measure(given) for measure in measures] for given in inputs]
    return [median(column) for column in zip(*rows, strict=True)]


def search_seconds(vault: Path, query: str) -> float:
    return process_seconds(VAULTMEM, "--vault", vault, "search", query)


def write_notes(vault: Path, corpus: Corpus, count: int) -> None:
    for number, text in enumerate(corpus.notes(count)):
        file = vault / f"folder {number // 200}" / f"note {number}.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")


def measure_notes(vault: Path, corpus: Corpus, count: int) -> dict[str, tuple[float, float]]:
    """Our seconds and the baseline's, by what was measured."""
    write_notes(vault, corpus, count)
    database, texts = vault.with_suffix(".sqlite"), list(corpus.notes(count))
    their_build = seconds(lambda: common.fts5_index(database, texts).close())
    began = time.perf_counter()
    build_peak = peak_megabytes(VAULTMEM, "--vault", vault, "index")
    times = {"first index": (time.perf_counter() - began, their_build)}
    limit = 400 if count <= 10_000 else 1000
    report(
        f"memory of the first index, {count:,} notes",
        f"{build_peak:.0f} MB",
        f"{limit} MB",
        build_peak <= limit,
    )
    ours, theirs = interleaved(
        QUERIES * 3,
        lambda query: search_seconds(vault, query),
        lambda query: process_seconds(
            sys.executable, "-c", BARE_FTS5, database, common.FTS5_QUERY, common.fts5_expression(query)
        ),
    )
    times["search, new process"] = ours, theirs
    baseline = sqlite3.connect(database)
    with vaultmem.open(vault) as memory:
        memory.recall("warm up")
        for language, questions in corpus.questions.items():
            ours, theirs = interleaved(
                questions,
                lambda question: seconds(lambda: memory.recall(question)),
                lambda question: seconds(lambda: common.fts5_top_ten(baseline, question)),
            )
            times[f"recall, {language}"] = ours, theirs
    return times


def compare(name: str, ours: float, theirs: float, limit: float) -> None:
    figure = f"{ours / theirs:.2f} x ({ours * 1000:,.1f} ms / {theirs * 1000:,.1f} ms)"
    report(name, figure, f"{limit:g} x", ours <= limit * theirs)


def measure_scans(vault: Path) -> None:
    """The first such query of a process, which must read the vocabulary. ripgrep reads every note instead."""
    for name, query, pattern in (
        ("part of a word", "ainting", "ainting"),
        ("regex with a literal", r"/paint\w+ (a|the)/", r"paint\w+ (a|the)"),
        ("regex without one, rare", r"/\d{4}-\d{4}/", r"\d{4}-\d{4}"),
    ):
        ours, theirs = interleaved(
            [query] * 7,
            lambda query: search_seconds(vault, query),
            lambda _query, pattern=pattern: process_seconds(
                "rg", "--ignore-case", "--files-with-matches", pattern, vault
            ),
        )
        report(
            f"{name} / ripgrep", f"{ours / theirs:.1f} x ({ours * 1000:,.0f} ms / {theirs * 1000:,.0f} ms)"
        )


def half_a_year(corpus: Corpus) -> Iterator[dict[str, str]]:
    chance = random.Random(2)
    for number in range(100_000):
        session = number * 1800 // 100_000
        said = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=2.4 * session, seconds=number % 56)
        text = chance.choice(corpus.sentences[("English", "Chinese")[session % 2]])
        yield {
            "session": str(session),
            "role": ("user", "assistant")[number % 2],
            "text": text,
            "time": said.isoformat(),
        }


def measure_appending(vault: Path, corpus: Corpus) -> None:
    sentences = corpus.sentences["English"]
    said = datetime(2026, 1, 1, tzinfo=UTC)
    common.import_lines(
        vault,
        (
            {
                "session": str(size),
                "role": "user",
                "text": sentences[number % len(sentences)],
                "time": said.isoformat(),
            }
            for size in (50, 5000)
            for number in range(size)
        ),
    )
    with OpenVault(vault) as engine:
        engine.index.catch_up()

        def append(size: int, text: str) -> None:
            transcripts.append(
                engine.store, transcripts.Origin(f"chat:{size}"), [Message("user", text, said, "new")]
            )
            engine.index.catch_up()

        long, short = interleaved(
            sentences[:100],
            lambda text: seconds(lambda: append(5000, text)),
            lambda text: seconds(lambda: append(50, text)),
        )
    compare("append and index: 5,000 messages / 50", long, short, 1.2)


def measure_growth(notes: Path, large: Path, corpus: Corpus, small: dict[str, tuple[float, float]]) -> None:
    """The large index takes minutes, over which a shared machine drifts, so the small one is built on both sides."""
    builds = [process_seconds(VAULTMEM, "--vault", notes, "index", "--rebuild")]
    found = measure_notes(large, corpus, 100_000)
    builds.append(process_seconds(VAULTMEM, "--vault", notes, "index", "--rebuild"))
    for name, (ours, _) in found.items():
        base = median([small[name][0], *builds]) if name == "first index" else small[name][0]
        compare(f"{name}: 100,000 notes / 10,000", ours, base, 12)


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--large", action="store_true", help="also 100,000 notes, which takes minutes")
    given = parser.parse_args()
    corpus = corpus_from(given.data)
    with common.scratch_vault() as notes:
        small = measure_notes(notes, corpus, 10_000)
        for name, (ours, theirs) in small.items():
            compare(
                f"{name} / FTS5", ours, theirs, {"first index": 2, "search, new process": 6}.get(name, 0.25)
            )
        peak = peak_megabytes(VAULTMEM, "--vault", notes, "search", QUERIES[1])
        measure_scans(notes)
        report("memory of a search process", f"{peak:.0f} MB", "80 MB", peak <= 80)

        chats, appended, large = (notes.with_name(name) for name in ("chats", "appended", "large"))
        for vault in (chats, appended, large):
            vault.mkdir()
        common.import_lines(chats, half_a_year(corpus))
        process_seconds(VAULTMEM, "--vault", chats, "index")
        used, plain = interleaved(
            QUERIES * 2, lambda q: search_seconds(chats, q), lambda q: search_seconds(notes, q)
        )
        compare("search: 100,000 messages / 10,000 notes", used, plain, 2)
        measure_appending(appended, corpus)
        if given.large:
            measure_growth(notes, large, corpus, small)


if __name__ == "__main__":
    main()
