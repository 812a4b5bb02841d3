"""What time does to memories: they fade or run out, and promises lapse. What a wrong clock did is taken back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from enum import Enum, auto

from vaultmem.memory import lifecycle, memory_groups, strength
from vaultmem.notes import ledger, memories
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.machines import Machines, block_of
from vaultmem.notes.memories import ACTIVE, DORMANT, Memory
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked

SWEPT_AT_ONCE = 15  # a turn waits while a change set is open
LAPSE_ENTRY = "handoff"
"""The kind of the ledger entry for a lapsed promise."""

# How the reasons that are given below start.
_LAPSED = "an unkept promise"
_EXPIRED = "a dropped topic that has not come up"
_BY_AGE = ("faded over", "the weakest past the cap", "its last day")


class Step(Enum):
    KEEP = auto()
    """The person has made it current again, so it stops fading."""
    WAKE = auto()
    """It turned dormant on a day that has not come yet, or by an age or a cap that no longer applies."""
    FADE = auto()


@dataclass(frozen=True, slots=True)
class Change:
    step: Step
    memory: Memory
    is_for_this_machine: bool
    reason: str = ""


def due(store: NoteStore) -> list[Change]:
    """List the changes that are due. Fading waits for the others, since they change what fades."""
    machines = Machines(store)
    now = store.now()
    settings = store.settings
    changes = []
    for memory in memory_groups.where(store, _has_a_status_note):
        if memory.is_current and memory.status_changed:
            changes.append(Change(Step.KEEP, memory, machines.is_kept_here(memory.note)))
        elif _faded_too_soon(memory, settings, now):
            changes.append(Change(Step.WAKE, memory, is_for_this_machine=True))  # all write the same
    if any(change.is_for_this_machine for change in changes):
        return changes
    found = _in_question(store, now)
    if not found:
        return changes
    reactivated = {change.memory.id for change in changes}
    # What faded by age is judged as if it had not, so that it wakes once there is no more reason.
    aged = {memory.id: memory for memory in found if _has_faded_by_age(memory)}
    judged = [replace(memory, status=ACTIVE) if memory.id in aged else memory for memory in found]
    dated = _with_plausible_times(judged, memories.everything(store), now)
    for memory, reason in _due_to_fade(dated, strength.session_days(store), settings, now):
        is_dormant_already = aged.pop(memory.id, None) is not None
        if not is_dormant_already and memory.id not in reactivated:
            changes.append(Change(Step.FADE, memory, machines.is_kept_here(memory.note), reason))
    changes += [Change(Step.WAKE, memory, machines.is_kept_here(memory.note)) for memory in aged.values()]
    return changes


def _has_a_status_note(memory: Memory) -> bool:
    return memory.is_believed and memory.status_changed is not None


def _in_question(store: NoteStore, now: datetime) -> list[Memory]:
    """List the memories that may be due to fade or to wake, with all that compete with them for a cap."""
    settings = store.settings
    if settings.dormant_below > 0:
        return memories.everything(store)
    caps = strength.caps(settings)
    with memory_groups.held(store) as grouped:
        crowded = [group for (_, name), group in grouped.by(_cap_of).items() if len(group) > caps[name]]
        timely = [memory for memory in grouped.where(_has_a_limit) if _may_be_due(memory, settings, now)]
        return grouped.in_order([*crowded, timely])


def _cap_of(memory: Memory) -> Iterable[tuple[str, str]]:
    """Give the scope and the cap that a memory counts against, or would if it woke."""
    awake = replace(memory, status=ACTIVE) if _has_faded_by_age(memory) else memory
    return strength.by_cap([awake])


def _has_a_limit(memory: Memory) -> bool:
    can_end = memory.schedule.until or memory.kind == "promise" or memory.is_dropped_topic
    return bool(memory.is_current and can_end) or _has_faded_by_age(memory)


def _may_be_due(memory: Memory, settings: Settings, now: datetime) -> bool:
    has_run_out = memory.schedule.has_run_out(now.date())
    if not memory.is_current:
        return not has_run_out
    # Correcting a time puts a lapse off, unless the memory is dated in the future.
    if memory.kind == "promise" and (memory.created > now or now.date() >= _lapse_day(memory, settings)):
        return True
    return has_run_out or memory.has_expired(now)


def _has_faded_by_age(memory: Memory) -> bool:
    return memory.status == DORMANT and memory.status_reason.startswith(_BY_AGE)


def sweep(store: NoteStore) -> None:
    """Write a part of the changes that are due on this machine."""
    changes = [change for change in due(store) if change.is_for_this_machine]
    if not changes:  # as is usual, and then no lock is taken
        return
    with store.change("fading") as change_set:
        unchanged = {memory.note for memory in memories.everything(store)}
        for change in changes[:SWEPT_AT_ONCE]:
            if change.memory.note in unchanged:
                _write(store, change_set, change)


def _write(store: NoteStore, change_set: ChangeSet, change: Change) -> None:
    memory = change.memory
    if change.step is Step.KEEP:
        kept: Values = {"kept": True, "last_mentioned": store.now(), **lifecycle.NO_STATUS_NOTE}
        memories.update(store, memory, kept)
    elif change.step is Step.WAKE:
        for entry in _lapse_entries(store, memory):
            if entry.created > store.now() and not is_taken_up(store, entry.note):
                change_set.put(entry.note.path, None)
        memories.update(store, memory, {"status": ACTIVE, **lifecycle.NO_STATUS_NOTE})
    else:
        lifecycle.make_dormant(store, memory, change.reason)
        if change.reason.startswith(_LAPSED):
            _log_lapse(store, memory)


def _log_lapse(store: NoteStore, promise: Memory) -> None:
    """Enter a lapse in the ledger, once. Its `date` is the same on every machine."""
    day = _lapse_day(promise, store.settings)
    if any(entry.note.text("date") == day.isoformat() for entry in _lapse_entries(store, promise)):
        return
    ledger.write(
        store,
        store.words["log"]["lapsed"].format(memory=promise),
        LAPSE_ENTRY,
        scope=promise.scope,
        extra={"about": promise.link, "date": day},
        subject=promise.text,
    )


def _lapse_entries(store: NoteStore, promise: Memory) -> list[LedgerEntry]:
    entries = ledger.of_kind(store, LAPSE_ENTRY)
    return [entry for entry in entries if ledger.subject_id(store, entry) == promise.id]


def is_taken_up(store: NoteStore, lapse: NoteInfo) -> bool:
    """Tell whether the entry for a lapse has been filled in, or followed by another entry."""
    if lapse.view(ledger.ledger_entry_in).fields:
        return True
    return any(ledger.followed_id(store, entry) == lapse.id for entry in ledger.everything(store))


def _lapse_day(promise: Memory, settings: Settings) -> date:
    since = max(promise.last_mentioned.date(), promise.day or date.min)
    return since + timedelta(days=settings.promise_days)


def _is_still_to_come(memory: Memory, now: datetime) -> bool:
    """Tell whether it has a day ahead: one on which it happens, or its last."""
    schedule = memory.schedule
    if schedule.until:
        return schedule.until >= now.date()
    return schedule.repeats or (schedule.day is not None and schedule.day >= now.date())


def _faded_too_soon(memory: Memory, settings: Settings, now: datetime) -> bool:
    """Tell whether a promise lapsed before its day, or a clock that was ahead made a memory dormant."""
    if memory.status != DORMANT or not memory.status_reason or not memory.status_changed:
        return False
    if now < memory.created:
        return False  # it is the present clock that is wrong
    if memory.status_reason.startswith(_LAPSED) and _is_still_to_come(memory, now):
        return True
    if now >= memory.status_changed:
        return False
    if memory.status_reason.startswith(_LAPSED):
        return now.date() < _lapse_day(memory, settings)
    if memory.status_reason.startswith(_EXPIRED):
        return not memory.has_expired(now)
    return _is_still_to_come(memory, now)


def _with_plausible_times(
    found: Sequence[Memory], everything: Sequence[Memory], now: datetime
) -> list[Memory]:
    """Correct each `last_mentioned` that the order of the ids shows to come from a wrong clock.

    A machine issues its ids in order. So a memory is no older than those before it, and one that
    is dated in the future is no younger than those after it.
    """
    by_machine = defaultdict(list)
    for memory in everything:
        is_dated_by_our_clock = memory.origin in (memories.LEARNED, memories.ASKED) and not memory.learned
        if is_dated_by_our_clock:
            by_machine[memory.note.view(_block)].append(memory)
    corrected: dict[str, datetime] = {}
    for in_order in by_machine.values():
        corrected |= _corrected_times(in_order, now)
    return [
        replace(memory, last_mentioned=corrected[memory.id]) if memory.id in corrected else memory
        for memory in found
    ]


def _block(note: NoteInfo) -> int:
    return block_of(note.id)


def _corrected_times(in_order: Sequence[Memory], now: datetime) -> dict[str, datetime]:
    corrected = {}
    latest: datetime | None = None
    in_the_future: list[Memory] = []
    for memory in in_order:
        if memory.created > now:
            in_the_future.append(memory)
            continue
        latest = max(latest or memory.created, memory.created)
        if memory.last_mentioned.date() < latest.date():
            corrected[memory.id] = latest
        for earlier in in_the_future:
            corrected[earlier.id] = latest
        in_the_future.clear()
    return corrected


def _due_to_fade(
    found: Sequence[Memory], days: strength.SessionDays, settings: Settings, now: datetime
) -> Iterator[tuple[Memory, str]]:
    """Give each memory that is to turn dormant, with the reason."""
    today = now.date()
    holding = []
    for memory in found:
        if not memory.schedule.has_run_out(today):
            holding.append(memory)
        elif memory.is_current:
            yield memory, marked("its last day has passed")
    for (_, group), members in strength.by_cap(holding).items():
        cap = strength.caps(settings)[group]
        room = cap
        for memory in strength.strongest_first(members, days, settings):
            if _is_still_to_come(memory, now):
                continue
            reason = _reason_to_fade(memory, days, settings, now)
            if reason:
                yield memory, reason
            elif room:
                room -= 1
            else:
                yield memory, marked("the weakest past the cap of {cap} ({group})", cap=cap, group=group)


def _reason_to_fade(memory: Memory, days: strength.SessionDays, settings: Settings, now: datetime) -> str:
    """Say why a memory is to turn dormant whatever the caps, or nothing if it is not."""
    awaits_the_model = memory.awaits_rewording and memory.is_provisional
    if memory.has_expired(now) and not awaits_the_model:
        return marked("a dropped topic that has not come up again")
    if memory.kind == "promise" and now.date() >= _lapse_day(memory, settings):
        return marked("an unkept promise after {days} days", days=settings.promise_days)
    if strength.strength(memory, days, settings) < settings.dormant_below:
        count = strength.quiet_sessions(memory, days)
        return marked("faded over {count} sessions without a mention", count=count)
    return ""
