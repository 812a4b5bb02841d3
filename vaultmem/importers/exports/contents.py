"""Saying what an export holds, when it holds no conversation that we can read."""

import json
import re
from contextlib import closing, suppress
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.exports import files, items
from vaultmem.importers.exports.files import ExportFile
from vaultmem.naming import fields_of, some_of
from vaultmem.text import printable, shorten
from vaultmem.translation import sentences, tr, with_aside

FILES_OPENED = 8
DEEPSEEK_VERSION = "export_format_version"
KNOWN_VERSION = "3"
_CLAUDE_ZIP = re.compile(r"conversations-\d{1,6}\.zip")


def is_manifest(file: ExportFile, item: object) -> bool:
    """Tell whether a file only describes an export. `item` is its first value."""
    return _is_deepseek_manifest(item) or bool(_claude_zips(file, item))


def _is_deepseek_manifest(item: object) -> bool:
    return isinstance(item, dict) and DEEPSEEK_VERSION in item


def _claude_zips(file: ExportFile, item: object) -> list[str]:
    """Name the ZIPs that have the chats, if this is Claude's manifest. Its links are keys, and are never shown."""
    lists_files = isinstance(item, dict) and "data_files" in item
    if not (lists_files or _is_named_manifest(file)):
        return []
    named = sorted(set(_CLAUDE_ZIP.findall(json.dumps(item, default=str))))
    if lists_files and not named:
        return ["conversations-000.zip"]
    return named


def _is_named_manifest(file: ExportFile) -> bool:
    return file.name.rpartition("/")[2].lower().startswith("manifest")


def _first_item(file: ExportFile) -> object:
    with suppress(InputError), closing(items.items_in(file)) as found:
        return next(found, None)
    return None


def _look_inside(path: Path) -> tuple[list[tuple[ExportFile, object]], int]:
    """Give the most telling files with their first values, and how many files there are."""
    with files.all_files(path) as found:
        found.sort(key=_manifests_then_shallowest)
        opened = [(file, _first_item(file)) for file in found[:FILES_OPENED]]
        return opened, len(found)


def _manifests_then_shallowest(file: ExportFile) -> tuple[bool, int, str]:
    return not _is_named_manifest(file), file.name.count("/"), file.name


def later_format(path: Path) -> str:
    """Say so if this is a DeepSeek export in a format that we do not know."""
    opened, _ = _look_inside(path)
    return _later_format_among(opened)


def _later_format_among(opened: list[tuple[ExportFile, object]]) -> str:
    for _, item in opened:
        if isinstance(item, dict) and str(item.get(DEEPSEEK_VERSION, KNOWN_VERSION)) != KNOWN_VERSION:
            return tr(
                "Its manifest says that it is a DeepSeek export of format {version}, and vaultmem knows format 3. "
                "Update vaultmem.",
                version=printable(shorten(str(item[DEEPSEEK_VERSION]), 20)),
            )
    return ""


def why_no_conversations(path: Path) -> str:
    """Explain what an export holds in place of conversations, and what to give instead."""
    opened, count = _look_inside(path)
    for file, item in opened:
        zips = _claude_zips(file, item)
        if zips:
            return _about_claudes_manifest(path, file, zips)

    opening = tr(
        "Nothing was imported: {path} has no conversations from DeepSeek, ChatGPT or Claude.", path=path
    )
    if not count:
        return sentences([opening, tr("It is empty.")])
    described = [with_aside(printable(shorten(file.name, 80)), fields_of(item)) for file, item in opened]
    holds = tr("It holds {files}.", files=some_of(described, total=count))
    if path.is_dir() or files.is_zip(path):
        advice = tr("If it has another ZIP or a chat log inside, give that file.")
    else:
        advice = tr("Give the whole ZIP or folder that it came in.")
    return sentences([opening, holds, _later_format_among(opened) or advice])


def _about_claudes_manifest(path: Path, manifest: ExportFile, zips: list[str]) -> str:
    folder = (path / manifest.name).parent if path.is_dir() else path.parent
    if all((folder / name).is_file() for name in zips):
        advice = tr("Import {zips}, which is beside it.", zips=some_of(zips))
    else:
        advice = tr(
            "Open it in a text editor, download {zips} from the link beside that name, and import that.",
            zips=some_of(zips),
        )
    opening = tr(
        "Nothing was imported: {name} is Claude's list of downloads, and has no chats itself.",
        name=printable(manifest.name),
    )
    return sentences([opening, advice])
