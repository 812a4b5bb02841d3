"""File names that are legal on every system and safe inside a wikilink."""

import re
import unicodedata

MAX_TITLE_WIDTH = 56  # with our folders, this leaves about 160 of Windows' 259 characters to the vault

_SENTENCE_END = re.compile(r"[。！？\n]|[.!?](?=\s|$)")
_KEPT_PUNCTUATION = "-_,'+()@，、（）「」《》“”：；…"


def comparable(path: str) -> str:
    """Windows and macOS ignore case, and macOS may decompose accents."""
    return unicodedata.normalize("NFC", path).casefold()


def title_from(text: str) -> str:
    """The first sentence, cut at a word. Only letters, digits and harmless punctuation remain."""
    opening = unicodedata.normalize("NFC", text[:400]).strip()
    end = next((found.start() for found in _SENTENCE_END.finditer(opening) if found.start() >= 12), None)
    legal = "".join(
        c if unicodedata.category(c)[0] in "LN" or c in _KEPT_PUNCTUATION or _is_vowel_sign(c) else " "
        for c in opening[:end].replace("’", "'")
    )
    title = " ".join(legal.split())
    width = 0
    for index, character in enumerate(title):
        width += 2 if len(character.encode()) > 2 else 1
        if width > MAX_TITLE_WIDTH:
            return _cut(title, index)
    return title.strip(" ,-，、：；")


def _cut(title: str, length: int) -> str:
    """At the end of a clause if one is near; else at a word, with an ellipsis."""
    clause = max(title.rfind(mark, 0, length) for mark in (", ", "，", "；", " (", "（"))
    if clause > length * 0.5:
        return title[:clause]
    space = title.rfind(" ", 0, length + 1)
    return title[: space if space > length * 0.6 else length].strip(" ,-，、：；") + "…"


def _is_vowel_sign(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc") and character < "\u2000"


def note_name(record_id: str, text: str) -> str:
    """The id comes first, so the name is never a dot name or one of Windows' device names."""
    return f"{record_id} {title_from(text)}".strip()


def is_device_name(name: str) -> bool:
    """Windows has no file of such a name, whatever its extension."""
    return bool(re.fullmatch(r"con|prn|aux|nul|(?:com|lpt)[0-9]", name, re.IGNORECASE))
