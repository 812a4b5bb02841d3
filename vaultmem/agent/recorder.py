"""Following one session's log into its transcript and the archive, each message once."""

import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from vaultmem.agent import archiving
from vaultmem.agent.host import (
    Checkpoint,
    Compacted,
    Host,
    LogPage,
    Moved,
    Pruned,
    Routed,
    Said,
    Session,
    Titled,
    TurnEnded,
)
from vaultmem.errors import VaultmemError
from vaultmem.learning.queue import Learner
from vaultmem.records import scopes, transcripts
from vaultmem.records.messages import Message
from vaultmem.records.store import Store
from vaultmem.text import digest
from vaultmem.vault.notes import Values


def scope_in(store: Store, directory: str) -> str:
    return scopes.project_scope(directory)


@dataclass(slots=True)
class _Position:
    """How far the log has been read. It is replaced only once all up to there is in the vault."""

    directory: str
    context: dict[int, Sequence[Message] | Checkpoint]
    """What the model has in its context, less anything that must not be recorded."""
    cursor: int = 0
    title: str = ""
    route: Routed | None = None
    is_mid_turn: bool = False


class Recorder:
    def __init__(self, store: Store, host: Host, learner: Learner, session: Session) -> None:
        self.source = f"{host.name}:{session.id}"
        self._store = store
        self._host = host
        self._learner = learner
        self._session = session
        self._lock = threading.RLock()
        self._at = _Position(session.directory, {})
        self._last_key = ""
        self._memo = store.root.state / "recorded" / digest(self.source, length=16)

    @property
    def session_id(self) -> str:
        """The transcript's id; empty until something is recorded."""
        head = transcripts.session_from(self._store, self.source)
        return head.id if head else ""

    @property
    def keys_in_context(self) -> set[str]:
        return {message.key for message in _messages(self._at.context.values())}

    @property
    def summaries(self) -> str:
        """What stands in the context for all that was compacted."""
        return "\n".join(item.text for item in self._at.context.values() if isinstance(item, Checkpoint))

    def is_recorded_in(self, directory: str) -> bool:
        settings = self._store.settings
        if self._session.is_subagent and not settings.track_subagents:
            return False
        places = (self._session.directory, directory)
        return not any(scopes.is_below(place, settings.excluded_directories) for place in places)

    def catch_up(self) -> None:
        with self._lock:
            self._take(self._host.read_log(self._session, self._at.cursor))

    def catch_up_if_possible(self) -> None:
        """For callers that can go on without. The failure is reported where recording is the point."""
        with suppress(VaultmemError):
            self.catch_up()

    def take_last(self, read_from: Callable[[int], LogPage]) -> None:
        """Events that the host hands over as it stops, when its log can no longer be read."""
        with self._lock:
            self._take(read_from(self._at.cursor))

    def _take(self, page: LogPage) -> None:
        at = replace(self._at, context=dict(self._at.context), cursor=page.end)
        evidence: list[Message] = []
        compactions: list[tuple[Compacted, list[Message]]] = []
        scope = self._scope_of(at)
        for event in page.events:
            match event:
                case Said():
                    at.context[event.position] = kept = [
                        replace(m, scope=scope) for m in event.messages if scope
                    ]
                    evidence += kept if event.is_evidence else ()
                    at.is_mid_turn = True
                case Pruned():
                    at.context[event.position] = [
                        m for m in _messages(at.context.values()) if m.key == event.key
                    ][:1]
                case Checkpoint():
                    at.context[event.position] = event
                case Compacted():
                    span = _messages([at.context.pop(position, ()) for position in event.positions])
                    compactions += [(event, span)] if span and not event.is_inherited else ()
                case Moved():
                    at.directory = event.directory
                    scope = self._scope_of(at)
                case Titled():
                    at.title = event.title
                case Routed():
                    at.route = event
                case TurnEnded():
                    at.is_mid_turn = False
        self._record(evidence, at)
        for compaction, span in compactions:
            archiving.archive_compaction(self._store, self.source, compaction, span)
        turn_changed, self._at = at.is_mid_turn != self._at.is_mid_turn, at
        if (evidence or turn_changed) and (session_id := self.session_id):
            self._learner.heard(session_id, is_mid_turn=at.is_mid_turn)

    def _scope_of(self, at: _Position) -> str:
        """Empty where nothing is recorded."""
        return scope_in(self._store, at.directory) if self.is_recorded_in(at.directory) else ""

    def _record(self, messages: list[Message], at: _Position) -> None:
        if not messages:
            return
        properties: Values = {"learn": True, **(asdict(at.route) if at.route else {})}
        with self._store.change("record"):
            for scope, run in itertools.groupby(self._unrecorded(messages), lambda message: message.scope):
                origin = transcripts.Origin(self.source, scope, self._session.directory, at.title, properties)
                transcripts.append(self._store, origin, list(run))
        self._last_key = messages[-1].key
        with suppress(OSError):
            self._memo.parent.mkdir(exist_ok=True)
            self._memo.write_text(self._last_key, encoding="ascii")

    def _unrecorded(self, messages: list[Message]) -> list[Message]:
        parts = transcripts.parts_of(self._store, self.session_id)
        if parts and self._last_key == parts[-1].text("last_key"):
            return messages
        known = transcripts.recorded_keys(self._store, self.source)
        with suppress(OSError, ValueError):
            known.add(self._memo.read_text(encoding="ascii"))  # outlives a deleted transcript
        return transcripts.after_last_known(messages, known)


def _messages(items: Iterable[Sequence[Message] | Checkpoint]) -> list[Message]:
    return [message for item in items if not isinstance(item, Checkpoint) for message in item]
