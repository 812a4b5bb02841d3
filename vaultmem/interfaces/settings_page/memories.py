"""Listing memories, and changing them where they are listed."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Literal

import msgspec

from vaultmem.interfaces.settings_page.page import Json, Page, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import browsing, maintenance, memories, reading, sharing
from vaultmem.operations.labels import NOT_GIVEN, GivenTime, Labels, time_of
from vaultmem.reports import Forgetting
from vaultmem.text import shorten
from vaultmem.translation import term, tr_stored
from vaultmem.values import Record

SOURCE_CHARACTERS = 240


class _Length(msgspec.Struct):
    limit: Annotated[int, msgspec.Meta(ge=1)] = 8


class _Revision(msgspec.Struct):
    id: str
    action: Literal[
        "correct", "pin", "unpin", "close", "keywords", "importance", "about", "time", "share", "unshare"
    ]
    text: str = ""
    time: GivenTime = NOT_GIVEN


class _Undoing(msgspec.Struct):
    id: str
    change: int


class _Forgetting(msgspec.Struct):
    id: str
    words: tuple[str, ...] = ()
    confirmed: bool = False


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


def browse(page: Page, given: Json) -> Json:
    selection = parsed(given, browsing.Selection)
    selection = replace(selection, query=selection.query.strip())
    records, total = browsing.browse(page.vault, OWNER, selection, parsed(given, _Length).limit)
    return {
        "memories": list(map(row, records)),
        "total": total,
        "scopes": list(browsing.scopes(page.vault, OWNER, companion=selection.companion).items()),
        "kinds": [(kind, term(kind)) for kind in memories.KINDS],
    }


def revise(page: Page, given: Json) -> Json:
    """Change a memory, and answer with what `undo` needs to take that back. A correction has a new id."""
    asked = parsed(given, _Revision)
    if asked.action == "keywords":
        after = memories.set_keywords(page.vault, OWNER, asked.id, [asked.text])
    elif asked.action == "share":
        after = sharing.share(page.vault, OWNER, asked.id)
    elif asked.action == "unshare":
        after = sharing.unshare(page.vault, OWNER, asked.id)
    elif asked.action == "importance":
        after = memories.revise(page.vault, OWNER, asked.id, "label", labels=Labels(asked.text)).after
    elif asked.action == "about":
        after = memories.revise(page.vault, OWNER, asked.id, "label", labels=Labels(about=[asked.text])).after
    elif asked.action == "time":
        after = memories.revise(page.vault, OWNER, asked.id, "label", labels=Labels(time=asked.time)).after
    else:
        reason = page.words["page"]["by_you"]
        after = memories.revise(page.vault, OWNER, asked.id, asked.action, asked.text, reason=reason).after
    return {"id": after.id, "change": browsing.last_change(page.vault, OWNER, after.id)}


def undo(page: Page, given: Json) -> Json:
    asked = parsed(given, _Undoing)
    browsing.undo(page.vault, OWNER, asked.id, asked.change)
    return {"ok": True}


def forget(page: Page, given: Json) -> Json:
    """Show what forgetting a record would remove. If the request is `confirmed`, remove it."""
    asked = parsed(given, _Forgetting)
    # It is read first, since anything but an id would be forgotten as text.
    name = reading.read(page.vault, OWNER, asked.id, with_sources=False).id
    report = maintenance.forget(page.vault, OWNER, name, words=asked.words, preview=not asked.confirmed)
    headings = page.words["forgetting"]
    return {
        "forgotten": asked.confirmed,
        "groups": [(headings[key], items) for key, items in _groups(report).items() if items],
        "words": list(dict.fromkeys(each.word for each in report.leftovers)),
        "remaining": report.remaining,
        "warning": maintenance.about_held(report.held) if report.held else "",
    }


def _groups(report: Forgetting) -> dict[str, list[str]]:
    def said(name: str, excerpt: str) -> str:
        role, _, text = excerpt.partition(": ")
        return f"{name} · {term(role)} · {text}"

    return {
        "deleted": [PurePosixPath(path).stem for path in report.deleted],
        "besides": [f"{name} “{text}” · {tr_stored(why)}" for name, text, why in report.besides],
        "observations": [text for _, text in report.observations],
        "messages_removed": [said(*each) for each in report.messages_removed],
        "messages_cut": [said(*each) for each in report.messages_cut],
        "summaries": list(report.summaries),
        "scrubbed": list(report.scrubbed),
        "renamed": list(report.renamed),
        "thinned": list(report.thinned),
        "kept": list(report.kept),
        "leftovers": [f"{each.place} · {each.excerpt}" for each in report.leftovers],
    }
