"""Checking what a model claims against the messages that it was shown."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from vaultmem.notes import memories
from vaultmem.notes.given_time import GivenTime
from vaultmem.notes.messages import Message, public_role
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Dropped
from vaultmem.storage import ids
from vaultmem.text import fold, shorten
from vaultmem.translation import marked

T = TypeVar("T")

MIN_QUOTE_BYTES = 6  # two Chinese characters, or six letters
MAX_CITED = 5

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
    repeat: str = ""
    lunar: str = ""
    until: str = ""
    importance: str = ""
    about: list[str] = []
    name: str = ""
    aliases: list[str] = []

    @property
    def time(self) -> GivenTime:
        return GivenTime(self.date or None, self.repeat or None, self.lunar or None, self.until or None)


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
        self._store = store
        self._session_id = session_id
        self._scope = scope

    def take(self, answer: Mapping[str, Any], key: str, save: Callable[[Claim], str | None]) -> None:
        """Save and count each claim under a key. `save` may return another name to count it by."""
        for claim in claims_in(answer, key):
            try:
                self.counts[save(claim) or key] += 1
            except RejectedError as reason:
                text = shorten(self._store.clean(f"{claim.id} {claim.text or claim.quote}"), 400)
                self.note_dropped(text, str(reason))
                self.counts["dropped"] += 1

    def note_dropped(self, text: str, reason: str) -> None:
        self.dropped.append(Dropped(self._store.now(), self._session_id, self._scope, text, reason))


def require_text(claim: Claim, limit: int) -> None:
    """Raise `RejectedError` if a claim's text is missing or too long."""
    if not claim.text:
        raise RejectedError(marked("it has no text"))
    if len(claim.text) > limit:
        raise RejectedError(marked("it is longer than {limit} characters", limit=limit))


def keywords_of(store: NoteStore, claim: Claim) -> list[str]:
    """Give the keywords that fit. Too many, or one too long, are no reason to lose the memory."""
    words = memories.split_keywords(map(store.clean, claim.keywords))
    fitting = [word for word in words if len(word) <= memories.MAX_KEYWORD_CHARACTERS]
    return fitting[: memories.MAX_KEYWORDS // 2]


def _as_list(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def claims_in(answer: Mapping[str, Any], key: str) -> Iterator[Claim]:
    """Read the claims under a key. A malformed one gets no text, so it is counted as dropped."""
    for item in _as_list(answer.get(key) or []):
        try:
            claim = _claim_from(item)
        except (AttributeError, ValueError):
            claim = Claim(quote=shorten(json.dumps(item, ensure_ascii=False), 300))
        yield claim


def _claim_from(item: Any) -> Claim:
    given = {name: value for name, value in item.items() if value is not None}
    for name in ("messages", "observations", "keywords", "about", "aliases"):
        listed = _as_list(given.get(name))
        given[name] = [str(each) for each in listed if isinstance(each, str | int | float)]
    for name in ("importance", "date", "repeat", "lunar", "until"):
        given[name] = str(given.get(name, ""))  # a poor label is no reason to lose the memory
    claim = msgspec.convert(given, Claim)
    return msgspec.structs.replace(claim, kind=claim.kind.strip().lower(), text=claim.text.strip())


def _squeezed(text: str) -> str:
    return re.sub(r"[\s*`]+", "", fold(text))


def evidence_for(claim: Claim, shown: Sequence[Message], roles: Sequence[str] = ()) -> Evidence:
    """Find a claim's quotation in a message that it cites, from one of these roles. Raises `RejectedError`."""
    wanted = {str(ids.numbered(cited)) for cited in claim.messages}
    cited = [message for message in shown if message.id in wanted]
    if not cited:
        raise RejectedError(marked("it cites none of the messages that were read"))
    holding = _holding(claim.quote, cited)
    allowed = [message for message in holding if not roles or message.role in roles]
    if not allowed:
        raise RejectedError(
            marked(
                "it quotes the {role}, and must quote the {roles}",
                role=public_role(holding[0].role),
                roles=" or the ".join(roles[:2]),
            )
        )
    quoted = allowed[0]
    others = [message for message in cited if message is not quoted]
    return Evidence(quoted, [quoted, *others][:MAX_CITED])


def _holding(quotation: str, cited: Sequence[Message]) -> list[Message]:
    """List the messages that hold a quotation. A very short one has to be the whole message."""
    quote = _squeezed(quotation.strip(_QUOTE_MARKS))
    if not quote:
        raise RejectedError(marked("it has no quotation"))
    holding = [message for message in cited if quote in _squeezed(message.text)]
    if not holding:
        raise RejectedError(marked("its quotation is not in the message that it cites"))
    if len(quote.encode(errors="replace")) < MIN_QUOTE_BYTES:
        holding = [message for message in holding if quote == _squeezed(message.text).strip(_QUOTE_MARKS)]
    if not holding:
        raise RejectedError(marked("its quotation is too short to show anything"))
    return holding
