"""The values that operations return, as plain text for the model, the chat and the terminal."""

from collections import Counter
from collections.abc import Sequence

from vaultmem.errors import InputError
from vaultmem.operations.companion import Persona, Portrait, Progress, Relation
from vaultmem.operations.memories import Revision
from vaultmem.operations.search import Results
from vaultmem.reports import Dropped, Explanation, LooseEnd
from vaultmem.text import minute, one_line, shorten
from vaultmem.values import Hit, Record

PAGE_CHARACTERS = 2000
SOURCE_CHARACTERS = 600
MAX_SOURCES = 8
NEIGHBOUR_CHARACTERS = 200
LOOSE_ENDS = 20
_OUTCOMES = {"close": "{} is closed.", "unpin": "{} is unpinned.", "undo": "The last change to {} is undone."}


def hit_line(hit: Hit) -> str:
    status = None if hit.status == "active" else hit.status
    facts = ", ".join(filter(None, [hit.role or hit.type, status, minute(hit.time)]))
    return f"{hit.id or hit.path} ({facts}): {hit.snippet or hit.title}"


def neighbour_line(message: Record) -> str:
    return f"  {message.id} ({message.kind}): {shorten(message.text, NEIGHBOUR_CHARACTERS)}"


def results(found: Results, lines: Sequence[str], next_offset: int | None = None) -> str:
    shown = list(lines) or ["Nothing found."]
    if found.has_more and next_offset:
        shown.append(f"[For more, repeat with offset {next_offset}]")
    if not found.is_complete:
        shown.append("[The vault is still being indexed, so some notes were not searched]")
    return "\n".join(shown)


def page(text: str, offset: int, how_to_go_on: str, size: int = PAGE_CHARACTERS) -> str:
    """`how_to_go_on` has `{}` where the next offset goes."""
    if offset and offset >= len(text):
        raise InputError(
            f"The text has only {len(text):,} characters, so there is nothing at offset {offset}."
        )
    end = offset + size
    if end >= len(text):
        return text[offset:]
    return f"{text[offset:end]}\n[{len(text) - end} more characters: {how_to_go_on.replace('{}', str(end))}]"


def record_page(record: Record, offset: int, reader: str) -> str:
    """`reader` is how to ask for more, with `{id}` and `{}` for the offset."""
    scope = None if record.scope == "global" else record.scope
    facts = ", ".join(filter(None, [record.type, record.kind, record.status, scope, minute(record.time)]))
    lines = [f"{record.id} ({facts})", page(record.text, offset, reader.replace("{id}", record.id))]
    if not offset:
        lines += [record.remark] if record.remark else []
        lines.append(f"Link: {record.uri}")
        for source in record.sources[:MAX_SOURCES]:
            text = page(source.text, 0, reader.replace("{id}", source.id), SOURCE_CHARACTERS)
            lines.append(f"Source {source.id}: {text}" + (f"\nLink: {source.uri}" if source.uri else ""))
        if others := record.sources[MAX_SOURCES:]:
            lines.append("More sources: " + ", ".join(source.id for source in others))
    return "\n".join(lines)


def revision(action: str, revised: Revision) -> str:
    old, new = revised
    privately = f" in companion sessions only; elsewhere {old.id} stands until it is corrected there"
    replaced = f"{new.id} replaces {old.id}{privately if new.scope != old.scope else ''}."
    outcome = pinning(new) if action == "pin" else _OUTCOMES.get(action, "").format(new.id)
    return outcome if new.id == old.id else f"{replaced} {outcome}".strip()


def pinning(memory: Record) -> str:
    awaits = f"You have no anchors left to add, so it awaits the user: /vault pin {memory.id}"
    return f"{memory.id} is pinned." if memory.pinned else awaits


def explanation(found: Explanation) -> str:
    rated = [] if found.strength is None else [f"Strength {found.strength:.2f}: {found.because}."]
    return "\n".join([*rated, "History:", *(f"  {minute(time)} {event}" for time, event in found.history)])


def loose_ends(found: Sequence[LooseEnd]) -> str:
    newest = found[-LOOSE_ENDS:]
    lines = [f"{end.id} {end.kind} has no {end.missing}: {shorten(end.text, 80)}" for end in newest]
    older = [f"({len(found) - LOOSE_ENDS} older ones too)"] if len(found) > LOOSE_ENDS else []
    return "\n".join(lines + older) or "Nothing in the ledger is unfilled or unsettled."


def persona(found: Persona) -> str:
    name = found.fields["name"] or f"{found.placeholder} (a placeholder; fill it in)"
    return "\n".join(f"{field}: {text}".rstrip() for field, text in (found.fields | {"name": name}).items())


def portrait(found: Portrait) -> str:
    lines = [f"{name}: {text}" for name, text in found.parts.items()] or ["There is no portrait yet."]
    for change, cited in found.changes:
        texts = f"“{one_line(change.before)}” → “{one_line(change.after)}”"
        grounds = ", ".join(cited) or f"by the {change.by}"
        lines.append(f"{change.id} {minute(change.time)} {change.field}: {texts} ({grounds})")
    return "\n".join(lines)


def recomputed(counts: Counter[str], found: Portrait) -> str:
    dropped = f" {counts['dropped']} of the model's claims had no evidence, or came too soon."
    outcome = "The portrait has changed." if counts["portrait"] else "The portrait stays as it is."
    return f"{outcome}{dropped * bool(counts['dropped'])}\n{portrait(found)}"


def relation(found: Relation | None, voice: Sequence[str]) -> str:
    lines = found and [
        f"familiarity {found.familiarity:.2f}, tension {found.tension:.2f}, tolerance {found.tolerance:.2f}",
        *(f"open: {item.id} {item.text}" for item in found.dropped),
        *(f"stance: {entry.id} {entry.text}" for entry in found.stances),
        *(f"{each.manner}: {each.id} {each.remark}" for each in found.reactions[-3:]),
    ]
    return "\n".join([*(lines or ()), *(f"voice: {one_line(sample)}" for sample in voice)])


def progress(found: Progress | None) -> str:
    return found.line if found else "No task is going through the stages here."


def dropped(found: Sequence[Dropped]) -> str:
    lines = (f"{minute(each.time)} {each.session} “{each.text}”: {each.reason}" for each in found)
    return "\n".join(lines) or "Nothing was dropped lately."


def joined(scope: str) -> str:
    return f"This directory now shares the memory of {scope}."
