"""Recognising phrases, from the word lists in `templates/*/cues.toml`. The lists of all languages apply at once."""

import re
from functools import cache

from vaultmem.storage import templates
from vaultmem.text import fold

LOOKED_AT_CHARACTERS = 4000

_QUOTED = re.compile(r"```.*?(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\S))+[.!?。！？]?")


@cache
def pattern(name: str) -> re.Pattern[str]:
    listed = [cue for language in templates.LANGUAGES for cue in templates.data(language, "cues")[name]]
    return re.compile(
        "|".join(rf"(?<![a-z])(?:{cue})(?![a-z])" if cue.isascii() else f"(?:{cue})" for cue in listed)
    )


def has(name: str, text: str) -> bool:
    return bool(pattern(name).search(fold(text[:LOOKED_AT_CHARACTERS]).strip()))


def is_wholly(name: str, text: str) -> bool:
    return bool(pattern(name).fullmatch(fold(text).strip().rstrip(".。")))


def sentences(text: str) -> list[str]:
    """Its own: not what it quotes or shows as code."""
    return [found.strip() for found in _SENTENCE.findall(_QUOTED.sub("", text[:LOOKED_AT_CHARACTERS]))]


def sentence_with(name: str, text: str) -> str:
    return next((sentence for sentence in sentences(text) if has(name, sentence)), "")


def is_question(text: str) -> bool:
    return "?" in fold(text) or has("question", text)
