"""Checking what a model claims against the messages that it was shown."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar

import msgspec

from vaultmem.errors import InputError
from vaultmem.notes import memories, times
from vaultmem.notes.messages import Message, public_role
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Dropped
from vaultmem.storage import ids
from vaultmem.text import fold, shorten
from vaultmem.translation import marked

T = TypeVar("T")

MIN_QUOTE_BYTES = 6  # two Chinese characters, or six letters

_QUOTE_MARKS = "\"'“”「」『』…. "


class Claim(msgspec.Struct, frozen=True):
    text: str = ""
    kind: str = ""
    scope: str = ""
    id: str = ""
    quote: str = ""
    messages: list[str] = []
    observations: list[str] = []
    keywords: list[str] = []
    date: str = ""


@dataclass(frozen=True, slots=True)
class Evidence:
    quoted: Message
    cited: list[Message]
    """The quoted message first."""

    @property
    def links(self) -> list[str]:
        return [message.link for message in self.cited]


class RejectedError(Exception):
    """A claim does not hold. The message is the reason, as the person is shown it."""


class Tally:
    """What became of one answer's claims."""

    def __init__(self, store: NoteStore, session_id: str, scope: str) -> None:
        self.counts: Counter[str] = Counter()
        self.dropped: list[Dropped] = []
        self._store, self._where = store, (session_id, scope)

    def take(self, answer: Mapping[str, Any], key: str, save: Callable[[Claim], str | None]) -> None:
        """`save` may name another count than the key's."""
        for claim in claims_in(answer, key):
            try:
                self.counts[save(claim) or key] += 1
            except RejectedError as reason:
                text = shorten(self._store.clean(f"{claim.id} {claim.text or claim.quote}"), 400)
                self.note_dropped(text, str(reason))
                self.counts["dropped"] += 1

    def note_dropped(self, text: str, reason: str) -> None:
        self.dropped.append(Dropped(self._store.now(), *self._where, text, reason))


def require_text(claim: Claim, limit: int) -> None:
    if not 0 < len(claim.text) <= limit:
        raise RejectedError(
            marked("it is longer than {limit} characters", limit=limit)
            if claim.text
            else marked("it has no text")
        )


def keywords_of(store: NoteStore, claim: Claim) -> list[str]:
    """Too many, or one too long, are no reason to lose the memory."""
    words = memories.split_keywords(map(store.clean, claim.keywords))
    return [word for word in words if len(word) <= memories.MAX_KEYWORD_CHARACTERS][
        : memories.MAX_KEYWORDS // 2
    ]


def _texts(given: object) -> list[str]:
    return [
        str(each)
        for each in (given if isinstance(given, list) else [given])
        if isinstance(each, str | int | float)
    ]


def claims_in(answer: Mapping[str, Any], key: str) -> Iterator[Claim]:
    """A malformed item comes with no text, which fails every check and so is counted as dropped."""
    listed = answer.get(key) or []
    for item in listed if isinstance(listed, list) else [listed]:
        try:
            given = {name: value for name, value in item.items() if value is not None}
            lists = {
                name: _texts(given[name])
                for name in ("messages", "observations", "keywords")
                if name in given
            }
            claim = msgspec.convert(given | lists, Claim)
            yield msgspec.structs.replace(claim, kind=claim.kind.strip().lower(), text=claim.text.strip())
        except (AttributeError, ValueError):
            yield Claim(quote=shorten(json.dumps(item, ensure_ascii=False), 300))


def _squeezed(text: str) -> str:
    return re.sub(r"[\s*`]+", "", fold(text))


def evidence_for(claim: Claim, shown: Sequence[Message], roles: Sequence[str] = ()) -> Evidence:
    """The quotation must really be in a message that the claim cites, from one of these roles."""
    wanted = {str(ids.numbered(cited)) for cited in claim.messages}
    cited = [message for message in shown if message.id in wanted]
    quote = _squeezed(claim.quote.strip(_QUOTE_MARKS))
    if not cited or not quote:
        raise RejectedError(
            marked("it has no quotation") if cited else marked("it cites none of the messages that were read")
        )
    if not (holding := [message for message in cited if quote in _squeezed(message.text)]):
        raise RejectedError(marked("its quotation is not in the message that it cites"))
    if len(quote.encode(errors="replace")) < MIN_QUOTE_BYTES:
        holding = [message for message in holding if quote == _squeezed(message.text).strip(_QUOTE_MARKS)]
    if not holding:
        raise RejectedError(marked("its quotation is too short to show anything"))
    if not (quoted := next((message for message in holding if not roles or message.role in roles), None)):
        raise RejectedError(
            marked(
                "it quotes the {role}, and must quote the {roles}",
                role=public_role(holding[0].role),
                roles=" or the ".join(roles[:2]),
            )
        )
    return Evidence(quoted, [quoted, *(other for other in cited if other is not quoted)][:5])


def claimed_day(claim: Claim) -> date | None:
    """A date that cannot be read is no reason to lose the memory."""
    try:
        return times.parse_time(claim.date).date() if claim.date else None
    except InputError:
        return None
