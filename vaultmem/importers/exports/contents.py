"""Saying what an export holds, when it holds no conversation that we can read."""

import json
import re
from contextlib import closing, suppress
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.exports import files, items
from vaultmem.importers.exports.files import ExportFile
from vaultmem.messages import sentences, tr, with_aside
from vaultmem.naming import fields_of, some_of
from vaultmem.text import printable, shorten

FILES_OPENED = 8
DEEPSEEK_VERSION = "export_format_version"
_CLAUDE_ZIP = re.compile(r"conversations-\d{1,6}\.zip")


def is_manifest(file: ExportFile, item: object) -> bool:
    """Whether the file only describes an export. `item` is its first value."""
    return _is_deepseek_manifest(item) or bool(_claude_zips(file, item))


def _is_deepseek_manifest(item: object) -> bool:
    return isinstance(item, dict) and DEEPSEEK_VERSION in item


def _claude_zips(file: ExportFile, item: object) -> list[str]:
    """Name the ZIPs that have the chats, if this is Claude's manifest. Its links are keys, and are never shown."""
    lists_files = isinstance(item, dict) and "data_files" in item
    if not (lists_files or _is_named_manifest(file)):
        return []
    named = sorted(set(_CLAUDE_ZIP.findall(json.dumps(item, default=str))))
    return named or (["conversations-000.zip"] if lists_files else [])


def _is_named_manifest(file: ExportFile) -> bool:
    return file.name.rpartition("/")[2].lower().startswith("manifest")


def _first_item(file: ExportFile) -> object:
    with suppress(InputError), closing(items.items_in(file)) as found:
        return next((item.value for item in found), None)
    return None


def why_no_conversations(path: Path) -> str:
    with files.all_files(path) as found:
        found.sort(key=lambda file: (not _is_named_manifest(file), file.name.count("/"), file.name))
        opened = [(file, _first_item(file)) for file in found[:FILES_OPENED]]

    for file, item in opened:
        if zips := _claude_zips(file, item):
            return tr(
                "Nothing was imported: {name} is Claude's list of downloads, and has no chats itself. "
                "Open it in a text editor, download {zips} from the link beside that name, and import that.",
                name=printable(file.name),
                zips=some_of(zips),
            )

    opening = tr(
        "Nothing was imported: {path} has no conversations from DeepSeek, ChatGPT or Claude.", path=path
    )
    if not found:
        return sentences([opening, tr("It is empty.")])
    described = [with_aside(printable(shorten(file.name, 80)), fields_of(item)) for file, item in opened]
    holds = tr("It holds {files}.", files=some_of(described, total=len(found)))
    return sentences([opening, holds, _advice([item for _, item in opened])])


def _advice(first_items: list[object]) -> str:
    for item in first_items:
        if isinstance(item, dict) and _is_deepseek_manifest(item):
            return tr(
                "Its manifest says that it is a DeepSeek export of format {version}. vaultmem reads format 3, "
                "and needs the whole ZIP or folder. For a later format, update vaultmem.",
                version=printable(shorten(str(item[DEEPSEEK_VERSION]), 20)),
            )
    return tr("If it has another ZIP or a chat log inside, give that file.")
