"""Reading the items of a large JSON file one at a time, so that only one is in memory."""

import io
import re
from collections.abc import Callable, Generator, Iterator

import ijson

from vaultmem.errors import InputError
from vaultmem.importers.exports.files import ZIP_ERRORS, ExportFile, damaged
from vaultmem.importers.text_file import as_text, unreadable

_CHUNK = 500_000
_CHANGE_OF_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_PAIR_LENGTH = len(r"\ud83d\ude00")
# An escaped backslash and a whole pair are matched too, so that neither is taken for a lone surrogate.
_SURROGATES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f]..))", re.IGNORECASE)


class NotJsonError(InputError):
    """A file's bytes could be read, but are not JSON. It may have been so before it was exported."""


class _ParserInput:
    """The file as the parser needs it: UTF-8, and without half an emoji, at which it would give up."""

    def __init__(self, stream: io.TextIOWrapper, advance: Callable[[int], None]) -> None:
        self._stream = stream
        self._advance = advance
        self._position = 0

    def read(self, size: int) -> bytes:
        pieces = [self._stream.read(size)]
        while "\\" in pieces[-1][-_PAIR_LENGTH:]:  # so that no escape is cut in two
            pieces.append(self._stream.read(10 * _PAIR_LENGTH))
        self._report_progress()
        text = _SURROGATES.sub(_replace_if_lone, "".join(pieces))
        return text.encode()

    def _report_progress(self) -> None:
        position = self._stream.buffer.tell()  # type: ignore[attr-defined]
        self._advance(position - self._position)
        self._position = position


def _replace_if_lone(escape: re.Match[str]) -> str:
    return "\ufffd" if escape["lone"] else escape[0]


def items_in(
    file: ExportFile, advance: Callable[[int], None] = lambda _bytes: None
) -> Generator[object, None, None]:
    """Yield the items of a file's array. A value that is not in an array is an item too.

    The items before any damage are yielded before the error is raised.
    """
    try:
        with as_text(file.open()) as stream:
            yield from _items(_ParserInput(stream, advance))
    except (OSError, UnicodeDecodeError) as error:
        raise unreadable(file.name, error) from error
    except (ijson.JSONError, ArithmeticError) as error:
        raise NotJsonError(str(damaged(file.name))) from error
    except ZIP_ERRORS as error:
        raise damaged(file.name) from error


def _items(source: _ParserInput) -> Iterator[object]:
    """Build the items from the parser's events. `ijson.items` must know beforehand if they are in an array."""
    builder = ijson.ObjectBuilder()
    depth = 0
    is_in_array = False
    for event, value in ijson.basic_parse(source, buf_size=_CHUNK, multiple_values=True):
        outer_bracket = "end_array" if is_in_array else "start_array"
        if depth == 0 and event == outer_bracket:
            is_in_array = not is_in_array
            continue
        builder.event(event, value)
        depth += _CHANGE_OF_DEPTH.get(event, 0)
        if depth == 0:
            yield builder.value
            builder.containers.clear()  # it refers to itself there, which would keep the item in memory
            builder = ijson.ObjectBuilder()
