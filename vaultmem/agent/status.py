"""How memory is doing, for `vault_status` and `/vault status`."""

from vaultmem.agent.conversation import Conversation
from vaultmem.records import archive, transcripts
from vaultmem.text import counted


def describe(conversation: Conversation) -> str:
    store, services = conversation.store, conversation.services
    store.settings_note()
    counts = [
        counted(len(store.readable("memory")), "memory", "memories"),
        counted(len(transcripts.sessions(store)), "session"),
        counted(len(store.readable("ledger")), "ledger entry", "ledger entries"),
        counted(len(archive.cards(store)), "card"),
    ]
    recorded = conversation.recorder.session_id or "nothing recorded yet"
    lines = [
        f"Vault: {store.root.path}",
        "Holds: " + ", ".join(counts),
        f"This session: {recorded if conversation.is_recorded else 'not recorded'}, scope {conversation.scope}",
        f"Requests sent without waiting for memory: {conversation.missed_steps}"
        if conversation.missed_steps
        else "",
        f"Last error: {services.last_error}" if services.last_error else "",
        *services.warnings,
    ]
    return "\n".join(filter(None, lines))
