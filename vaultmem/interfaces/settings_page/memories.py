"""Listing memories, and changing them where they are listed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import msgspec

from vaultmem.errors import InputError
from vaultmem.interfaces.settings_page.page import Json, Page, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import browsing, memories, sharing, undoing
from vaultmem.operations.labels import NOT_GIVEN, GivenTime, Labels, time_of
from vaultmem.text import shorten
from vaultmem.translation import term
from vaultmem.values import Record

SOURCE_CHARACTERS = 240
# Chinese has a space beside code, but none beside a quoted label.
_TIME_FIELD = re.compile(r"(?:(?<=[^ -~]) )?`(date|repeat|lunar|until)`(?: (?=[^ -~]))?")


class _Length(msgspec.Struct):
    limit: Annotated[int, msgspec.Meta(ge=1)] = 8


class _Revision(msgspec.Struct):
    id: str
    action: Literal[
        "correct",
        "pin",
        "unpin",
        "close",
        "reopen",
        "keywords",
        "importance",
        "about",
        "time",
        "share",
        "unshare",
    ]
    text: str = ""
    time: GivenTime = NOT_GIVEN
    was: dict[Literal["text", "keywords", "about", "date", "repeat", "lunar", "until"], object] = {}
    """The fields that the edit was made from, as they were listed."""


class _Undoing(msgspec.Struct):
    change: Annotated[int, msgspec.Meta(ge=1)]
    id: str = ""


def row(record: Record) -> Json:
    """Give a memory as the page lists it, with short sources and translated labels."""
    sources = tuple(replace(each, text=shorten(each.text, SOURCE_CHARACTERS)) for each in record.sources)
    found: Json = msgspec.to_builtins(replace(record, sources=sources))
    found["labels"] = {
        "kind": term(record.kind or ""),
        "status": term(record.status),
        "importance": term(record.importance or ""),
        "scope": browsing.scope_name(record.scope),
        "time": time_of(record),
    }
    return found


def editable_rows(page: Page, records: list[Record]) -> list[Json]:
    """Give memories with the ids of their earlier versions, whose unsaved text passes to them."""
    earlier = browsing.earlier_ids(page.vault, OWNER, [record.id for record in records])
    return [row(record) | {"earlier": earlier[record.id]} for record in records]


def browse(page: Page, given: Json) -> Json:
    selection = parsed(given, browsing.Selection)
    selection = replace(selection, query=selection.query.strip())
    records, total = browsing.browse(page.vault, OWNER, selection, parsed(given, _Length).limit)
    return {
        "memories": editable_rows(page, records),
        "total": total,
        "scopes": list(browsing.scopes(page.vault, OWNER, companion=selection.companion).items()),
        "kinds": [(kind, term(kind)) for kind in memories.KINDS],
    }


def revise(page: Page, given: Json) -> Json:
    """Change a memory, and answer with what `undo` needs to take that back. A correction has a new id."""
    asked = parsed(given, _Revision)
    with undoing.noting_change(page.vault) as written:
        after = _revised(page, asked)
    return {"id": after.id, "change": written.change}


def _revised(page: Page, asked: _Revision) -> Record:
    was = {str(name): value for name, value in asked.was.items()}
    change = partial(memories.revise, page.vault, OWNER, asked.id, was=was)
    match asked.action:
        case "keywords":
            return memories.set_keywords(page.vault, OWNER, asked.id, [asked.text], was)
        case "share":
            return sharing.share(page.vault, OWNER, asked.id)
        case "unshare":
            return sharing.unshare(page.vault, OWNER, asked.id)
        case "importance":
            return change("label", labels=Labels(asked.text)).after
        case "about":
            return change("label", labels=Labels(about=[asked.text])).after
        case "time":
            with _naming_time_fields_by_label(page):
                return change("label", labels=Labels(time=asked.time)).after
        case action:
            return change(action, asked.text, reason=page.words["page"]["by_you"]).after


@contextmanager
def _naming_time_fields_by_label(page: Page) -> Iterator[None]:
    """Reword a refusal that names a part of a time as a note's property, which the form does not show."""
    labels = page.words["page"]["time"]
    try:
        yield
    except InputError as error:
        error.args = (_TIME_FIELD.sub(lambda found: f"“{labels[found[1]]}”", str(error)),)
        raise


def undo(page: Page, given: Json) -> Json:
    """Take back a change, and answer with the undo's own `change` and the memories that went or came back."""
    asked = parsed(given, _Undoing)
    undone = undoing.undo(page.vault, OWNER, asked.change, asked.id)
    return {"ok": True, **undone._asdict()}
