"""One form for Traditional and Simplified Chinese, from OpenCC's tables."""

from functools import cache
from typing import Any


@cache
def _converter() -> Any:
    import opencc  # only text with Chinese in it pays for this

    return opencc.OpenCC("t2s")


class _Table(dict[int, str]):
    """Simplifies a character at a time, so that a part of a text has the form that it has in the whole."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if "\u3400" <= character <= "\u9fff" or "\U00020000" <= character <= "\U000323af":
            character = _converter().convert(character)
            if character != chr(code):  # a few simplified forms are traditional forms of another character
                character = character.translate(self)
        self[code] = character
        return character


# OpenCC leaves these to its tables of phrases.
_TABLE = _Table({ord("著"): "着", ord("瞭"): "了", ord("藉"): "借", ord("妳"): "你"})


def simplified(text: str) -> str:
    """Turn Traditional characters into Simplified ones, keeping the length.

    The result is for comparing, not for showing.
    """
    return text if text.isascii() else text.translate(_TABLE)
