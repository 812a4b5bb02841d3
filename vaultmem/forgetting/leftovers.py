"""Where the distinctive words of something forgotten would still stand."""

from collections.abc import Iterator

from vaultmem.notes.phrases import Phrases, distinctive_words, replaced
from vaultmem.forgetting.planning import Plan
from vaultmem.notes import fields, observations
from vaultmem.notes.parts import messages_in
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Leftover
from vaultmem.storage.catalog import BULKY_TYPES, NoteInfo
from vaultmem.storage.links import stem

MAX_PLACES = 40
"""A word that is in more notes than this gives nothing away."""


def leftovers_of(store: NoteStore, plan: Plan) -> list[Leftover]:
    words = {word: Phrases([word]) for word in distinctive_words(plan.named_text)[:12]}
    any_of_them = Phrases(words)
    holders: dict[str, list[NoteInfo]] = {word: [] for word in words}
    for note in store.catalog.entries() if words else ():
        if note.path not in plan.notes and any_of_them.may_be_in(
            content := f"{note.path}\n{store.writer.peek(note.path)}"
        ):
            for word, phrase in words.items():
                holders[word] += [note] if len(holders[word]) <= MAX_PLACES and phrase.are_in(content) else []
    return [
        Leftover(word, place, excerpt)
        for word, notes in holders.items()
        if len(notes) <= MAX_PLACES
        for note in notes
        for place, text in _staying(store, plan, note)
        for excerpt in words[word].excerpts(replaced(text, plan.phrases.spans(text), "…"))[:1]
    ]


def _staying(store: NoteStore, plan: Plan, note: NoteInfo) -> Iterator[tuple[str, str]]:
    """Each text in a note that the plan leaves, with its id or else the note's path."""
    if note.path not in plan.renamed:
        yield note.path, stem(note.path)
    if note.type in BULKY_TYPES:
        yield from ((m.id, m.text) for m in messages_in(store, [note]) if (m.key or m.id) not in plan.keys)
    elif note.type == "observations":
        yield from (
            (each.id, each.text)
            for each in note.view(observations.observations_in)
            if each.id not in plan.gone
        )
    elif note.path not in plan.emptied and note.type not in ("home", "companion", "project"):
        yield (
            note.id or note.path,
            "\n".join([*fields.read_fields(note.body).values(), *note.items("keywords")]),
        )
