"""A list of folders as a person types or pastes it, in a form, on a command line or in a note."""

import json
import os
import re
from collections.abc import Sequence

from vaultmem.typed_paths import expanded, unwrapped

_FULL_PATH = r"[A-Za-z]:[\\/]|\\\\|/|~(?:[\\/]|$)"
_QUOTED = r""" "([^"\n]*)" | “([^”\n]{0,999}+)” | '([^'\n]*)' """
# Chinese punctuation and semicolons also stand in folders' names, so they end a full path only before another.
_ENTRY = re.compile(
    rf"""(?: {_QUOTED} ) (?= [\s,，、;；] | $ )
    | ( (?:{_FULL_PATH}) .*? ) (?= [,\n] | $ | [，、;；] [^\S\n]* (?: {_FULL_PATH} | ["“'\n] | $ ) )
    | ( [^\s,，、;；] [^\n,，、;；]* )""",
    re.VERBOSE,
)
_DIRECTION_MARKS = re.compile("[\u202a\u202c]")  # Windows puts them around a path copied from Properties
_BEFORE_ANOTHER_PATH = re.compile(r"""[,，、;；]\s*(?=["“]?(?:[A-Za-z]:[\\/]|~?/))""")
# What YAML makes of the backslashes in "D:\notes\temp". No path on Windows has these characters.
_YAML_ESCAPES = str.maketrans(
    {
        character: "\\" + letter
        for character, letter in zip("\0\a\b\t\n\v\f\r\x1b\x85\u2028\u2029", "0abtnvfreNLP", strict=True)
    }
)


def is_full_path(entry: str) -> bool:
    """Tell whether an entry is a full path on any system, since a vault's settings travel between them."""
    return bool(re.match(_FULL_PATH, entry))


def full_path(directory: str | os.PathLike[str]) -> str:
    """Make a typed directory a full path. One that is full on another system stays as it is."""
    path = expanded(directory)
    return path if is_full_path(path) and not os.path.exists(path) else os.path.abspath(path)


def split(typed: str) -> list[str]:
    """Read a JSON array, or entries between line breaks, commas or semicolons. Quotes keep an entry whole."""
    if typed.startswith(('["', "[]")):
        return list(json.loads(typed))
    plain = _DIRECTION_MARKS.sub("", typed)
    entries = ["".join(groups).strip() for groups in _ENTRY.findall(plain)]
    return list(dict.fromkeys(filter(None, entries)))


def from_items(items: Sequence[str]) -> list[str]:
    """Read a list property, whose items may have been pasted with quotes, or hold several full paths."""
    entries = []
    for item in items:
        parts = _BEFORE_ANOTHER_PATH.split(item)
        paths = [unwrapped(_with_backslashes(part)) for part in parts]
        entries += paths if all(map(is_full_path, paths)) else [item]
    return entries


def _with_backslashes(path: str) -> str:
    return path.translate(_YAML_ESCAPES) if re.match("[A-Za-z]:", path) else path


def as_typed(entries: Sequence[str]) -> str:
    """Write entries as text that `split` turns into them again."""
    lines = "\n".join(f'"{each}"' if re.search(r"[,，、;；]|^\[", each) else each for each in entries)
    return lines if split(lines) == list(entries) else json.dumps(list(entries), ensure_ascii=False)
