"""The values that operations return, as plain text for the model, the chat and the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vaultmem.errors import InputError
from vaultmem.operations.companion import Persona, Portrait, Progress, Relation
from vaultmem.operations.memories import Revision
from vaultmem.operations.search import Results
from vaultmem.reports import Dropped, Explanation, LooseEnd
from vaultmem.text import minute, one_line, shorten
from vaultmem.translation import labelled, listed, sentences, term, tr, tr_stored, with_aside
from vaultmem.values import Hit, Record

PAGE_CHARACTERS = 2000
SOURCE_CHARACTERS = 600
MAX_SOURCES = 8
NEIGHBOUR_CHARACTERS = 200
LOOSE_ENDS = 20


def _hit_facts(hit: Hit) -> list[str]:
    status = None if hit.status == "active" else hit.status
    return [*map(term, filter(None, [hit.role or hit.type, status])), minute(hit.time)]


def hit_line(hit: Hit) -> str:
    return f"{hit.id or hit.path} ({listed(_hit_facts(hit))}): {hit.snippet or hit.title}"


def hit_reply(hit: Hit) -> str:
    return with_aside(hit.snippet or hit.title, listed([hit.id or hit.path, *_hit_facts(hit)]))


def neighbour_line(message: Record) -> str:
    return f"  {message.id} ({message.kind}): {shorten(message.text, NEIGHBOUR_CHARACTERS)}"


def results(found: Results, lines: Sequence[str], next_offset: int | None = None) -> str:
    shown = list(lines) or [tr("Nothing found.")]
    if found.mended:
        shown.append(f"[{found.about_typos}]")
    if found.has_more and next_offset:
        shown.append(tr("[For more, repeat with offset {next_offset}]", next_offset=next_offset))
    if not found.is_complete:
        shown.append(tr("[The vault is still being indexed, so some notes were not searched]"))
    return "\n".join(shown)


def page(text: str, offset: int, how_to_go_on: str, size: int = PAGE_CHARACTERS) -> str:
    """`how_to_go_on` has `{}` where the next offset goes."""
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
    more = tr(
        "{count} more characters: {how}", count=len(text) - end, how=how_to_go_on.replace("{}", str(end))
    )
    return f"{text[offset:end]}\n[{more}]"


def _facts(record: Record) -> str:
    facts = (record.type, record.kind, record.status, None if record.scope == "global" else record.scope)
    return listed([*map(term, filter(None, facts)), minute(record.time)])


def _details(record: Record, reader: str, *, with_links: bool) -> Iterator[str]:
    if record.remark:
        yield record.remark
    if with_links:
        yield f"Link: {record.uri}"
    for source in record.sources[:MAX_SOURCES]:
        text = page(source.text, 0, reader.replace("{id}", source.id), SOURCE_CHARACTERS)
        yield labelled(tr("Source {id}", id=source.id), text)
        if with_links and source.uri:
            yield f"Link: {source.uri}"
    if others := record.sources[MAX_SOURCES:]:
        yield labelled(tr("More sources"), listed(source.id for source in others))


def record_page(record: Record, offset: int, reader: str) -> str:
    """For a model. `reader` is how to ask for more, with `{id}` and `{}` for the offset."""
    text = page(record.text, offset, reader.replace("{id}", record.id))
    details = () if offset else _details(record, reader, with_links=True)
    return "\n".join([f"{record.id} ({_facts(record)})", text, *details])


def record_reply(record: Record, offset: int, reader: str) -> str:
    """For the chat."""
    text = page(record.text, offset, reader.replace("{id}", record.id))
    details = () if offset else _details(record, reader, with_links=False)
    return "\n".join([text, with_aside(record.id, _facts(record)), *details])


def revision(action: str, revised: Revision) -> str:
    old, new = revised
    replaced = tr("{new} replaces {old}.", new=new.id, old=old.id)
    if new.scope != old.scope:
        replaced = tr(
            "{new} replaces {old} in companion sessions only; elsewhere {old} stands until it is corrected there.",
            new=new.id,
            old=old.id,
        )
    outcomes = {
        "pin": pinning(new),
        "close": tr("{id} is closed.", id=new.id),
        "unpin": tr("{id} is unpinned.", id=new.id),
        "undo": tr("The last change to {id} is undone.", id=new.id),
    }
    outcome = outcomes.get(action, "")
    return outcome if new.id == old.id else sentences([replaced, outcome])


def pinning(memory: Record) -> str:
    awaits = tr("You have no anchors left to add, so it awaits the user: /vault pin {id}", id=memory.id)
    return tr("{id} is pinned.", id=memory.id) if memory.pinned else awaits


def explanation(found: Explanation) -> str:
    rated = (
        []
        if found.strength is None
        else [tr("Strength {strength:.2f}: {because}.", strength=found.strength, because=found.because)]
    )
    return "\n".join(
        [*rated, tr("History:"), *(f"  {minute(time)} {event}" for time, event in found.history)]
    )


def loose_ends(found: Sequence[LooseEnd]) -> str:
    newest = found[-LOOSE_ENDS:]
    lines = [
        tr(
            "{id} {kind} has no {missing}: {text}",
            id=end.id,
            kind=term(end.kind),
            missing=term(end.missing),
            text=shorten(end.text, 80),
        )
        for end in newest
    ]
    older = [tr("({count} older ones too)", count=len(found) - LOOSE_ENDS)] if len(found) > LOOSE_ENDS else []
    return "\n".join(lines + older) or tr("Nothing in the ledger is unfilled or unsettled.")


def persona(found: Persona) -> str:
    name = found.fields["name"] or tr(
        "{placeholder} (a placeholder; fill it in)", placeholder=found.placeholder
    )
    fields = found.fields | {"name": name}
    # A field's own name stays in view, since it is what the person types.
    labels = {field: with_aside(term(field), field if term(field) != field else "") for field in fields}
    return "\n".join(labelled(labels[field], text).rstrip() for field, text in fields.items())


def portrait(found: Portrait) -> str:
    lines = [labelled(term(name), text) for name, text in found.parts.items()] or [
        tr("There is no portrait yet.")
    ]
    for change, cited in found.changes:
        texts = f"“{one_line(change.before)}” → “{one_line(change.after)}”"
        grounds = ", ".join(cited) or tr("by the {by}", by=term(change.by))
        lines.append(
            labelled(f"{change.id} {minute(change.time)} {term(change.field)}", with_aside(texts, grounds))
        )
    return "\n".join(lines)


def recomputed(counts: Counter[str], found: Portrait) -> str:
    dropped = tr(
        " {dropped} of the model's claims had no evidence, or came too soon.", dropped=counts["dropped"]
    )
    outcome = tr("The portrait has changed.") if counts["portrait"] else tr("The portrait stays as it is.")
    return f"{outcome}{dropped * bool(counts['dropped'])}\n{portrait(found)}"


def relation(found: Relation | None, voice: Sequence[str]) -> str:
    lines = found and [
        tr(
            "familiarity {familiarity:.2f}, tension {tension:.2f}, tolerance {tolerance:.2f}",
            familiarity=found.familiarity,
            tension=found.tension,
            tolerance=found.tolerance,
        ),
        *(tr("open: {id} {text}", id=item.id, text=item.text) for item in found.dropped),
        *(tr("stance: {id} {text}", id=entry.id, text=entry.text) for entry in found.stances),
        *(labelled(term(each.manner), f"{each.id} {each.remark}") for each in found.reactions[-3:]),
    ]
    return "\n".join([*(lines or ()), *(tr("voice: {sample}", sample=one_line(sample)) for sample in voice)])


def progress(found: Progress | None) -> str:
    return found.line if found else tr("No task is going through the stages here.")


def dropped(found: Sequence[Dropped]) -> str:
    lines = (
        labelled(f"“{each.text}”", with_aside(tr_stored(each.reason), f"{each.session} {minute(each.time)}"))
        for each in found
    )
    return "\n".join(lines) or tr("Nothing was dropped lately.")


def joined(scope: str) -> str:
    return tr("This directory now shares the memory of {scope}.", scope=scope)
