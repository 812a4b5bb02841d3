"""What a subagent is told: its project's rules and lessons, and what bears on its task.

It does one piece of work for another agent, so it gets no persona, portrait, agenda or earlier conversation.
"""

from vaultmem.memory import priority, relevance
from vaultmem.memory.delivery import AT_TAIL
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import GLOBAL
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt import briefing, cue
from vaultmem.session.state import Given
from vaultmem.session.step import HeldSection, Preparation, Step
from vaultmem.text import digest, estimate_tokens, within_budget
from vaultmem.translation import marked

FACTS_SHARE = 0.25
"""Of the section's budget. A rule may have been kept as a fact, so the strongest facts go along."""

_RULE_KINDS = ("preference", "lesson")


def build(conversation: Conversation, given: Given, step: Step) -> Preparation:
    """Build one step's section and tail, and note in `given` what they hold."""
    store = conversation.store
    conversation.update_in_scope()
    held = step.held or HeldSection(key=given.section_key)
    key = digest(
        "subagent", str(step.compactions), store.settings.language, *conversation.in_scope.refused_ids
    )

    section = None
    in_section: list[Memory] = []
    if held.key != key or given.section_key != key:
        in_section = _for_section(conversation, step)
        section = _render(conversation, in_section)
        given.section_key = key
        given.channel = ""
        given.set_versions({})
        given.shown = set()
        given.mentioned = set()
        for memory in in_section:
            given.add(memory)

    tail = ""
    if held.arrived is False and given.channel != AT_TAIL:  # the host leaves our section out
        tail = section or held.text or ""
        given.channel = AT_TAIL
    outdated = _take_outdated(conversation, given)
    replacements = _for_section(conversation, step) if outdated else []
    related = _take_new(conversation, given, replacements + _matching(conversation, step))
    news = _render(conversation, related, outdated)
    if store.settings.delivery != "system" or step.limit:
        tail += news
    elif news:
        section = ((held.text or "") if section is None else section) + news
    return Preparation(
        section,
        tail,
        key,
        in_section={
            memory.id: marked("in the section ({reason})", reason=memory.kind) for memory in in_section
        },
        at_tail={memory.id: marked("bears on the subagent's task") for memory in related},
    )


def _may_be_told(memory: Memory) -> bool:
    """Tell whether a memory is about how to work. Global facts and events are about the person."""
    return memory.kind in _RULE_KINDS or (memory.kind == "fact" and memory.scope != GLOBAL)


def _for_section(conversation: Conversation, step: Step) -> list[Memory]:
    """Choose among the project's memories and the pinned global rules: rules and lessons, and then facts."""
    store = conversation.store
    tokens = briefing.budget(store, step.pressure.window or step.pressure.model_window)
    allowed = filter(_may_be_told, conversation.in_scope.memories)
    offered = [each for each in allowed if each.scope != GLOBAL or each.pinned]
    rules = priority.select(store, [each for each in offered if each.kind in _RULE_KINDS], tokens).chosen
    left = tokens - sum(estimate_tokens(rule.line) for rule in rules)
    facts = [each for each in offered if each.kind not in _RULE_KINDS]
    return rules + priority.select(store, facts, min(left, int(FACTS_SHARE * tokens))).chosen


def _matching(conversation: Conversation, step: Step) -> list[Memory]:
    """List the memories that match the task, a tool call or an error."""
    cues = [cue.shortened(step.said)]
    cues += [cue.of_result(action) if action.is_result else cue.of_call(action) for action in step.actions]
    found = []
    for text in filter(None, cues):
        found += [memory for memory, _, _ in relevance.matches(text, conversation.in_scope.believed)]
    return list(filter(_may_be_told, found))


def _take_new(conversation: Conversation, given: Given, candidates: list[Memory]) -> list[Memory]:
    """Choose as many as fit of the memories that the subagent lacks, and note that it has them."""
    settings = conversation.store.settings
    by_line = {memory.line: memory for memory in candidates if memory.id not in given.shown}
    fitting = within_budget(by_line, settings.tail_tokens)[: settings.matches_per_message]
    for line in fitting:
        given.add(by_line[line])
    return [by_line[line] for line in fitting]


def _take_outdated(conversation: Conversation, given: Given) -> list[str]:
    """List the ids that the subagent was given and that have changed or gone since, once."""
    if given.versions_digest == conversation.in_scope.versions_digest:
        return []
    given.versions_digest = conversation.in_scope.versions_digest
    by_id = conversation.in_scope.by_id
    versions = {name: by_id[name].version for name in given.shown if name in by_id}
    known = given.all_versions()
    outdated = sorted(name for name in given.shown if versions.get(name) != known.get(name))
    given.shown.difference_update(outdated)
    return outdated


def _render(conversation: Conversation, memories: list[Memory], outdated: list[str] | None = None) -> str:
    if not memories and not outdated:
        return ""
    lines = [memory.line for memory in memories]
    return conversation.store.render("prompts/subagent.md", lines=lines, outdated=outdated)
