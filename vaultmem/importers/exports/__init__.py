"""The exports of DeepSeek, ChatGPT and Claude, read one conversation at a time."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.conversation import Conversation, Skipped
from vaultmem.importers.exports import contents, files, items, services
from vaultmem.importers.exports.files import ExportFile
from vaultmem.text import shorten
from vaultmem.translation import tr

ITEMS_LOOKED_AT = 20


def is_export(path: Path) -> bool:
    """Otherwise it may be a chat log."""
    if path.is_dir() or files.is_zip(path):
        return True
    if path.is_file():  # a pipe can be read only once
        file = files.plain(path, path.name)
        with suppress(InputError), closing(items.items_in(file)) as found:
            for item in islice(found, ITEMS_LOOKED_AT):
                if isinstance(item.value, dict) and "role" in item.value:
                    return False
                if services.is_conversation(item.value) or contents.is_manifest(file, item.value):
                    return True
    return False


def conversations_in(file: ExportFile, advance: Callable[[int], None]) -> Iterator[Conversation | Skipped]:
    """An account file or an attachment gives nothing. `advance` is told the bytes that were read."""
    # The name only decides whether a file with no conversation in it is worth a complaint.
    has_conversations = file.is_named_conversations
    waiting: list[Conversation | Skipped] = []
    try:
        for number, item in enumerate(items.items_in(file, advance), 1):
            has_conversations = has_conversations or services.is_conversation(item.value)
            waiting.append(_read(file, number, item))
            if has_conversations:
                yield from waiting
                waiting = []
            elif number >= ITEMS_LOOKED_AT:
                return
    except InputError as error:
        if has_conversations or file.name.lower().endswith(".json"):
            may_be_attachment = not has_conversations and isinstance(error, items.NotJsonError)
            yield Skipped(_about_attachment(file) if may_be_attachment else str(error))


def _about_attachment(file: ExportFile) -> str:
    return tr(
        "{file} is not valid JSON. That does no harm if it is an attachment; otherwise download the export again.",
        file=file.name,
    )


def _read(file: ExportFile, number: int, item: items.Item) -> Conversation | Skipped:
    try:
        if not item.is_whole:
            raise InputError(tr("it is over {limit} MB.", limit=items.MAX_ITEM_SIZE // 10**6))
        return services.conversation_from(item.value)
    except InputError as error:
        values = {"number": number, "file": file.name, "error": error}
        if label := shorten(services.label_of(item.value), 60):
            return Skipped(tr("“{label}” (number {number} in {file}): {error}", label=label, **values))
        return Skipped(tr("Number {number} in {file}: {error}", **values))
