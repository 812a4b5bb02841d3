"""File names that are legal on every system and safe inside a wikilink."""

import re
import unicodedata

MAX_TITLE_WIDTH = 56  # with our folders, this leaves about 160 of Windows' 259 characters to the vault
SHORTEST_SENTENCE = 12  # characters; a shorter one says too little to be the title

_SENTENCE_END = re.compile(r"[。！？\n]|[.!?](?=\s|$)")
_KEPT_PUNCTUATION = "-_,'+()@，、（）「」《》“”：；…"


def comparable(path: str) -> str:
    """Give a path the form in which to compare it.

    Windows and macOS ignore case, and macOS may decompose accents.
    """
    return unicodedata.normalize("NFC", path).casefold()


def title_from(text: str) -> str:
    """Make a title of the first sentence. Only letters, digits and harmless punctuation remain."""
    opening = unicodedata.normalize("NFC", text[:400]).strip()
    end = _SENTENCE_END.search(opening, SHORTEST_SENTENCE)
    sentence = opening[: end.start()] if end else opening
    legal = "".join(character if _is_kept(character) else " " for character in sentence.replace("’", "'"))
    title = " ".join(legal.split())
    width = 0
    for index, character in enumerate(title):
        width += 2 if len(character.encode()) > 2 else 1
        if width > MAX_TITLE_WIDTH:
            return _cut(title, index)
    return title.strip(" ,-，、：；")


def _cut(title: str, length: int) -> str:
    """Shorten a title at the end of a clause if one is near; else at a word, with an ellipsis."""
    clause = max(title.rfind(mark, 0, length) for mark in (", ", "，", "；", " (", "（"))
    if clause > length * 0.5:
        return title[:clause]
    space = title.rfind(" ", 0, length + 1)
    end = space if space > length * 0.6 else length
    return title[:end].strip(" ,-，、：；") + "…"


def _is_kept(character: str) -> bool:
    """Tell whether a character may stand in a title: a letter, digit, vowel sign or harmless punctuation."""
    category = unicodedata.category(character)
    if category[0] in "LN" or character in _KEPT_PUNCTUATION:
        return True
    return category in ("Mn", "Mc") and character < "\u2000"


def note_name(record_id: str, text: str) -> str:
    """Name a note. The id comes first, so the name is never a dot name or one of Windows' device names."""
    return f"{record_id} {title_from(text)}".strip()


def is_device_name(name: str) -> bool:
    """Tell whether Windows reserves this name, whatever its extension."""
    return bool(re.fullmatch(r"con|prn|aux|nul|(?:com|lpt)[0-9]", name, re.IGNORECASE))
