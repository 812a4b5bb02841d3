"""Sharing one private memory with work sessions, and taking it back."""

from vaultmem.companion import portrait
from vaultmem.errors import InputError
from vaultmem.memory import importance, lifecycle, session_scope, word_lists
from vaultmem.memory.caller import PERSON, Caller
from vaultmem.notes import memories, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.operations.clients import signed_change
from vaultmem.operations.reading import evidence_for_a_write, last_user_message, read
from vaultmem.operations.vault import OpenVault
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked, tr
from vaultmem.values import Record

_CARRIED = ("importance", "model_importance", "pinned_by")
_LOOK_BACK = 40


def share(vault: OpenVault, caller: Caller, memory_id: str) -> Record:
    """Put a global memory in a private one's place. Sources, subjects, keywords and versions stay behind."""
    store = vault.store
    evidence_for_a_write(vault, caller)
    with signed_change(vault, caller, marked("share {id}", id=memory_id)):
        private = memories.get(store, read(vault, caller, memory_id).id)
        if private.scope != COMPANION or not private.is_believed or private.is_dropped_topic:
            raise InputError(tr("{id} is not a private memory that can be shared.", id=private.id))
        if caller.role != PERSON and not _is_asked_for(vault, caller, private):
            raise InputError(
                tr("{id} stays private. To share it, the user can type /vault share {id}.", id=private.id)
            )
        carried: Values = {name: private.note.text(name) or None for name in _CARRIED}
        shared = memories.add(
            store,
            private.text,
            private.kind,
            scope=GLOBAL,
            time=private.created,
            schedule=private.schedule,
            extra={**carried, "pinned": private.pinned, "last_mentioned": store.now()},
        )
        lifecycle.supersede(store, private, shared, store.now(), marked("shared with work sessions"))
    return read(vault, caller, shared.id)


def _is_asked_for(vault: OpenVault, caller: Caller, memory: Memory) -> bool:
    """Tell whether the user's last message speaks of a memory, and asks that work sessions know it."""
    message = last_user_message(vault, caller)
    clauses = word_lists.clauses(message.text if message else "")
    requests = [each for each in clauses if word_lists.has("sharing", each)]
    if not message or not requests or any(word_lists.has("withholding", each) for each in requests):
        return False
    if any(word_lists.clause_is("taking_back", each) for each in clauses[clauses.index(requests[0]) :]):
        return False
    if importance.speaks_of(message.text, memory):
        return True
    points_back = any(word_lists.has("pointing_back", each) for each in requests)
    return points_back and _was_just_said(vault, caller, memory)


def _was_just_said(vault: OpenVault, caller: Caller, memory: Memory) -> bool:
    """Tell whether a memory comes from the user's message before the last."""
    recent = transcripts.latest(vault.store, caller.session, _LOOK_BACK)
    said = [message.link for message in recent if message.role == USER]
    return any(link in memory.sources for link in said[-2:-1])


def unshare(vault: OpenVault, caller: Caller, memory_id: str) -> Record:
    """Make a memory private, with all its versions. A model may do so only in a companion session."""
    store = vault.store
    evidence_for_a_write(vault, caller)
    if caller.scope != COMPANION:
        caller.require_person()
    with signed_change(vault, caller, marked("unshare {id}", id=memory_id)):
        named = read(vault, caller, memory_id)
        taken_back = session_scope.make_private(store, memories.get(store, named.id))
        portrait.withdraw(store, taken_back)
    return read(vault, caller, named.id)
