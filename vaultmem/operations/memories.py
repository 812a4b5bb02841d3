"""Writing and changing memories."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from vaultmem.companion import moods, signals, topics
from vaultmem.errors import InputError
from vaultmem.learning import to_dos
from vaultmem.memory import lifecycle, scopes
from vaultmem.memory.caller import Caller, leaves_companion
from vaultmem.notes import memories, observations
from vaultmem.notes.memories import KINDS as KINDS
from vaultmem.notes.memories import Kind as Kind
from vaultmem.notes.schema import GLOBAL
from vaultmem.operations import labels as labelling
from vaultmem.operations.clients import signed_change
from vaultmem.operations.labels import UNCHANGED, Labels
from vaultmem.operations.reading import evidence_for_a_write, read
from vaultmem.operations.stale_edits import Fields, require_unchanged
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import marked, tr
from vaultmem.values import Record

Action = Literal["correct", "close", "reopen", "pin", "unpin", "undo", "label"]


class Revision(NamedTuple):
    before: Record
    after: Record
    """Another memory, if the text was corrected."""


def remember(
    vault: OpenVault,
    caller: Caller,
    text: str,
    kind: str = "fact",
    scope: str = GLOBAL,
    *,
    keywords: Sequence[str] = (),
    pin: bool = False,
    labels: Labels = UNCHANGED,
) -> Record:
    """A new memory, or the one that says just that. In a session, any scope but global is the session's."""
    store, links = vault.store, evidence_for_a_write(vault, caller)
    with signed_change(vault, caller, "remember"):
        if caller.sees_whole_vault:
            scope = scopes.parse_scope(store, scope)
        else:
            scope = scopes.scope_for_new_memory(text, caller.scope, wants_global=scope == GLOBAL)
        memory = lifecycle.remember(
            store, text, kind, scope, links, scopes.keywords_for(scope, caller.scope, keywords), labels.time
        )
        memory = labelling.apply(
            vault, caller, memory, labels, is_new=memory.mentions == 1 and not memory.kept
        )
        if pin:
            lifecycle.pin(store, memory, caller.role)
    return read(vault, caller, memory.id)


def revise(
    vault: OpenVault,
    caller: Caller,
    memory_id: str,
    action: Action,
    text: str = "",
    *,
    kind: str | None = None,
    keywords: Sequence[str] = (),
    reason: str = "",
    labels: Labels = UNCHANGED,
    was: Fields | None = None,
) -> Revision:
    """With any action, a new text corrects the memory first, and labels are set. All happens, or nothing.

    `was` has the fields that the edit was made from. If they have changed since, it is refused.
    """
    store, links = vault.store, evidence_for_a_write(vault, caller)
    before = read(vault, caller, memory_id)
    if before.type == "observation" and before.kind in (observations.UNFINISHED, observations.FINISHED):
        with signed_change(vault, caller, _cause(action, before.id, labels)):
            noted = observations.get(store, before.id)
            if noted.kind == observations.FINISHED and action == "close":
                return Revision(before, before)
            to_do = to_dos.memory_for(store, noted)
            return revise(
                vault,
                caller,
                to_do.id,
                action,
                text,
                kind=kind,
                keywords=keywords,
                reason=reason,
                labels=labels,
            )
    memory = memories.get(store, before.id)
    if action == "undo":
        if labels.time != UNCHANGED.time:
            raise InputError(tr("Undoing takes no time."))
        if labels != UNCHANGED:
            raise InputError(tr("Undoing takes no importance or subjects."))
        if text:
            raise InputError(tr("Undoing takes no text. To change the text, correct the memory."))
        from vaultmem.maintenance import undo_log  # slow to import, and `remember` does without

        undo_log.undo_without_deleting(store, memory, partial(signed_change, vault, caller))
        return Revision(before, read(vault, caller, memory.id))
    with signed_change(vault, caller, _cause(action, memory.id, labels)):
        require_unchanged(vault, caller, memory.id, was)
        if action == "correct" or (text and not lifecycle.same_text(text, [memory])):
            corrected = lifecycle.correct(
                store, memory, text, links, kind=kind, keywords=keywords, said_in=caller.scope
            )
            labelled = labelling.apply(vault, caller, corrected, labels, is_new=True)
            memory = labelling.check_correction(vault, caller, memory, labelled)
        else:
            memory = labelling.apply(vault, caller, memory, labels, is_new=False)
        if reason.strip() and leaves_companion(
            caller.scope, memory.scope
        ):  # other sessions can read a reason
            reason = marked("in a companion session")
        if action == "close":
            lifecycle.close(store, memory, reason, links)
        elif action == "reopen":
            lifecycle.reopen(store, memory)
        elif action == "pin":
            lifecycle.pin(store, memory, caller.role)
        elif action == "unpin":
            lifecycle.unpin(store, memory, reason, links)
    return Revision(before, read(vault, caller, memory.id))


def _cause(action: Action, memory_id: str, labels: Labels) -> str:
    if action == "label" and labels == Labels(time=labels.time):
        return marked("set the time of {id}", id=memory_id)
    if action == "label":
        return marked("set importance or subjects of {id}", id=memory_id)
    return marked(action + " {id}", id=memory_id)


def drop_topic(vault: OpenVault, caller: Caller, text: str, keywords: Sequence[str] = ()) -> Record:
    links = evidence_for_a_write(vault, caller)
    despair = moods.last_despair(vault.store, caller.scope, vault.store.now())
    if despair and (signals.is_despair(text) or not topics.was_asked_for(vault.store, links, text)):
        raise InputError(
            tr("The user sounded in despair just now. That is no subject to drop: stay with them.")
        )
    with signed_change(vault, caller, "dropped topic"):
        item = topics.open_item(vault.store, text, keywords, caller.scope, links, vault.store.now())
    return read(vault, caller, item.id)


def set_keywords(
    vault: OpenVault, caller: Caller, memory_id: str, keywords: Sequence[str], was: Fields | None = None
) -> Record:
    """In place of those that it has. With none, the background model adds none either."""
    caller.require_person()
    store = vault.store
    memory = memories.get(store, memory_id)
    with store.change(marked("edit keywords of {id}", id=memory.id)):
        require_unchanged(vault, caller, memory.id, was)
        memories.update(store, memory, {"keywords": memories.checked_keywords(store, keywords)})
    return read(vault, caller, memory.id)
