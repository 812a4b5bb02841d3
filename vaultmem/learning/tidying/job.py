"""Asking for the review of a subject, and writing what comes of it."""

from collections import Counter
from functools import cache, partial

from vaultmem.learning import health
from vaultmem.learning.model import CallFailedError, Line, ModelClient, is_refused
from vaultmem.learning.retries import Attempt
from vaultmem.learning.tidying import marks, reviews
from vaultmem.learning.tidying.plans import KEYS, Plan, Replacement
from vaultmem.learning.tidying.reviews import Review
from vaultmem.memory import importance, lifecycle, subjects, timing
from vaultmem.notes import memories, memory_time
from vaultmem.notes.memories import IMPORTANCES, LASTING, Memory
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Dropped
from vaultmem.storage import causes
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.text import digest, one_line
from vaultmem.translation import marked


def tidy(client: ModelClient, session: NoteInfo | None, review: Review, attempt: Attempt) -> Counter[str]:
    """Have a session's model review a subject. One that it keeps failing on waits for more that is new."""
    store = client.store
    shown = reviews.to_show(review)
    is_stated = cache(partial(importance.rests_on_the_person, store))
    parts = {
        "today": [Line("today", f"{store.now():%Y-%m-%d}")],
        "subject": [Line(f"subject {digest(review.name, length=8)}", one_line(review.name))],
        "memories": [_line(memory, is_stated=is_stated(memory)) for memory in shown],
    }
    try:
        answer = client.ask("tidy", session, store.render("prompts/tidy.md"), parts, KEYS)
    except CallFailedError as error:
        if attempt.is_given_up_after(error):
            with store.change(causes.TIDYING_MARKS):
                reviews.note_as_done(store, review, shown)
            listed = " ".join(memory.id for memory in shown)
            _note_dropped(store, review, session, [(listed, marked("the review of these kept failing"))])
        raise

    with store.writer.locked():
        with store.change(causes.TIDYING_MARKS):
            plan = Plan(_still_as_shown(store, shown), is_stated)
            plan.take(answer)
            reviews.note_as_done(store, review, shown)
            _mark_results(store, plan)
        with store.change(causes.TIDYING):
            _write_results(store, plan)
    _note_dropped(store, review, session, plan.dropped)
    return Counter(replaced=len(plan.replacements), changed=len(plan.importances))


def _line(memory: Memory, *, is_stated: bool) -> Line:
    facts = [memory.public_kind, memory.importance, f"said {memory.last_mentioned:%Y-%m-%d}"]
    if time := memory_time.in_words(memory.schedule, "en", is_task=memory.can_be_finished):
        facts.append(time)
    facts.append("user" if is_stated else "assistant")
    if marks.is_left_alone(memory):
        facts.append("locked")
    return Line(memory.id, f"{memory.id} ({', '.join(facts)}): {one_line(memory.text)}", digest(memory.text))


def _still_as_shown(store: NoteStore, shown: list[Memory]) -> list[Memory]:
    """Read the memories afresh, and leave out those that changed during the call or were not sent."""
    store.catalog.refresh([memory.note.path for memory in shown])
    refused = health.refused(store.root)
    as_shown = {(memory.id, memory.scope, memory.version) for memory in shown}
    return [
        memory
        for memory in memories.everything(store)
        if (memory.id, memory.scope, memory.version) in as_shown and not is_refused(memory, refused)
    ]


def _mark_results(store: NoteStore, plan: Plan) -> None:
    for replacement in plan.replacements.values():
        marks.add(store, replacement.old, [marks.REPLACED])
    for memory_id in plan.importances:
        memory = memories.get(store, memory_id)
        marks.add(store, memory, [marks.for_importance(memory.importance)])


def _write_results(store: NoteStore, plan: Plan) -> None:
    for replacement in plan.replacements.values():
        successor = memories.get(store, replacement.successor.id)
        if not marks.is_left_alone(successor):
            memories.update(store, successor, _inherited(store, successor, replacement))
        lifecycle.supersede(store, replacement.old, successor, store.now(), replacement.reason)
    for memory_id, level in plan.importances.items():
        memories.update(store, memories.get(store, memory_id), importance.as_judged(level, may_be_core=True))


def _inherited(store: NoteStore, successor: Memory, replacement: Replacement) -> Values:
    """Make the properties with which a memory comes up wherever the one that it replaces did."""
    old = replacement.old
    keywords = memories.split_keywords([*successor.keywords, *old.keywords])[: memories.MAX_KEYWORDS]
    inherited: Values = {"supersedes": [*successor.supersedes, old.link]}
    if old.keywords:
        inherited = {**inherited, "keywords": keywords}
    if IMPORTANCES.index(old.importance) < IMPORTANCES.index(successor.importance):
        may_be_core = importance.rests_on_the_person(store, successor)
        inherited = {**inherited, **importance.as_judged(old.importance, may_be_core=may_be_core)}
    if replacement.reason != marks.MERGED:
        return inherited
    about = list(dict.fromkeys([*successor.about, *old.about]))
    return {
        **inherited,
        "about": about[: max(subjects.MAX_FOR_A_MEMORY, len(successor.about))],
        "sources": lifecycle.with_sources(successor, old.sources),
        "last_mentioned": max(successor.last_mentioned, old.last_mentioned),
        **_inherited_time(successor, old),
        "status": LASTING if old.status == LASTING else successor.status,
    }


def _inherited_time(successor: Memory, old: Memory) -> Values:
    """Give a duplicate's time to the memory that stays, if that says less of when it happens."""
    own = successor.schedule
    says_more = (old.schedule.repeats and not own.repeats) or (old.day and not (own.day or own.lunar))
    return timing.properties_for(successor, old.schedule) if says_more else {}


def _note_dropped(
    store: NoteStore, review: Review, session: NoteInfo | None, items: list[tuple[str, str]]
) -> None:
    session_id = session.id if session else ""
    dropped = [Dropped(store.now(), session_id, review.scope, text, str(reason)) for text, reason in items]
    health.note_dropped(store.root, dropped)
