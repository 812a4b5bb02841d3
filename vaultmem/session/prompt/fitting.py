"""Cutting a section and a tail to a host's limit by whole entries. What is cut does not count as given."""

import re
from dataclasses import replace

from vaultmem.notes.store import NoteStore
from vaultmem.session.state import Given
from vaultmem.session.step import Limit, Preparation

_ID = re.compile(r"\b[A-Z]+-\d+(?:\.\d+)?")
_ENTRY = "- "


def fit(store: NoteStore, prepared: Preparation, limit: Limit, before: Given, given: Given) -> Preparation:
    """Make section and tail fit together. `before` is what the model had been given before this step."""
    section, cut_from_section = _cut(store, prepared.section or "", limit.for_section(bool(prepared.tail)))
    tail, cut_from_tail = _cut(store, prepared.tail, limit.less(section))
    lost = _ids_of(cut_from_section + cut_from_tail)
    given.shown -= lost
    given.mentioned -= lost
    if cut_from_tail:
        # The next message brings up the changes and the quotations that were cut.
        given.shown -= {key for key in given.shown - before.shown if key.startswith("note:")}
        if prepared.section is None:
            _keep_as_news(_ids_of(cut_from_tail), before, given)
    return replace(
        prepared,
        section=prepared.section and section,
        tail=tail,
        in_section={name: why for name, why in prepared.in_section.items() if name not in lost},
        at_tail={name: why for name, why in prepared.at_tail.items() if name not in lost},
    )


def _keep_as_news(ids: set[str], before: Given, given: Given) -> None:
    given.mentioned |= ids & before.mentioned
    versions = given.all_versions()
    earlier = before.all_versions()
    for name in ids:
        versions.pop(name, None)
        if name in earlier:
            versions[name] = earlier[name]
    given.set_versions(versions)


def _ids_of(lines: list[str]) -> set[str]:
    """Give the id that each line is about, which is its first."""
    return {found[0] for found in map(_ID.search, lines) if found}


def _cut(store: NoteStore, text: str, limit: Limit) -> tuple[str, list[str]]:
    """Keep each line that still fits, and the closing tag. Returns the text, and the lines that were cut."""
    if limit.holds(text):
        return text, []
    *lines, closing = text.splitlines(keepends=True)
    left_out = store.words["prompt"]["left_out"] + "\n"
    limit = limit.less(left_out.format(count=len(lines)) + closing)
    kept: list[str] = []
    cut: list[str] = []
    heading = ""  # waits for an entry that fits
    for line in lines:
        if line.rstrip().endswith((":", "：")) and not line.startswith(_ENTRY):
            heading = line
        elif limit.holds(heading + line):
            kept.append(heading + line)
            limit = limit.less(heading + line)
            heading = ""
        else:
            cut.append(line)
    return "".join([*kept, left_out.format(count=len(cut)), closing]), cut
