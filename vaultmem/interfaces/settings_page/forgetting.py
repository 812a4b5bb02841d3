"""Forgetting a memory where it is listed."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

import msgspec

from vaultmem.interfaces.settings_page.page import Json, Page, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import maintenance, reading
from vaultmem.reports import Forgetting
from vaultmem.text import one_line

_IDS_AND_HEADING_MARKS = re.compile(r"\(?(?<![A-Za-z0-9])(?:[MLSC]-|B)\d{3,}(?:\.\d+)?\)?|(?<!\S)#{1,6} ")


class _Forgetting(msgspec.Struct):
    id: str
    words: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    keep_others: bool = False
    except_for: tuple[str, ...] = ()
    confirmed: bool = False


def forget(page: Page, given: Json) -> Json:
    """Show what forgetting a record would remove. If the request is `confirmed`, remove it."""
    asked = parsed(given, _Forgetting)
    # It is read first, since anything but an id would be forgotten as text.
    name = reading.read(page.vault, OWNER, asked.id, with_sources=False).id
    keeping = maintenance.Keeping(asked.keep, asked.keep_others, asked.except_for)
    report = maintenance.forget(
        page.vault, OWNER, name, words=asked.words, keeping=keeping, preview=not asked.confirmed
    )
    headings = page.words["forgetting"]
    groups = _groups(report, name)
    return {
        "forgotten": asked.confirmed,
        "groups": [(headings[key], items) for key, items in groups.items() if items],
        "others": [
            {"id": other, "text": text, "kept": other in report.spared} for other, text in report.others
        ],
        "words": list(dict.fromkeys(each.word for each in report.leftovers)),
        "remaining": report.remaining,
        "warning": maintenance.about_held(report.held) if report.held else "",
    }


def _groups(report: Forgetting, named: str) -> dict[str, list[str]]:
    """Say what changes in the words of the memories and messages. Our logs and file names are left out."""
    texts = dict(report.texts)
    shown_apart = {*report.versions, *dict(report.others)}

    def texts_of(names: Iterable[str]) -> list[str]:
        return [texts[name] for name in names if name in texts]

    def said(messages: Iterable[tuple[str, str]]) -> list[str]:
        return [excerpt for name, excerpt in messages if name in texts]

    return {
        "deleted": texts_of([named]),
        "versions": texts_of(report.versions),
        "besides": texts_of(name for name, _, _ in report.besides if name not in shown_apart),
        "messages_removed": said(report.messages_removed),
        "messages_cut": said(report.messages_cut),
        "observations": [text for _, text in report.observations],
        "pages": _titles(path for path in report.deleted if path in texts),
        "scrubbed": _titles(report.scrubbed),
        "thinned": texts_of(name for name in report.thinned if name not in report.spared),
        "kept": texts_of(report.kept),
        "leftovers": _plain(each.excerpt for each in report.leftovers),
    }


def _titles(paths: Iterable[str]) -> list[str]:
    return _plain(PurePosixPath(path).stem for path in paths)


def _plain(texts: Iterable[str]) -> list[str]:
    """Take ids and the marks of headings out of texts, and give each that is left once."""
    cleaned = (one_line(_IDS_AND_HEADING_MARKS.sub("", text)) for text in texts)
    return list(dict.fromkeys(filter(None, cleaned)))
