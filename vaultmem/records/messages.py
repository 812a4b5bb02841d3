"""A message in a note: a callout with a block id.

    > [!quote] User · 2026-12-20 14:05 %%user 2026-12-20T14:05:00+08:00 KEY CHECKSUM 1/1%%
    > Keep it short, please.

    ^m12

The comment holds what must not depend on wording. A long message is cut into pieces (`^m12-2`).
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from vaultmem.text import digest
from vaultmem.vault.inert import from_markdown, to_label, to_markdown
from vaultmem.vault.links import wikilink

USER, ASSISTANT, CALL, RESULT, CONTEXT, FORGOTTEN = (
    "user",
    "assistant",
    "call",
    "result",
    "context",
    "forgotten",
)

PIECE_CHARACTERS = 30_000  # escaping can make a character 10 bytes, and the piece must fit in a note

_CALLOUTS = {
    USER: "[!quote]",
    ASSISTANT: "[!note]",
    CALL: "[!example]-",
    RESULT: "[!abstract]-",
    CONTEXT: "[!info]-",
    FORGOTTEN: "[!missing]",
}
_ROLES = {callout.strip("[!]-"): role for role, callout in _CALLOUTS.items()}
_QUOTE = re.compile(r"^(?P<quote>(?:>.*+\n)++)(?:\s*+\^m(?P<number>\d+)(?:-(?P<piece>\d+))?[ \t]*$)?", re.M)
_HEADER = re.compile(r"> ?\[!(?P<callout>\w+)\][+-]? *(?P<title>.*?)(?: *%%(?P<facts>.*)%%)?\s*$")
_QUOTE_MARK = re.compile(r"^> ?", re.M)
_BLOCK_ID = re.compile(r"m(\d+)(?:-\d+)?")


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str
    time: datetime
    key: str
    """Stands for the message's identity where it came from, so that it is recorded once."""
    name: str = ""
    """The speaker's or the tool's."""
    number: int = 0
    piece: int = 1
    pieces: int = 1
    checksum: str = ""
    owner: str = ""
    """The id of the session or card. This and the rest are known once the message is stored."""
    path: str = ""
    scope: str = ""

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
    def is_echo(self) -> bool:
        """Our own tools and prompt text only repeat the vault, so they are neither searched nor learned from."""
        return not self.is_spoken and self.name.startswith(("vault_", "vaultmem", "system"))

    @property
    def is_edited(self) -> bool:
        return bool(self.checksum) and self.checksum != _checksum(self.text)


def _checksum(text: str) -> str:
    return digest(text, length=8)


def public_role(role: str) -> str:
    return "tool" if role in (CALL, RESULT) else role


def number_in(block: str) -> int | None:
    match = _BLOCK_ID.fullmatch(block)
    return int(match[1]) if match else None


def cut_into_pieces(message: Message) -> list[Message]:
    starts = range(0, len(message.text) or 1, PIECE_CHARACTERS)
    return [
        replace(message, text=message.text[start : start + PIECE_CHARACTERS], piece=piece, pieces=len(starts))
        for piece, start in enumerate(starts, 1)
    ]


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
    facts = f"{message.role} {message.time.isoformat()} {message.key} {_checksum(message.text)}"
    lines = [f"{_CALLOUTS[message.role]} {title} %%{facts} {message.piece}/{message.pieces}%%"]
    lines += to_markdown(message.text).split("\n")
    return "".join(f"> {line}\n" if line else ">\n" for line in lines) + f"\n^{message.block}\n"


def find_blocks(body: str, default_time: datetime) -> Iterator[tuple[Message, slice]]:
    """Each piece of a message in a note's body, and where it stands."""
    for block in _QUOTE.finditer(body):
        first_line, _, rest = block["quote"].partition("\n")
        if block["number"] and (header := _HEADER.match(first_line)):
            titles = header["title"].split(" · ")
            role, time, key, checksum, pieces = (
                _ROLES.get(header["callout"].lower(), CONTEXT),
                default_time,
                "",
                "",
                1,
            )
            with suppress(ValueError):  # a person may have deleted or mangled the comment
                stated_role, stated_time, key, checksum, share = (header["facts"] or "").split()
                role = stated_role if stated_role in _CALLOUTS else role
                stated = datetime.fromisoformat(stated_time)
                time, pieces = stated if stated.tzinfo else time, int(share.partition("/")[2])
            text = from_markdown(_QUOTE_MARK.sub("", rest))
            name = titles[1] if len(titles) == 3 else ""
            place = int(block["number"]), int(block["piece"] or 1)
            yield Message(role, text, time, key, name, *place, pieces, checksum), slice(*block.span())
