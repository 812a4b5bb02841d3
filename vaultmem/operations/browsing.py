"""Looking through memories: by project and kind, those learned lately, and those named by id.

Others may see the screen, so what was said to the companion is left out until it is asked for.
"""

import secrets
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from vaultmem.errors import NotFoundError, VaultmemError
from vaultmem.learning.tidying import marks
from vaultmem.memory import lookup, memory_groups
from vaultmem.memory.caller import Caller, is_shown_on_screen
from vaultmem.notes import memories, projects
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.operations import model_events, search, status, subjects
from vaultmem.operations.model_events import TIDIED, What
from vaultmem.operations.reading import read
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Dropped, SubjectSummary
from vaultmem.search.filters import Filters
from vaultmem.search.terms import search_form
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.ids import numbered, split_leading
from vaultmem.translation import term, tr
from vaultmem.values import Record, Source

MOST_MATCHES = 500
_AROUND_A_PART = '"“”*,。、?!'


@dataclass(frozen=True, slots=True)
class Selection:
    query: str = ""
    scope: str = ""
    kind: str = ""
    importance: Literal["", "core", "useful", "passing"] = ""
    state: Literal["", "current", "pinned", "ended"] = ""
    """Unless it is given, a query finds any memory and a plain list has the current ones."""
    companion: bool = False

    def admits(self, memory: Memory) -> bool:
        """Tell whether a memory passes every filter. The query is matched elsewhere."""
        return (
            is_shown(memory.scope, companion=self.companion)
            and self.scope in ("", memory.scope)
            and self.kind in ("", memory.public_kind)
            and self.importance in ("", memory.importance)
            and self._admits_state_of(memory)
        )

    def _admits_state_of(self, memory: Memory) -> bool:
        match self.state:
            case "current":
                return memory.is_current
            case "pinned":
                return memory.pinned
            case "ended":
                return not memory.is_current
        return bool(self.query) or memory.is_current


class Learned(NamedTuple):
    memory: Record
    what: What
    time: datetime
    replaces: str
    """The text that it corrected, or the importance that it had."""
    change: int | None
    """The change to undo. None once the memory has changed again, or if another machine learned it."""
    replaced_by: str = ""
    """The text that tidying has left in its place."""


class Known(NamedTuple):
    subject: SubjectSummary
    holding: list[Record]
    timeline: list[Record]


is_shown = is_shown_on_screen


def scope_name(scope: str) -> str:
    """Name a scope for the person."""
    return term(scope) if scope in (GLOBAL, COMPANION) else projects.name_of(scope)


def scopes(vault: OpenVault, caller: Caller, *, companion: bool) -> dict[str, str]:
    """Name each scope that has memories. Projects that share a name are shown by their paths."""
    found = _shown_scopes(vault, caller, companion=companion)
    uses = Counter(scope_name(scope) for scope in found)
    names = {}
    for scope in sorted(found, key=_global_first_companion_last):
        name = scope_name(scope)
        names[scope] = name if uses[name] == 1 else scope.removeprefix(projects.PREFIX)
    return names


def _global_first_companion_last(scope: str) -> tuple[bool, bool, str, str]:
    return scope != GLOBAL, scope == COMPANION, scope_name(scope), scope


def browse(vault: OpenVault, caller: Caller, selection: Selection, limit: int) -> tuple[list[Record], int]:
    """List the best matches, or with no query the newest memories. Also give how many there are in all."""
    shown = _shown_scopes(vault, caller, companion=selection.companion)
    with memory_groups.held(vault.store) as grouped:
        alike = grouped.by(_traits).values()
        groups = [group for group in alike if group[0].scope in shown and selection.admits(group[0])]
        listed = grouped.in_order(group if selection.query else group[-limit:] for group in groups)
    if selection.query:
        ids = _matches(vault, caller, selection.query, {memory.id: memory for memory in listed})
        total = len(ids)
    else:
        ids = [memory.id for memory in reversed(listed)]
        total = sum(map(len, groups))
    return _records(vault, caller, ids[:limit], companion=selection.companion), total


def _traits(memory: Memory) -> list[tuple[str, str, str, bool, bool]]:
    """Give all that `Selection.admits` goes by."""
    return [(memory.scope, memory.public_kind, memory.importance, memory.is_current, memory.pinned)]


def _matches(vault: OpenVault, caller: Caller, query: str, admitted: dict[str, Memory]) -> list[str]:
    """Find memories by id, by parts of words as they are being typed, and as a search does."""
    typed_id, rest = split_leading(query)
    named = numbered(query if rest else typed_id or query)
    if named and named.series == "M":
        # "M4" may also be a word in a memory.
        with_word = _containing(query, admitted) if " " not in query else []
        found = [str(named), *with_word] if str(named) in admitted else with_word
        return list(dict.fromkeys(found))
    containing = _containing(query, admitted)
    ranked = _best_matches(vault, caller, query, admitted)
    in_both = set(ranked) & set(containing)
    best = [memory_id for memory_id in ranked if memory_id in in_both]
    return list(dict.fromkeys([*best, *containing, *ranked]))


def _containing(query: str, admitted: dict[str, Memory]) -> list[str]:
    """List the memories whose text or keywords hold every typed part, newest first."""
    parts = [part.strip(_AROUND_A_PART) or part for part in search_form(query).split()]
    found = list(reversed(admitted.values())) if parts else []
    for part in parts:
        found = [memory for memory in found if part in memory.note.view(_searched_text)]
    return [memory.id for memory in found]


def _searched_text(note: NoteInfo) -> str:
    memory = note.view(memories.memory_in)
    return search_form(" ".join([memory.text, *memory.keywords]))


def _best_matches(vault: OpenVault, caller: Caller, query: str, admitted: dict[str, Memory]) -> list[str]:
    # Only their scopes are searched, so that other memories do not use up the matches.
    narrowed = replace(caller, visible=frozenset(memory.scope for memory in admitted.values()))
    hits = search.recall(vault, narrowed, query, MOST_MATCHES, Filters(("memory",))).hits
    ids = [hit.id for hit in hits if hit.id and hit.id in admitted]
    return list(dict.fromkeys(ids))


def list_subjects(vault: OpenVault, caller: Caller, *, companion: bool) -> list[SubjectSummary]:
    return subjects.summaries(vault, _seeing_what_is_shown(vault, caller, companion=companion))


def read_subject(vault: OpenVault, caller: Caller, name: str, *, companion: bool) -> Known:
    """Give all that is known of a subject, by any of its names."""
    found = subjects.called(vault, _seeing_what_is_shown(vault, caller, companion=companion), name)
    if not found:
        raise NotFoundError(tr("No person or topic has that name."))
    subject = subjects.only_one(name, found)
    account = subjects.account_of(subject, vault.store.now().date())
    return Known(
        subjects.summary(vault, subject),
        _records(vault, caller, [memory.id for memory in account.holding], companion=companion),
        _records(vault, caller, [memory.id for memory in account.timeline], companion=companion),
    )


def _seeing_what_is_shown(vault: OpenVault, caller: Caller, *, companion: bool) -> Caller:
    return replace(caller, visible=_shown_scopes(vault, caller, companion=companion))


def among(vault: OpenVault, caller: Caller, ids: Iterable[str], *, companion: bool) -> list[Record]:
    """List the memories among these ids, newest first, without their sources."""
    shown = _shown_scopes(vault, caller, companion=companion)
    with memory_groups.held(vault.store) as grouped:
        by_id = lookup.current(vault.store).by_id
        wanted = grouped.in_order([by_id[name]] for name in ids if name in by_id)
    found = []
    for memory in reversed(wanted):
        if memory.scope in shown:
            with suppress(VaultmemError):  # gone or in conflict since it was listed
                found.append(read(vault, caller, memory.id, with_sources=False))
    return found


def learned_lately(vault: OpenVault, caller: Caller, limit: int, *, companion: bool) -> list[Learned]:
    """List what a model wrote, corrected, closed or tidied, newest first."""
    store = vault.store
    shown = _shown_scopes(vault, caller, companion=companion)
    by_id = lookup.current(store).by_id
    events = model_events.latest(store, shown, limit)

    found = []
    for record in _records(vault, caller, [name for name in events if name in by_id], companion=companion):
        memory = by_id[record.id]
        what, time, change = events[record.id]
        learned = Learned(record, what, time, "", change)
        if what == "new":
            replaced = _linked(store, memory, memory.supersedes, shown)
            corrected = [each.text for each in replaced if each.status_reason not in TIDIED]
            if corrected:
                learned = learned._replace(what="corrected", replaces=" ".join(corrected))
        elif what == "importance":
            learned = learned._replace(replaces=term(marks.earlier_importance(memory)))
        elif what in TIDIED.values():
            successors = _linked(store, memory, memory.superseded_by, shown)
            learned = learned._replace(replaced_by=" ".join(each.text for each in successors))
        found.append(learned)
    return found


def _linked(store: NoteStore, memory: Memory, links: Iterable[str], shown: frozenset[str]) -> list[Memory]:
    by_id = lookup.current(store).by_id
    linked = (by_id.get(store.id_behind(link, memory.note.path)) for link in links)
    return [each for each in linked if each and each.scope in shown]


def dropped_lately(vault: OpenVault, caller: Caller, limit: int, *, companion: bool) -> list[Dropped]:
    """List the claims that learning dropped, newest first."""
    shown = [claim for claim in status.dropped(vault, caller) if is_shown(claim.scope, companion=companion)]
    return shown[:limit]


def earlier_ids(vault: OpenVault, caller: Caller, ids: Iterable[str]) -> dict[str, list[str]]:
    """Give for each memory the ids of those that it has replaced, at first hand or not."""
    shown = _shown_scopes(vault, caller, companion=True)
    by_id = lookup.current(vault.store).by_id
    found: dict[str, list[str]] = {}
    for name in ids:
        found[name] = []
        waiting = [by_id[name]] if name in by_id and by_id[name].scope in shown else []
        while waiting:
            memory = waiting.pop()
            replaced = _linked(vault.store, memory, memory.supersedes, shown)
            unseen = [each for each in replaced if each.id not in found[name]]
            found[name] += [each.id for each in unseen]
            waiting += unseen
    return found


def revision_mark(vault: OpenVault, caller: Caller) -> str:
    """Give a mark that changes whenever a memory or a subject does, whoever changed it."""
    caller.require_person()
    return "".join(vault.store.catalog.derived(note_type, _new_mark) for note_type in ("memory", "subject"))


def _new_mark(_notes: object) -> str:
    return secrets.token_hex(8)


def _shown_scopes(vault: OpenVault, caller: Caller, *, companion: bool) -> frozenset[str]:
    """Give the scopes that have memories and may be shown."""
    caller.require_person()
    used = {traits[0] for traits in memory_groups.by(vault.store, _traits)}
    return frozenset(scope for scope in used if caller.sees(scope) and is_shown(scope, companion=companion))


def _records(vault: OpenVault, caller: Caller, ids: Iterable[str], *, companion: bool) -> list[Record]:
    """Read memories, each with its first source if that may be shown.

    A name can go global, but not the message to the companion that it was said in.
    """
    found = []
    for name in ids:
        with suppress(VaultmemError):  # gone or in conflict since it was listed
            record = read(vault, caller, name)
            sources = tuple(
                each
                for each in record.sources[:1]
                if _is_source_shown(vault, caller, each, companion=companion)
            )
            found.append(replace(record, sources=sources))
    return found


def _is_source_shown(vault: OpenVault, caller: Caller, source: Source, *, companion: bool) -> bool:
    if not source.uri:  # it only says why the source is missing
        return True
    try:
        scope = read(vault, caller, source.id, with_sources=False).scope
    except VaultmemError:  # one of the person's own notes has no id
        return True
    return is_shown(scope, companion=companion)
