"""The part of a message that is sent to a model for learning. The transcript keeps all of it."""

import re
from dataclasses import replace

from vaultmem.notes.messages import Message
from vaultmem.notes.store import NoteStore

# People say what they want before or after what they paste.
START_CHARACTERS = 8_000
END_CHARACTERS = 4_000
NEAR_CHARACTERS = 300
MIN_ENCODED_CHARACTERS = 200

# Base64 and hexadecimal, also as they look in a URL or in a JSON string.
_SYMBOL = r"[A-Za-z0-9+/=_%\\-]"
_FULL_LINE = rf"{_SYMBOL}{{60,}}+"  # tools wrap at 60, 64 or 76
_LINE_BREAK = r"""[\s"',>]{1,40}+"""  # the lines may be indented, quoted, or joined by spaces
_LAST_LINE = rf"""{_SYMBOL}{{16,}}+(?=[\r\n"']|\Z)|{_SYMBOL}++(?<==)"""
_ENCODED = re.compile(
    rf"(?<!{_SYMBOL}){_FULL_LINE}(?:{_LINE_BREAK}{_FULL_LINE})*+(?:{_LINE_BREAK}(?:{_LAST_LINE}))?"
)


def excerpt(store: NoteStore, message: Message) -> Message:
    """Give a message without its encoded data and, if it is still too long, without its middle."""
    text = _without_encoded_data(store, message.text)
    if len(text) > START_CHARACTERS + END_CHARACTERS:
        text = _without_middle(store, text)
    return replace(message, text=text)


def _without_middle(store: NoteStore, text: str) -> str:
    """Cut at the end of a line if one is near, since half a number would pass for a whole one."""
    start = text[:START_CHARACTERS]
    end = text[-END_CHARACTERS:]
    if "\n" in start[-NEAR_CHARACTERS:]:
        start = start.rpartition("\n")[0]
    if "\n" in end[:NEAR_CHARACTERS]:
        end = end.partition("\n")[2]
    marker = store.words["prompt"]["middle_left_out"].format(count=len(text) - len(start) - len(end))
    return f"{start}\n{marker}\n{end}"


def _without_encoded_data(store: NoteStore, text: str) -> str:
    def marker_for(match: re.Match[str]) -> str:
        if len(match[0]) < MIN_ENCODED_CHARACTERS:
            return match[0]  # a checksum or a long name
        if _is_list_of_paths(match[0]):
            return match[0]
        return str(store.words["prompt"]["encoded_left_out"]).format(count=len(match[0]))

    return _ENCODED.sub(marker_for, text)


def _is_list_of_paths(text: str) -> bool:
    """Tell paths from encoded data. Words have far more small letters than the 40% of base64 or hexadecimal."""
    start = text[:1000]
    small_letters = sum(character.islower() for character in start)
    return any(slash in start for slash in "/\\") and small_letters > 0.6 * len(start)
