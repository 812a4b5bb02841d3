"""Measuring, shortening and comparing text in Chinese and English."""

import codecs
import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

# Scripts written without spaces between words: Han, kana, Hangul, Bopomofo, Thai, Lao, Khmer.
UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3100-\u312f"
    "\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
)

_ACCENTED = re.compile("[\u00c0-\u024f\u0300-\u03ff\u1e00-\u1fff\u0451\u2010\u2018\u2019\u00ad\u200b\ufe0f]")
_PLAIN_FORMS = {
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "æ": "ae",
    "œ": "oe",
    "ı": "i",
    "\u2010": "-",
    "‘": "'",
    "’": "'",
}
_RAISED = re.compile("[™℠¹²³⁰⁴-⁹](?<=[A-Za-z]{3}.)")  # NFKC would glue these to the word
_FRAME_TAG = re.compile(r"<(?=\s*/?\s*(?:vaultmem|system|compacted))", re.IGNORECASE)
_INVISIBLE = "\u00ad\u200b\ufe0f"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _without_accent(match: re.Match[str]) -> str:
    letters = unicodedata.normalize("NFD", match[0])
    return "".join(
        _PLAIN_FORMS.get(c, c) for c in letters if c not in _INVISIBLE and not unicodedata.combining(c)
    )


def fold(text: str) -> str:
    """Remove differences of case, width and accent."""
    if text.isascii():
        return text.lower()
    spaced = _RAISED.sub(r" \g<0>", text)
    # This is NFKC. In two steps, the slow composing is skipped where nothing can be composed, as in Chinese.
    lowered = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", spaced)).casefold()
    return _ACCENTED.sub(_without_accent, lowered)


def one_line(text: str) -> str:
    return " ".join(text.split())


def inline(text: str) -> str:
    """Put stored text on one line that cannot close our frame, or open one of the host's."""
    return _FRAME_TAG.sub("‹", one_line(text))


def shorten(text: str, length: int) -> str:
    """Make one line of at most `length` characters, ending in an ellipsis if it was cut."""
    line = one_line(text)
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def printable(text: str) -> str:
    """Replace the characters that a terminal would obey instead of showing."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def estimate_tokens(text: str) -> int:
    """Estimate tokens: 0.3 for an ASCII character and 0.7 for any other, a little above DeepSeek's guide."""
    ascii_characters = len(text.encode("ascii", "ignore"))
    return math.ceil(0.3 * ascii_characters + 0.7 * (len(text) - ascii_characters))


def digest(*parts: str, length: int = 12) -> str:
    """Hash texts to a short hexadecimal string."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:length]


def minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def within_budget(lines: Iterable[str], tokens: int) -> list[str]:
    """Keep the first lines that fit in this many tokens."""
    kept = []
    for line in lines:
        tokens -= estimate_tokens(line)
        if tokens < 0:
            break
        kept.append(line)
    return kept


def tidied(text: str) -> str:
    """Remove the spacing that editors and linters add or trim."""
    lines = [one_line(line) for line in text.splitlines()]
    spaced = "\n".join(line for line in lines if line)
    return spaced if spaced.isascii() else re.sub(r"(?<=[\u2e80-\uffef]) | (?=[\u2e80-\uffef])", "", spaced)


def encoding_of(opening: bytes) -> str:
    """Choose UTF-8, or the UTF-16 that `>` writes in Windows PowerShell. Either drops its BOM."""
    return "utf-16" if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
