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
    """After a blank where there is one, so that no word is cut in two."""
    text, cuts = message.text, [0]
    while (end := cuts[-1] + PIECE_CHARACTERS) < len(text):
        cuts.append(max(text.rfind(blank, end - 1000, end) for blank in "\n 。") + 1 or end)
    spans = itertools.pairwise([*cuts, len(text)])
    return [replace(message, text=text[a:b], piece=n, pieces=len(cuts)) for n, (a, b) in enumerate(spans, 1)]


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
    facts += [str(message.pieces), *([f"%% %%{_OWN_MARK}"] if message.is_own_output else [])]
    markdown = to_markdown(message.text)
    if markdown != (tidy := tidied(message.text)):
        facts.append(f"%% %%t{_checksum(tidy)}")
    return Callout(
        _STYLES[message.role], title, facts, markdown, message.block, not message.is_spoken
    ).render()


def find_blocks(body: str, default_time: datetime) -> Iterator[tuple[Message, slice]]:
    """Each piece of a message in a note's body, and where it stands."""
    for callout, place in find_callouts(body):
        if not (
            block := next(filter(None, map(_BLOCK_ID.fullmatch, [*callout.facts[:1], callout.block])), None)
        ):
            continue
        role = _ROLES.get(callout.style, CONTEXT)
        time, key, checksum, pieces = default_time, "", "", 1
        with suppress(ValueError):  # a person may have deleted or mangled the comment
            _, stated_role, stated_time, key, checksum, count = callout.facts[:6]
            role, time = stated_role if stated_role in _STYLES else role, parse_time(stated_time)
            pieces = int(count)
        titles = callout.title.split(" · ")
        name, text = titles[1] if len(titles) == 3 else "", from_markdown(callout.markdown)
        is_own = _OWN_MARK in callout.facts or (
            role not in (USER, ASSISTANT) and bool(_OWN_NAMES.fullmatch(name))
        )
        number, piece = int(block[1]), int(block[2] or 1)
        tidy = next((fact[1:] for fact in callout.facts[6:] if fact.startswith("t")), "")
        yield (
            Message(
                role,
                text,
                time,
                key,
                name,
                is_own,
                number,
                piece,
                pieces,
                checksum,
                tidy,
                text != callout.markdown.strip(),
            ),
            place,
        )
