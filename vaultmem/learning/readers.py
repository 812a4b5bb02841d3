"""Whose model may read which sessions.

A host's sessions are read by that host's model, which has seen them already. Claude Code and Codex lend
us none, so theirs are read by the endpoint or, with none named, by a provider of DSH that the person chose.
"""

from vaultmem.learning import endpoint, pieces
from vaultmem.learning.model import AGENTS
from vaultmem.notes import transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo

DSH = "dsh"
ENDPOINT = "endpoint"
"""Stands for the host in a process that serves no agent and calls the endpoint."""


def uses_endpoint(host: str) -> bool:
    """Tell whether a process of this host calls the endpoint."""
    return host == ENDPOINT or host in AGENTS


def other_hosts_read_by(store: NoteStore, host: str) -> tuple[str, ...]:
    """List the hosts whose sessions a process learns from unasked, besides those of its own."""
    if uses_endpoint(host) or (store.settings.agents_provider and not endpoint.named()):
        return AGENTS
    return ()


def has_private_part(store: NoteStore, session: NoteInfo) -> bool:
    """Tell whether learning from a session would show a model what belongs to the companion."""
    return any(note_scope(part) == COMPANION for part in transcripts.parts_of(store, session.id))


def unread_of_agents(store: NoteStore) -> list[NoteInfo]:
    """List the live sessions of Claude Code and Codex that this machine has yet to learn from."""
    machines = Machines(store)
    return [
        session
        for session in pieces.not_wholly_read(store)
        if transcripts.host_of(session) in AGENTS
        and pieces.is_learned_unasked(session)
        and machines.is_learned_here(session)
    ]
