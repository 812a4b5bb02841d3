"""A message in a note.

    > [!quote] User · 2026-12-20 14:05 %%m12 user 2026-12-20T14:05:00+08:00 KEY CHECKSUM 1%%
    > Keep it short, please.

    ^m12

The last fact is the number of pieces: a long message is cut into several (`^m12`, `^m12-2`).
Our own output has `%%own%%` after the facts, and a text that could be trimmed has a second checksum. Each is in a
comment of its own, so that older versions pass over it.
"""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from vaultmem.notes.callouts import Callout, find_callouts
from vaultmem.notes.times import parse_time
from vaultmem.storage.inert import from_markdown, to_label, to_markdown
from vaultmem.storage.links import wikilink
from vaultmem.text import digest, tidied

USER = "user"
ASSISTANT = "assistant"
CALL = "call"
RESULT = "result"
CONTEXT = "context"
FORGOTTEN = "forgotten"

REASONING = "reasoning"
"""The name of a context message that holds the model's thinking. Only originals keep those."""
ANSWER = "answer"
"""The name of a context message that holds what the person chose or typed when the host asked them."""

PIECE_CHARACTERS = 30_000  # escaping can make a character 10 bytes, and the piece must fit in a note

_STYLES = {
    USER: "quote",
    ASSISTANT: "note",
    CALL: "example",
    RESULT: "abstract",
    CONTEXT: "info",
    FORGOTTEN: "missing",
}
_ROLES = {style: role for role, style in _STYLES.items()}
_OWN_MARK = "own"
# Format 1 began without that mark, when these were the only names that our output had.
_OWN_NAMES = re.compile(
    r"vault_(search|read|remember|ledger|archive|profile|check|progress|status)|vaultmem(-handover)?|system"
)
_BLOCK_ID = re.compile(r"m([0-9]{1,9})(?:-([0-9]{1,9}))?")


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str
    time: datetime
    key: str
    """Stands for the message's identity where it came from, so that it is recorded once."""
    name: str = ""
    """The speaker's or the tool's."""
    is_own_output: bool = False
    """From our own tools or prompt text, as the host says. It only repeats the vault, so nothing reads it."""
    number: int = 0
    piece: int = 1
    pieces: int = 1
    checksum: str = ""
    tidy_checksum: str = ""
    """Of the text without its spacing. A message has one if an editor might trim it."""
    is_fenced: bool = False
    owner: str = ""
    """The id of the session or card. This and the rest are known once the message is stored."""
    path: str = ""
    scope: str = ""
    is_clean: bool = False
    """Its credentials have been hidden, on its way to a note."""

    @property
    def id(self) -> str:
        return f"{self.owner}.{self.number}"

    @property
    def block(self) -> str:
        return f"m{self.number}" + (f"-{self.piece}" if self.piece > 1 else "")

    @property
    def link(self) -> str:
        return wikilink(self.path, self.block)

    @property
    def is_spoken(self) -> bool:
        return self.role in (USER, ASSISTANT)

    @property
    def is_edited(self) -> bool:
        if not self.checksum or self.checksum == _checksum(self.text):
            return False
        return _checksum(tidied(self.text)) not in (self.checksum, self.tidy_checksum)


def _checksum(text: str) -> str:
    return digest(text, length=8)


def public_role(role: str) -> str:
    return "tool" if role in (CALL, RESULT) else role


def number_in(block: str) -> int | None:
    match = _BLOCK_ID.fullmatch(block)
    return int(match[1]) if match else None


def cut_into_pieces(message: Message) -> list[Message]:
    """Cut a long message, after a blank where there is one, so that no word is cut in two."""
    text = message.text
    cuts = [0]
    while len(text) - cuts[-1] > PIECE_CHARACTERS:
        limit = cuts[-1] + PIECE_CHARACTERS
        last_blank = max(text.rfind(blank, limit - 1000, limit) for blank in "\n 。")
        cuts.append(last_blank + 1 if last_blank >= 0 else limit)
    texts = [text[start:end] for start, end in itertools.pairwise([*cuts, len(text)])]
    return [replace(message, text=each, piece=n, pieces=len(texts)) for n, each in enumerate(texts, 1)]


def join_pieces(pieces: list[Message]) -> Message:
    if len(pieces) == pieces[0].pieces == 1:
        return pieces[0]
    text = "".join(piece.text for piece in sorted(pieces, key=lambda piece: piece.piece))
    if missing := max(pieces[0].pieces - len(pieces), 0):
        text += f"\n({missing} of this message's {pieces[0].pieces} pieces were deleted from the vault)"
    return replace(pieces[0], text=text, checksum="")


def render_block(message: Message, role_labels: dict[str, str]) -> str:
    name = to_label(message.name)[:80]
    title = " · ".join(filter(None, [role_labels[message.role], name, f"{message.time:%Y-%m-%d %H:%M}"]))
    facts = [message.block, message.role, message.time.isoformat(), message.key, _checksum(message.text)]
    facts.append(str(message.pieces))
    if message.is_own_output:
        facts.append(f"%% %%{_OWN_MARK}")
    markdown = to_markdown(message.text)
    tidy = tidied(message.text)
    if markdown != tidy:
        facts.append(f"%% %%t{_checksum(tidy)}")
    callout = Callout(_STYLES[message.role], title, facts, markdown, message.block, not message.is_spoken)
    return callout.render()


def find_blocks(body: str, default_time: datetime) -> Iterator[tuple[Message, slice]]:
    """Find each piece of a message in a note's body, and where it stands."""
    for callout, place in find_callouts(body):
        stated_block = callout.facts[0] if callout.facts else ""
        block = _BLOCK_ID.fullmatch(stated_block) or _BLOCK_ID.fullmatch(callout.block)
        if block:
            yield _piece_in(callout, block, default_time), place


def _piece_in(callout: Callout, block: re.Match[str], default_time: datetime) -> Message:
    role = _ROLES.get(callout.style, CONTEXT)
    time = default_time
    key = ""
    checksum = ""
    pieces = 1
    with suppress(ValueError):  # a person may have deleted or mangled the comment
        _, stated_role, stated_time, key, checksum, count = callout.facts[:6]
        time = parse_time(stated_time)
        if stated_role in _STYLES:
            role = stated_role
        pieces = int(count)
    titles = callout.title.split(" · ")
    name = titles[1] if len(titles) == 3 else ""
    has_own_name = role not in (USER, ASSISTANT) and bool(_OWN_NAMES.fullmatch(name))
    text = from_markdown(callout.markdown)
    return Message(
        role=role,
        text=text,
        time=time,
        key=key,
        name=name,
        is_own_output=_OWN_MARK in callout.facts or has_own_name,
        number=int(block[1]),
        piece=int(block[2] or 1),
        pieces=pieces,
        checksum=checksum,
        tidy_checksum=next((fact[1:] for fact in callout.facts[6:] if fact.startswith("t")), ""),
        is_fenced=text != callout.markdown.strip(),
    )
