"""The exports of DeepSeek, ChatGPT and Claude, read one conversation at a time."""

from collections.abc import Callable, Iterable, Iterator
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
    """Tell whether a path is an export, and not a chat log. A file past the size limit is refused."""
    if path.is_dir() or files.is_zip(path):
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    with files.json_files(path) as found:
        return any(_starts_as_an_export(file) for file in found)


def _starts_as_an_export(file: ExportFile) -> bool:
    with suppress(InputError), closing(items.items_in(file)) as found:
        for item in islice(_unwrapped(found), ITEMS_LOOKED_AT):
            if isinstance(item, dict) and "role" in item:
                return False
            if services.is_conversation(item) or contents.is_manifest(file, item):
                return True
    return False


def _unwrapped(found: Iterable[object]) -> Iterator[object]:
    """Yield the items, with an object such as `{"conversations": […]}` replaced by what it lists."""
    for item in found:
        yield from _conversations_listed_in(item) or [item]


def _conversations_listed_in(item: object) -> list[object]:
    if not isinstance(item, dict) or "role" in item or services.is_conversation(item):
        return []
    listed = []
    for member in item.values():
        if isinstance(member, list) and any(map(services.is_conversation, member)):
            listed.extend(member)
    return listed


def conversations_in(file: ExportFile, advance: Callable[[int], None]) -> Iterator[Conversation | Skipped]:
    """Yield a file's conversations, and a reason for each that cannot be read.

    An account file or an attachment yields nothing. `advance` is given the number of bytes that were read.
    """
    # The name only decides whether a file with no conversation in it is worth a complaint.
    has_conversations = file.is_named_conversations
    waiting: list[Conversation | Skipped] = []
    try:
        for number, item in enumerate(_unwrapped(items.items_in(file, advance)), 1):
            has_conversations = has_conversations or services.is_conversation(item)
            waiting.append(_read(file, number, item))
            if has_conversations:
                yield from waiting
                waiting = []
            elif number >= ITEMS_LOOKED_AT:
                return
    except InputError as error:
        if has_conversations:
            yield Skipped(str(error))
        elif file.name.lower().endswith(".json"):
            may_be_attachment = isinstance(error, items.NotJsonError)
            yield Skipped(_about_attachment(file) if may_be_attachment else str(error))


def _about_attachment(file: ExportFile) -> str:
    return tr(
        "{file} is not valid JSON. That does no harm if it is an attachment; otherwise download the export again.",
        file=file.name,
    )


def _read(file: ExportFile, number: int, item: object) -> Conversation | Skipped:
    try:
        return services.conversation_from(item)
    except InputError as error:
        values = {"number": number, "file": file.name, "error": error}
        label = shorten(services.label_of(item), 60)
        if label:
            return Skipped(tr("“{label}” (number {number} in {file}): {error}", label=label, **values))
        return Skipped(tr("Number {number} in {file}: {error}", **values))
