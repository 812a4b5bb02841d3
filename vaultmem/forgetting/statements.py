"""Working out which memories, entries, observations and other statements go whole."""

from collections import defaultdict
from collections.abc import Iterable

from vaultmem.forgetting.lineages import Lineages
from vaultmem.forgetting.plan import Keeping, Plan
from vaultmem.notes import records
from vaultmem.notes.registry import NOTE_TYPES, rules_for
from vaultmem.notes.rules import Statement
from vaultmem.notes.store import NoteStore
from vaultmem.translation import listed, tr


class Statements:
    """Every statement in the vault, with the ids of what it rests on."""

    def __init__(self, store: NoteStore, plan: Plan, keeping: Keeping) -> None:
        self._store = store
        self._keeping = keeping
        self.lineages = Lineages(store)
        self._plan = plan
        self.all: list[Statement] = []
        for rules in NOTE_TYPES.values():
            for note in store.readable(rules.name):
                self.all += rules.statements(note)

    def take_dependents(self) -> None:
        """Take each statement that rests only on what goes, or is about something that goes."""
        grounds: defaultdict[str, list[str]] = defaultdict(list)
        for statement in self.all:
            cited = self._grounds_of(statement)
            for key in (statement.key, *self._ids(statement, statement.supports)):
                grounds[key] += cited
        count_before = -1
        while len(self._plan.gone) != count_before:  # what goes may be all that another rests on
            count_before = len(self._plan.gone)
            self.take_those_about_what_goes()
            for statement in self._staying():
                cited = grounds[statement.key]
                if cited and self._plan.gone.issuperset(cited):
                    self._take_unless_kept(statement, tr("it rests only on {cited}", cited=listed(cited[:3])))
            self.take_earlier_versions()

    def take_earlier_versions(self) -> None:
        """Take each memory whose latest version goes."""
        for statement in self._staying():
            latest = self.lineages.latest(statement.id)
            if latest != statement.id and latest in self._plan.gone:
                self._take(statement, tr("it is an earlier version of {id}", id=latest))

    def take_those_about_what_goes(self) -> None:
        for statement in self._staying():
            subjects = self._plan.gone.intersection(self._ids(statement, statement.about))
            if subjects:
                self._take(statement, tr("it is about {about}", about=min(subjects)))

    def take_those_with_a_phrase(self) -> None:
        for statement in self._staying():
            for wording in statement.wordings:
                if excerpts := self._plan.phrases.excerpts(wording):
                    self._take(statement, tr("it holds the text: {excerpts}", excerpts=excerpts[0]))
                    break
        for statement in self.all:
            is_offered = statement.id in self._plan.others
            if is_offered and any(map(self._plan.phrases.are_in, statement.wordings)):
                del self._plan.others[statement.id]  # keeping it would keep the text

    def list_removals(self) -> None:
        """Enter in the plan the notes and blocks of the statements that were taken."""
        plan = self._plan
        for statement in self.all:
            if statement.key not in plan.gone:
                continue
            if rules_for(statement.note).holds_blocks:
                plan.blocks[statement.id] = statement.text
            else:
                plan.notes[statement.note.path] = statement.note
        plan.gone.update(plan.ids)
        plan.spared -= plan.gone
        memory_ids = [note.id for note in plan.notes.values() if note.type == "memory" and note.id]
        staying = {statement.id for statement in self._staying()}
        plan.whole = [name for name in memory_ids if staying.isdisjoint(self.lineages.versions_of([name]))]

    def list_survivors(self) -> None:
        """Enter in the plan the statements that stay though their evidence goes or changes."""
        plan = self._plan
        changed = {message.id for message in plan.messages}
        for statement in self._staying():
            note = statement.note
            if plan.gone.intersection(self._ids(statement, statement.sources)):
                plan.losing_sources[note.path] = note
            elif note.id and changed.intersection(self._grounds_of(statement)):
                plan.citing.append(note.id)

    def _staying(self) -> list[Statement]:
        return [statement for statement in self.all if statement.key not in self._plan.gone]

    def _take_unless_kept(self, statement: Statement, reason: str) -> None:
        """Take a statement that has lost all its evidence. A memory is kept if its latest version is."""
        if statement.note.type == "memory" and statement.id:
            latest = self.lineages.latest(statement.id)
            if latest == statement.id:
                self._plan.others[latest] = statement.text
            if self._keeping.covers(latest) or statement.id in self._keeping.ids:
                self._plan.spared.add(statement.id)
                return
        self._take(statement, reason)

    def _take(self, statement: Statement, reason: str) -> None:
        self._plan.gone.add(statement.key)
        if statement.id:
            self._plan.reasons[statement.id] = reason

    def _grounds_of(self, statement: Statement) -> list[str]:
        return self._ids(statement, [*statement.sources, *statement.follows])

    def _ids(self, statement: Statement, links: Iterable[str]) -> list[str]:
        return [records.cited_id(self._store, link, statement.note.path) for link in links]
