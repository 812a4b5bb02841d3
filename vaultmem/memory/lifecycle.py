"""What can happen to a memory: repeated, corrected, closed, pinned, dormant, woken."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import partial

from vaultmem.errors import InputError
from vaultmem.memory import scopes, strength
from vaultmem.memory.caller import MODEL, leaves_companion
from vaultmem.notes import ledger, memories, numbering
from vaultmem.notes.memories import ACTIVE, DONE, DORMANT, LASTING, SUPERSEDED, Memory
from vaultmem.notes.messages import Message
from vaultmem.notes.records import cited_id, source_ids
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.search.dates import period_in
from vaultmem.search.terms import search_form
from vaultmem.storage.parsing import Values
from vaultmem.text import fold, one_line, tidied
from vaultmem.translation import listed, marked, tr

MAX_SOURCES = 30
SWEPT_AT_ONCE = 15  # a turn waits while a change set is open

_NO_STATUS_NOTE: Values = {"status_changed": None, "status_reason": None}


def same_text(text: str, among: Sequence[Memory]) -> Memory | None:
    """Only equal text is the same memory. "Likes" and "doesn't like" are nearly equal, and so are two ports."""
    wanted = _comparable(text)
    return next((memory for memory in among if _comparable(memory.text) == wanted), None)


def _comparable(text: str) -> str:
    return tidied(one_line(fold(text))).rstrip(".。")


def is_outdated(store: NoteStore, text: str, kind: str, evidence: Sequence[Message]) -> bool:
    """Whether this was remembered from the same words, or from earlier ones, and has been corrected or closed since."""
    cited, said = {message.id for message in evidence}, max(message.time for message in evidence)
    for old in memories.everything(store):
        if old.is_believed or old.public_kind != kind or (old.status_changed or said) < said:
            continue
        if same_text(text, [old]) or cited.intersection(source_ids(store, old)[:1]):
            return True
    return False


def _with_sources(memory: Memory, links: Sequence[str]) -> list[str]:
    """The first and the latest, if there are too many."""
    sources = list(dict.fromkeys([*memory.note.items("sources"), *links]))
    return sources if len(sources) <= MAX_SOURCES else sources[:5] + sources[5 - MAX_SOURCES :]


def mention(
    store: NoteStore, memory: Memory, links: Sequence[str], time: datetime, *, keep: bool = False
) -> Memory:
    """It was said again. A message that it cites already is no new mention."""
    kept: Values = {"kept": True} if keep else {}
    if links and cited_id(store, links[0], memory.note.path) in source_ids(store, memory):
        return memories.update(store, memory, kept) if keep else memory
    lasts = memory.mentions + 1 >= store.settings.mentions_to_last and not memory.can_be_finished
    if memory.is_current and not numbering.issued_here(store, memory.id):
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
        "sources": _with_sources(memory, links[:1]),
    }
    return memories.update(store, memory, {**changes, **_NO_STATUS_NOTE, **kept})


def remember(
    store: NoteStore, text: str, kind: str, scope: str, links: Sequence[str], keywords: Sequence[str] = ()
) -> Memory:
    """On request. What is there already is not written twice, but stops fading."""
    kind = memories.parse_kind(kind)
    with store.change("remember"):
        # "fact" is what every door says when no kind was given.
        alike = [
            memory for memory in memories.believed(store, [scope]) if kind in (memory.public_kind, "fact")
        ]
        if not (known := same_text(store.clean(text), alike)):
            return memories.add(store, text, kind, scope=scope, keywords=keywords, sources=links)
        known = mention(store, known, links, store.now(), keep=True)
        return (
            memories.update(store, known, {"keywords": _with_keywords(store, known, keywords)})
            if keywords
            else known
        )


def _with_keywords(store: NoteStore, memory: Memory, added: Sequence[str]) -> tuple[str, ...]:
    """The person may have typed any, so those that it has are cut to fit instead of refused."""
    own = (word[: memories.MAX_KEYWORD_CHARACTERS] for word in memory.keywords)
    return memories.split_keywords([*own, *memories.checked_keywords(store, added)])[-memories.MAX_KEYWORDS :]


def _not_superseded(store: NoteStore, memory: Memory) -> Memory:
    memory = memories.get(store, memory.id)
    if memory.status == SUPERSEDED:
        successors = [store.id_behind(link, memory.note.path) for link in memory.superseded_by]
        if not successors:
            raise InputError(tr("{id} has been superseded.", id=memory.id))
        raise InputError(tr("{id} has been superseded by {newer}.", id=memory.id, newer=listed(successors)))
    return memory


def _log(store: NoteStore, memory: Memory, kind: str, text: str, links: Sequence[str]) -> None:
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
    )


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
    day: date | None = None,
    extra: Values | None = None,
) -> Memory:
    """A new memory takes the old one's place, its pin and its keywords. The old one keeps its words."""
    time, kind = time or store.now(), kind or old.public_kind
    with store.change(marked("correct {id}", id=old.id)):
        old = _not_superseded(store, old)
        add = partial(memories.add, store, text, kind, sources=links, origin=origin, time=time)
        widest_scope = scopes.scope_for_new_memory(text, said_in, wants_global=True)
        if leaves_companion(widest_scope, old.scope):
            # A confidence: the old memory stands, and this one holds in private.
            return add(scope=COMPANION, keywords=_with_keywords(store, old, keywords))
        carried = _with_keywords(store, old, scopes.keywords_for(old.scope, said_in, keywords))
        inherited: Values = {
            "status": LASTING if old.status == LASTING else ACTIVE,
            "pinned": old.pinned,
            "pinned_by": old.pinned_by or None,
            "kept": True if origin == memories.LEARNED and strength.is_kept(old) else None,
            "supersedes": old.link,
            # Words of time in the new text mean that the old date may no longer hold.
            "date": day or (None if period_in(search_form(text), time) else old.day),
            "dropped_topic": old.is_dropped_topic or None,
            **(extra or {}),
        }
        new = add(scope=old.scope, keywords=carried, extra=inherited)
        # A to-do that has moved on was not wrong.
        logged, reason = ("update", "updated") if old.can_be_finished else ("correction", "corrected")
        supersede(store, old, new, time, reason)
        _log(store, new, logged, store.words["log"][reason].format(old=old, new=new), links)
        return new


def supersede(store: NoteStore, old: Memory, new: Memory, time: datetime, reason: str) -> None:
    replaced: Values = {"status": SUPERSEDED, "pinned": False, "superseded_by": new.link}
    memories.update(store, old, {**replaced, "status_changed": time, "status_reason": reason})


def revert_correction(store: NoteStore, old: Memory, new: Memory) -> None:
    """The old version stands again, and nothing is deleted."""
    with store.change(marked("revert {id}", id=new.id)):
        new = _not_superseded(store, new)
        restored: Values = {"status": new.status, "pinned": new.pinned, "superseded_by": None}
        memories.update(store, old, {**restored, **_NO_STATUS_NOTE})
        supersede(store, new, old, store.now(), marked("the correction was undone"))


def versions(store: NoteStore, memory: Memory) -> set[str]:
    """Its id, and those of the memories that it replaced or that replaced it."""
    links = (*memory.supersedes, *memory.superseded_by)
    return {memory.id, *(store.id_behind(link, memory.note.path) for link in links)}


def close(
    store: NoteStore,
    memory: Memory,
    reason: str = "",
    links: Sequence[str] = (),
    time: datetime | None = None,
) -> Memory:
    with store.change(marked("close {id}", id=memory.id)):
        memory = _not_superseded(store, memory)
        if memory.pinned:
            memory = unpin(store, memory, reason, links)
        stated = one_line(store.checked(reason or "finished", tr("The reason"), 300))
        changes: Values = {"status": DONE, "status_changed": time or store.now(), "status_reason": stated}
        return memories.update(store, memory, {**changes, "sources": _with_sources(memory, links[:1])})


def pin(store: NoteStore, memory: Memory, by: str) -> Memory:
    """Past the model's allowance of anchors, it is only proposed, and awaits the person."""
    with store.change(marked("pin {id}", id=memory.id)):
        memory = _not_superseded(store, memory)
        if memory.pinned:
            return memory
        anchors = [m for m in memories.everything(store) if m.pinned and m.pinned_by == MODEL]
        if by == MODEL and len(anchors) >= store.settings.max_model_anchors:
            return memories.update(store, memory, {"pin_proposed": True})
        woken = {} if memory.is_current else {"status": ACTIVE, **_NO_STATUS_NOTE}
        return memories.update(
            store, memory, {"pinned": True, "pinned_by": by, "pin_proposed": None, **woken}
        )


def unpin(store: NoteStore, memory: Memory, reason: str, links: Sequence[str] = ()) -> Memory:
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
    """Then a background job does not pin it again."""
    is_unticked = bool(memory.pinned_by) and not memory.pinned
    return is_unticked or any(
        ledger.subject_id(store, e) == memory.id for e in ledger.of_kind(store, "anchor")
    )


def _reactivated(store: NoteStore) -> list[Memory]:
    """Current, yet still with the note of why it stopped being so."""
    return [m for m in memories.everything(store) if m.is_current and m.status_changed]


def _due_to_fade(store: NoteStore) -> list[tuple[Memory, str]]:
    days = strength.session_days(store)
    return list(strength.due_to_fade(memories.everything(store), days, store.settings, store.now()))


def make_dormant(store: NoteStore, memory: Memory, reason: str) -> None:
    memories.update(
        store, memory, {"status": DORMANT, "status_changed": store.now(), "status_reason": reason}
    )


def sweep(store: NoteStore) -> bool:
    """Write a part of what time has done to the memories. Returns whether more is left."""
    reactivated, fading = _reactivated(store), _due_to_fade(store)
    if not reactivated and not fading:  # as is usual, and then no lock is taken
        return False
    with store.change("fading"):
        unchanged = {memory.note for memory in memories.everything(store)}
        for memory in (each for each in reactivated[:SWEPT_AT_ONCE] if each.note in unchanged):
            memories.update(store, memory, {"kept": True, "last_mentioned": store.now(), **_NO_STATUS_NOTE})
        # Reactivating changes a memory's strength, so what fades is then worked out again.
        for memory, reason in [] if reactivated else fading[:SWEPT_AT_ONCE]:
            if memory.note in unchanged:
                make_dormant(store, memory, reason)
                if reason.startswith(strength.LAPSED):
                    _log(store, memory, "handoff", store.words["log"]["lapsed"].format(memory=memory), ())
    return bool(reactivated) or len(fading) > SWEPT_AT_ONCE
