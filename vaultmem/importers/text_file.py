"""Reading a file that the person named."""

import io
from pathlib import Path
from typing import IO

from vaultmem.errors import InputError
from vaultmem.text import encoding_of
from vaultmem.translation import reason_for, tr

MAX_FILE_BYTES = 200_000_000


def as_text(stream: IO[bytes], errors: str = "strict") -> io.TextIOWrapper:
    """Decode a stream in the encoding that its first bytes show."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, encoding_of(buffered.peek(2)), errors)


def read_text(file: Path) -> str:
    """Read a whole file as text. Any failure is an error for the person that names the file."""
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                tr(
                    "{file} is over {limit} MB; split it and import the parts.",
                    file=file,
                    limit=MAX_FILE_BYTES // 10**6,
                )
            )
        with as_text(file.open("rb")) as stream:
            return stream.read()
    except (OSError, UnicodeDecodeError) as error:
        raise unreadable(file, error) from error


def unreadable(file: Path | str, error: OSError | UnicodeDecodeError) -> InputError:
    """Make the error that says why a file cannot be read."""
    if isinstance(error, OSError):
        return InputError(tr("{file} cannot be read: {reason}.", file=file, reason=reason_for(error)))
    return InputError(tr("{file} is not UTF-8 text; save it as UTF-8 and try again.", file=file))
