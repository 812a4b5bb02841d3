"""Reading a file that the person named."""

from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.messages import reason_for, tr

MAX_FILE_BYTES = 200_000_000


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                tr(
                    "{file} is over {limit} MB; split it and import the parts.",
                    file=file,
                    limit=MAX_FILE_BYTES // 10**6,
                )
            )
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            tr("{file} cannot be read: {reason}.", file=file, reason=reason_for(error))
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(
            tr("{file} is not UTF-8 text; save it as UTF-8 and try again.", file=file)
        ) from error
