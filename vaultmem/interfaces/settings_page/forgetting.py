"""Forgetting a memory where it is listed."""

from pathlib import PurePosixPath

import msgspec

from vaultmem.interfaces.settings_page.page import Json, Page, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import maintenance, reading
from vaultmem.reports import Forgetting
from vaultmem.translation import term, tr_stored


class _Forgetting(msgspec.Struct):
    id: str
    words: tuple[str, ...] = ()
    confirmed: bool = False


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
