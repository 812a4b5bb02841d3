"""The tool for the archive."""

from typing import Literal

from vaultmem.interfaces import archive, render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.search import SearchArguments, find
from vaultmem.interfaces.tools.tool import Arguments, Offset, Tool
from vaultmem.operations.search import ARCHIVED
from vaultmem.translation import counted, tr

Action = Literal[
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


class ArchiveArguments(Arguments):
    action: Action | None = None
    id: str = ""
    query: str = ""
    offset: Offset = 0


def _implied_action(given: ArchiveArguments) -> str:
    if given.query:
        return "search"
    if given.id:
        return "read"
    return "batches"


def use_archive(call: Call, given: ArchiveArguments, how_to_go_on: str = "repeat with offset {}") -> str:
    action = given.action or _implied_action(given)
    if action == "search":
        return find(call, SearchArguments(given.query, offset=given.offset), ARCHIVED).text
    if action == "sync":
        written = call.session.archive_missing()
        return tr("Wrote {batches}.", batches=counted(written, "missing batch", "missing batches"))
    text = archive.run(call.vault, call.caller, action, given.id)
    return render.page(text, given.offset, how_to_go_on)


ARCHIVE = Tool(
    "vault_archive",
    "What compaction removed from context: batches (B003) of cards (C032), each with its full original.",
    ArchiveArguments,
    use_archive,
    is_needed=lambda live: live.has_archive,
)
