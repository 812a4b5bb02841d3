"""The sessions of one running host, and the background work that they share."""

import logging
import threading
from collections.abc import Callable

from vaultmem.errors import VaultmemError
from vaultmem.learning.model import Model
from vaultmem.learning.queue import Learner
from vaultmem.maintenance.git import Committer
from vaultmem.operations.vault import OpenVault
from vaultmem.session import state
from vaultmem.session.host import Compactor, Host, HostError, Session
from vaultmem.session.hosted import HostedSession, Runtime
from vaultmem.session.live import LiveSession
from vaultmem.translation import speaking, tr

log = logging.getLogger("vaultmem")


class SessionManager:
    def __init__(
        self,
        vault: OpenVault,
        host: Host,
        model: Model,
        compactor: Compactor | None = None,
        other_personas: Callable[[], list[str]] = list,
    ) -> None:
        learner = Learner(vault.store, model, host.name)
        self.runtime = Runtime(vault, host, compactor, learner, other_personas)
        self._conversations: dict[str, LiveSession] = {}
        self._lock = threading.Lock()
        self._committer = Committer(vault.store)
        self.runtime.learner.on_capped = self._announce_cap

    def start(self) -> None:
        """Begin the background work: watching, indexing, learning and commits."""
        self.runtime.vault.watch()
        self.runtime.learner.resume()
        self.runtime.learner.start()
        self._committer.start()
        state.shrink_idle(self.runtime.vault.root)

    def close(self) -> None:
        self._committer.stop()
        self.runtime.learner.stop()
        self.runtime.vault.close()

    def conversation(self, session: Session, directory: str = "") -> LiveSession:
        """Give the running session, as it stands now. `directory` is where it works, if the host knows."""
        with self._lock:
            if session.id not in self._conversations:
                self._conversations[session.id] = LiveSession(self.runtime, session)
            found = self._conversations[session.id]
        found.saved.reload()
        found.directory = directory or found.directory
        if session.has_guests:
            found.note_guests()
        return found

    @property
    def open_sessions(self) -> int:
        return len(self._conversations)

    def release(self, session_id: str) -> None:
        with self._lock:
            self._conversations.pop(session_id, None)

    def _announce_cap(self, session_id: str) -> None:
        """Tell a session's chat, once a day, that the daily cap keeps it from being learned from."""
        vault = self.runtime.vault
        with speaking(vault.language):  # this runs in the learner's thread
            notice = tr(
                "Learning is paused until tomorrow: today's {tokens:,} tokens are spent. This chat is "
                "still recorded, and is learned from then. The setting daily_tokens allows more.",
                tokens=vault.store.settings.daily_tokens,
            )
        with self._lock:
            conversations = list(self._conversations.values())
        for conversation in conversations:
            if conversation.session_id == session_id:
                conversation.announce_once(f"capped on {vault.store.now().date()}", notice)

    def record(self, conversation: HostedSession) -> None:
        """Catch up with a live session's log, and tell its chat once if that fails."""
        error = self._catch_up(conversation)
        if error:
            notice = tr("vaultmem cannot record this session for now. {error}", error=error)
            conversation.announce_once("recording", notice)

    def _catch_up(self, conversation: HostedSession) -> VaultmemError | None:
        """Record what is new, or give the error. What fails is still in the log, and is tried again next time."""
        try:
            conversation.catch_up()
        except VaultmemError as error:
            log.info("%s cannot be recorded: %s", conversation.session.id, error)
            # The host may have deleted that one log, which says nothing about the other sessions.
            if not isinstance(error, HostError):
                self.runtime.last_error = str(error)
            return error
        self.runtime.last_error = ""
        return None

    def record_earlier(self, session: Session) -> bool:
        """Catch up with a session of an earlier run, and learn its remainder at once."""
        conversation = HostedSession(self.runtime, session)
        error = self._catch_up(conversation)
        if conversation.session_id:
            self.runtime.learner.hurry(conversation.session_id)
        return error is None
