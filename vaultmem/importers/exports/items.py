"""The items of a huge JSON array, one at a time and in bounded memory."""

import io
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import ijson

from vaultmem.errors import InputError
from vaultmem.importers.exports.files import ZIP_ERRORS, ExportFile, damaged
from vaultmem.importers.text_file import as_text, unreadable
from vaultmem.translation import tr

MAX_ITEM_SIZE = 30_000_000
"""In characters, with a few more for each value, which is about what its JSON takes."""
_SIZE_OF_A_VALUE = 8
_MAX_VALUE_BYTES = 100_000_000  # the parser holds a string whole, even one that we are passing over
_CHUNK = 500_000
_DEPTHS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_PAIR_LENGTH = len(r"\ud83d\ude00")
_SURROGATES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f]..))", re.IGNORECASE)


class NotJsonError(InputError):
    """The file's bytes could be read, so it may have been like this before it was exported."""


class Item(NamedTuple):
    value: Any
    is_whole: bool = True
    """If not, it was too large, and `value` has its beginning."""


class _Feed:
    """The file as the parser needs it: UTF-8, and without half an emoji, at which it would give up."""

    def __init__(self, name: str, stream: io.TextIOWrapper, advance: Callable[[int], None]) -> None:
        self._name, self._stream, self._advance = name, stream, advance
        self._position = 0
        self.unparsed = 0

    def read(self, size: int) -> bytes:
        pieces = [self._take(size)]
        while "\\" in pieces[-1][-_PAIR_LENGTH:]:  # so that no escape is cut in two
            pieces.append(self._take(10 * _PAIR_LENGTH))
        position = self._stream.buffer.tell()  # type: ignore[attr-defined]
        self._advance(position - self._position)
        self._position = position
        return _SURROGATES.sub(
            lambda found: "\ufffd" if found["lone"] else found[0], "".join(pieces)
        ).encode()

    def _take(self, size: int) -> str:
        text = self._stream.read(size)
        self.unparsed += len(text.encode())
        if self.unparsed > _MAX_VALUE_BYTES:
            raise InputError(
                tr(
                    "{file} has a single value of over {limit} MB, and was read only up to there.",
                    file=self._name,
                    limit=_MAX_VALUE_BYTES // 10**6,
                )
            )
        return text


def items_in(
    file: ExportFile, advance: Callable[[int], None] = lambda _bytes: None
) -> Generator[Item, None, None]:
    """A value that is not in an array is an item too. Those before any damage come before the error."""
    try:
        with as_text(file.open()) as stream:
            yield from _items(_Feed(file.name, stream, advance))
    except (OSError, UnicodeDecodeError) as error:
        raise unreadable(file.name, error) from error
    except (ijson.JSONError, ArithmeticError) as error:
        raise NotJsonError(str(damaged(file.name))) from error
    except ZIP_ERRORS as error:
        raise damaged(file.name) from error


def _items(feed: _Feed) -> Iterator[Item]:
    """`ijson.items` would build an item of any size."""
    builder, depth, size = ijson.ObjectBuilder(), 0, 0
    is_in_array = False
    for event, value in ijson.basic_parse(feed, buf_size=_CHUNK, multiple_values=True):
        feed.unparsed = 0
        if not depth and event == ("end_array" if is_in_array else "start_array"):
            is_in_array = not is_in_array
            continue
        size += _SIZE_OF_A_VALUE + (len(value) if isinstance(value, str) else 0)
        if size <= MAX_ITEM_SIZE:
            builder.event(event, value)
        depth += _DEPTHS.get(event, 0)
        if not depth:
            yield Item(getattr(builder, "value", None), size <= MAX_ITEM_SIZE)
            builder.containers.clear()  # it refers to itself there, which would keep the item in memory
            builder, size = ijson.ObjectBuilder(), 0
