"""A session's observations and reflections: a callout each, ending in links to what it rests on."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from vaultmem.errors import NotFoundError, StorageError
from vaultmem.notes import fields, times, versions
from vaultmem.notes.callouts import Callout, find_callouts, followed_by
from vaultmem.notes.parts import PART_BYTES
from vaultmem.notes.rules import NoteRules, Statement, Text
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.notes.versions import Merged
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.inert import to_markdown
from vaultmem.storage.links import WIKILINK, Link, as_wikilinks, stem, wikilink
from vaultmem.storage.names import title_from
from vaultmem.storage.parsing import Values
from vaultmem.storage.root import EVERYTHING
from vaultmem.text import digest, inline, one_line
from vaultmem.translation import labelled, speaking, term, tr

KINDS = ("decision", "constraint", "preference", "result", "unfinished", "identifier")
REFLECTION = "reflection"
UNFINISHED = "unfinished"
FINISHED = "finished"
"""What an unfinished observation becomes, unless a memory keeps its to-do."""
REVERSED = "reversed"
"""What any other observation becomes when a later message takes it back."""
NO_TO_DO = "none"
MAX_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class Draft:
    kind: str
    text: str
    time: datetime
    sources: Sequence[str]
    """Links: to messages, or from a reflection to observations."""


@dataclass(frozen=True, slots=True)
class Observation:
    id: str
    kind: str
    text: str
    time: datetime
    sources: list[str]
    path: str
    scope: str
    to_do: str = ""
    """The id of the memory that keeps what is unfinished. `NO_TO_DO` if it is to have none."""

    @property
    def is_reflection(self) -> bool:
        return self.kind == REFLECTION

    @property
    def type(self) -> str:
        return REFLECTION if self.is_reflection else "observation"

    @property
    def link(self) -> str:
        return wikilink(self.path, self.id)

    @property
    def line(self) -> str:
        """The line that a model is shown."""
        return f"{self.id} {self.time:%Y-%m-%d} {self.kind}: {inline(self.text)}"

    def line_in(self, language: str) -> str:
        """Give the line for a text that the person reads too, with its kind in their language."""
        with speaking(language):
            return f"{self.id} {self.time:%Y-%m-%d} {labelled(term(self.kind), inline(self.text))}"


def observations_in(note: NoteInfo) -> list[Observation]:
    return [_observation_in(note, callout) for callout, _ in find_callouts(note.body) if callout.block]


def _observation_in(note: NoteInfo, callout: Callout) -> Observation:
    kind = REFLECTION if callout.block.startswith("r") else "result"
    time = times.created(note)
    with suppress(ValueError):  # a person may have deleted or mangled the comment
        kind, stated = callout.facts[:2]
        time = times.parse_time(stated)
    sources = []
    last_line = as_wikilinks(callout.markdown.rstrip().rpartition("\n")[2])
    if last_line.startswith("←"):
        for written in WIKILINK.finditer(last_line):
            link = Link.parse(written[0])
            sources.append(wikilink(link.target, link.block))
    text = fields.read_text(callout.markdown)
    to_do = "".join(callout.facts[2:3])
    return Observation(callout.block.lower(), kind, text, time, sources, note.path, note_scope(note), to_do)


def notes_of(store: NoteStore, session_id: str) -> list[NoteInfo]:
    return [e for e in store.catalog.belonging_to(session_id) if e.type == "observations" and not e.problem]


def of_session(store: NoteStore, session_id: str) -> list[Observation]:
    found = {each.id: each for note in notes_of(store, session_id) for each in note.view(observations_in)}
    return list(found.values())


def in_note(store: NoteStore, path: str, observation_id: str) -> Observation | None:
    """Give an observation as its note has it now. The index, which names the note, may be behind."""
    note = store.catalog.at(path)
    noted = note.view(observations_in) if note else []
    return next((each for each in noted if each.id == observation_id), None)


def get(store: NoteStore, observation_id: str) -> Observation:
    def holders() -> list[NoteInfo]:
        return [note for note in store.readable("observations") if f"^{observation_id}" in note.body]

    store.catalog.refresh([note.path for note in holders()] or [EVERYTHING])
    if not holders():
        store.catalog.refresh([EVERYTHING])
    found = [each for note in holders() for each in note.view(observations_in) if each.id == observation_id]
    if len(found) > 1:
        paths = " and ".join(each.path for each in found)
        raise StorageError(
            tr(
                "{observation_id} is held by more than one note: {paths}. Run `vaultmem doctor`.",
                observation_id=observation_id,
                paths=paths,
            )
        )
    if not found and store.was_forgotten(observation_id):
        raise NotFoundError(tr("{observation_id} was forgotten.", observation_id=observation_id))
    if not found:
        raise NotFoundError(
            tr(
                "{observation_id} is not in the vault: it was deleted, or never issued.",
                observation_id=observation_id,
            )
        )
    return found[0]


def add(store: NoteStore, session: NoteInfo, scope: str, drafts: Sequence[Draft]) -> None:
    known = {observation.id for observation in of_session(store, session.id)}
    drafted = [_callout(store, session.id, draft) for draft in drafts]
    fresh = {callout.block: callout for callout in drafted if callout.block not in known}
    if fresh:
        blocks = "\n".join(callout.render() for callout in fresh.values())
        with store.change("observe") as change:
            path = _note_with_room(store, change, session, scope, drafts[0].time)
            change.edit(path, {}, lambda body: followed_by(body, blocks))


def end(store: NoteStore, observation: Observation, link: str) -> None:
    """Mark an observation as finished or reversed. It keeps its id and words, and also cites what says so."""
    kind = FINISHED if observation.kind == UNFINISHED else REVERSED
    draft = Draft(kind, observation.text, observation.time, [*observation.sources, link])
    _rewrite(store, observation, lambda _: _callout(store, "", draft)._replace(block=observation.id))


def name_to_do(store: NoteStore, observation: Observation, memory_id: str) -> None:
    """Note which memory keeps an unfinished observation's to-do. From then on, that says whether it is done."""

    def named(callout: Callout) -> Callout:
        callout = callout._replace(facts=[UNFINISHED, observation.time.isoformat(), memory_id])
        if memory_id == NO_TO_DO:
            return callout
        label = store.words["observations"]["to_do"].format(id=memory_id)
        return callout._replace(title=f"{label} · {observation.time:%Y-%m-%d %H:%M}")

    _rewrite(store, observation, named)


def _rewrite(store: NoteStore, observation: Observation, changed: Callable[[Callout], Callout]) -> None:
    def replaced(body: str) -> str:
        for callout, place in find_callouts(body):
            if callout.block.lower() == observation.id:
                return body[: place.start] + changed(callout).render().rstrip("\n") + body[place.stop :]
        return body

    with store.change("observe") as change:
        change.edit(observation.path, {}, replaced)


def _callout(store: NoteStore, session_id: str, draft: Draft) -> Callout:
    text = one_line(store.clean(draft.text))
    block = ("r" if draft.kind == REFLECTION else "o") + digest(session_id, text, *draft.sources, length=11)
    label = store.words["citations"]["noted" if draft.kind == REFLECTION else "said"]
    links = " ".join(
        wikilink(link.target, link.block, f"{label} {number}" if len(draft.sources) > 1 else label)
        for number, link in enumerate(map(Link.parse, draft.sources), 1)
    )
    return Callout(
        style="tip" if draft.kind == REFLECTION else "info",
        title=f"{store.words['observations'][draft.kind]} · {draft.time:%Y-%m-%d %H:%M}",
        facts=[draft.kind, draft.time.isoformat()],
        markdown=f"{to_markdown(text)}\n\n← {links}",
        block=block,
    )


def _note_with_room(
    store: NoteStore, change: ChangeSet, session: NoteInfo, scope: str, time: datetime
) -> str:
    notes = notes_of(store, session.id)
    if notes and note_scope(notes[-1]) == scope and len(notes[-1].body.encode()) < PART_BYTES:
        return notes[-1].path
    part = notes[-1].number("part") + 1 if notes else 1
    # A title is of its own scope, and the model is given the paths of the observations that it finds.
    title = title_from(stem(session.path).removeprefix(session.id)) if scope == note_scope(session) else ""
    title = title or store.words["folders"]["observations"]
    properties: Values = {"vaultmem": "observations", "of": session.id, "part": part, "scope": scope}
    body = store.render("notes/part.md", previous=wikilink(session.path, label=stem(session.path)))
    name = f"{title} ({session.id})" + (f" {part}" if part > 1 else "")
    return store.create(
        change, store.folder("observations"), name, {**properties, **times.creation(time)}, body
    )


class _ObservationRules(NoteRules):
    """Each observation goes by itself, as a memory would. A merge keeps those of both versions."""

    holds_blocks = True

    def statements(self, note: NoteInfo) -> list[Statement]:
        return [
            Statement(note, each.id, each.text, wordings=[each.text], sources=each.sources)
            for each in note.view(observations_in)
        ]

    def texts(self, store: NoteStore, note: NoteInfo) -> list[Text]:
        return [Text(each.id, each.text) for each in note.view(observations_in)]

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        return fields.named_fields(note.body)

    def merge(self, store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged:
        body = versions.merge_callouts(store, newer, older, _rank_in_a_merge)
        return Merged(self.merge_properties(newer, older), body)


def _rank_in_a_merge(callout: Callout) -> tuple[int, bool, int]:
    """Rank the form that has lost more text first, then the ended one, then the one that names its to-do."""
    has_ended = FINISHED in callout.facts or REVERSED in callout.facts
    return versions.count_markers(callout.markdown), has_ended, len(callout.facts)


RULES = _ObservationRules("observations")
