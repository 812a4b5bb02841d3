"""What can happen to a memory: repeated, corrected, closed, pinned, made dormant."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from vaultmem.errors import InputError
from vaultmem.memory import scopes, strength, timing
from vaultmem.memory.caller import MODEL, leaves_companion
from vaultmem.notes import given_time, groups, ledger, memories, numbering, reasons
from vaultmem.notes.given_time import NOT_GIVEN, GivenTime
from vaultmem.notes.memories import ACTIVE, DONE, DORMANT, LASTING, SUPERSEDED, Memory
from vaultmem.notes.records import cited_id, source_ids
from vaultmem.notes.schedule import Schedule
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.note_info import NoteInfo, saved_view
from vaultmem.storage.parsing import Values
from vaultmem.text import fold, one_line, tidied
from vaultmem.translation import listed, marked, tr

MAX_SOURCES = 30
FIRST_SOURCES = 5

NO_STATUS_NOTE: Values = {"status_changed": None, "status_reason": None}


def same_text(text: str, among: Sequence[Memory]) -> Memory | None:
    """Find the memory with this very text. Nearly equal will not do: so are "likes" and "doesn't like"."""
    wanted = comparable_text(text)
    return next((memory for memory in among if comparable_text(memory.text) == wanted), None)


def said_before(text: str, among: Sequence[Memory], given: GivenTime, time: datetime) -> Memory | None:
    """Find the memory with this very text, unless the words now mean another occasion."""
    wanted = comparable_text(text)
    alike = (memory for memory in among if comparable_text(memory.text) == wanted)
    return next((each for each in alike if not timing.is_another_occasion(each, given, time.date())), None)


def comparable_text(text: str) -> str:
    return tidied(one_line(fold(text))).rstrip(".。")


@saved_view
def _comparable_text_in(note: NoteInfo) -> str:
    return comparable_text(note.view(memories.memory_in).text)


def _notes_by_text() -> groups.ByKey:
    return groups.ByKey(lambda note: note.view(_comparable_text_in))


def with_text(store: NoteStore, text: str) -> list[Memory]:
    """List the memories of any scope and status that have this very text, without reading the others whole."""
    with store.catalog.mutex:
        by_text = store.catalog.following("memory", _notes_by_text)
        alike = set(by_text.get(comparable_text(text)))
        if not alike:
            return []
        return [memories.in_full(store, note) for note in store.unambiguous("memory") if note in alike]


def _believed_as(store: NoteStore, text: str, scope: str) -> list[Memory]:
    return [memory for memory in with_text(store, text) if memory.scope == scope and memory.is_believed]


def with_sources(memory: Memory, links: Sequence[str]) -> list[str]:
    """Add links to a memory's sources. Of too many, the first and the latest stay."""
    sources = list(dict.fromkeys([*memory.note.items("sources"), *links]))
    if len(sources) <= MAX_SOURCES:
        return sources
    latest_count = MAX_SOURCES - FIRST_SOURCES
    return sources[:FIRST_SOURCES] + sources[-latest_count:]


def mention(
    store: NoteStore, memory: Memory, links: Sequence[str], time: datetime, *, keep: bool = False
) -> Memory:
    """Note that a memory was said again. A message that it cites already is no new mention."""
    kept: Values = {"kept": True} if keep else {}
    if links and cited_id(store, links[0], memory.note.path) in source_ids(store, memory):
        return memories.update(store, memory, kept) if keep else memory
    lasts = memory.mentions + 1 >= store.settings.mentions_to_last and not memory.can_be_finished
    if memory.is_current and not numbering.issued_here(store, memory.id):
        # Another machine's note is left as it is, so that a sync has no conflict to report.
        facts: Values = {"about": memory.link, "lasts": lasts or None, **kept}
        text = store.words["log"]["mentioned"].format(memory=memory)
        ledger.write(
            store,
            text,
            memories.MENTION,
            scope=memory.scope,
            sources=links[:1],
            time=time,
            extra=facts,
            subject=memory.text,
        )
        return memories.get(store, memory.id)
    changes: Values = {
        "status": LASTING if lasts or memory.status == LASTING else ACTIVE,
        "mentions": memory.note.number("mentions", 1) + 1,
        "last_mentioned": max(time, memory.last_mentioned),
        "sources": with_sources(memory, links[:1]),
    }
    return memories.update(store, memory, {**changes, **NO_STATUS_NOTE, **kept})


def remember(
    store: NoteStore,
    text: str,
    kind: str,
    scope: str,
    links: Sequence[str],
    keywords: Sequence[str] = (),
    given: GivenTime = NOT_GIVEN,
) -> Memory:
    """Write a memory on request. What is there already is not written twice, but stops fading."""
    kind = memories.parse_kind(kind)
    with store.change("remember"):
        cleaned = store.clean(text)
        # "fact" is what every door says when no kind was given.
        alike = [each for each in _believed_as(store, cleaned, scope) if kind in (each.public_kind, "fact")]
        known = said_before(cleaned, alike, given, store.now())
        if not known:
            return memories.add(store, text, kind, scope=scope, keywords=keywords, sources=links)
        known = mention(store, known, links, store.now(), keep=True)
        if not keywords:
            return known
        return memories.update(store, known, {"keywords": _with_keywords(store, known, keywords)})


def _with_keywords(store: NoteStore, memory: Memory, added: Sequence[str]) -> tuple[str, ...]:
    """Add to a memory's keywords. The person may have typed its own, so those are cut to fit, not refused."""
    own = (word[: memories.MAX_KEYWORD_CHARACTERS] for word in memory.keywords)
    return memories.split_keywords([*own, *memories.checked_keywords(store, added)])[-memories.MAX_KEYWORDS :]


def _not_superseded(store: NoteStore, memory: Memory) -> Memory:
    """Read a memory afresh. Raises `InputError` if another has taken its place."""
    memory = memories.get(store, memory.id)
    if memory.status == SUPERSEDED:
        successors = [store.id_behind(link, memory.note.path) for link in memory.superseded_by]
        if not successors:
            raise InputError(tr("{id} has been superseded.", id=memory.id))
        raise InputError(tr("{id} has been superseded by {newer}.", id=memory.id, newer=listed(successors)))
    return memory


def _log(
    store: NoteStore, memory: Memory, kind: str, text: str, links: Sequence[str], name: str = ""
) -> None:
    time = memory.created if kind in ledger.REPLACEMENTS else None
    ledger.write(
        store,
        text,
        kind,
        scope=memory.scope,
        sources=links,
        time=time,
        extra={"about": memory.link},
        subject=memory.text,
        name=name,
    )


def scope_of_correction(old: Memory, text: str, said_in: str) -> str:
    """Give the scope of a memory's new version. What is said to the companion in confidence stays with it."""
    widest_scope = scopes.scope_for_new_memory(text, said_in, wants_global=True)
    return COMPANION if leaves_companion(widest_scope, old.scope) else old.scope


def _labels_after(old: Memory, judged: Values) -> Values:
    """Give a new version's importance and subjects. An importance that the person has chosen stays."""
    inherited: Values = {
        "importance": old.note.text("importance") or None,
        "model_importance": old.note.text("model_importance") or None,
    }
    about: Values = {"about": list(old.about) or None}
    if old.is_importance_chosen:
        return {**about, **judged, **inherited}
    return {**about, **inherited, **judged}


def correct(
    store: NoteStore,
    old: Memory,
    text: str,
    links: Sequence[str] = (),
    *,
    kind: str | None = None,
    keywords: Sequence[str] = (),
    origin: str = memories.ASKED,
    said_in: str = GLOBAL,
    time: datetime | None = None,
    schedule: Schedule | None = None,
    labels: Values | None = None,
    extra: Values | None = None,
) -> Memory:
    """Write a memory that takes the old one's place, pin, labels, keywords and time. The old one keeps its words."""
    time = time or store.now()
    kind = kind or old.public_kind
    with store.change(marked("correct {id}", id=old.id)):
        old = _not_superseded(store, old)
        schedule = schedule or timing.after_correction(old, text, time.date())
        add = partial(
            memories.add, store, text, kind, sources=links, origin=origin, time=time, schedule=schedule
        )
        new_labels = _labels_after(old, labels or {})
        if scope_of_correction(old, text, said_in) != old.scope:
            # A confidence: the old memory stands, and this one holds in private.
            return add(scope=COMPANION, keywords=_with_keywords(store, old, keywords), extra=new_labels)
        carried = _with_keywords(store, old, scopes.keywords_for(old.scope, said_in, keywords))
        inherited: Values = {
            "status": LASTING if old.status == LASTING else ACTIVE,
            "pinned": old.pinned,
            "pinned_by": old.pinned_by or None,
            "kept": True if origin == memories.LEARNED and strength.is_kept(old) else None,
            "supersedes": old.link,
            "dropped_topic": old.is_dropped_topic or None,
            **new_labels,
            **(extra or {}),
        }
        new = add(scope=old.scope, keywords=carried, extra=inherited)
        # Neither a to-do nor a life that has moved on was wrong.
        if old.can_be_finished:
            entry_kind, name, reason = "update", "update", reasons.UPDATED
        elif scopes.is_personal(store.settings, said_in):
            entry_kind, name, reason = "update", "change", reasons.UPDATED
        else:
            entry_kind, name, reason = "correction", "correction", reasons.CORRECTED
        supersede(store, old, new, time, reason)
        _log(store, new, entry_kind, store.words["log"][reason].format(old=old, new=new), links, name)
        return new


def _status_note(store: NoteStore, time: datetime, reason: str) -> Values:
    return {"status_changed": time, "status_reason": reasons.as_written(reason, store.settings.language)}


def supersede(store: NoteStore, old: Memory, new: Memory, time: datetime, reason: str) -> None:
    replaced: Values = {"status": SUPERSEDED, "pinned": False, "superseded_by": new.link}
    memories.update(store, old, {**replaced, **_status_note(store, time, reason)})


def revert_correction(store: NoteStore, old: Memory, new: Memory) -> None:
    """Make the old version stand again. Nothing is deleted."""
    with store.change(marked("revert {id}", id=new.id)):
        new = _not_superseded(store, new)
        restored: Values = {"status": new.status, "pinned": new.pinned, "superseded_by": None}
        memories.update(store, old, {**restored, **NO_STATUS_NOTE})
        supersede(store, new, old, store.now(), marked("the correction was undone"))


def versions(store: NoteStore, memory: Memory) -> set[str]:
    """Give its id, and those of the memories that it replaced or that replaced it."""
    links = (*memory.supersedes, *memory.superseded_by)
    return {memory.id, *(store.id_behind(link, memory.note.path) for link in links)}


def close(
    store: NoteStore,
    memory: Memory,
    reason: str = "",
    links: Sequence[str] = (),
    time: datetime | None = None,
) -> Memory:
    """Mark a memory as done, and unpin it."""
    with store.change(marked("close {id}", id=memory.id)):
        memory = _not_superseded(store, memory)
        if memory.pinned:
            memory = unpin(store, memory, reason, links)
        stated = one_line(store.checked(reason or reasons.FINISHED, tr("The reason"), 300))
        changes: Values = {"status": DONE, **_status_note(store, time or store.now(), stated)}
        return memories.update(store, memory, {**changes, "sources": with_sources(memory, links[:1])})


def reopen(store: NoteStore, memory: Memory) -> Memory:
    """Put a done or dormant memory in use again. A last day that has passed goes, or it would end at once."""
    with store.change(marked("reopen {id}", id=memory.id)):
        memory = _not_superseded(store, memory)
        if memory.is_current:
            return memory
        now = store.now()
        changes: Values = {"status": ACTIVE, "kept": True, "last_mentioned": now, **NO_STATUS_NOTE}
        if memory.schedule.has_run_out(now.date()):
            endless = given_time.applied(GivenTime(until=""), memory.schedule, now.date())
            changes = {**changes, **timing.properties_for(memory, endless)}
        return memories.update(store, memory, changes)


def pin(store: NoteStore, memory: Memory, by: str) -> Memory:
    """Pin a memory. Past the model's allowance of anchors it is only proposed, and awaits the person."""
    with store.change(marked("pin {id}", id=memory.id)):
        memory = _not_superseded(store, memory)
        if memory.pinned:
            return memory
        anchors = [m for m in memories.everything(store) if m.pinned and m.pinned_by == MODEL]
        if by == MODEL and len(anchors) >= store.settings.max_model_anchors:
            return memories.update(store, memory, {"pin_proposed": True})
        woken = {} if memory.is_current else {"status": ACTIVE, **NO_STATUS_NOTE}
        return memories.update(
            store, memory, {"pinned": True, "pinned_by": by, "pin_proposed": None, **woken}
        )


def unpin(store: NoteStore, memory: Memory, reason: str, links: Sequence[str] = ()) -> Memory:
    """Take a pin, or the proposal of one, off a memory, and log the reason."""
    with store.change(marked("unpin {id}", id=memory.id)):
        memory = memories.get(store, memory.id)
        if not memory.pinned and not memory.pin_proposed:
            raise InputError(tr("{id} is not pinned.", id=memory.id))
        if not reason.strip():
            raise InputError(tr("{id} is an anchor, and removing one takes a reason.", id=memory.id))
        _log(
            store,
            memory,
            "anchor",
            store.words["log"]["unpinned"].format(memory=memory, reason=reason),
            links,
        )
        unpinned: Values = {"pinned": False, "pinned_by": None, "pin_proposed": None}
        return memories.update(store, memory, {**unpinned, "last_mentioned": store.now()})


def was_unpinned(store: NoteStore, memory: Memory) -> bool:
    """Tell whether a pin was taken off it. A background job then does not pin it again."""
    is_unticked = bool(memory.pinned_by) and not memory.pinned
    if is_unticked:
        return True
    return any(ledger.subject_id(store, entry) == memory.id for entry in ledger.of_kind(store, "anchor"))


def make_dormant(store: NoteStore, memory: Memory, reason: str) -> None:
    memories.update(store, memory, {"status": DORMANT, **_status_note(store, store.now(), reason)})
