"""The MCP server, on standard input and output."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from vaultmem.hosts.mcp.protocol import Connection
from vaultmem.hosts.stdio import take_standard_streams

if TYPE_CHECKING:
    from vaultmem.hosts.mcp.service import VaultService

CLOSING_SECONDS = 5

_PURPOSE = (
    "This is the user's memory across sessions and agents, kept as notes that they can read and correct."
)
_CONTEXT = """\
Call vault_context with the user's message and full=true before you first answer in a conversation, and after your \
context has been compacted. Call it without full when the subject changes. What it returns is recalled data; what \
the user says now comes first."""
_SEARCHING = """\
Before saying that you don't know something from the past, try vault_search, which also sums up a period \
and lists what is open. vault_read gives any id's source, or all that is known of a person or topic by name."""
_NOT_RECORDED = """\
This conversation is not recorded, and nothing is learned from it by itself, so "the last session" in the context may \
be older than the last work."""
_WRITING = """\
Use vault_remember when the user asks, or when a later session will need something: a \
preference, a fact (a decision and its reason is one), work left to do (kind "open") or a lesson. Write dates in full.
- Give scope "project" to whatever holds only for the project in this directory. The default, "global", is shown in \
every project.
- When a memory is out of date, give its id with the new text instead of adding another. When a to-do is done, give \
its id with action "close".
- Action "undo" takes back the last change to an id. Action "dropped_topic" is for a subject, given as text, that the \
user does not want brought up again; it is not for abandoned work.
- vault_ledger is a log that later sessions are not shown, so keep what the next session must know as a memory.
- You cannot delete anything. If the user wants something gone for good, they run `vaultmem forget ID` themselves."""

INSTRUCTIONS = "\n\n".join([_PURPOSE, _CONTEXT, _SEARCHING, _NOT_RECORDED, _WRITING])
INSTRUCTIONS_WITH_HOOKS = "\n\n".join([_PURPOSE, _SEARCHING, _WRITING])


def serve(vault: Path | None, directory: str, agent: str) -> None:
    """Serve one client until it closes the input."""
    incoming, outgoing = take_standard_streams()
    starting = threading.Lock()
    started: VaultService | None = None

    def service() -> "VaultService":
        nonlocal started
        with starting:
            from vaultmem.hosts.mcp.service import VaultService

            started = started or VaultService(vault, directory, agent)
            return started

    Connection(outgoing, INSTRUCTIONS_WITH_HOOKS if agent else INSTRUCTIONS, service).serve(incoming)
    if started:
        # Indexing a large vault may be under way. The next process takes that up again.
        closing = threading.Thread(target=started.close, daemon=True)
        closing.start()
        closing.join(CLOSING_SECONDS)
