"""Checking what a model claims against the messages that it was shown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from vaultmem.notes.messages import Message
from vaultmem.storage import ids
from vaultmem.text import fold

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


@dataclass(frozen=True, slots=True)
class Evidence:
    quoted: Message
    cited: list[Message]
    """The quoted message first."""

    @property
    def links(self) -> list[str]:
        return [message.link for message in self.cited]


def claims_in(answer: Mapping[str, Any], key: str) -> Iterator[Claim]:
    """A malformed item comes as an empty claim, which fails every check and so is counted as dropped."""
    listed = answer.get(key) or []
    for item in listed if isinstance(listed, list) else [listed]:
        try:
            given = {name: value for name, value in item.items() if value is not None}
            lists = {
                name: [given[name]]
                for name in ("messages", "observations")
                if isinstance(given.get(name), str)
            }
            claim = msgspec.convert(given | lists, Claim)
            yield msgspec.structs.replace(claim, kind=claim.kind.strip().lower(), text=claim.text.strip())
        except (AttributeError, ValueError):
            yield Claim()


def _squeezed(text: str) -> str:
    return re.sub(r"[\s*`]+", "", fold(text))


def evidence_for(claim: Claim, shown: Sequence[Message], roles: Sequence[str] = ()) -> Evidence | None:
    """None unless the quotation really is in a message that the claim cites, from one of these roles."""
    wanted = {str(ids.numbered(cited)) for cited in claim.messages}
    cited = [message for message in shown if message.id in wanted]
    quote = _squeezed(claim.quote.strip(_QUOTE_MARKS))
    for message in cited:
        text = _squeezed(message.text)
        is_enough = len(quote.encode(errors="replace")) >= MIN_QUOTE_BYTES or quote == text.strip(
            _QUOTE_MARKS
        )
        if quote and is_enough and quote in text and (not roles or message.role in roles):
            return Evidence(message, [message, *(other for other in cited if other is not message)][:5])
    return None
