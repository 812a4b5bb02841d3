"""Finding the JSON answer in a reply as models really give it: among prose, wrapped, or slightly broken."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import json_repair

from vaultmem.notes.memories import KINDS

Answer = dict[str, Any]

_OPENING = re.compile(r"[{\[]")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def answer_in(text: str, keys: Collection[str]) -> Answer | None:
    """The lists under these keys. An answer that is plainly empty gives {}, and anything unreadable None."""
    values = list(_values_in(text))
    if answer := _under_keys(values, keys):
        return answer
    bare = _STRING.sub("", text)
    # One missing brace loses nothing. More, and the reply stopped in the middle.
    is_cut = len(_OPENING.findall(bare)) - len(re.findall(r"[}\]]", bare)) > 1
    with suppress(ValueError, RecursionError):
        repaired = None if is_cut else json_repair.loads(text)
        if answer := _under_keys(repaired, keys) or _bare_memories(repaired):
            return answer
    is_empty = values and all(map(_is_empty, values)) and not any(f'"{key}"' in text for key in keys)
    return {} if is_empty and not is_cut else None


def _values_in(text: str) -> Iterator[Any]:
    """Each stretch that is valid JSON as it stands."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
            yield value
        except (ValueError, RecursionError):
            position = opening.end()


def _under_keys(value: Any, keys: Collection[str], depth: int = 4) -> Answer:
    """Of several objects the later holds, as when a model first repeats the example, or corrects itself."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = list(_values_in(value))
    if isinstance(value, dict):
        if own := {str(key).lower(): each for key, each in value.items() if str(key).lower() in keys}:
            return own
        value = list(value.values())
    inner = (
        [_under_keys(each, keys, depth - 1) for each in value] if isinstance(value, list) and depth else []
    )
    return {key: each for found in inner for key, each in found.items()}


def _bare_memories(value: Any) -> Answer:
    items = value if isinstance(value, list) else [value]
    are_memories = items and all(
        isinstance(i, dict) and (i.get("kind") in KINDS or "keywords" in i) for i in items
    )
    return {"memories": items} if are_memories else {}


def _is_empty(value: Any) -> bool:
    return all(
        isinstance(each, dict | list) and not each
        for each in (value.values() if isinstance(value, dict) else value)
    )
