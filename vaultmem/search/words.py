"""The words that say what a text is about, as a person would write them."""

import re

from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN, WORD


def chinese_words(text: str, classes: str) -> list[str]:
    """Those whose part of speech, in jieba's notation, matches the pattern `classes`."""
    if not (runs := RUN.findall(text)):
        return []
    import rjieba  # its dictionary takes 30 MB, which most processes never need

    return [word for word, tag in rjieba.tag(" ".join(runs)) if re.fullmatch(classes, tag)]


def spaced_words(text: str, shortest: int) -> list[str]:
    return [word for word in WORD.findall(topic_words(text)) if shortest <= len(word) < 30]
