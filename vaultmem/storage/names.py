"""File names that are legal on every system and safe inside a wikilink."""

import re
import unicodedata
from collections.abc import Iterable

MAX_TITLE_WIDTH = 56  # with our folders, this leaves about 160 of Windows' 259 characters to the vault
SHORTEST_SENTENCE = 12  # characters; a shorter one says too little to be the title

_SENTENCE_END = re.compile(r"[。！？\n]|[.!?](?=\s|$)")
_OPENING_WIDTH = 18  # of a name that goes on with the words in which it differs from another
_CONDITION = re.compile(
    r"(?:in|inside|under|within|for|on|when|whenever|if|before|after|while)\b|在|当|如果|对于|关于|每次",
    re.IGNORECASE,
)
_KEPT_PUNCTUATION = "-_,'+()@，、（）「」《》“”：；…"


def comparable(path: str) -> str:
    """Give a path the form in which to compare it.

    Windows and macOS ignore case, and macOS may decompose accents.
    """
    return unicodedata.normalize("NFC", path).casefold()


def title_from(text: str) -> str:
    """Make a title of the first sentence. Only letters, digits and harmless punctuation remain."""
    return _fitted(_first_sentence(text), MAX_TITLE_WIDTH, may_end_at_clause=True)


def _first_sentence(text: str) -> str:
    opening = unicodedata.normalize("NFC", text[:400]).strip()
    end = _SENTENCE_END.search(opening, SHORTEST_SENTENCE)
    return _legal(opening[: end.start()] if end else opening)


def _legal(text: str) -> str:
    plain = unicodedata.normalize("NFC", text).replace("’", "'")
    return " ".join("".join(character if _is_kept(character) else " " for character in plain).split())


def _fitted(title: str, most: int, *, may_end_at_clause: bool = False) -> str:
    """Shorten a title to a width: at the end of a clause if one is near; else at a word, with an ellipsis."""
    width = 0
    for length, character in enumerate(title):
        width += 2 if len(character.encode()) > 2 else 1
        if width > most:
            clause = max(title.rfind(mark, 0, length) for mark in (", ", "，", "；", " (", "（"))
            if may_end_at_clause and clause > length * 0.5:
                return title[:clause]
            space = title.rfind(" ", 0, length + 1)
            end = space if space > length * 0.6 else length
            return title[:end].strip(" ,-，、：；") + "…"
    return title.strip(" ,-，、：；")


def _memory_title(text: str) -> str:
    """Make a memory's title. A clause that only says where or when it holds is not enough."""
    sentence = _first_sentence(text)
    return _fitted(sentence, MAX_TITLE_WIDTH, may_end_at_clause=not _CONDITION.match(sentence))


def name_opening(text: str) -> str:
    """Give the words with which every name for this text begins."""
    return _fitted(_first_sentence(text), _OPENING_WIDTH).removesuffix("…")


def memory_name(record_id: str, text: str, neighbours: Iterable[str]) -> str:
    """Name a memory. If its title would fit a neighbour's text too, skip to where the two differ."""
    title = _memory_title(text)
    whole = _legal(text)
    others = {_legal(other) for other in neighbours} - {whole}
    shared = max((_shared_length(whole, other) for other in others), default=0)
    if len(title.removesuffix("…")) <= shared < len(whole):
        opening = name_opening(text)
        start = max(_start_of_phrase(whole, shared), len(opening))
        rest = _fitted(whole[start:].lstrip(" ,，、；"), MAX_TITLE_WIDTH - _OPENING_WIDTH - 2)
        title = f"{opening}… {rest}"
    return f"{record_id} {title}".strip()


def _shared_length(one: str, other: str) -> int:
    """Count the characters with which both texts begin."""
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)


def _start_of_phrase(text: str, place: int) -> int:
    """Step back from a place to the start of its clause if that is near, or else by a word or so."""
    reach = 16 if text[place].isascii() else 6
    earliest = max(place - reach, 0)
    clause = max(text.rfind(mark, earliest, place) for mark in ",，；：")
    if clause >= 0:
        return clause + 1
    space = text.find(" ", earliest, place)
    return space + 1 if space >= 0 else earliest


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
