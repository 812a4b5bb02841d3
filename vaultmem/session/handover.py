"""Continuing a conversation in a new session, when compaction has stopped helping."""

from vaultmem.errors import InputError
from vaultmem.memory.endings import Endings
from vaultmem.notes import ledger, memories, observations
from vaultmem.notes.handovers import KIND, lineage, successor_of
from vaultmem.notes.schema import COMPANION
from vaultmem.session import cards
from vaultmem.session.compaction.auto import AutoCompactor
from vaultmem.session.host import HostError, Successor
from vaultmem.session.hosted import HostedSession
from vaultmem.session.recorder import Recorder
from vaultmem.storage.links import stem, wikilink
from vaultmem.text import digest, estimate_tokens, inline, shorten, within_budget
from vaultmem.translation import tr

UNFINISHED_TOKENS = 400
REFLECTION_TOKENS = 500
OBSERVATION_TOKENS = 500
UNFINISHED_OBSERVATIONS = 6


def is_due(conversation: HostedSession, compactor: AutoCompactor) -> bool:
    """Tell whether to hand a session over, at the end of a turn."""
    store = conversation.store
    if not store.settings.auto_handover or not compactor.is_stuck or conversation.session.is_subagent:
        return False
    conversation.catch_up()
    measure = conversation.runtime.require_compactor().measure(conversation.session)
    threshold = compactor.threshold_tokens(measure.window)
    if measure.used < threshold or successor_of(store, conversation.source):
        return False
    # If a successor was over the threshold from its first request, the next one would be too.
    is_successor = len(list(lineage(store, conversation.source))) > 1
    return not (is_successor and conversation.log.opening_tokens >= threshold)


def hand_over(conversation: HostedSession) -> str:
    """Archive a session and open its successor. Returns what to tell the person, and raises if none was opened."""
    store = conversation.store
    host = conversation.runtime.require_compactor()
    conversation.catch_up()
    earlier = successor_of(store, conversation.source)
    if earlier:
        raise InputError(tr("This session has been handed over already, to {earlier}.", earlier=earlier))
    if not conversation.is_recorded or not conversation.session_id:
        raise InputError(tr("Nothing of this session is recorded, so there is nothing to hand over."))

    head = store.find(conversation.session_id)
    batch = _archive_remainder(conversation)
    name = conversation.log.title or stem(head.path).removeprefix(head.id).strip()
    title = store.words["handover"]["title"].format(name=shorten(name, 40))
    successor = host.open_successor(conversation.session, title)
    ledger.write(
        store,
        store.words["handover"]["log"].format(old=head.id, new=successor.id),
        KIND,
        scope=conversation.scope,
        sources=[wikilink(head.path)],
        extra={
            "from": conversation.source,
            "to": f"{conversation.runtime.host.name}:{successor.id}",
            "about": batch,
        },
    )
    conversation.runtime.learner.hurry(head.id)

    notice = tr("The work continues in a new session, “{title}” ({id}).", title=title, id=successor.id)
    return " ".join([notice, *successor.shortfalls, *_deliver_note(conversation, successor)])


def _deliver_note(conversation: HostedSession, successor: Successor) -> list[str]:
    """Wake the new session with a note on where things stand. Returns what went wrong, if anything."""
    if not successor.is_safe_to_wake:
        return [tr("It was given no note, so that it does not start work with wider permissions.")]
    if conversation.scope == COMPANION:  # a companion session starts clean
        return []
    try:
        conversation.runtime.require_compactor().deliver(successor.id, _note(conversation))
    except HostError as error:
        return [
            tr("The handover note was not delivered ({error}); its archive is in its prompt.", error=error)
        ]
    return []


def _archive_remainder(conversation: HostedSession) -> str | None:
    """Archive what is still in the context, and link to the batch. A second attempt gives the same batch."""
    store = conversation.store
    remainder = Recorder(conversation).remainder()
    if all(message.is_own_output for message in remainder):
        return None
    source = f"handover:{digest(*(message.key for message in remainder))}"
    batch = cards.archive_span(
        store, conversation.session_id, remainder, source=source, summary="", time=store.now()
    )
    return wikilink(batch.path)


def _note(conversation: HostedSession) -> str:
    store = conversation.store
    caller = conversation.caller
    endings = Endings(store)
    newest_first = reversed(endings.standing(observations.of_session(store, caller.session)))
    observed = [each for each in newest_first if caller.sees(each.scope)]
    left = [each for each in observed if each.kind == "unfinished" and not endings.memory_saying(each)]
    unfinished = [each.line_in(store.settings.language) for each in left][:UNFINISHED_OBSERVATIONS]
    reflections = [each.line_in(store.settings.language) for each in observed if each.is_reflection]
    others = [
        each.line_in(store.settings.language)
        for each in observed
        if not each.is_reflection and each.kind != "unfinished"
    ]
    for memory in reversed(memories.everything(store)):
        if (
            memory.is_pending
            and not memory.schedule.has_run_out(store.now().date())
            and caller.sees(memory.scope)
            and estimate_tokens(memory.line) <= UNFINISHED_TOKENS
        ):
            unfinished.append(memory.line)
    card_lines, cards_left_out = conversation.card_lines()
    return store.render(
        "prompts/handover.md",
        session=caller.session,
        host_session=inline(conversation.session.id),
        directory=inline(conversation.directory),
        unfinished=within_budget(unfinished, UNFINISHED_TOKENS),
        reflections=within_budget(reflections, REFLECTION_TOKENS),
        observations=within_budget(others, OBSERVATION_TOKENS)[::-1],
        cards=card_lines,
        cards_left_out=cards_left_out,
    )
