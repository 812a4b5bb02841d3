"""The words that say what a text is about, as a person would write them."""

import re

from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN, WORD


def chinese_words(text: str, classes: str) -> list[str]:
    """List the Chinese words whose part of speech, in jieba's notation, matches the pattern `classes`."""
    runs = RUN.findall(text)
    if not runs:
        return []
    import rjieba  # its dictionary takes 30 MB, which most processes never need

    return [word for word, tag in rjieba.tag(" ".join(runs)) if re.fullmatch(classes, tag)]


def spaced_words(text: str, shortest: int) -> list[str]:
    """List the words of spaced scripts that say what a text is about, folded."""
    return [word for word in WORD.findall(topic_words(text)) if shortest <= len(word) < 30]
