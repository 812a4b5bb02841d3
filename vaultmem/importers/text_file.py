"""Reading a file that the person named."""

from pathlib import Path

from vaultmem.errors import InputError

MAX_FILE_BYTES = 200_000_000


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is over {MAX_FILE_BYTES // 10**6} MB; split it and import the parts.")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8 and try again.") from error
