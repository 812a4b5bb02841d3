"""Finding the texts that are to be forgotten, however a note, a tool or a link spells them."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN
from vaultmem.search.words import chinese_words
from vaultmem.storage.inert import escaped
from vaultmem.text import fold, one_line, shorten

Span = tuple[int, int]
EXCERPT_MARGIN = 30
_GAP = r"(?:[\s>*_~`]|\\{1,2}[nrt]|%20){1,40}"
_EMPHASIS = r"[*~`]*+"
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\u[0-9A-F]{4}))"
_FOLDS_TO_LATIN = re.compile(
    "[\u00a0-\u00b6\u00b8-\u04ff\u1e00-\u1fff\u200b\u2070-\u218f\u2460-\u24ff\uf900-\ufb06"
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]"
)
"""Without the middle dot, which every message's title has."""
_NAME = re.compile(r"[\w.+-]+@[\w.-]+\w|(?<![A-Za-z])[A-Z][a-z]+[A-Za-z]|[A-Za-z0-9-]*[0-9]{4}[A-Za-z0-9-]*")


def _spellings(character: str) -> set[str]:
    """As it is, in a fence, in JSON and in a link."""
    if character.isascii() and character.isalnum():
        return {character}
    forms = {escaped(character), json.dumps(character)[1:-1], quote(character, "", errors="replace")}
    return {character, *forms, json.dumps(json.dumps(character)[1:-1])[1:-1], f"⟦{ord(character):X}⟧"}


def _pattern_for(text: str) -> str:
    """Only whole words: Martin is not in a martini, nor 4821 in 1948213."""
    plain, pattern = one_line(text), ""
    for last, character in zip(f" {plain}", plain, strict=False):
        if character == " ":
            pattern += _GAP if last.isascii() else f"(?:{_GAP})?"
            continue
        if last != " " and (RUN.match(last) or RUN.match(character)):  # a line may break anywhere in Chinese
            pattern += f"(?:{_GAP})?" if last.isalnum() and character.isalnum() else ""
        elif last.isalnum() and character in ",.;:!?":
            pattern += _EMPHASIS
        forms = sorted(_spellings(character), key=len, reverse=True)
        pattern += re.escape(character) if len(forms) == 1 else f"(?:{'|'.join(map(re.escape, forms))})"
    start, end = (each.isascii() and each.isalnum() for each in (plain[0], plain[-1]))
    return _WORD_START * start + pattern + "(?![A-Za-z0-9])" * end


def _anchors(text: str) -> set[str]:
    """A file that holds the text has one of these, once it is folded."""
    if words := re.findall("[a-z0-9]{3,}", fold(text)):
        return {max(words, key=len)} | ({"\\u00", "%c3"} if not text.isascii() else set())
    return {fold(form) for form in _spellings(max(text.strip(), key=str.isalnum))}


class Phrases:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = sorted(
            {form for text in texts for form in (text, fold(text)) if form.strip()}, key=len, reverse=True
        )
        self._pattern = re.compile("|".join(map(_pattern_for, self.texts)) or "(?!)", re.IGNORECASE)
        self._anchors = set().union(*map(_anchors, self.texts))

    def may_be_in(self, content: str) -> bool:
        """Far quicker than a search, and never wrong when it says no."""
        if not self._anchors:
            return False
        folded = fold(content) if _FOLDS_TO_LATIN.search(content) else content.lower()
        return any(anchor in folded for anchor in self._anchors)

    def _spans(self, text: str) -> Iterator[Span]:
        if not self.may_be_in(text):
            return
        yield from (match.span() for match in self._pattern.finditer(text))
        if not text.isascii() and self._pattern.search(fold(text)):  # in full width, or with other accents
            folded = list(map(fold, text))
            places = [index for index, each in enumerate(folded) for _ in each]
            yield from (
                (places[m.start()], places[m.end() - 1] + 1) for m in self._pattern.finditer("".join(folded))
            )

    def spans(self, text: str) -> list[Span]:
        """In order, and none overlapping."""
        joined: list[Span] = []
        for start, end in sorted(self._spans(text)):
            if joined and start < joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return joined

    def are_in(self, text: str) -> bool:
        return any(self._spans(text))

    def excerpts(self, text: str) -> list[str]:
        """Each match, marked, with the words around it."""

        def excerpt(start: int, end: int) -> str:
            before, after = text[max(start - EXCERPT_MARGIN, 0) : start], text[end : end + EXCERPT_MARGIN]
            return one_line(f"{before}«{shorten(text[start:end], 80)}»{after}")

        return [excerpt(*span) for span in self.spans(text)]


def replaced(text: str, spans: Iterable[Span], marker: str) -> str:
    """A span may begin before the text or end after it, where that is one piece of a message."""
    result, position = "", 0
    for start, end in spans:
        if end > 0 and start < len(text):
            result, position = result + text[position : max(start, 0)] + marker * (start >= 0), end
    return result + text[position:]


def distinctive_words(text: str) -> list[str]:
    """Names, numbers and runs of words that would give the text away."""
    found = [
        match[0]
        for match in _NAME.finditer(text)
        if match.start() and not text[: match.start()].rstrip().endswith(".")
    ]
    # In "Quokka Street" it is the first word that names.
    found = [word for word in found if not re.search(rf"[A-Z][a-z]+ {re.escape(word)}", text[1:])]
    found += [word for word in chinese_words(text, "n[rstz].*") if len(word) > 1]
    for run in re.split(
        r"[^\w -]| {2,}", topic_words(one_line(text).replace(" ", "\0")).replace(" ", ",").replace("\0", " ")
    ):
        if len(run.split()) > 1 or (RUN.search(run) and len(run.strip()) > 3):
            found.append(run.strip())
    dated = re.compile(r"[0-9]{4}(?:[-年][0-9 月日-]*)?")
    return [
        word
        for word in dict.fromkeys(found)
        if topic_words(word).strip() and not (dated.fullmatch(word) and word.startswith(("19", "20")))
    ]
