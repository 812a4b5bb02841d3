"""Checking that the evidence is as it was recorded, and that what cites it can be followed."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from vaultmem.maintenance.findings import Finding, first_few
from vaultmem.notes import archive, observations, records
from vaultmem.notes.messages import Message
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.store import NoteStore
from vaultmem.storage import links
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.recognition import LINK_PROPERTIES
from vaultmem.storage.relinking import redirect_links
from vaultmem.translation import ENGLISH, speaking, tr

_MOST_MESSAGES_EXPECTED = 1000  # of one note, whose `last` may have been edited to anything


class Evidence:
    """What one reading of every transcript and original shows."""

    def __init__(self, store: NoteStore) -> None:
        self.findings: list[Finding] = []
        self.message_ids: set[str] = set()
        self.paths_with_credentials: list[str] = []
        for part in (*store.readable("session"), *store.readable("original")):
            messages = fragments_in(store, part)
            self.message_ids.update(message.id for message in messages)
            self.findings.extend(_edited_messages(part, messages))
            self.findings.extend(_missing_messages(part, messages))
            text = "\n\0\n".join(message.text for message in messages)
            if store.clean(text) != text:
                self.paths_with_credentials.append(part.path)


def _edited_messages(part: NoteInfo, messages: Sequence[Message]) -> Iterator[Finding]:
    unsure = []
    edited = []
    for message in messages:
        if not message.is_edited:
            continue
        # The first release kept no checksum that could tell trimmed spaces from an edit.
        if message.is_fenced and not message.tidy_checksum:
            unsure.append(message.id)
        else:
            edited.append(message.id)
    if unsure:
        text = tr(
            "{unsure} in {path}: trimmed or edited after being recorded.",
            unsure=first_few(unsure),
            path=part.path,
        )
        yield Finding("evidence", text, is_problem=False)
    if edited:
        text = tr(
            "{edited} in {path}: edited after being recorded.", edited=first_few(edited), path=part.path
        )
        yield Finding("evidence", text)


def _missing_messages(part: NoteInfo, messages: Sequence[Message]) -> Iterator[Finding]:
    present = {message.number for message in messages}
    last = min(part.number("last"), part.number("first") + _MOST_MESSAGES_EXPECTED)
    expected = range(part.number("first", 1), last + 1)
    missing = [f"{part.id or part.of}.{number}" for number in expected if number not in present]
    if missing:
        text = tr(
            "{missing} missing from {path}: deleted, or it arrived half-written.",
            missing=first_few(missing),
            path=part.path,
        )
        yield Finding("evidence", text)


class _Citation(NamedTuple):
    citer: str
    """The id of the record that cites, or else its path."""
    path: str
    link: str


def _citations(store: NoteStore) -> Iterator[_Citation]:
    for note in store.catalog.entries():
        if note.problem or archive.is_rolled_back(note):
            continue
        for key in LINK_PROPERTIES:
            if (note.type, key) == ("memory", "about"):
                continue  # a subject is no evidence, and `label_checks` sees to it
            for link in note.items(key):
                if "[[" in link:
                    yield _Citation(note.id or note.path, note.path, link)
    for note in store.readable("observations"):
        for observation in note.view(observations.observations_in):
            for link in observation.sources:
                yield _Citation(observation.id, observation.path, link)


def sources(store: NoteStore, message_ids: Container[str] | None = None) -> Iterator[Finding]:
    """List the sources that are gone, and the links that no longer open.

    Without the ids of all messages, a message is taken to be there if its note is.
    """
    renamed: dict[str, str] = {}
    for citer, path, link in _citations(store):
        target = links.Link.parse(link).target
        holder = store.follow(link, path)
        if holder is None and links.resolve(target, path, store.catalog.paths()):
            continue  # one of the person's own notes
        cited = records.cited_id(store, link, path) or target
        is_there = holder is not None and _holds(holder, link, cited, message_ids)
        loss = None if is_there else _loss(store, citer, cited)
        if loss:
            yield loss
        elif holder and not links.resolve(target, path, [holder.path]):
            renamed[f"{target}.md"] = holder.path
    for old, new in renamed.items():
        text = tr("Links to {old} do not open in Obsidian, since it is now {new}.", old=old, new=new)
        yield Finding("sources", text, repair=partial(redirect_links, store.catalog, moves={old: new}))


def _holds(holder: NoteInfo, link: str, cited: str, message_ids: Container[str] | None) -> bool:
    """Tell whether the note that a link leads to still has what is cited."""
    names_block = "#^" in link
    if not names_block or message_ids is None:
        return True
    return cited in message_ids or f"^{cited}" in holder.body


def _loss(store: NoteStore, citer: str, cited: str) -> Finding | None:
    """Report a source that is not where its link leads, unless it is elsewhere or is accounted for."""
    source = records.source(store, cited)
    if source.uri or _is_accounted_for(store, cited):
        return None
    why = source.text.strip("()")
    text = tr("{citer} cites {cited}, which is gone: {text}", citer=citer, cited=cited, text=why)
    return Finding("sources", text)


def _is_accounted_for(store: NoteStore, cited: str) -> bool:
    """Tell whether a missing source was forgotten on purpose, or another finding is about it."""
    with speaking(ENGLISH):
        text = records.source(store, cited).text
    return "forgotten" in text or "more than one" in text
