"""The saved state of a session, with which any process can serve its next step.

It holds ids, digests and numbers, and no text, so forgetting has nothing to take out of it.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import msgspec
from filelock import FileLock

from vaultmem.errors import StorageError
from vaultmem.notes.memories import Memory
from vaultmem.storage import files, state
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.saved import Saved, state_lock
from vaultmem.text import digest

IDLE_SECONDS = 7 * 86_400
SMALL_BYTES = 4096  # a file takes this much of the disk anyway

log = logging.getLogger("vaultmem")
# Threads that waited for the file lock would poll it, which is too slow for a turn.
_saving = threading.Lock()


class Progress(msgspec.Struct):
    """What recording has found in the host's log."""

    passed_keys: set[str] = set()
    """The last message of each reading, recorded or not. What comes before one is never recorded again."""
    is_off_record: bool = False
    has_guests: bool = False
    is_compacted: bool = False
    keys_in_context: set[str] = set()
    """The messages that the model still has. Kept only once the session is compacted."""
    summarised_ids: set[str] = set()
    """The observations that a summary in the context repeats."""


class Given(msgspec.Struct):
    """What the model has been given since its section was written."""

    section_key: str = ""
    """Stands for all that calls for a new section when it changes."""
    section_digest: str = ""
    channel: str = ""
    """How the section reached the model, once that is known."""
    agenda_day: str = ""
    """The last day for which the agenda was given."""
    packed_versions: str = ""
    """For each memory in scope, its version when the model last had news. As one text, a step only copies it."""
    versions: dict[str, str] = {}
    """The versions that the model has been given since."""
    versions_digest: str = ""
    """Of the memories in scope at that time. While it holds, there is no news."""
    shown: set[str] = set()
    """The ids that were given in full."""
    mentioned: set[str] = set()
    """The memories that were given in full or in part. The model is told when one of them changes."""
    profile: dict[str, str] = {}
    """A digest of each line of the portrait and the workflow."""

    def copy(self) -> "Given":
        return msgspec.structs.replace(
            self,
            versions=dict(self.versions),
            shown=set(self.shown),
            mentioned=set(self.mentioned),
            profile=dict(self.profile),
        )

    def all_versions(self) -> dict[str, str]:
        words = self.packed_versions.split(" ")
        return dict(zip(words[::2], words[1::2], strict=False)) | self.versions

    def set_versions(self, versions: dict[str, str]) -> None:
        """Replace all versions. The next news compares each memory with these."""
        self.catch_up("", "")
        self.versions = versions

    def catch_up(self, packed_versions: str, versions_digest: str) -> None:
        """Note that the model has had the news of all the memories in scope."""
        self.packed_versions = packed_versions
        self.versions_digest = versions_digest
        self.versions = {}

    def add(self, memory: Memory) -> None:
        """Note that the model has a memory in full."""
        self.versions[memory.id] = memory.version
        self.shown.add(memory.id)
        self.mentioned.add(memory.id)


def pack_versions(versions: dict[str, str]) -> str:
    return " ".join(map(" ".join, versions.items()))


class Compaction(msgspec.Struct):
    """How automatic compaction has gone so far."""

    count: int = 0
    floor: int = 0
    """The tokens that the last compaction left."""
    host_threshold: int = 0
    failures: int = 0
    has_waited: bool = False
    """Pruning was put off for a step, so that the model could read a long result."""
    was_left_over: bool = False
    """The last compaction left the session over its threshold."""
    is_stuck: bool = False
    """It did, and another turn has begun since."""


class SessionState(msgspec.Struct):
    progress: Progress = msgspec.field(default_factory=Progress)
    given: Given = msgspec.field(default_factory=Given)
    compaction: Compaction = msgspec.field(default_factory=Compaction)
    announced: set[str] = set()
    """A digest of each topic that the person has had a notice about."""

    def start_afresh(self) -> None:
        """Drop all but the progress of recording, which must last as long as the host's log."""
        self.given = Given()
        self.compaction = Compaction()
        self.announced = set()


class SavedSession:
    """One session's file. While it cannot be written, this process goes on with the state in memory."""

    def __init__(self, root: VaultFolder, source: str, *, is_dry_run: bool = False) -> None:
        self._root = root
        self._name = digest(source, length=16)
        self._file = _file_named(f"{self._name}.json")
        self._is_dry_run = is_dry_run
        self._is_unsaved = is_dry_run
        self._stepping = threading.RLock()
        self.current = SessionState()
        """As last read or written."""
        self.reload()

    def reload(self) -> None:
        """Take in what another process has saved."""
        with _saving, suppress(StorageError):
            self._read()

    def _read(self) -> None:
        if not self._is_unsaved:
            self.current = self._file.read(self._root)

    @contextmanager
    def changing(self) -> Iterator[SessionState]:
        """Change the newest state, and save it. The block must be short and take no lock."""
        with _saving, ExitStack() as locks:
            if not self._is_dry_run:
                with suppress(OSError):
                    locks.enter_context(state_lock(self._root))
            may_write = not self._is_dry_run
            try:
                self._read()
            except StorageError:
                may_write = False  # that would lose what the file holds
            before = msgspec.json.encode(self.current)
            yield self.current
            if may_write and (self._is_unsaved or msgspec.json.encode(self.current) != before):
                self._write()

    def _write(self) -> None:
        try:
            self._file.write(self._root, self.current)
        except (OSError, StorageError) as error:
            log.info("A session's state could not be saved: %s", error)
            self._is_unsaved = True
        else:
            self._is_unsaved = False

    @contextmanager
    def changing_given(self) -> Iterator[Given]:
        """Change what the model has been given. One thread of one process does so at a time, however slowly."""
        with self._stepping, ExitStack() as locks:
            if not self._is_dry_run:
                with suppress(OSError):
                    locks.enter_context(
                        FileLock(state.SESSIONS.in_folder(self._root.state) / self._lock_name)
                    )
            self.reload()
            given = self.current.given
            yield given
            with self.changing() as newest:
                newest.given = given

    @property
    def _lock_name(self) -> str:
        """Sessions share 256 lock files, so that none has to be cleaned up."""
        return f"{self._name[:2]}.lock"

    def passed_keys(self) -> set[str]:
        """List the keys that recording has passed, with those that an earlier release kept."""
        earlier = files.read_or_empty(state.OLD_POSITIONS.in_folder(self._root.state) / self._name)
        with _saving:
            self._read()
        return self.current.progress.passed_keys | set(earlier.decode("ascii", "replace").split())


def _file_named(name: str) -> Saved[SessionState]:
    return Saved(state.SESSIONS, SessionState, member=name, is_durable=False)


def shrink_idle(root: VaultFolder) -> None:
    """Keep only the progress of recording for each session that has been idle for a week.

    What a model was given grows with the memory, and such a session is given a new section anyway.
    """
    for path in state.SESSIONS.in_folder(root.state).glob("*.json"):
        with suppress(OSError, StorageError):
            found = path.stat()
            if found.st_size > SMALL_BYTES and time.time() - found.st_mtime > IDLE_SECONDS:
                with _saving, _file_named(path.name).changing(root) as idle:
                    idle.start_afresh()
