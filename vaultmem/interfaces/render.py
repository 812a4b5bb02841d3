"""Hits and records as plain text, for the model and for the chat."""

from vaultmem.errors import InputError
from vaultmem.notes.records import minute
from vaultmem.values import Hit, Record

PAGE_CHARACTERS = 2000
SOURCE_CHARACTERS = 600
MAX_SOURCES = 8


def hit_line(hit: Hit) -> str:
    status = None if hit.status == "active" else hit.status
    facts = ", ".join(filter(None, [hit.role or hit.type, status, minute(hit.time)]))
    return f"{hit.id or hit.path} ({facts}): {hit.snippet or hit.title}"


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
