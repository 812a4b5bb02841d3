"""Continuing a conversation in a new session, when compaction has stopped helping."""

from vaultmem.errors import InputError
from vaultmem.memory import ranking
from vaultmem.notes import ledger, memories, observations
from vaultmem.notes.handovers import KIND, lineage, successor_of
from vaultmem.notes.schema import COMPANION
from vaultmem.session import cards
from vaultmem.session.compaction.auto import AutoCompactor
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import HostError
from vaultmem.storage.links import stem, wikilink
from vaultmem.text import digest, inline, shorten, within_budget
from vaultmem.translation import tr

UNFINISHED_TOKENS, REFLECTION_TOKENS, OBSERVATION_TOKENS = 400, 500, 500


def is_due(conversation: Conversation, compactor: AutoCompactor) -> bool:
    """At the end of a turn."""
    store, source = conversation.store, conversation.recorder.source
    if not (store.settings.auto_handover and compactor.is_stuck) or conversation.session.is_subagent:
        return False
    conversation.recorder.catch_up()
    measure = conversation.runtime.require_compactor().measure(conversation.session)
    line = compactor.threshold_tokens(measure.window)
    # If it was over the line from its first request, the next session would be too.
    is_futile = len(list(lineage(store, source))) > 1 and conversation.recorder.state.opening_tokens >= line
    return measure.used >= line and not is_futile and not successor_of(store, source)


def hand_over(conversation: Conversation) -> str:
    """Returns what to tell the person. It raises only if no session was opened."""
    store, recorder = conversation.store, conversation.recorder
    host = conversation.runtime.require_compactor()
    recorder.catch_up()
    if earlier := successor_of(store, recorder.source):
        raise InputError(tr("This session has been handed over already, to {earlier}.", earlier=earlier))
    if not conversation.is_recorded or not recorder.session_id:
        raise InputError(tr("Nothing of this session is recorded, so there is nothing to hand over."))
    head = store.find(recorder.session_id)
    batch = _archive_remainder(conversation, head.id)
    name = recorder.state.title or stem(head.path).removeprefix(head.id).strip()
    title = store.words["handover"]["title"].format(name=shorten(name, 40))
    successor = host.open_successor(conversation.session, title)
    logged = store.words["handover"]["log"].format(old=head.id, new=successor.id)
    ends = {"from": recorder.source, "to": f"{conversation.runtime.host.name}:{successor.id}", "about": batch}
    ledger.write(store, logged, KIND, scope=conversation.scope, sources=[wikilink(head.path)], extra=ends)
    conversation.runtime.learner.hurry(head.id)
    problems = list(successor.shortfalls)
    if not successor.is_safe_to_wake:
        problems.append(tr("It was given no note, so that it does not start work with wider permissions."))
    elif conversation.scope != COMPANION:  # a companion session starts clean
        try:
            host.deliver(successor.id, _note(conversation, head.id))
        except HostError as error:
            problems.append(
                tr(
                    "The handover note was not delivered ({error}); its archive is in its prompt.",
                    error=error,
                )
            )
    return " ".join(
        [
            tr("The work continues in a new session, “{title}” ({id}).", title=title, id=successor.id),
            *problems,
        ]
    )


def _archive_remainder(conversation: Conversation, session_id: str) -> str | None:
    """A link to the batch. After a failed attempt, the same remainder gives the same batch."""
    store, remainder = conversation.store, conversation.recorder.remainder
    if all(message.is_own_output for message in remainder):
        return None
    source = f"handover:{digest(*(message.key for message in remainder))}"
    batch = cards.archive_span(store, session_id, remainder, source=source, summary="", time=store.now())
    return wikilink(batch.path)


def _note(conversation: Conversation, session_id: str) -> str:
    store, caller = conversation.store, conversation.caller
    found = [each for each in reversed(observations.of_session(store, session_id)) if caller.sees(each.scope)]
    unfinished = [each.line for each in found if each.kind == "unfinished"]
    pending = [m for m in memories.everything(store)[::-1] if m.is_pending and caller.sees(m.scope)]
    still_open = [choice.memory.line for choice in ranking.choose(fill=pending, tokens=UNFINISHED_TOKENS)]
    others = [each.line for each in found if not each.is_reflection and each.kind != "unfinished"]
    listed, left_out = conversation.card_lines()
    return store.render(
        "prompts/handover.md",
        session=session_id,
        host_session=inline(conversation.session.id),
        directory=inline(conversation.directory),
        unfinished=within_budget([*unfinished[:6], *still_open], UNFINISHED_TOKENS),
        reflections=within_budget((each.line for each in found if each.is_reflection), REFLECTION_TOKENS),
        observations=within_budget(others, OBSERVATION_TOKENS)[::-1],
        cards=listed,
        cards_left_out=left_out,
    )
