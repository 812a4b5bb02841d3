"""The JSON files of an export, in a ZIP, in a folder or alone. Nothing is unpacked."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from vaultmem.errors import InputError
from vaultmem.importers.text_file import as_text, unreadable
from vaultmem.translation import tr

MAX_JSON_BYTES = 2_000_000_000
"""The one limit on an export: the size of all its JSON, unpacked. Pictures are not read, and do not count."""

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_ENCRYPTED = 1
_OPENING_CHARACTERS = 1000
_NAME_OF_CONVERSATIONS = re.compile(r"(?:\A|/)(?:conversations|chat_sessions/)[^/]*\.json\Z", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ExportFile:
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def is_named_conversations(self) -> bool:
        return bool(_NAME_OF_CONVERSATIONS.search(self.name))


def _on_disk(path: Path, name: str) -> ExportFile:
    return ExportFile(name, path.stat().st_size, lambda: path.open("rb"))


def is_zip(path: Path) -> bool:
    """Tell whether a file starts as a ZIP does. A download that was cut short still does."""
    if path.is_file():
        with suppress(OSError), path.open("rb") as stream:
            return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    return False


@contextmanager
def all_files(path: Path) -> Iterator[list[ExportFile]]:
    """List every file of an export. Those of a ZIP can be opened until the block ends."""
    with ExitStack() as stack:
        try:
            if is_zip(path):
                archive = stack.enter_context(zipfile.ZipFile(path))
                found = list(_in_zip(path, archive))
            elif path.is_dir():
                found = list(_in_folder(path))
            else:
                found = [_on_disk(path, path.name)]
        except (*ZIP_ERRORS, UnicodeDecodeError) as error:
            raise damaged(path) from error
        except OSError as error:
            raise unreadable(error.filename or path, error) from error
        yield found


@contextmanager
def json_files(path: Path) -> Iterator[list[ExportFile]]:
    """List the files to read. An export past the limit is refused by their sizes, before any is parsed."""
    with all_files(path) as found:
        chosen = []
        total_bytes = 0
        for file in filter(_may_be_json, _without_attachments(found)):
            chosen.append(file)
            total_bytes += file.size
            if total_bytes > MAX_JSON_BYTES:
                raise _too_large(path)
        yield sorted(chosen, key=lambda file: file.name)


def _too_large(path: Path) -> InputError:
    return InputError(
        tr(
            "{path} holds over {limit} GB of JSON. If that is several files, import them one by one.",
            path=path,
            limit=MAX_JSON_BYTES // 10**9,
        )
    )


def damaged(file: Path | str) -> InputError:
    return InputError(tr("{file} is damaged or cut short; download the export again.", file=file))


def _in_zip(path: Path, archive: zipfile.ZipFile) -> Iterator[ExportFile]:
    for member in archive.infolist():
        # Python unpacks the other methods without a bound on memory, or not at all.
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & _ENCRYPTED or not is_usual:
            raise InputError(
                tr(
                    "{path} has a password or an unusual compression; unpack it and give the folder.",
                    path=path,
                )
            )
        name = member.filename.replace("\\", "/")
        yield ExportFile(name, member.file_size, partial(archive.open, member))


def _in_folder(folder: Path) -> Iterator[ExportFile]:
    for parent, _, names in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            if path.is_file():
                yield _on_disk(path, path.relative_to(folder).as_posix())


def _without_attachments(found: list[ExportFile]) -> list[ExportFile]:
    """Leave out what DeepSeek keeps in `x_files/` for `x.json`. An attachment may be someone's export."""
    names = {file.name for file in found}
    kept = []
    for file in found:
        owners = (file.name[: folder.start()] for folder in re.finditer("_files/", file.name))
        if not any(f"{owner}.json" in names for owner in owners):
            kept.append(file)
    return kept


def _may_be_json(file: ExportFile) -> bool:
    if file.is_named_conversations:
        return True
    try:
        with as_text(file.open(), errors="replace") as stream:
            opening = stream.read(_OPENING_CHARACTERS).lstrip()
            return opening.startswith(("[", "{"))
    except (OSError, *ZIP_ERRORS):
        return file.name.lower().endswith(".json")  # reading it will say what is wrong
