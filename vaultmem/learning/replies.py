"""Finding the JSON answer in a reply as models really give it: among prose, wrapped, or slightly broken."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from vaultmem.notes.memories import KINDS

Answer = dict[str, Any]

_OPENING = re.compile(r"[{\[]")
_CLOSING = re.compile(r"[}\]]")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def answer_in(text: str, keys: Collection[str]) -> Answer | None:
    """Find the lists under these keys. An answer that is plainly empty gives {}, and anything unreadable None."""
    values = list(_values_in(text))
    answer = _under_keys(values, keys)
    if answer:
        return answer
    if _is_cut_off(text):
        return None
    import json_repair  # a prompt loads this module too, and reads no reply

    with suppress(ValueError, RecursionError):
        repaired = json_repair.loads(text)
        answer = _under_keys(repaired, keys) or _bare_memories(repaired)
        if answer:
            return answer
    names_a_key = any(f'"{key}"' in text for key in keys)
    if values and all(map(_is_empty, values)) and not names_a_key:
        return {}
    return None


def _is_cut_off(text: str) -> bool:
    """Tell whether a reply stopped in the middle. One missing brace loses nothing."""
    outside_strings = _STRING.sub("", text)
    return len(_OPENING.findall(outside_strings)) - len(_CLOSING.findall(outside_strings)) > 1


def _values_in(text: str) -> Iterator[Any]:
    """Give each stretch that is valid JSON as it stands."""
    decoder = json.JSONDecoder(strict=False)
    position = 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
            yield value
        except (ValueError, RecursionError):
            position = opening.end()


def _under_keys(value: Any, keys: Collection[str], depth: int = 4) -> Answer:
    """Collect what is under the keys, however it is wrapped.

    Of several objects the later holds, as when a model first repeats the example, or corrects itself.
    """
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = list(_values_in(value))
    if isinstance(value, dict):
        lowered = {str(key).lower(): each for key, each in value.items()}
        own = {key: each for key, each in lowered.items() if key in keys}
        if own:
            return own
        value = list(value.values())
    answer: Answer = {}
    if isinstance(value, list) and depth:
        for each in value:
            answer |= _under_keys(each, keys, depth - 1)
    return answer


def _bare_memories(value: Any) -> Answer:
    """Make an answer of memories that come under no key."""
    items = value if isinstance(value, list) else [value]
    if items and all(map(_looks_like_a_memory, items)):
        return {"memories": items}
    return {}


def _looks_like_a_memory(item: Any) -> bool:
    return isinstance(item, dict) and (
        item.get("kind") in KINDS or "keywords" in item or "importance" in item
    )


def _is_empty(value: Any) -> bool:
    members = value.values() if isinstance(value, dict) else value
    return all(member in ({}, []) for member in members)
