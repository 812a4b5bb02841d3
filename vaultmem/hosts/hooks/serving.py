"""Answering hooks. Each becomes a call of `record` or `prepare`, and none can fail or hold up a message."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import lru_cache, partial
from logging.handlers import RotatingFileHandler

from vaultmem.errors import VaultmemError
from vaultmem.hosts.hooks import events
from vaultmem.hosts.hooks.events import Event
from vaultmem.hosts.hooks.logs import read_log, switch_in
from vaultmem.learning import endpoint
from vaultmem.operations import hook_faults
from vaultmem.operations.vault import OpenVault
from vaultmem.session import hooked
from vaultmem.session.hooked import HookedSession
from vaultmem.session.host import Session
from vaultmem.session.operations import Recorded
from vaultmem.translation import speaking, tr

# Each is shorter than the timeout in `entries.py`, so the program never has a failed hook to report.
WAIT_SECONDS = {"SessionStart": 15.0, "SessionEnd": 2.0, "Stop": 8.0}
STEP_WAIT_SECONDS = 3.0
CATCH_UP_SECONDS = 4.0
CLOSING_SECONDS = 1.0
OPEN_SESSIONS = 16

log = logging.getLogger("vaultmem")


class HookServer:
    def __init__(self, vault: OpenVault, agent: str, *, keeps_running: bool = True) -> None:
        """Serve an agent's hooks. One that keeps running also does the due work, until it is closed."""
        self._vault = vault
        self._agent = agent
        self.has_given_up = False
        """Whether a hook took too long. Its work may still be running."""
        self._session = lru_cache(OPEN_SESSIONS)(self._open)
        self._log_handler = _log_to_file(vault, agent)
        self._background = None
        if keeps_running:
            from vaultmem.hosts.hooks.background import Background  # a command does without the learner

            self._background = Background(vault, agent)
            self._background.start()

    def serve(self, arguments: Mapping[str, object]) -> str:
        """Give what a hook is to print. If anything fails or takes too long, that is nothing."""
        name = ""
        is_awaited = threading.Event()
        is_awaited.set()
        try:
            event = events.parse(arguments)
            name = event.name
            answering = _in_thread(partial(self._answer, event, is_awaited.is_set))
            answer = answering.result(WAIT_SECONDS.get(name, STEP_WAIT_SECONDS))
        except Exception as error:
            is_awaited.clear()
            self.has_given_up |= isinstance(error, TimeoutError)
            self._note_fault(name, error)
            return ""
        hook_faults.note_success(self._agent, name)
        return answer

    def close(self) -> None:
        """End the due work, and record what the last turn left."""
        if self._background:
            self._background.stop()
            wait([_in_thread(self._record_all)], CLOSING_SECONDS)
        log.removeHandler(self._log_handler)
        self._log_handler.close()

    def _answer(self, event: Event, is_awaited: Callable[[], bool]) -> str:
        self._vault.store.folder()  # if there is none, this says so
        file = "" if event.subagent_id else event.transcript_path
        session = self._session(event.session, file)
        if event.name in ("Stop", "SessionEnd"):
            session.catch_up()
            if event.name == "Stop":
                session.require_messages()
        elif event.name == "SessionStart":
            wait([_in_thread(self._record_all)], CATCH_UP_SECONDS)
            if event.source in ("compact", "clear"):
                session.note_compaction()
        step = event.step(self._agent)
        if not step:
            return ""
        session.directory = event.cwd
        if step.opens_turn:
            session.is_learned_from = endpoint.model() is not None
        with speaking(self._vault.language):
            if confirmation := _confirmation(
                event, session
            ):  # the model sees the switch too, and would wonder
                return events.answer(event, f"<vaultmem>\n{confirmation}\n</vaultmem>", confirmation)
        return events.answer(event, session.serve(step, is_awaited))

    def _open(self, session: Session, file: str) -> HookedSession:
        opened = HookedSession(self._vault, self._agent, session, file, read_log)
        opened.on_recorded = self._tell_learner
        return opened

    def _tell_learner(self, session_id: str, recorded: Recorded) -> None:
        if self._background:
            self._background.heard(session_id, is_mid_turn=recorded.is_mid_turn)

    def _record_all(self) -> str:
        """Record the sessions that are behind. One that fails does not stop the others."""
        for session in hooked.behind(self._vault, read_log):
            try:
                session.catch_up()
            except Exception as error:
                self._note_fault("Stop", error)
        return ""

    def _note_fault(self, event_name: str, error: Exception) -> None:
        is_expected = isinstance(error, VaultmemError | TimeoutError)
        log.warning("The hook %s failed: %r", event_name, error, exc_info=not is_expected)
        hook_faults.note(self._agent, event_name, error)


def _confirmation(event: Event, session: HookedSession) -> str:
    """Confirm that the person has switched recording. The recorder finds the switch in the log."""
    is_on = None if event.subagent_id else switch_in(event.prompt)
    if is_on is None:
        return ""
    if not is_on:
        return tr("vaultmem records and learns nothing from here on. The agent's own log still has it.")
    if not session.is_recorded_in(event.cwd):
        return tr("vaultmem records nothing in this directory.")
    return tr("This session is on the record again.")


def _in_thread(work: Callable[[], str]) -> Future[str]:
    """Start work that may be given up. An executor's thread would keep the process from ending."""
    future: Future[str] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="vaultmem hook", daemon=True).start()
    return future


def _log_to_file(vault: OpenVault, agent: str) -> logging.Handler:
    file = vault.log_file(agent)
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
    handler = RotatingFileHandler(file, maxBytes=2_000_000, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    return handler
