"""The tool for the archive."""

from typing import Literal

from vaultmem.interfaces import render
from vaultmem.interfaces.tools.tool import Arguments, Offset, Tool
from vaultmem.notes import archive
from vaultmem.operations import archive_desk, lookup
from vaultmem.search.filters import Filters
from vaultmem.session.conversation import Conversation
from vaultmem.text import counted


class ArchiveArguments(Arguments):
    action: (
        Literal[
            "search",
            "batches",
            "cards",
            "files",
            "entries",
            "read",
            "original",
            "open",
            "sync",
            "rollback",
            "restore",
        ]
        | None
    ) = None
    id: str = ""
    query: str = ""
    offset: Offset = 0


def use_archive(
    conversation: Conversation, given: ArchiveArguments, how_to_go_on: str = "repeat with offset {}"
) -> str:
    store = conversation.store
    action = given.action or ("search" if given.query else "read" if given.id else "batches")
    if action == "search":
        return lookup.find(conversation, given.query, Filters(archive_desk.SEARCHED_TYPES), 8, given.offset)
    if action == "sync":
        before = len(archive.batches(store))
        conversation.recorder.archive_missing()
        return f"Wrote {counted(len(archive.batches(store)) - before, 'missing batch', 'missing batches')}."
    conversation.recorder.catch_up()
    text = archive_desk.ACTIONS[action](archive_desk.ArchiveDesk(store, conversation.reach.scopes), given.id)
    return render.page(text, given.offset, how_to_go_on)


ARCHIVE = Tool(
    "vault_archive",
    "What compaction removed from context: batches (B003) of cards (C032), each with its full original.",
    ArchiveArguments,
    use_archive,
)
