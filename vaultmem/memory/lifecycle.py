"""What can happen to a memory: repeated, corrected, closed, pinned, dormant, woken."""

from collections.abc import Sequence
from datetime import datetime

from vaultmem.companion import modes
from vaultmem.errors import InputError
from vaultmem.memory import strength
from vaultmem.notes import ledger, memories, times
from vaultmem.notes.memories import ACTIVE, DONE, DORMANT, LASTING, SUPERSEDED, Memory
from vaultmem.notes.messages import Message
from vaultmem.notes.records import cited_id
from vaultmem.notes.scopes import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.parsing import Values
from vaultmem.text import fold, one_line

MODEL, PERSON = "model", "person"
MAX_SOURCES = 30

_NO_STATUS_NOTE: Values = {"status_changed": None, "status_reason": None}


def same_text(text: str, among: Sequence[Memory]) -> Memory | None:
    """Only equal text is the same memory. "Likes" and "doesn't like" are nearly equal, and so are two ports."""
    wanted = one_line(fold(text)).rstrip(".。")
    return next((memory for memory in among if one_line(fold(memory.text)).rstrip(".。") == wanted), None)


def is_outdated(store: NoteStore, text: str, kind: str, evidence: Sequence[Message]) -> bool:
    """Whether this was remembered from the same words, or from earlier ones, and has been corrected or closed since."""
    cited, said = {message.id for message in evidence}, max(message.time for message in evidence)
    for old in memories.everything(store):
        if old.is_believed or old.kind != kind or (times.time_of(old.note, "status_changed") or said) < said:
            continue
        first_sources = {cited_id(store, link, old.note.path) for link in old.note.items("sources")[:1]}
        if same_text(text, [old]) or cited & first_sources:
            return True
    return False


def _with_sources(memory: Memory, links: Sequence[str]) -> list[str]:
    """The first and the latest, if there are too many."""
    sources = list(dict.fromkeys([*memory.note.items("sources"), *links]))
    return sources if len(sources) <= MAX_SOURCES else sources[:5] + sources[5 - MAX_SOURCES :]


def mention(store: NoteStore, memory: Memory, links: Sequence[str], time: datetime) -> Memory:
    """It was said again. A message that it cites already is no new mention."""
    cited = {cited_id(store, link, memory.note.path) for link in memory.note.items("sources")}
    if links and cited_id(store, links[0], memory.note.path) in cited:
        return memory
    mentions = memory.mentions + 1
    lasts = mentions >= store.settings.mentions_to_last and memory.kind not in ("open", "promise")
    changes: Values = {
        "status": LASTING if lasts or memory.status == LASTING else ACTIVE,
        "mentions": mentions,
        "last_mentioned": max(time, memory.last_mentioned),
        "sources": _with_sources(memory, links[:1]),
    }
    return memories.update(store, memory, {**changes, **_NO_STATUS_NOTE})


def remember(store: NoteStore, text: str, kind: str, scope: str, links: Sequence[str]) -> Memory:
    """On request in a conversation. What is there already is not written twice, but stops fading."""
    with store.change("remember"):
        if known := same_text(text, [m for m in memories.believed(store, [scope]) if m.kind == kind]):
            return memories.update(store, mention(store, known, links, store.now()), {"kept": True})
        return memories.add(store, text, kind, scope=scope, sources=links)


def _not_superseded(store: NoteStore, memory: Memory) -> Memory:
    memory = memories.get(store, memory.id)
    if memory.status == SUPERSEDED:
        successors = [store.id_behind(link, memory.note.path) for link in memory.note.items("superseded_by")]
        raise InputError(
            f"{memory.id} has been superseded" + "".join(f" by {found}" for found in successors) + "."
        )
    return memory


def _log(
    store: NoteStore,
    memory: Memory,
    kind: str,
    text: str,
    sources: Sequence[str],
    time: datetime | None = None,
) -> None:
    ledger.write(
        store, text, kind, scope=memory.scope, sources=sources, time=time, extra={"about": memory.link}
    )


def correct(
    store: NoteStore,
    old: Memory,
    text: str,
    links: Sequence[str] = (),
    *,
    origin: str = memories.ASKED,
    said_in: str = GLOBAL,
    time: datetime | None = None,
) -> Memory:
    """A new memory takes the old one's place, and its pin. The old one keeps its words."""
    time = time or store.now()
    with store.change(f"correct {old.id}"):
        old = _not_superseded(store, old)
        scope = (
            modes.scope_for_new_memory(text, said_in, wants_global=True) if old.scope == GLOBAL else old.scope
        )
        if scope != old.scope:  # a confidence: the global memory stands, and this one holds in private
            return memories.add(store, text, old.kind, scope=scope, sources=links, origin=origin, time=time)
        inherited: Values = {
            "status": LASTING if old.status == LASTING else ACTIVE,
            "pinned": old.pinned,
            "pinned_by": old.note.text("pinned_by") or None,
            "kept": True if origin == memories.LEARNED and strength.is_kept(old) else None,
            "supersedes": old.link,
        }
        new = memories.add(
            store, text, old.kind, scope=scope, sources=links, origin=origin, time=time, extra=inherited
        )
        replaced: Values = {"status": SUPERSEDED, "pinned": False, "superseded_by": new.link}
        memories.update(store, old, {**replaced, "status_changed": time, "status_reason": "corrected"})
        _log(store, new, "correction", store.words["log"]["corrected"].format(old=old, new=new), links, time)
        return new


def describe_correction(old: Memory, new: Memory) -> str:
    privately = f" in companion sessions only; elsewhere {old.id} stands until it is corrected there"
    return f"{new.id} replaces {old.id}{privately if new.scope != old.scope else ''}."


def close(
    store: NoteStore,
    memory: Memory,
    reason: str = "",
    links: Sequence[str] = (),
    time: datetime | None = None,
) -> Memory:
    with store.change(f"close {memory.id}"):
        memory = _not_superseded(store, memory)
        if memory.pinned:
            memory = unpin(store, memory, reason, links)
        stated = one_line(store.checked(reason or "finished", "The reason", 300))
        changes: Values = {"status": DONE, "status_changed": time or store.now(), "status_reason": stated}
        return memories.update(store, memory, {**changes, "sources": _with_sources(memory, links[:1])})


def pin(store: NoteStore, memory: Memory, by: str) -> Memory:
    """Past the model's allowance of anchors, it is only proposed, and awaits the person."""
    with store.change(f"pin {memory.id}"):
        memory = _not_superseded(store, memory)
        if memory.pinned:
            return memory
        anchors = [m for m in memories.everything(store) if m.pinned and m.note.text("pinned_by") == MODEL]
        if by == MODEL and len(anchors) >= store.settings.max_model_anchors:
            return memories.update(store, memory, {"pin_proposed": True})
        woken = {} if memory.is_current else {"status": ACTIVE, **_NO_STATUS_NOTE}
        return memories.update(
            store, memory, {"pinned": True, "pinned_by": by, "pin_proposed": None, **woken}
        )


def unpin(store: NoteStore, memory: Memory, reason: str, links: Sequence[str] = ()) -> Memory:
    with store.change(f"unpin {memory.id}"):
        memory = memories.get(store, memory.id)
        if not memory.pinned and not memory.note.flag("pin_proposed"):
            raise InputError(f"{memory.id} is not pinned.")
        if not reason.strip():
            raise InputError(f"{memory.id} is an anchor, and removing one takes a reason.")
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
    logged = (entry.note for entry in ledger.of_kind(store, "anchor"))
    is_unticked = bool(memory.note.text("pinned_by")) and not memory.pinned
    return is_unticked or any(
        store.id_behind(entry.text("about"), entry.path) == memory.id for entry in logged
    )


def _reactivated(store: NoteStore) -> list[Memory]:
    """Current, yet still with the note of why it stopped being so."""
    return [m for m in memories.everything(store) if m.is_current and m.note.text("status_changed")]


def _due_to_fade(store: NoteStore) -> list[tuple[Memory, str]]:
    return list(
        strength.due_to_fade(
            memories.everything(store), strength.session_days(store), store.settings, store.now()
        )
    )


def sweep(store: NoteStore) -> None:
    """Write what time has done to the memories. Usually that is nothing, and then no lock is taken."""
    if not _reactivated(store) and not _due_to_fade(store):
        return
    with store.change("fading"):
        for memory in _reactivated(store):
            memories.update(store, memory, {"kept": True, "last_mentioned": store.now(), **_NO_STATUS_NOTE})
        for memory, reason in _due_to_fade(store):
            memories.update(
                store, memory, {"status": DORMANT, "status_changed": store.now(), "status_reason": reason}
            )
            if reason.startswith(strength.LAPSED):
                _log(store, memory, "handoff", store.words["log"]["lapsed"].format(memory=memory), ())
