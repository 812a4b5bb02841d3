"""Follows each walk-through as a reader would, in the real runtime, and compares what happens with the page.

`REFRESH_DOCS=1 pytest tests/hosts/dsh/runtime/test_walkthrough.py` writes what happened into the pages instead.
An output that ends in a line of "..." is cut to as many lines as the page shows.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.dsh import Dsh, ending_of
from tests.support.helpers import PROJECT, contents, wait_for
from tests.support.local import citing, memory, messages_in
from tests.support.model import Reply

pytestmark = pytest.mark.host

MORE = "..."
BLOCK = re.compile(r"^```(console|chat|markdown)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Story:
    page: str
    vault: str
    new_session: str
    you: str
    agent: str
    old_street: str
    new_street: str
    fact: str
    """How the model words the memory of a street."""

    def text(self):
        return (PROJECT / "docs" / self.page).read_text(encoding="utf-8")


STORIES = {
    "en": Story(
        "walkthrough.md",
        "Notes",
        "(a new session)",
        "You: ",
        "Agent: ",
        "Elm Street",
        "Maple Road",
        "The user lives on {}.",
    ),
    "zh": Story(
        "walkthrough.zh.md", "笔记", "（新会话）", "你：", "助手：", "文三路", "滨盛路", "用户住在{}。"
    ),
}


def steps(block, prompt):
    """Each thing to type, with the lines that the page shows after it."""
    for step in re.split(f"^{re.escape(prompt)}", block, flags=re.MULTILINE)[1:]:
        typed, *shown = step.splitlines()
        yield typed, shown


def as_shown(output, shown):
    """Without what differs from one run to the next, and no longer than the page wants it."""
    output = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "2026-03-09 14:05", output)
    output = re.sub(r"obsidian://\S+", f"obsidian://{MORE}", output)
    output = output.replace(os.environ["DSH_HOME"], "~/.dsh").replace(str(Path.home()), "~")
    lines = output.replace(os.sep, "/").splitlines()
    return [*lines[: len(shown) - 1], MORE] if shown[-1:] == [MORE] and len(lines) >= len(shown) else lines


class Reader:
    """Has a method for each kind of block, which does what it says and returns its lines as they came out."""

    def __init__(self, story, dsh):
        self.story, self.dsh, self.session = story, dsh, None
        self.vault = Path.home() / story.vault
        dsh.model.background = self.learn

    def learn(self, request):
        street, asked = self.story.old_street, request.last_user_text
        is_told = "<new_messages>" in asked and any(street in each["text"] for each in messages_in(asked))
        found = [memory(self.story.fact.format(street), street)] if is_told else []
        return Reply(json.dumps(citing({"memories": found}, asked)))

    def follow(self, block):
        lines = getattr(self, block[1])(block[2])
        return "\n".join([f"```{block[1]}", *lines, "```"])

    def console(self, block):
        for typed, shown in steps(block, "$ "):
            done = subprocess.run(
                [sys.executable, "-m", *shlex.split(typed)],
                env=os.environ | {"PYTHONUTF8": "1"},
                cwd=self.dsh.work,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            assert done.returncode == 0, (typed, done.stderr)
            yield from (f"$ {typed}", *as_shown(done.stdout, shown))

    def chat(self, block):
        if not self.session:
            self.dsh.start()
        if block.startswith(self.story.new_session):
            self.session = self.dsh.session()
            yield self.story.new_session
        for typed, shown in steps(block, self.story.you):
            yield self.story.you + typed
            if typed.startswith("/"):
                answer = self.dsh.command(self.session, typed)
                assert not answer.startswith("error: "), answer
                yield from as_shown(answer, shown)
            else:
                reply = "\n".join(shown).removeprefix(self.story.agent)
                assert ending_of(self.dsh.say(self.session, typed, reply)) == "completed"
                wait_for(lambda reply=reply: self.notes_with(reply))
                yield from shown

    def markdown(self, block):
        """The first memory's note, with only the properties that the page shows."""
        note = wait_for(lambda: next(self.vault.rglob("M-001*.md"), None))
        assert f"`{note.parent.relative_to(self.vault).as_posix()}`" in self.story.text(), "the note's folder"
        _, properties, body = note.read_text(encoding="utf-8").split("---\n", 2)
        wanted = tuple(re.findall(r"^\w+:", block, re.MULTILINE))
        kept = [line for line in properties.splitlines() if line.startswith(wanted)]
        return ["---", *kept, "---", *as_shown(body, block.split("---\n", 2)[2].splitlines())]

    def notes_with(self, text):
        notes = {path: content for path, content in contents(self.vault).items() if path.endswith(".md")}
        return [path for path, content in notes.items() if text in path or text.encode() in content]


@pytest.fixture
def dsh(tmp_path, runtime_home):
    """With no plugin and no vault: the page sets those up."""
    host = Dsh(tmp_path, runtime_home, "web")
    yield host
    host.close()


@pytest.mark.parametrize("language", STORIES)
def test_the_walkthrough_goes_as_the_page_says(language, dsh, monkeypatch):
    story = STORIES[language]
    monkeypatch.setenv("LANGUAGE", language)
    reader, written = Reader(story, dsh), story.text()

    happened = BLOCK.sub(reader.follow, written)

    # The agent's lines are scripted, so what it knows is judged by what it was sent.
    _, corrected, forgotten = (turn.everything for turn in dsh.model.turns)
    assert story.fact.format(story.new_street) in corrected
    assert story.fact.format(story.old_street) not in corrected
    for street in (story.old_street, story.new_street):
        assert street not in forgotten
        assert reader.notes_with(street) == []
    if os.environ.get("REFRESH_DOCS"):
        (PROJECT / "docs" / story.page).write_text(happened, encoding="utf-8", newline="\n")
    else:
        assert happened == written, "if the new output is right, run this test with REFRESH_DOCS=1"
