"""Finding the texts that are to be forgotten, however a note, a tool or a link spells them."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from vaultmem.storage.inert import escaped
from vaultmem.text import UNSPACED, fold, one_line, shorten

Span = tuple[int, int]
EXCERPT_MARGIN = 30

LETTER = "[A-Za-z0-9À-ÖØ-öø-ɏΆΈ-ԯḀ-ỿ０-９Ａ-Ｚａ-ｚ]"
"""What a whole word is made of: a digit, or a Latin, Greek or Cyrillic letter."""
_LETTER = re.compile(LETTER)
_UNSPACED = f"[{UNSPACED}]"  # classes this large are slow to compile, so that is left to the first use
_GAP = r"(?:[\s>*_~`]|\\{1,2}[nrt]|%20){1,40}"
_OPTIONAL_GAP = f"(?:{_GAP})?"
_EMPHASIS = r"[*~`]*+"
_WORD_START = rf"(?:(?<!(?-i:{LETTER}))|(?<=\\[nrt])|(?<=%[0-9A-F]{{2}})|(?<=\\u[0-9A-F]{{4}}))"
_WORD_END = f"(?!(?-i:{LETTER}))"
_FOLDS_TO_LATIN = re.compile(
    "[\u00a0-\u00b6\u00b8-\u04ff\u1e00-\u1fff\u200b\u2070-\u218f\u2460-\u24ff\uf900-\ufb06"
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]"
)
"""It leaves out the middle dot, which every message's title has."""
_JSON_ESCAPE = re.compile(r"\\{1,2}u([0-9a-fA-F]{4})")
_GAP_INSIDE_CHINESE = f"(?<={_UNSPACED}) (?={_UNSPACED})"


class Phrases:
    """Some texts, found as whole words: Martin is not in a martini, nor 4821 in 1948213.

    Chinese has no spaces between words, so it is found inside any text.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        forms = set()
        for text in texts:
            forms.update([text, fold(text)])
        self.texts = sorted(filter(str.strip, forms), key=len, reverse=True)
        alternatives = "|".join(map(_pattern_for, self.texts))
        self._pattern = re.compile(alternatives or "(?!)", re.IGNORECASE)
        self._anchors = set().union(*map(_anchors, self.texts))

    def may_be_in(self, content: str) -> bool:
        """Tell whether a search is worth making. This is far quicker, and never wrong when it says no."""
        if not self._anchors:
            return False
        folded = fold(content) if _FOLDS_TO_LATIN.search(content) else content.lower()
        return any(anchor in folded for anchor in self._anchors)

    def are_in(self, text: str) -> bool:
        return any(self._matches(text))

    def spans(self, text: str) -> list[Span]:
        """List the places of the phrases in order, with those that overlap joined."""
        joined: list[Span] = []
        for start, end in sorted(self._matches(text)):
            if joined and start < joined[-1][1]:
                earlier_start, earlier_end = joined.pop()
                joined.append((earlier_start, max(end, earlier_end)))
            else:
                joined.append((start, end))
        return joined

    def replaced_in(self, text: str, marker: str) -> str:
        """Give the text with a marker in the place of each phrase."""
        return replaced(text, self.spans(text), marker)

    def excerpts(self, text: str) -> list[str]:
        """List each match, marked, with the words around it."""
        found = []
        for start, end in self.spans(text):
            before = text[max(start - EXCERPT_MARGIN, 0) : start]
            after = text[end : end + EXCERPT_MARGIN]
            found.append(one_line(f"{before}«{shorten(text[start:end], 80)}»{after}"))
        return found

    def _matches(self, text: str) -> Iterator[Span]:
        if not self.may_be_in(text):
            return
        for match in self._pattern.finditer(text):
            yield match.span()
        if not text.isascii() and self._pattern.search(fold(text)):
            yield from self._matches_once_folded(text)

    def _matches_once_folded(self, text: str) -> Iterator[Span]:
        """Find the phrases where they are in full width, or have other accents."""
        folded = [fold(character) for character in text]
        places = []  # in the text, of each folded character
        for place, characters in enumerate(folded):
            places += [place] * len(characters)
        for match in self._pattern.finditer("".join(folded)):
            yield places[match.start()], places[match.end() - 1] + 1


def replaced(text: str, spans: Iterable[Span], marker: str) -> str:
    """Put a marker in the place of each span.

    A span may begin before the text or end after it, where the text is one piece of a message.
    """
    kept = []
    position = 0
    for start, end in spans:
        if end <= 0 or start >= len(text):
            continue
        if start >= 0:  # else the piece before has the marker
            kept += [text[position:start], marker]
        position = end
    return "".join([*kept, text[position:]])


def plainly_spelled(text: str) -> str:
    """Fold a text, and undo the escapes, emphasis and line breaks that `Phrases` looks through."""
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = re.sub(_GAP, " ", unquote(text))
    text = re.sub(r" (?=[,.;:!?])", "", one_line(text))
    return fold(re.sub(_GAP_INSIDE_CHINESE, "", text))


def _spellings(character: str) -> set[str]:
    """List a character as it is, in a fence, in JSON, in JSON within JSON, and in a link."""
    if character.isascii() and character.isalnum():
        return {character}
    in_json = json.dumps(character)[1:-1]
    return {
        character,
        escaped(character),
        f"⟦{ord(character):X}⟧",
        in_json,
        json.dumps(in_json)[1:-1],
        quote(character, "", errors="replace"),
    }


def _pattern_for(text: str) -> str:
    plain = one_line(text)
    pattern = _WORD_START if _LETTER.match(plain[0]) else ""
    previous = " "
    for character in plain:
        if character == " ":
            pattern += _GAP if previous.isascii() else _OPTIONAL_GAP
        else:
            pattern += _between(previous, character) + _any_spelling(character)
        previous = character
    if _LETTER.match(plain[-1]):
        pattern += _WORD_END
    return pattern


def _between(previous: str, character: str) -> str:
    """Give the pattern of what may stand between two characters that the phrase has side by side."""
    if not previous.isalnum():
        return ""
    if re.search(_UNSPACED, previous + character):  # a line may break anywhere in Chinese
        return _OPTIONAL_GAP if character.isalnum() else ""
    return _EMPHASIS if character in ",.;:!?" else ""


def _any_spelling(character: str) -> str:
    forms = sorted(_spellings(character), key=len, reverse=True)
    if len(forms) == 1:
        return re.escape(character)
    return f"(?:{'|'.join(map(re.escape, forms))})"


def _anchors(text: str) -> set[str]:
    """List strings of which a file that holds the text has at least one, once it is folded."""
    words = re.findall("[a-z0-9]{3,}", fold(text))
    if not words:
        first_letter = max(text.strip(), key=str.isalnum)
        return {fold(form) for form in _spellings(first_letter)}
    anchors = {max(words, key=len)}
    if not text.isascii():
        anchors |= {"\\u00", "%c3"}  # an accented letter of the word may be escaped
    return anchors
