import json
import os
import shutil
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from vaultmem.notes import transcripts
from vaultmem.notes.messages import Message
from vaultmem.storage.files import read_if_present
from vaultmem.text import digest

PROJECT = Path(__file__).parents[2]
START = datetime(2026, 3, 9, 14, 5, tzinfo=timezone(timedelta(hours=8)))


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **interval):
        self.now += timedelta(**interval)


def wait_for(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(0.03)
    return value


def write(vault, path, content):
    file = Path(vault, path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def replace_in(file, old, new):
    content = file.read_bytes()
    assert old.encode() in content
    file.write_bytes(content.replace(old.encode(), new.encode()))


def contents(folder):
    found = {}
    for file in filter(Path.is_file, Path(folder).rglob("*")):
        content = read_if_present(file)  # a running engine may have renamed it since the listing
        if content is not None:
            found[file.relative_to(folder).as_posix()] = content
    return found


def target_of(uri):
    """The note's path and the block that an obsidian:// link names."""
    note, _, block = parse_qs(urlsplit(uri).query)["file"][0].partition("#^")
    return f"{note}.md", block


def talk(store, *texts, source="test:chat", scope="global", time=None):
    """Record messages, the user's and the assistant's by turns. Returns them as stored."""
    head = transcripts.session_from(store, source)
    before = transcripts.last_number(store, head.id) if head else 0
    messages = [
        Message(("user", "assistant")[n % 2], text, time or store.now(), digest(source, str(before + n)))
        for n, text in enumerate(texts)
    ]
    session = transcripts.append(store, transcripts.Origin(source, scope), messages)
    return transcripts.read(store, session, before + 1)


def chat_file(folder, *lines, name="chat.jsonl"):
    return write(folder, name, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))


def chat_line(text, role="user", session="s", time="2026-03-09T14:05:00+08:00", **more):
    return {"session": session, "role": role, "text": text, "time": time, **more}


def cases(name):
    return json.loads((PROJECT / f"tests/cases/{name}.json").read_bytes())


def program(name):
    """One that only some tests need. They are skipped without it, except in CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on the PATH")
    return path
