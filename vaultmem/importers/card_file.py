"""Getting a character card's text out of its file: a PNG picture, a CHARX archive, or plain text."""

import base64
import binascii
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from vaultmem.companion.card_json import MAX_CHARACTERS
from vaultmem.errors import InputError
from vaultmem.importers.exports.files import ZIP_ERRORS, is_zip
from vaultmem.importers.text_file import as_text, read_text, unreadable
from vaultmem.translation import tr
from vaultmem.typed_paths import expanded

_SUFFIXES = (".png", ".apng", ".charx", ".json", ".txt", ".md", ".jpg", ".jpeg", ".webp")
_PNG = b"\x89PNG\r\n\x1a\n"
_OTHER_PICTURES = (b"\xff\xd8\xff", b"RIFF", b"GIF8")
_KEYWORDS = (b"ccv3", b"chara")  # version 3 first, as its specification asks
_CHUNK_HEADER = struct.Struct(">I4s")
_CHECKSUM_BYTES = 4
_MAX_PATH_CHARACTERS = 1000


def file_named_by(typed: str) -> Path | None:
    """Give the card's file if that is what was pasted. A picture cannot be pasted as text."""
    name = typed.strip().strip("\"'“”\u202a\u202c")  # Windows copies a path with quotes or direction marks
    could_be_path = "\n" not in name and len(name) <= _MAX_PATH_CHARACTERS
    if not could_be_path or not name.lower().endswith(_SUFFIXES):
        return None
    file = Path(expanded(name))
    # Such as "Avatar: me.png", which is a card in plain text.
    has_label = not file.is_absolute() and any(colon in name for colon in ":：")
    return None if has_label else file


def read_card(file: Path) -> str:
    """Read the text of the card in a file, whatever kind of file it is."""
    if not file.is_file():
        return read_text(file)  # a pipe can be read only once, and a missing file gets its message there
    try:
        with file.open("rb") as stream:
            opening = stream.read(len(_PNG))
            if opening == _PNG:
                return _card_in_picture(file, stream)
        if is_zip(file) or zipfile.is_zipfile(file):  # the archive may follow a picture
            return _card_in_archive(file)
    except OSError as error:
        raise unreadable(file, error) from error
    except (*ZIP_ERRORS, RuntimeError, binascii.Error, struct.error, UnicodeDecodeError) as error:
        raise InputError(
            tr("The character card in {file} is damaged; download it again.", file=file)
        ) from error
    if opening.startswith(_OTHER_PICTURES):
        raise _only_a_picture(file)
    return read_text(file)


def _card_in_archive(file: Path) -> str:
    with zipfile.ZipFile(file) as archive:
        if "card.json" not in archive.namelist():
            raise InputError(
                tr("{file} is an archive with no card.json, so it is no character card.", file=file)
            )
        with as_text(archive.open("card.json")) as stream:
            return stream.read(MAX_CHARACTERS + 1)  # enough to be refused as too long


def _card_in_picture(file: Path, stream: BinaryIO) -> str:
    cards = {keyword: text for keyword, text in _text_chunks(stream) if keyword in _KEYWORDS}
    for keyword in _KEYWORDS:
        if keyword in cards:
            padded = cards[keyword] + b"=="  # some programs leave the padding off
            return base64.b64decode(padded).decode("utf-8-sig")
    raise _only_a_picture(file)


def _text_chunks(stream: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """Give the keyword and text of each tEXt chunk of a PNG."""
    kind = b""
    while kind != b"IEND":
        length, kind = _CHUNK_HEADER.unpack(stream.read(_CHUNK_HEADER.size))  # fails if it was cut short
        next_chunk = stream.tell() + length + _CHECKSUM_BYTES
        if kind == b"tEXt":
            content = stream.read(min(length, 2 * MAX_CHARACTERS))
            keyword, _, text = content.partition(b"\0")
            yield keyword.lower(), text
        stream.seek(next_chunk)


def _only_a_picture(file: Path) -> InputError:
    return InputError(
        tr(
            "{file} is a picture with no character card in it. Chat apps remove the card when they compress "
            "a picture, so get the original PNG or JSON file.",
            file=file,
        )
    )
