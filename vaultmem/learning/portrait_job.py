"""The portrait's share of the consolidate job."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vaultmem.companion import portrait
from vaultmem.learning import batches
from vaultmem.learning.evidence import claims_in, evidence_for
from vaultmem.learning.extraction import scope_for_claim
from vaultmem.memory import lifecycle
from vaultmem.memory.caller import MODEL
from vaultmem.notes import memories, transcripts
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.text import one_line

MIN_USER_MESSAGES = 3
MESSAGE_CHARACTERS = 600
MAX_NEW_ANCHORS = 2


@dataclass(frozen=True, slots=True)
class PortraitInput:
    scope: str
    messages: Sequence[Message]
    open_parts: list[str]
    """Those that may be rewritten now."""
    current: list[str]

    @property
    def lines(self) -> list[str]:
        return batches.as_lines(self.messages)


def prepare(store: NoteStore, scope: str, host: str) -> PortraitInput | None:
    """None if there is too little material."""
    talk = transcripts.recent_talk(
        store, lambda other: other == scope, store.settings.portrait_messages, host
    )
    messages = [replace(message, text=message.text[:MESSAGE_CHARACTERS]) for message in talk]
    if sum(message.role == USER for message in messages) < MIN_USER_MESSAGES:
        return None
    open_parts = [
        part
        for part, name in portrait.parts_in(store.settings, scope).items()
        if portrait.may_rewrite(store, name)
    ]
    current = [f"{part}: {one_line(text)}" for part, text in portrait.as_seen_in(store, scope).items()]
    return PortraitInput(scope, messages, open_parts, current)


def save_claims(store: NoteStore, portrait_input: PortraitInput, answer: Mapping[str, Any]) -> Counter[str]:
    """Inside the caller's change set. It can add anchors, and has no way to remove one."""
    counts: Counter[str] = Counter()
    shown = batches.still_there(store, portrait_input.messages)
    names = portrait.parts_in(store.settings, portrait_input.scope)
    for claim in claims_in(answer, "portrait"):
        evidence, name = evidence_for(claim, shown, (USER,)), names.get(claim.kind)
        if (
            evidence
            and name
            and len(claim.text) <= portrait.MAX_CHARACTERS
            and portrait.may_rewrite(store, name)
        ):
            counts["portrait"] += portrait.write(store, name, claim.text, MODEL, evidence.links)
        else:
            counts["dropped"] += 1
    for claim in list(claims_in(answer, "anchors"))[:MAX_NEW_ANCHORS]:
        evidence = evidence_for(claim, shown, (USER,))
        if not evidence or not 0 < len(claim.text) <= store.settings.memory_characters:
            counts["dropped"] += 1
            continue
        scope = scope_for_claim(claim, portrait_input.scope, is_from_user=True)
        anchor = lifecycle.same_text(claim.text, memories.believed(store, (GLOBAL, scope))) or memories.add(
            store,
            claim.text,
            scope=scope,
            sources=evidence.links,
            origin=memories.LEARNED,
            time=evidence.quoted.time,
        )
        if not anchor.pinned and not lifecycle.was_unpinned(store, anchor):
            lifecycle.pin(store, anchor, MODEL)
    return counts
