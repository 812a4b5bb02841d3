"""What the benchmarks share: the public data, the FTS5 baseline, scratch vaults and the result table."""

import argparse
import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from vaultmem.memory.caller import OWNER
from vaultmem.notes.setup import set_up
from vaultmem.operations import importing
from vaultmem.operations.vault import OpenVault

FTS5_QUERY = "SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"


@dataclass(frozen=True)
class Conversation:
    lines: list[dict[str, str]]
    """In the format of `import chat`, grouped by session."""
    questions: list[tuple[str, set[int]]]
    """Each with the indexes of the lines that are its evidence."""


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder with the files that docs/benchmarks.md lists")
    return parser


def locomo(data: Path) -> list[Conversation]:
    conversations = []
    for sample in json.loads((data / "locomo-1-5.json").read_bytes()):
        source, lines, places = sample["conversation"], [], {}
        for session in (key for key in source if re.fullmatch(r"session_\d+", key)):
            time = datetime.strptime(source[f"{session}_date_time"] + " +0000", "%I:%M %p on %d %B, %Y %z")
            for turn in source[session]:
                places[turn["dia_id"]] = len(lines)
                role = "user" if turn["speaker"] == source["speaker_a"] else "assistant"
                text = " ".join(filter(None, [turn["text"], turn.get("blip_caption")]))
                lines.append(
                    {
                        "session": session,
                        "role": role,
                        "name": turn["speaker"],
                        "text": text,
                        "time": time.isoformat(),
                    }
                )
        questions = [
            (
                item["question"],
                {
                    places[turn]
                    for turn in re.findall(r"D\d+:\d+", " ".join(item["evidence"]))
                    if turn in places
                },
            )
            for item in sample["qa"]
            if item["category"] <= 4
        ]
        conversations.append(Conversation(lines, [question for question in questions if question[1]]))
    return conversations


def cmrc(data: Path) -> Conversation:
    lines: list[dict[str, str]] = []
    questions = []
    for number, passage in enumerate(json.loads((data / "cmrc2018_trial.json").read_bytes())):
        sentences = [
            found for found in re.findall(r"[^。！？]+[。！？]?", passage["context_text"]) if found.strip()
        ]
        for item in passage["qas"]:
            holding = {
                len(lines) + i for i, sentence in enumerate(sentences) if str(item["answers"][0]) in sentence
            }
            if len(holding) == 1 and item["query_text"].strip():
                questions.append((item["query_text"], holding))
        time = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)).isoformat()
        lines += [
            {"session": passage["context_id"], "role": "user", "text": text, "time": time}
            for text in sentences
        ]
    return Conversation(lines, questions)


def baseline_tokens(text: str) -> list[str]:
    """Words, Chinese characters and pairs of them."""
    tokens = re.findall(r"[a-z0-9]+", text.lower())
    for run in re.findall(r"[\u4e00-\u9fff]+", text):
        tokens += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
    return tokens


def fts5_index(file: Path | str, texts: Iterable[str]) -> sqlite3.Connection:
    database = sqlite3.connect(file)
    database.execute("CREATE VIRTUAL TABLE notes USING fts5(tokens)")
    rows = ((row, " ".join(baseline_tokens(text))) for row, text in enumerate(texts))
    database.executemany("INSERT INTO notes(rowid, tokens) VALUES (?, ?)", rows)
    database.commit()
    return database


def fts5_expression(question: str) -> str:
    return " OR ".join(f'"{token}"' for token in dict.fromkeys(baseline_tokens(question)))


def fts5_top_ten(database: sqlite3.Connection, question: str) -> list[int]:
    return [row for (row,) in database.execute(FTS5_QUERY, [fts5_expression(question)])]


@contextmanager
def scratch_vault() -> Iterator[Path]:
    """An empty vault, with vaultmem's per-user state beside it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VAULTMEM_HOME"] = str(Path(folder, "home"))
        Path(folder, "vault").mkdir()
        yield Path(folder, "vault")


def import_lines(vault: Path, lines: Iterable[dict[str, str]]) -> None:
    file = vault.with_name("chat.jsonl")
    file.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    with OpenVault(vault) as engine:
        set_up(engine.store)
        importing.import_chat(engine, OWNER, file)


def report(name: str, figure: str, target: str = "", is_met: bool = True) -> None:
    verdict = f"target {target}: {'met' if is_met else 'MISSED'}" if target else ""
    print(f"{name:46} {figure:48} {verdict}", flush=True)
