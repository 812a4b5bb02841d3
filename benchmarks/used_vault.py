"""A vault as it is after so many days of use, with nothing left to learn or to keep up."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks import speed
from tests.support.local import LocalHost
from vaultmem.learning.tidying import marks, reviews
from vaultmem.memory import lifecycle, scopes, subjects
from vaultmem.notes import ledger, memories, observations, projects, session_header, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import Message
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.setup import set_up
from vaultmem.notes.store import NoteStore
from vaultmem.operations.vault import OpenVault, local_now
from vaultmem.text import digest

BETWEEN_SESSIONS = timedelta(days=5 * 365) / 2000
PROJECTS = 4
MESSAGES = 12
MEMORIES = 3
CORRECTING_EVERY = 10  # sessions
ROUNDS_OF_UPKEEP = 1000


def project_folder(vault: Path, number: int) -> Path:
    return (vault.parent / f"project{number}").resolve()


def build(vault: Path, data: Path, sessions: int) -> None:
    """Write sessions that end today. Each has three memories, and on average two and a half ledger entries."""
    with OpenVault(vault) as opened:
        set_up(opened.store)
        history = _History(opened.store, data)
        began = local_now().replace(microsecond=0) - sessions * BETWEEN_SESSIONS
        for number in range(sessions):
            with opened.store.change("benchmark"):
                history.add_session(number, began + number * BETWEEN_SESSIONS)
        _mark_as_tidied(opened.store)
        learner = LocalHost(opened).learner
        for _ in range(ROUNDS_OF_UPKEEP):
            if not learner.run_upkeep():
                break
        opened.wait_for_index()


class _History:
    """The memories of `year.json` over and over, each time with another detail, between other people's sentences."""

    def __init__(self, store: NoteStore, data: Path) -> None:
        self._store = store
        self._year = json.loads((data / "year.json").read_bytes())["memories"]
        self._sentences = speed.corpus_from(data).sentences
        self._chance = random.Random(1)
        self._links: dict[str, list[str]] = {}
        self._last_in: dict[str, Memory] = {}

    def add_session(self, number: int, time: datetime) -> None:
        store = self._store
        folder = project_folder(store.root.path, number % PROJECTS)
        folder.mkdir(exist_ok=True)
        project = scopes.directory_scope(store, str(folder))
        projects.register(store, scopes.project_path(str(folder)), project)
        said = self._record(number, time, project, folder)

        for place in range(MEMORIES):
            scope = project if place == 0 else GLOBAL
            is_correction = place == 0 and number % CORRECTING_EVERY == 0 and scope in self._last_in
            if is_correction:  # which writes a ledger entry of its own
                self._correct(scope, said[0], time)
            else:
                self._remember(number * MEMORIES + place, scope, said[2 * place], time)
        entries = 2 + number % 2 - (number % CORRECTING_EVERY == 0)
        for _ in range(entries):
            outcome = {"outcome": self._sentence()}
            ledger.write(store, self._sentence(), "task", outcome, scope=project, time=time)

    def _sentence(self, language: str = "English") -> str:
        return self._chance.choice(self._sentences[language])[:120]

    def _record(self, number: int, time: datetime, scope: str, folder: Path) -> list[Message]:
        store = self._store
        source = f"{LocalHost.name}:{number}"
        language = ("English", "Chinese")[number % 2]
        messages = [
            Message(("user", "assistant")[n % 2], self._sentence(language), time, digest(source, str(n)))
            for n in range(MESSAGES)
        ]
        learned = {"learn": True, "learned_to": MESSAGES, "title": messages[0].text[:30]}
        origin = transcripts.Origin(source, scope, str(folder), properties=learned)
        session_id = transcripts.append(store, origin, messages)
        said = transcripts.read(store, session_id)
        decision = observations.Draft("decision", self._sentence(language), time, [said[-2].link])
        observations.add(store, store.find(session_id), scope, [decision])
        with store.change("benchmark") as change:
            session_header.summarise(store, change, store.find(session_id), self._sentence(language))
        return said

    def _remember(self, number: int, scope: str, source: Message, time: datetime) -> None:
        year, place = divmod(number, len(self._year))
        model: dict[str, Any] = self._year[place]
        importance = model["importance"]
        if year and importance == "core":  # what matters most is said once
            importance = "useful"
        about = [f"{name}{year // 2 or ''}" for name in model["about"]]
        self._last_in[scope] = memories.add(
            self._store,
            model["text"] + self._sentence("Chinese")[:15],
            model["kind"],
            scope=scope,
            keywords=model["keywords"],
            sources=[source.link],
            origin=memories.LEARNED,
            time=time,
            extra={"importance": importance, "model_importance": importance, "about": self._filed(about)},
        )

    def _filed(self, names: list[str]) -> list[str]:
        for name in names:
            if name not in self._links:
                self._links[name] = subjects.file_under(self._store, [name], GLOBAL)
        return [link for name in names for link in self._links[name]]

    def _correct(self, scope: str, source: Message, time: datetime) -> None:
        old = self._last_in.pop(scope)
        text = old.text[:-8] + self._sentence("Chinese")[:10]
        lifecycle.correct(self._store, old, text, [source.link], origin=memories.LEARNED, time=time)


def _mark_as_tidied(store: NoteStore) -> None:
    due = list(reviews.due(store))
    for review in due:
        with store.change("benchmark"):
            for memory in review.new:
                marks.add(store, memory, [marks.for_review(review.subject_mark, memory)])
