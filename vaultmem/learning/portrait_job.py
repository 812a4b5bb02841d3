"""The portrait's share of the consolidate job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vaultmem.companion import portrait
from vaultmem.learning import pieces
from vaultmem.learning.admission import scope_for_claim
from vaultmem.learning.evidence import Claim, RejectedError, Tally, evidence_for, require_text
from vaultmem.learning.excerpts import excerpt
from vaultmem.learning.model import Line, memory_line
from vaultmem.memory import lifecycle
from vaultmem.memory.caller import MODEL, scopes_seen_from
from vaultmem.notes import memories, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.text import digest, one_line
from vaultmem.translation import marked

MIN_USER_MESSAGES = 3
MESSAGE_CHARACTERS = 600
MAX_NEW_ANCHORS = 2
MAX_ENDED = 10


@dataclass(frozen=True, slots=True)
class PortraitInput:
    scope: str
    messages: Sequence[Message]
    open_parts: list[str]
    """Those that may be rewritten now."""
    current: list[Line]
    ended: Sequence[Memory]
    """What it rests on that has been closed or corrected."""
    changes: list[Line]


def prepare(store: NoteStore, scope: str, host: str) -> PortraitInput | None:
    """Gather what the model is shown to review the portrait. None if there is too little material."""
    talk = transcripts.recent_talk(
        store, lambda other: other == scope, store.settings.portrait_messages, host
    )
    excerpts = [excerpt(store, message) for message in talk]
    messages = [replace(message, text=message.text[:MESSAGE_CHARACTERS]) for message in excerpts]
    ended = portrait.overtaken_by(store, scope)[-MAX_ENDED:]
    if not ended and sum(message.role == USER for message in messages) < MIN_USER_MESSAGES:
        return None
    open_parts = [
        part
        for part, name in portrait.parts_in(store.settings, scope).items()
        if portrait.may_rewrite(store, name, is_overtaken=bool(ended))
    ]
    current = [
        Line(f"portrait {part}", f"{part} ({day}): {one_line(text)}", digest(text))
        for part, (text, day) in portrait.dated(store, scope).items()
    ]
    versions = {name for memory in ended for name in lifecycle.versions(store, memory)}
    changes = [
        memory_line(m)
        for m in memories.everything(store)
        if m.id in versions and m.scope in scopes_seen_from(scope)
    ]
    return PortraitInput(scope, messages, open_parts, current, ended, changes)


def save_claims(
    store: NoteStore, portrait_input: PortraitInput, answer: Mapping[str, Any], tally: Tally
) -> None:
    """Write the portrait and new anchors, inside the caller's change set. No anchor is ever removed here."""
    shown = pieces.still_there(store, portrait_input.messages)
    session_scope = portrait_input.scope
    ended = portrait_input.ended

    def rewrite(claim: Claim) -> str:
        name = portrait.parts_in(store.settings, session_scope).get(claim.kind)
        grounds = [memory.link for memory in ended if memory.id == str(ids.numbered(claim.id))]
        links = grounds or evidence_for(claim, shown, (USER,)).links
        if claim.text:
            require_text(claim, portrait.MAX_CHARACTERS)
        if not name or not portrait.may_rewrite(store, name, is_overtaken=bool(ended)):
            raise RejectedError(marked("that part of the portrait may not be rewritten now"))
        return "portrait" if portrait.write(store, name, claim.text, MODEL, links) else "unchanged"

    def anchor(claim: Claim) -> None:
        require_text(claim, store.settings.memory_characters)
        evidence = evidence_for(claim, shown, (USER,))
        scope = scope_for_claim(claim, session_scope, is_from_user=True)
        if tally.counts["anchors"] >= MAX_NEW_ANCHORS:
            raise RejectedError(marked("one call may add only {limit} anchors", limit=MAX_NEW_ANCHORS))
        memory = lifecycle.same_text(claim.text, memories.believed(store, scopes_seen_from(scope)))
        if memory is None:
            memory = memories.add(
                store,
                claim.text,
                scope=scope,
                sources=evidence.links,
                origin=memories.LEARNED,
                time=evidence.quoted.time,
            )
        if memory.kind == "lesson":
            raise RejectedError(marked("a lesson may rest on what a tool printed, so only you can pin it"))
        if not memory.pinned and not lifecycle.was_unpinned(store, memory):
            lifecycle.pin(store, memory, MODEL)

    tally.take(answer, "portrait", rewrite)
    tally.take(answer, "anchors", anchor)
