"""`Persona.md`: who the agent is, field by field."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from vaultmem.errors import InputError
from vaultmem.notes import fields, ledger
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.stale_saves import changed_meanwhile
from vaultmem.notes.store import NoteStore
from vaultmem.storage import templates
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.note_info import NoteInfo, saved_view
from vaultmem.text import fold, shorten
from vaultmem.translation import LANGUAGES, language, listed, tr

_ANY_HEADING = re.compile(r"#{2,6} *(?P<text>[^#\s].*)")  # a single # is a title or a tag

LIMITS = {
    "name": 40,
    "name_meaning": 200,
    "self_name": 40,
    "self_name_meaning": 200,
    "address": 40,
    "address_meaning": 200,
    "temperament": 6000,
    "values": 2000,
    "boundaries": 2000,
    "speech": 1000,
    "summary": 500,
    "scenario": 2000,
    "example_talk": 3000,
}
"""The fields in order, with the most characters that each may have."""

NAMES = ("name", "self_name", "address")
"""All that the model may change."""

UNPLACED = "unplaced"
MAX_CARD_CHARACTERS = 20_000
MAX_UNPLACED_CHARACTERS = 100_000


def read(store: NoteStore) -> dict[str, str]:
    """Give every field, blank ones as empty text."""
    note = store.single("persona")
    written = note.view(_fields_in) if note else {}
    return {name: written.get(name, "") for name in LIMITS}


@saved_view  # so that a prompt does without the Markdown parser
def _fields_in(note: NoteInfo) -> dict[str, str]:
    return fields.read_fields(_with_even_headings(note.body), _read_heading)


def _with_even_headings(body: str) -> str:
    """Give each heading that names a field the form `## Name`, whatever its level and spacing."""
    lines = []
    for line, is_live in lines_outside_fences(body):
        heading = _ANY_HEADING.fullmatch(line) if is_live else None
        if heading and _read_heading(heading["text"])[0]:
            lines.append(f"## {heading['text']}")
        else:
            lines.append(line)
    return "\n".join(lines)


def _read_heading(heading: str) -> tuple[str, str]:
    """Read a heading as a character card's label, such as "**Name**: Skiff". Other notes' fields do not count."""
    if fields.exact_heading(heading)[0] == UNPLACED:
        return UNPLACED, ""
    label, *opening = (part.strip("* ") for part in re.split("[:：]", heading, maxsplit=1))
    return field_labelled(label) or "", "".join(opening)


def unplaced(store: NoteStore) -> str:
    """Give the text of character cards that had no field. The agent is not given it."""
    note = store.single("persona")
    return note.view(_fields_in).get(UNPLACED, "") if note else ""


def field_named(name: str) -> str:
    """Give the field that the person means by a name, or refuse the name."""
    key = field_labelled(name) or name.strip().lower().replace("-", "_").replace(" ", "_")
    if key not in LIMITS:
        raise InputError(
            tr(
                "The persona's fields are {limits}; not “{name}”.",
                limits=listed(LIMITS),
                name=shorten(name, 40),
            )
        )
    return key


@cache
def _fields_by_label() -> dict[str, str]:
    labels: dict[str, str] = {}
    for spoken in LANGUAGES:
        for name, synonyms in templates.data(spoken, "word_lists")["persona_labels"].items():
            label = templates.wording(spoken)["fields"][name]
            labels |= {fold(each): name for each in (name, label, *synonyms)}
    return labels


def field_labelled(label: str) -> str | None:
    """Give the field that a character card means by a label, in any language."""
    return _fields_by_label().get(fold(label).strip())


def label_of(name: str) -> str:
    """Give what a field is called in the person's language."""
    return str(templates.wording(language())["fields"][name])


def write(
    store: NoteStore, changes: Mapping[str, str], seen: Mapping[str, object] | None = None
) -> dict[str, str]:
    """Change fields of the persona, and give every field as it was. Empty text blanks a field.

    `seen` has the texts that the person was shown. A field that has changed since then is not overwritten.
    """
    limits = LIMITS | {UNPLACED: MAX_UNPLACED_CHARACTERS}
    checked = {}
    for name, text in changes.items():
        if text.strip():
            checked[name] = store.checked(text, tr("The field {name}", name=name), limits[name])
        else:
            checked[name] = ""
    with store.change("persona") as change:
        if note := store.single("persona"):
            store.catalog.refresh([note.path])  # the watcher may not have seen the latest edit
        before = read(store)
        _require_unchanged(before, checked, seen or {})
        path = store.ensure(change, "persona").path
        headings = store.words["fields"]

        def with_new_fields(body: str) -> str:
            return fields.replace_fields(_with_even_headings(body), checked, headings, _read_heading)

        change.edit(path, {}, with_new_fields)
    return before


def _require_unchanged(
    present: Mapping[str, str], wanted: Mapping[str, str], seen: Mapping[str, object]
) -> None:
    for name, text in present.items():
        if name in wanted and name in seen and text not in (seen[name], wanted[name]):
            raise changed_meanwhile(label_of(name), {name: text})


def rename(
    store: NoteStore, name: str, text: str, reason: str, sources: Sequence[str], scope: str = GLOBAL
) -> None:
    """Change one of the names for the model, and log the change with its reason."""
    if name not in NAMES:
        raise InputError(
            tr(
                "You may change only {names}; the rest of the persona is the user's to write.",
                names=listed(NAMES),
            )
        )
    if not reason.strip() or not text.strip():
        raise InputError(tr("Changing a name takes the new text and a reason."))
    with store.change("persona"):
        details = {"before": read(store)[name], "after": text, "reason": reason}
        write(store, {name: text})
        words = store.words
        logged = words["log"]["changed"].format(note=words["names"]["persona"], field=words["fields"][name])
        ledger.write(store, logged, "persona", details, scope=scope, sources=sources)
