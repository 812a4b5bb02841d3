"""Listing people and topics, and reading all that is known of one.

All of it is drawn from the memories that the caller sees, so a hidden subject is just like one that is not there.
"""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from vaultmem.errors import InputError, NotFoundError
from vaultmem.memory import subjects
from vaultmem.memory.caller import Caller
from vaultmem.memory.subjects import Subject
from vaultmem.notes import memories, memory_time
from vaultmem.notes.memories import IMPORTANCES, Memory
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.subjects import key_of, name_in
from vaultmem.operations import reading
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import ids
from vaultmem.text import inline, shorten
from vaultmem.translation import labelled, listed, sentences, term, tr, with_aside
from vaultmem.values import Record

if TYPE_CHECKING:
    from vaultmem.reports import SubjectSummary


class Account(NamedTuple):
    """All that is known of a subject. Each memory is in one of the two lists."""

    holding: list[Memory]
    """What holds now, the most important first."""
    timeline: list[Memory]
    """Events and what has ended, newest first."""


def known_to(vault: OpenVault, caller: Caller) -> list[Subject]:
    return subjects.in_scopes(vault.store, caller.sees)


def named_in(vault: OpenVault, caller: Caller, text: str) -> dict[Subject, str]:
    """Find the subjects that a text names, each with that name. "Sam's mother" does not name "mother"."""
    found = subjects.named_in(text, known_to(vault, caller))
    said = {key_of(name) for name in found.values()}
    inside_another = {name for name in said for other in said if _is_part_of(name, other)}
    return {subject: name for subject, name in found.items() if key_of(name) not in inside_another}


def _is_part_of(name: str, other: str) -> bool:
    if name.isascii():
        return set(name.split()) < set(other.split())
    return name != other and name in other


def summaries(vault: OpenVault, caller: Caller, query: str = "") -> list["SubjectSummary"]:
    """List the subjects, those with the most memories first. With a query, only those that it names."""
    found = list(named_in(vault, caller, query)) if query.strip() else known_to(vault, caller)
    found.sort(key=lambda subject: (-len(subject.memories), key_of(subject.name)))
    return [summary(vault, subject) for subject in found]


def summary(vault: OpenVault, subject: Subject) -> "SubjectSummary":
    from vaultmem.reports import SubjectSummary  # slow to import, and `read` does without

    path = subject.pages[0].note.path if subject.pages else ""
    reads_as_an_id = ids.numbered(subject.name) is not None
    return SubjectSummary(
        id=f"[[{subject.name}]]" if reads_as_an_id else subject.name,
        name=subject.name,
        aliases=tuple(subject.aliases),
        memories=len(subject.memories),
        time=max(memory.last_mentioned for memory in subject.memories),
        path=path,
        uri=vault.root.uri(path) if path else "",
    )


def called(vault: OpenVault, caller: Caller, name: str) -> list[Subject]:
    """List the subjects that have a name or alias, which may be written as a link."""
    return subjects.called(name_in(name), known_to(vault, caller))


def only_one(name: str, found: Sequence[Subject]) -> Subject:
    """Give the subject that a name means, of those that are called so. If that is not plain, name them all."""
    if len(found) > 1 and key_of(found[0].name) != key_of(name_in(name)):
        raise InputError(
            tr(
                "“{name}” can mean {subjects}. Give one of these names in full.",
                name=shorten(name, 40),
                subjects=listed(subject.name for subject in found),
            )
        )
    return found[0]


def read_id_or_name(vault: OpenVault, caller: Caller, text: str, *, with_sources: bool = True) -> Record:
    """Read a record by its id, or else a subject by any of its names. An id is never taken for a name."""
    if ids.numbered(vault.store.local_id(text)):
        return reading.read(vault, caller, text, with_sources=with_sources)
    try:
        return reading.read(vault, caller, text, with_sources=with_sources)
    except (InputError, NotFoundError) as error:  # any word of twelve letters could be an observation's id
        found = called(vault, caller, text)
        if not found:
            raise type(error)(sentences([str(error), tr("No person or topic has that name.")])) from error
    subject = only_one(text, found)
    return _record(vault, subject, [other for other in found if other is not subject])


def link_to(vault: OpenVault, caller: Caller, text: str) -> str:
    """Give the link that opens a record, or a subject's page, in Obsidian."""
    record = read_id_or_name(vault, caller, text, with_sources=False)
    if not record.uri:
        raise NotFoundError(tr("{name} has no page.", name=record.id))
    return record.uri


def account_of(subject: Subject, today: date) -> Account:
    newest_first = sorted(subject.memories, key=_day_of)
    newest_first.reverse()  # so that, of two on one day, the later note is first
    holding = [memory for memory in newest_first if _holds(memory, today)]
    holding.sort(key=lambda memory: IMPORTANCES.index(memory.importance))
    return Account(holding, [memory for memory in newest_first if not _holds(memory, today)])


def _holds(memory: Memory, today: date) -> bool:
    if memory.schedule.has_run_out(today):
        return False
    if memory.can_be_finished:
        return memory.is_current  # a dormant one has lapsed
    return memory.is_believed and (memory.kind != "event" or memory.is_core)


def _day_of(memory: Memory) -> date:
    """Give its place on the timeline. What repeats has no one day, so it stands where it was said."""
    return memory.day if memory.day and not memory.schedule.repeats else memory.created.date()


def _record(vault: OpenVault, subject: Subject, namesakes: Sequence[Subject]) -> Record:
    account = account_of(subject, vault.store.now().date())
    lines = []
    for heading, group in ((tr("What holds now:"), account.holding), (tr("Timeline:"), account.timeline)):
        if group:
            lines += [heading, *map(_line, group)]
    remarks = []
    if subject.aliases:
        remarks.append(labelled(tr("Also called"), listed(subject.aliases)))
    if namesakes:
        remarks.append(labelled(tr("That name can also mean"), listed(other.name for other in namesakes)))
    scopes = {memory.scope for memory in subject.memories}
    described = summary(vault, subject)
    return Record(
        id=described.id,
        type="subject",
        status=memories.ACTIVE if subject.is_believed else memories.DONE,
        text="\n".join(lines),
        path=described.path,
        uri=described.uri,
        time=described.time,
        scope=scopes.pop() if len(scopes) == 1 else GLOBAL,
        remark=listed(remarks, "; ") or None,
    )


def _line(memory: Memory) -> str:
    facts = [str(_day_of(memory))]
    if memory.schedule.repeats or memory.schedule.until:
        language = memory_time.language_of(memory.text)
        facts.append(memory_time.in_words(memory.schedule, language, is_task=memory.can_be_finished))
    if memory.is_dropped_topic:
        facts.append(tr("not to be brought up"))
    elif memory.can_be_finished:
        facts.append(term(memory.kind))
    if not memory.is_current:
        facts.append(term(memory.status))
    elif memory.is_core:
        facts.append(term(memory.importance))
    return f"- {with_aside(memory.id, listed(facts))} {inline(memory.text)}"
