"""Finding where the distinctive words of something forgotten would still stand."""

import re
from collections.abc import Iterator

from vaultmem.forgetting.plan import Plan
from vaultmem.notes.phrases import Phrases
from vaultmem.notes.registry import rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Leftover
from vaultmem.search.question import topic_words
from vaultmem.search.words import chinese_words
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import stem
from vaultmem.text import UNSPACED, one_line

MAX_WORDS = 12
MAX_PLACES = 40
"""A word that is in more notes than this gives nothing away."""
_NAME = re.compile(r"[\w.+-]+@[\w.-]+\w|(?<![A-Za-z])[A-Z][a-z]+[A-Za-z]|[A-Za-z0-9-]*[0-9]{4}[A-Za-z0-9-]*")
_DATE = re.compile(r"(?:19|20)[0-9]{2}(?:[-年][0-9 月日-]*)?")
_CHINESE = re.compile(f"[{UNSPACED}]")


def leftovers_of(store: NoteStore, plan: Plan) -> list[Leftover]:
    """List each place that would keep a distinctive word of the named record, in any version."""
    distinctive = dict.fromkeys(word for text in plan.named_texts for word in _distinctive_words(text))
    words = {word: Phrases([word]) for word in list(distinctive)[:MAX_WORDS]}
    found: dict[tuple[str, str], Leftover] = {}
    for word, notes in _holders(store, plan, words).items():
        for note in notes:
            for place, text in _staying(store, plan, note):
                if excerpts := words[word].excerpts(plan.phrases.replaced_in(text, "…")):
                    found.setdefault((word, place), Leftover(word, place, excerpts[0]))
    return list(found.values())


def _holders(store: NoteStore, plan: Plan, words: dict[str, Phrases]) -> dict[str, list[NoteInfo]]:
    """Give the notes that stay and hold each word. A common word is left out."""
    if not words:
        return {}
    any_of_them = Phrases(words)
    holders: dict[str, list[NoteInfo]] = {word: [] for word in words}
    for note in store.catalog.entries():
        if note.path in plan.notes:
            continue
        content = f"{note.path}\n{store.writer.peek(note.path)}"
        if not any_of_them.may_be_in(content):
            continue
        for word, phrase in words.items():
            if len(holders[word]) <= MAX_PLACES and phrase.are_in(content):
                holders[word].append(note)
    return {word: notes for word, notes in holders.items() if len(notes) <= MAX_PLACES}


def _staying(store: NoteStore, plan: Plan, note: NoteInfo) -> Iterator[tuple[str, str]]:
    """Give each text in a note that the plan leaves, after its id or else the note's path."""
    rules = rules_for(note)
    if note.path not in plan.renamed:
        yield note.path, stem(note.path)
    if rules.is_page or (rules.body_is_summary and note.path in plan.summaries):
        return
    for place, text, key in rules.texts(store, note):
        if place not in plan.gone and (key or place) not in plan.keys:
            yield place, text
    yield note.id or note.path, "\n".join(note.items("keywords"))


def _distinctive_words(text: str) -> list[str]:
    """List the names, numbers and runs of words that would give a text away."""
    chinese_names = [word for word in chinese_words(text, "n[rstz].*") if len(word) > 1]
    candidates = dict.fromkeys([*_names(text), *chinese_names, *_runs_of_topic_words(text)])
    return [word for word in candidates if topic_words(word).strip() and not _DATE.fullmatch(word)]


def _names(text: str) -> Iterator[str]:
    for name in _NAME.finditer(text):
        opens_a_sentence = not name.start() or text[: name.start()].rstrip().endswith(".")
        # In "Quokka Street" it is the first word that names.
        follows_a_name = re.search(rf"[A-Z][a-z]+ {re.escape(name[0])}", text[1:])
        if not opens_a_sentence and not follows_a_name:
            yield name[0]


def _runs_of_topic_words(text: str) -> Iterator[str]:
    # `topic_words` leaves a space for each word that it drops, so the text's own spaces are hidden from it.
    topic = topic_words(one_line(text).replace(" ", "\0"))
    separated = topic.replace(" ", ",").replace("\0", " ")
    for stretch in re.split(r"[^\w -]| {2,}", separated):
        run = stretch.strip()
        is_long_chinese = _CHINESE.search(run) and len(run) > 3
        if len(run.split()) > 1 or is_long_chinese:
            yield run
