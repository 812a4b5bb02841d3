"""The values that operations return, as plain text for the model, the chat and the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vaultmem.errors import InputError
from vaultmem.operations.labels import NOT_GIVEN, Labels, time_of
from vaultmem.text import minute, one_line, shorten
from vaultmem.translation import counted, labelled, listed, sentences, term, tr, tr_stored, with_aside
from vaultmem.values import Hit, Record

if TYPE_CHECKING:  # every command renders something, and should not load them all
    from vaultmem.operations.companion import Persona, Portrait, Progress, Relation
    from vaultmem.operations.memories import Revision
    from vaultmem.operations.search import Results
    from vaultmem.reports import Dropped, Explanation, LooseEnd, SubjectSummary

PAGE_CHARACTERS = 2000
SOURCE_CHARACTERS = 600
MAX_SOURCES = 8
NEIGHBOUR_CHARACTERS = 200
LOOSE_ENDS = 20
REACTIONS = 3


def _hit_facts(hit: Hit, found: Results) -> list[str]:
    facts = [term(hit.role or hit.type)]
    if hit.status and hit.status != "active":
        facts.append(term(hit.status))
    return [*facts, *found.time_facts(hit, minute(hit.time))]


def hit_line(hit: Hit, found: Results) -> str:
    """Show a hit to a model, with its id first."""
    return f"{hit.id or hit.path} ({listed(_hit_facts(hit, found))}): {hit.snippet or hit.title}"


def hit_reply(hit: Hit, found: Results) -> str:
    """Show a hit in the chat, with its text first."""
    return with_aside(hit.snippet or hit.title, listed([hit.id or hit.path, *_hit_facts(hit, found)]))


def neighbour_line(message: Record) -> str:
    return f"  {message.id} ({message.kind}): {shorten(message.text, NEIGHBOUR_CHARACTERS)}"


def results(found: Results, lines: Sequence[str], next_offset: int | None = None) -> str:
    """Put the lines of a search's hits together with the remarks on that search."""
    shown = list(lines) or [tr("Nothing found.")]
    if found.heading:
        shown.insert(0, f"[{found.heading}]")
    if found.left_out:
        shown.append(f"[{found.left_out}]")
    if found.mended:
        shown.append(f"[{found.about_typos}]")
    if found.has_more and next_offset:
        shown.append(tr("[For more, repeat with offset {next_offset}]", next_offset=next_offset))
    if not found.is_complete:
        shown.append(tr("[The vault is still being indexed, so some notes were not searched]"))
    return "\n".join(shown)


def page(text: str, offset: int, how_to_go_on: str, size: int = PAGE_CHARACTERS) -> str:
    """Cut one page out of a text, and say how to get the next. `how_to_go_on` has `{}` for the offset."""
    if offset and offset >= len(text):
        raise InputError(
            tr(
                "The text has only {count:,} characters, so there is nothing at offset {offset}.",
                count=len(text),
                offset=offset,
            )
        )
    end = offset + size
    if end >= len(text):
        return text[offset:]
    how = how_to_go_on.replace("{}", str(end))
    more = tr("{count} more characters: {how}", count=len(text) - end, how=how)
    return f"{text[offset:end]}\n[{more}]"


def _terms(record: Record) -> list[str]:
    """Name a record's type, kind, status and importance, and its scope unless that is global."""
    names = [record.type, record.kind, record.status, record.importance]
    if record.scope != "global":
        names.append(record.scope)
    return [term(name) for name in names if name]


def _facts(record: Record) -> str:
    return listed([*_terms(record), minute(record.time)])


def _details(record: Record, how_to_read: str, *, with_links: bool) -> Iterator[str]:
    """List the lines that follow a record's text: its remark, link and sources."""
    if record.remark:
        yield record.remark
    if time := time_line(record):
        yield time
    if record.about:
        yield labelled(tr("About"), listed(record.about))
    if with_links and record.uri:
        yield f"Link: {record.uri}"
    for source in record.sources[:MAX_SOURCES]:
        text = page(source.text, 0, how_to_read.replace("{id}", source.id), SOURCE_CHARACTERS)
        yield labelled(tr("Source {id}", id=source.id), text)
        if with_links and source.uri:
            yield f"Link: {source.uri}"
    others = record.sources[MAX_SOURCES:]
    if others:
        yield labelled(tr("More sources"), listed(source.id for source in others))


def record_page(record: Record, offset: int, how_to_read: str) -> str:
    """Show a page of a record to a model. `how_to_read` has `{id}`, and `{}` for the offset."""
    text = page(record.text, offset, how_to_read.replace("{id}", record.id))
    details = () if offset else _details(record, how_to_read, with_links=True)
    return "\n".join([f"{record.id} ({_facts(record)})", text, *details])


def record_reply(record: Record, offset: int, how_to_read: str) -> str:
    """Show a page of a record in the chat, without links."""
    text = page(record.text, offset, how_to_read.replace("{id}", record.id))
    details = () if offset else _details(record, how_to_read, with_links=False)
    return "\n".join([text, with_aside(record.id, _facts(record)), *details])


def revision(action: str, revised: Revision) -> str:
    """Say what an action did to a memory."""
    old, new = revised
    outcomes = {
        "pin": pinning(new),
        "close": tr("{id} is closed.", id=new.id),
        "reopen": tr("{id} is in use again.", id=new.id),
        "unpin": tr("{id} is unpinned.", id=new.id),
        "undo": tr("The last change to {id} is undone.", id=new.id),
    }
    outcome = outcomes.get(action, "")
    if new.id == old.id:
        return outcome
    return sentences([_replacement(old, new), outcome])


def privacy(memory: Record) -> str:
    """Say that a memory is private, if it is."""
    if memory.scope != "companion":
        return ""
    return tr("{id} is private: work sessions are not given it.", id=memory.id)


def unshared(memory: Record) -> str:
    """Say that a memory is private now, and that its source may not be."""
    if not memory.sources:
        return privacy(memory)
    remark = tr(
        "If it was said in a work session, that message can still be found there until it is forgotten."
    )
    return sentences([privacy(memory), remark])


def shared(memory: Record) -> str:
    return tr("Shared with work sessions as {id}.", id=memory.id)


def time_line(memory: Record) -> str:
    time = time_of(memory)
    return labelled(tr("When"), time) if time else ""


def timing(memory: Record, asked: Labels) -> str:
    """Say what time a memory has, since it may have been read from the text, or that it now has none."""
    if time := time_line(memory):
        return time + term(".")
    return "" if asked.time == NOT_GIVEN else tr("{id} has no time.", id=memory.id)


def labelling(memory: Record, asked: Labels) -> str:
    """Say what importance and subjects a memory has now, and why if that is not what was asked for."""
    parts = []
    if asked.level:
        parts.append(tr("{id} is {importance}.", id=memory.id, importance=term(memory.importance or "")))
    if asked.level and asked.level != memory.importance:
        parts.append(
            tr(
                "Making it {wanted} takes the user's own words, or their command: /vault importance {id} {level} "
                "in DSH, vaultmem importance {id} {level} in a terminal.",
                wanted=term(asked.level),
                id=memory.id,
                level=asked.level,
            )
        )
    if asked.about is not None and memory.about:
        parts.append(tr("{id} is filed under {names}.", id=memory.id, names=listed(memory.about)))
    elif asked.about is not None:
        parts.append(tr("{id} is filed under no subject.", id=memory.id))
    return sentences(parts)


def subject_facts(subject: SubjectSummary) -> str:
    facts = [counted(subject.memories, "memory", "memories")]
    if subject.aliases:
        facts.append(labelled(tr("Also called"), listed(subject.aliases)))
    return listed(facts, "; ")


def subjects(found: Sequence[SubjectSummary]) -> str:
    lines = [with_aside(subject.id, subject_facts(subject)) for subject in found]
    return "\n".join(lines) or tr("No memory is filed under a person or topic yet.")


def _replacement(old: Record, new: Record) -> str:
    if new.scope == old.scope:
        return tr("{new} replaces {old}.", new=new.id, old=old.id)
    return tr(
        "{new} replaces {old} in companion sessions only; elsewhere {old} stands until it is corrected there.",
        new=new.id,
        old=old.id,
    )


def pinning(memory: Record) -> str:
    """Say whether a memory that was to be pinned is pinned, or awaits the person."""
    if memory.pinned:
        return tr("{id} is pinned.", id=memory.id)
    return tr("You have no anchors left to add, so it awaits the user: /vault pin {id}", id=memory.id)


def explanation(found: Explanation) -> str:
    lines = []
    if found.strength is not None:
        lines.append(
            tr("Strength {strength:.2f}: {because}.", strength=found.strength, because=found.because)
        )
    lines.append(tr("History:"))
    for time, event in found.history:
        lines.append(f"  {minute(time)} {event}")
    return "\n".join(lines)


def loose_ends(found: Sequence[LooseEnd]) -> str:
    """List the newest ledger entries that lack a field, and count the older ones."""
    if not found:
        return tr("Nothing in the ledger is unfilled or unsettled.")
    lines = [_loose_end_line(end) for end in found[-LOOSE_ENDS:]]
    if len(found) > LOOSE_ENDS:
        lines.append(tr("({count} older ones too)", count=len(found) - LOOSE_ENDS))
    return "\n".join(lines)


def _loose_end_line(end: LooseEnd) -> str:
    return tr(
        "{id} {kind} has no {missing}: {text}",
        id=end.id,
        kind=term(end.kind),
        missing=term(end.missing),
        text=shorten(end.text, 80),
    )


def persona(found: Persona) -> str:
    fields = dict(found.fields)
    if not fields["name"]:
        fields["name"] = tr("{placeholder} (a placeholder; fill it in)", placeholder=found.placeholder)
    return "\n".join(labelled(_field_label(field), text).rstrip() for field, text in fields.items())


def _field_label(field: str) -> str:
    """Label a field of the persona. Its own name stays in view, since that is what the person types."""
    label = term(field)
    return label if label == field else with_aside(label, field)


def portrait(found: Portrait) -> str:
    lines = [labelled(term(name), text) for name, text in found.parts.items()]
    if not lines:
        lines.append(tr("There is no portrait yet."))
    for change, cited in found.changes:
        heading = f"{change.id} {minute(change.time)} {term(change.field)}"
        texts = f"“{one_line(change.before)}” → “{one_line(change.after)}”"
        grounds = ", ".join(cited) or tr("by the {by}", by=term(change.by))
        lines.append(labelled(heading, with_aside(texts, grounds)))
    return "\n".join(lines)


def recomputed(counts: Counter[str], found: Portrait) -> str:
    """Say what came of drawing the portrait again, and show it."""
    outcome = tr("The portrait has changed.") if counts["portrait"] else tr("The portrait stays as it is.")
    if counts["dropped"]:
        outcome += tr(
            " {dropped} of the model's claims had no evidence, or came too soon.", dropped=counts["dropped"]
        )
    return f"{outcome}\n{portrait(found)}"


def relation(found: Relation | None, voice: Sequence[str]) -> str:
    lines = _relation_lines(found) if found else []
    for sample in voice:
        lines.append(tr("voice: {sample}", sample=one_line(sample)))
    return "\n".join(lines)


def _relation_lines(found: Relation) -> list[str]:
    numbers = tr(
        "familiarity {familiarity:.2f}, tension {tension:.2f}, tolerance {tolerance:.2f}",
        familiarity=found.familiarity,
        tension=found.tension,
        tolerance=found.tolerance,
    )
    lines = [numbers]
    for topic in found.dropped:
        lines.append(tr("open: {id} {text}", id=topic.id, text=topic.text))
    for stance in found.stances:
        lines.append(tr("stance: {id} {text}", id=stance.id, text=stance.text))
    for reaction in found.reactions[-REACTIONS:]:
        lines.append(labelled(term(reaction.manner), f"{reaction.id} {reaction.remark}"))
    return lines


def progress(found: Progress | None) -> str:
    return found.line if found else tr("No task is going through the stages here.")


def dropped(found: Sequence[Dropped]) -> str:
    if not found:
        return tr("Nothing was dropped lately.")
    lines = []
    for each in found:
        reason = with_aside(tr_stored(each.reason), f"{each.session} {minute(each.time)}")
        lines.append(labelled(f"“{each.text}”", reason))
    return "\n".join(lines)


def joined(scope: str) -> str:
    return tr("This directory now shares the memory of {scope}.", scope=scope)
