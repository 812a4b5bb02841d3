"""Continuing a conversation in a new session, when compaction has stopped helping."""

from typing import TYPE_CHECKING

from vaultmem.errors import InputError
from vaultmem.notes import archive, ledger, memories, observations
from vaultmem.notes.handovers import KIND, lineage, successor_of
from vaultmem.notes.scopes import COMPANION
from vaultmem.session.compaction import cards
from vaultmem.session.host import HostError
from vaultmem.session.prompt.briefing import inline, line_of, within_budget
from vaultmem.storage.links import stem, wikilink
from vaultmem.text import digest, shorten

if TYPE_CHECKING:
    from vaultmem.session.conversation import Conversation

UNFINISHED_TOKENS, REFLECTION_TOKENS, OBSERVATION_TOKENS = 400, 500, 500


def card_lines(conversation: "Conversation") -> tuple[list[str], int]:
    """This conversation's cards, newest first, and how many more there are."""
    store, scopes = conversation.store, conversation.reach.scopes
    own = [conversation.recorder.session_id]
    sessions = own if conversation.scope == COMPANION else [head.id for head in conversation.lineage]
    found = [card for card in archive.cards_of(store, sessions) if card.session and card.scope in scopes]
    listed = found[::-1][: store.settings.card_lines]
    return [f"{card.id} {shorten(inline(card.title), 60)}" for card in listed], len(found) - len(listed)


def is_due(conversation: "Conversation") -> bool:
    """At the end of a turn."""
    store, pressure, source = conversation.store, conversation.pressure, conversation.recorder.source
    if not (store.settings.auto_handover and pressure.is_stuck) or conversation.session.is_subagent:
        return False
    conversation.recorder.catch_up()
    measure = conversation.runtime.host.measure(conversation.session)
    line = pressure.threshold_tokens(measure.window)
    # If it was over the line from its first request, the next session would be too.
    is_futile = len(list(lineage(store, source))) > 1 and conversation.recorder.state.opening_tokens >= line
    return measure.used >= line and not is_futile and not successor_of(store, source)


def hand_over(conversation: "Conversation") -> str:
    """Returns what to tell the person. It raises only if no session was opened."""
    store, host, recorder = conversation.store, conversation.runtime.host, conversation.recorder
    with conversation.handing_over:
        recorder.catch_up()
        if earlier := successor_of(store, recorder.source):
            raise InputError(f"This session has been handed over already, to {earlier}.")
        if not conversation.is_recorded or not recorder.session_id:
            raise InputError("Nothing of this session is recorded, so there is nothing to hand over.")
        head = store.find(recorder.session_id)
        batch = _archive_remainder(conversation, head.id)
        name = recorder.state.title or stem(head.path).removeprefix(head.id).strip()
        title = store.words["handover"]["title"].format(name=shorten(name, 40))
        successor = host.open_successor(conversation.session, title)
        logged = store.words["handover"]["log"].format(old=head.id, new=successor.id)
        ends = {"from": recorder.source, "to": f"{host.name}:{successor.id}", "about": batch}
        ledger.write(store, logged, KIND, scope=conversation.scope, sources=[wikilink(head.path)], extra=ends)
    conversation.runtime.learner.hurry(head.id)
    problems = list(successor.shortfalls)
    if not successor.is_safe_to_wake:
        problems.append("It was given no note, so that it does not start work with wider permissions.")
    elif conversation.scope != COMPANION:  # a companion session starts clean
        try:
            host.deliver(successor.id, _note(conversation, head.id))
        except HostError as error:
            problems.append(f"The handover note was not delivered ({error}); its archive is in its prompt.")
    return " ".join([f"The work continues in a new session, “{title}” ({successor.id}).", *problems])


def _archive_remainder(conversation: "Conversation", session_id: str) -> str | None:
    """A link to the batch. After a failed attempt, the same remainder gives the same batch."""
    store, remainder = conversation.store, conversation.recorder.remainder
    if all(message.is_own_output for message in remainder):
        return None
    source = f"handover:{digest(*(message.key for message in remainder))}"
    return wikilink(
        cards.archive_span(store, session_id, remainder, source=source, summary="", time=store.now()).path
    )


def _note(conversation: "Conversation", session_id: str) -> str:
    store, scopes = conversation.store, conversation.reach.scopes
    found = [each for each in reversed(observations.of_session(store, session_id)) if each.scope in scopes]
    unfinished = [inline(each.line) for each in found if each.kind == "unfinished"]
    still_open = [
        m
        for m in reversed(memories.believed(store, scopes))
        if m.is_current and m.kind in ("open", "promise")
    ]
    others = [inline(each.line) for each in found if not each.is_reflection and each.kind != "unfinished"]
    listed, left_out = card_lines(conversation)
    return store.render(
        "prompts/handover.md",
        session=session_id,
        host_session=inline(conversation.session.id),
        directory=inline(conversation.directory),
        unfinished=within_budget([*unfinished[:6], *map(line_of, still_open)], UNFINISHED_TOKENS),
        reflections=within_budget(
            (inline(each.line) for each in found if each.is_reflection), REFLECTION_TOKENS
        ),
        observations=within_budget(others, OBSERVATION_TOKENS)[::-1],
        cards=listed,
        cards_left_out=left_out,
    )
