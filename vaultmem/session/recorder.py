"""Following one session's log into its transcript and the archive, each message and compaction once."""

import itertools
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from vaultmem.companion import listening
from vaultmem.errors import VaultmemError
from vaultmem.learning.queue import Learner
from vaultmem.memory import scopes
from vaultmem.notes import projects, transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.parts import cleaned
from vaultmem.notes.store import NoteStore
from vaultmem.session import cards
from vaultmem.session.host import Compacted, Host, LogPage, Session
from vaultmem.session.log import Item, LogState, is_own_summary, read_page
from vaultmem.storage.parsing import Values
from vaultmem.text import digest


class Recorder:
    def __init__(self, store: NoteStore, host: Host, learner: Learner | None, session: Session) -> None:
        """Without a learner it only records: the session is from before, and nothing is made of it yet."""
        self.source = f"{host.name}:{session.id}"
        self.state = LogState(session.directory)
        """Replaced only once all that it has read is in the vault."""
        self._were_guests_reported = session.has_guests
        self._store = store
        self._host = host
        self._learner = learner
        self._session = session
        self._lock = threading.RLock()
        self._last_key = ""
        self._memo = store.root.state / "recorded" / digest(self.source, length=16)

    @property
    def session_id(self) -> str:
        """The transcript's id; empty until something is recorded."""
        head = transcripts.session_from(self._store, self.source)
        return head.id if head else ""

    @property
    def messages_in_context(self) -> list[Message]:
        return _recordable(list(self.state.context.values()))

    @property
    def remainder(self) -> list[Message]:
        """What of the context may be archived."""
        return _recordable(self._as_recorded(list(self.state.context.values())))

    @property
    def summaries(self) -> str:
        """What stands in the context for all that was compacted."""
        return "".join(item.summary for item in self.state.context.values())

    @property
    def was_ever_recorded(self) -> bool:
        return bool(self.session_id) or self._memo.exists()

    @property
    def has_guests(self) -> bool:
        return self._were_guests_reported or self.state.has_guests

    def note_guests(self) -> None:
        """Take the host's word that there are guests. It knows before its log does."""
        self._were_guests_reported = True

    def is_recorded_in(self, directory: str) -> bool:
        settings = self._store.settings
        if self._session.is_side_chat:
            return False
        if self._session.is_subagent and (self.has_guests or not settings.track_subagents):
            return False
        places = (self._session.directory, directory)
        return not any(scopes.is_below(place, settings.excluded_directories) for place in places)

    def catch_up(self) -> None:
        self.take(lambda start: self._host.read_log(self._session, start))

    def catch_up_if_possible(self) -> None:
        """For callers that can go on without. The failure is reported where recording is the point."""
        with suppress(VaultmemError):
            self.catch_up()

    def archive_missing(self) -> None:
        """Read the whole log again, and write a batch for each compaction that has none."""
        with self._lock:
            self.catch_up()
            page = self._host.read_log(self._session, 0)
            whole = read_page(LogState(self._session.directory), page, self._scope_of)
            for compaction, span in whole.compactions:
                self._archive(compaction, span, even_if_deleted=True)

    def take_whole(self, page: LogPage) -> None:
        """A log that was read from its start."""
        self.take(lambda _start: page)

    def take(self, read_from: Callable[[int], LogPage]) -> None:
        with self._lock:
            state, evidence, compactions = read_page(self.state, read_from(self.state.cursor), self._scope_of)
            self._record(evidence, state)
            if self._learner and state.last_key != self.state.last_key:
                self._remember_position(state.last_key)
            for compaction, span in compactions:
                self._archive(compaction, span)
            turn_changed, self.state = state.is_mid_turn != self.state.is_mid_turn, state
            if self._learner and (evidence or turn_changed) and (session_id := self.session_id):
                self._learner.heard(session_id, is_mid_turn=state.is_mid_turn)

    def _scope_of(self, state: LogState) -> str:
        """Empty where nothing is recorded."""
        is_recorded = not state.is_off_record and self.is_recorded_in(state.directory)
        return scopes.directory_scope(self._store, state.directory) if is_recorded else ""

    def _record(self, messages: list[Message], state: LogState) -> None:
        if not messages:
            return
        directory = self._session.directory
        route = asdict(state.route) if state.route else {}
        properties: Values = {"learn": True if self._learner else None, **route}
        new = [cleaned(self._store, message) for message in self._unrecorded(messages)]
        with self._store.change("record"):
            # Asked again, since another recorder may have written meanwhile.
            for scope, run in itertools.groupby(self._unrecorded(new), lambda message: message.scope):
                origin = transcripts.Origin(self.source, scope, directory, state.title, properties)
                fresh = list(run)
                self._register_project(scope, state)
                session_id = transcripts.append(self._store, origin, fresh)
                if self._learner:
                    listening.hear(self._store, session_id, len(fresh), scope)
        self._last_key = messages[-1].key

    def _register_project(self, scope: str, state: LogState) -> None:
        for directory in dict.fromkeys([state.directory, self._session.directory]):
            if scope.startswith(projects.PREFIX) and scopes.directory_scope(self._store, directory) == scope:
                projects.register(self._store, scopes.project_path(directory), scope)

    def _remember_position(self, key: str) -> None:
        """Also past what was not recorded, so that lifting an exclusion does not record it after all.

        Earlier positions stay: at a start a second recorder catches up too, and may have read less of the log.
        """
        with suppress(OSError):
            self._memo.parent.mkdir(exist_ok=True)
            with self._memo.open("a", encoding="ascii") as stream:
                stream.write(f" {key}")

    def _unrecorded(self, messages: list[Message]) -> list[Message]:
        parts = transcripts.parts_of(self._store, self.session_id)
        if parts and self._last_key == parts[-1].text("last_key"):
            return messages
        known = transcripts.recorded_keys(self._store, self.source)
        with suppress(OSError, ValueError):
            known.update(self._memo.read_text(encoding="ascii").split())  # outlives a deleted transcript
        return transcripts.after_last_known(messages, known)

    def _as_recorded(self, items: Sequence[Item]) -> list[Item]:
        """What the transcript should have and lacks was left out or deleted on purpose, so it is private."""
        known = transcripts.recorded_keys(self._store, self.source)
        return [
            replace(item, is_private=True)
            if item.is_evidence and item.messages and item.messages[-1].key not in known
            else item
            for item in items
        ]

    def _archive(self, compaction: Compacted, span: list[Item], *, even_if_deleted: bool = False) -> None:
        """The session notes which compactions it has archived, so that a batch the person deletes stays so."""
        store, mark = self._store, "c" + digest(compaction.id, length=8)
        head, span = transcripts.session_from(store, self.source), self._as_recorded(span)
        messages = _recordable(span)
        if not head or all(message.is_own_output for message in messages):
            return
        if mark in head.items("archived") and not even_if_deleted:
            return
        is_kept = not is_own_summary(compaction.summary) and not any(item.is_private for item in span)
        messages = [cleaned(store, message) for message in messages]
        with store.change("archive") as change:
            source, summary = f"compaction:{compaction.id}", compaction.summary if is_kept else ""
            cards.archive_span(store, head.id, messages, source=source, summary=summary, time=compaction.time)
            head = store.find(head.id)
            change.edit(head.path, {"archived": list(dict.fromkeys([*head.items("archived"), mark]))})


def _recordable(items: Sequence[Item]) -> list[Message]:
    return [message for item in items if not item.is_private for message in item.messages]
