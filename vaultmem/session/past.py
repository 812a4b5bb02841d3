"""Importing the past sessions of an agent that keeps its logs in files. They wait as history."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from vaultmem.memory import scopes
from vaultmem.memory.caller import Caller
from vaultmem.notes import forgotten, transcripts
from vaultmem.notes.schema import COMPANION
from vaultmem.operations.vault import OpenVault
from vaultmem.session import operations
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import LogPage, Session
from vaultmem.storage.changes import Stamp
from vaultmem.translation import marked

CAUSE = marked("import chat")


@dataclass(slots=True)
class Added:
    sessions: int = 0
    messages: int = 0


@dataclass(slots=True)
class PastReport:
    projects: dict[str, Added] = field(default_factory=dict)
    """By the path of the project in which each session started."""
    already_there: int = 0
    """Sessions that had nothing to add."""
    left_out: int = 0
    """Sessions of an excluded directory or of the companion's, and those that were forgotten."""


class _WorkConversation(Conversation):
    """What another agent did in the companion's directory was not said to the companion."""

    def is_recorded_in(self, directory: str) -> bool:
        is_companions = scopes.directory_scope(self.store, directory) == COMPANION
        return not is_companions and super().is_recorded_in(directory)


class PastImport:
    """One import. Each session is a change set of its own, and they are undone as one."""

    def __init__(
        self, vault: OpenVault, caller: Caller, host_name: str, *, project: str = "", preview: bool = False
    ) -> None:
        """With `project`, a directory, only the sessions that started in that project are taken."""
        caller.require_person()
        vault.store.require_writable()
        self.report = PastReport()
        self._vault = vault
        self._store = vault.store
        self._host_name = host_name
        self._project = scopes.project_path(project) if project else ""
        self._preview = preview
        self._stamp = Stamp()

    def add(self, session: Session, read_log: Callable[[], LogPage]) -> None:
        """Record what the vault lacks of a session. Its log is read only if it may be recorded."""
        project = scopes.project_path(session.directory)
        if session.is_subagent or (self._project and not scopes.is_below(project, [self._project])):
            return
        conversation = _WorkConversation(self._vault, self._host_name, session)
        is_forgotten = forgotten.has_import(self._store, conversation.source)
        if is_forgotten or not conversation.is_recorded_in(session.directory):
            self.report.left_out += 1
        elif self._was_followed_live(conversation):
            self.report.already_there += 1
        elif count := self._record(conversation, read_log()):
            added = self.report.projects.setdefault(project, Added())
            added.sessions += 1
            added.messages += count
        elif conversation.session_id:
            self.report.already_there += 1

    def _was_followed_live(self, conversation: Conversation) -> bool:
        """Tell whether hooks have had a session. What the vault lacks of it was then left out on purpose."""
        head = transcripts.session_from(self._store, conversation.source)
        if head and head.flag("learn"):
            return True
        return bool(conversation.saved.passed_keys()) or conversation.state.progress.is_off_record

    def _record(self, conversation: Conversation, log: LogPage) -> int:
        """Record a log that was read from its start. Returns how many messages that added."""
        with self._store.dry_run() if self._preview else nullcontext(), self._store.change(CAUSE) as change:
            change.stamp = self._stamp
            before = self._message_count(conversation)
            operations.record(conversation, lambda _start: log, is_backfill=True)
            return self._message_count(conversation) - before

    def _message_count(self, conversation: Conversation) -> int:
        session_id = conversation.session_id
        return transcripts.last_number(self._store, session_id) if session_id else 0
