"""A session of an agent that only calls hooks: its log is a file, and text can only be added to its context."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from vaultmem.errors import StorageError, VaultmemError
from vaultmem.operations.vault import OpenVault
from vaultmem.session import bookmarks, operations
from vaultmem.session.bookmarks import Bookmark
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import HostError, LogPage, Session
from vaultmem.session.log import LogState
from vaultmem.session.operations import Recorded
from vaultmem.session.state import Given
from vaultmem.session.step import Step
from vaultmem.translation import tr

ReadLog = Callable[[str, Path, int], LogPage]
"""Reads a host's log file from a position on."""


class UnknownLogFormatError(HostError):
    """The host writes its log in a way that we cannot read."""


class HookedSession(Conversation):
    def __init__(self, vault: OpenVault, host: str, session: Session, file: str, read_log: ReadLog) -> None:
        """Open a session. `file` is its log, and is empty if it has none that is to be recorded."""
        saved = bookmarks.everything(vault.store)
        parent = saved.get(f"{host}:{session.parent}")
        started_in = parent.started_in if parent else session.directory
        fresh = Bookmark(host, session.id, file, started_in, vault.store.now())
        known = saved.get(fresh.source)
        self._bookmark = known or fresh
        super().__init__(vault, host, replace(session, directory=self._bookmark.started_in), is_confined=True)
        self.is_log_read_in_parts = True
        self.takes_persona = False
        self.is_switched_by_message = True
        self.on_recorded: Callable[[str, Recorded], None] = lambda _session_id, _recorded: None
        self.file = file
        self._read_log = read_log
        if file and not known:
            self._save_bookmark()

    def serve(self, step: Step, is_awaited: Callable[[], bool]) -> str:
        """Give the text to add at a step. If the host no longer waits for it, none of it counts as given."""
        self.saved.reload()
        before = self.state.given.copy()
        step = replace(step, compactions=self.state.compaction.count)
        prepared = operations.prepare(self, step, self._catch_up_if_possible)
        if not is_awaited():
            with self.saved.changing() as state:
                state.given = before
        return (prepared.section or "") + prepared.tail

    def note_compaction(self) -> None:
        """Note that the model has lost its messages, and all that it was given."""
        with self.saved.changing() as state:
            state.given = Given()
            state.compaction.count += 1
            state.progress.is_compacted = True
            state.progress.keys_in_context = set()

    def catch_up(self) -> None:
        """Record what is new in the log."""
        with self.recording_lock:
            while os.path.isfile(self.file) and self._record_page():
                pass

    def require_messages(self) -> None:
        """Raise if a log that was read after a turn has lines but no message."""
        if self.log.cursor and not self.log.last_key:
            problem = tr("No message was found in {file}. Its format may have changed.", file=self.file)
            raise UnknownLogFormatError(problem)

    def _catch_up_if_possible(self) -> None:
        with suppress(VaultmemError, OSError):  # the end of the turn tries again, and reports it
            self.catch_up()

    def _record_page(self) -> bool:
        """Read on from the bookmark, which another process may have moved. Returns whether it has moved now."""
        mark = bookmarks.everything(self.store).get(self.source, self._bookmark)
        if mark.file != self.file or mark.cursor > os.path.getsize(self.file):  # it was moved or rewritten
            mark = Bookmark(mark.host, mark.session_id, self.file, mark.started_in, mark.time)
        self.log = LogState(
            mark.directory or mark.started_in,
            cursor=mark.cursor,
            last_key=mark.last_key,
            route=mark.route,
            is_mid_turn=mark.is_mid_turn,
            is_off_record=mark.is_off_record,
            was_ever_private=mark.was_ever_private,
        )
        recorded = operations.record(self, lambda start: self._read_log(mark.host, Path(self.file), start))
        if self.log.cursor <= mark.cursor:
            return False
        self._bookmark = structs.replace(
            mark,
            time=self.store.now(),
            cursor=self.log.cursor,
            directory=self.log.directory,
            last_key=self.log.last_key,
            route=self.log.route,
            is_mid_turn=self.log.is_mid_turn,
            is_off_record=self.log.is_off_record,
            was_ever_private=self.log.was_ever_private,
        )
        if recorded.has_news and self.session_id:
            self.on_recorded(self.session_id, recorded)
        return self._save_bookmark()

    def _save_bookmark(self) -> bool:
        """Returns whether it could. If not, the page is read again, and nothing is recorded twice."""
        with suppress(OSError, StorageError):
            bookmarks.save(self.store, self._bookmark)
            return True
        return False


def behind(vault: OpenVault, read_log: ReadLog) -> list[HookedSession]:
    """List the sessions whose logs have grown since they were read, such as one that was interrupted."""
    found = []
    for mark in bookmarks.everything(vault.store).values():
        with suppress(OSError):  # the host has deleted it
            if os.path.getsize(mark.file) != mark.cursor:
                session = Session(mark.session_id, mark.started_in)
                found.append(HookedSession(vault, mark.host, session, mark.file, read_log))
    return found
