"""Writing the system section."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from vaultmem.companion import topics
from vaultmem.notes.memories import Memory
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt import agenda, briefing, character, earlier, observed, summaries
from vaultmem.session.state import Given
from vaultmem.session.step import HeldSection, Step
from vaultmem.text import digest, inline
from vaultmem.translation import marked

FITTING_ROUNDS = 6
FITTING_MARGIN = 0.9

_LISTED_MEMORY = re.compile(r"^- (M-\d+)", re.MULTILINE)


class Written(NamedTuple):
    text: str
    reasons: dict[str, str]
    """Why each id is in it."""
    quotations: list[str]
    """Its lines from earlier sessions."""


def write(conversation: Conversation, given: Given, step: Step, identity: str) -> Written:
    """Write a section, and make `given` describe it."""
    in_scope = conversation.in_scope
    tokens = briefing.budget(conversation.store, step.pressure.window or step.pressure.model_window)
    profile = character.profile_lines(conversation)
    given.catch_up(in_scope.packed_versions, in_scope.versions_digest)
    given.shown = set()
    given.mentioned = set()
    given.profile = {name: digest(line) for name, line in profile.items()}

    # What stands on the agenda is not given again below it.
    today = agenda.give(conversation, given, is_new_session=not step.compactions)
    if step.limit:
        limit = step.limit.for_section(bool(step.said or step.actions))
        for _ in range(FITTING_ROUNDS):  # with fewer tokens, what matters least goes first
            text = _compose(conversation, given.copy(), identity, today, tokens).text
            if limit.holds(text):
                break
            tokens = int(FITTING_MARGIN * tokens * limit.size / limit.measure(text))
    return _compose(conversation, given, identity, today, tokens)


def _compose(
    conversation: Conversation, given: Given, identity: str, today: agenda.Agenda, tokens: int
) -> Written:
    """Choose the memories within so many tokens, and render the section."""
    store = conversation.store
    in_scope = conversation.in_scope
    caller = conversation.caller
    on_the_agenda = {memory.note for memory in today.memories}
    others = [memory for memory in in_scope.memories if memory.note not in on_the_agenda]
    if in_scope.dropped_topics:
        others = [memory for memory in others if not _is_dropped_task(memory, in_scope.dropped_topics)]
    chosen = briefing.brief(store, others, tokens)
    # What the last session left to do stands with that session, however little room there is.
    movable = {memory.id for memory in chosen.memories if memory.is_pending and not memory.pinned}
    elsewhere = given.shown | (chosen.shown - movable)
    stopped = earlier.where_we_stopped(conversation, tokens, elsewhere)
    noted = stopped.lines if stopped else {}
    for memory in others:
        if memory.id in noted:
            given.add(memory)
            chosen.take_out(memory)
    told = itertools.chain(today.lines, noted.values(), *chosen.groups.values())
    sessions = summaries.of_last_sessions(conversation, tokens, told) if stopped else {}

    reasons: dict[str, str] = {memory.id: marked("on the agenda") for memory in today.memories}
    reasons |= chosen.reasons
    reasons |= dict.fromkeys(noted, marked("where we stopped"))
    reasons |= dict.fromkeys(sessions, marked("one of the last sessions"))
    given.shown.update(reasons)
    given.mentioned.update(chosen.mentioned)

    cards, cards_left_out = conversation.card_lines()
    text = store.render(
        "prompts/section.md",
        identity=identity,
        is_learned_from=conversation.is_learned_from,
        is_switched_by_message=conversation.is_switched_by_message,
        folders=[inline(folder) for folder in caller.readable_folders],
        profile=character.profile_lines(conversation).values(),
        manner=character.manner(store, caller),
        stopped=stopped,
        sessions=list(sessions.values()),
        is_last_listed=bool(stopped and stopped.session in sessions),
        agenda=today.lines,
        briefing=chosen,
        observations=observed.give(conversation, given, observed.out_of_context(conversation)),
        cards=cards,
        cards_left_out=cards_left_out,
    )
    return Written(text, reasons, [*noted.values(), *sessions.values()])


def _is_dropped_task(memory: Memory, dropped: Sequence[Memory]) -> bool:
    """Tell whether a to-do is about a dropped topic. Listed as unfinished, it would invite a question."""
    if not memory.is_pending or memory.pinned or memory.is_dropped_topic:
        return False
    return any(topics.is_about(topic, memory.text) for topic in dropped)


def recover_given(conversation: Conversation, given: Given, held: HeldSection) -> None:
    """Work out what the model has from the section itself. Whatever that does not say will count as news."""
    text = held.text or ""
    given.section_key = held.key
    given.section_digest = digest(text)
    given.mentioned = set(_LISTED_MEMORY.findall(text))
    given.shown = set()
    given.set_versions(dict.fromkeys(given.mentioned, ""))
    given.profile = {}
    for memory in conversation.in_scope.memories:
        if memory.is_current and memory.id in text and _is_listed(conversation, memory, text):
            given.add(memory)


def _is_listed(conversation: Conversation, memory: Memory, text: str) -> bool:
    as_left = conversation.store.words["prompt"]["left_to_do"].format(line=memory.line)
    return f"{memory.line}\n" in text or f"{as_left}\n" in text
