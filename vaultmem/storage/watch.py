"""Following a vault with watchdog. Events are only hints: whoever acts on one looks at the disk."""

import logging
import os
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from vaultmem.storage.names import comparable
from vaultmem.storage.obsidian import APP_CONFIG
from vaultmem.storage.root import EVERYTHING, Hints, VaultFolder, is_hidden

log = logging.getLogger("vaultmem")

# Not "opened" or "closed": our own reading would feed us events without end.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
    events.FileAttribEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


def _native_observer() -> BaseObserver:
    if sys.platform == "win32":
        from watchdog.observers import read_directory_changes, winapi

        # It holds events back for its timeout, and by default takes our own reading for a change.
        changes = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
        return read_directory_changes.WindowsApiObserver(timeout=0.1, notify_filter=changes)
    return Observer()


def _identity(folder: Path) -> tuple[int, int] | None:
    """Give a folder's device and inode, or None if it is not there."""
    with suppress(OSError):
        status = folder.stat()
        return status.st_dev, status.st_ino
    return None


def _inotify_lists() -> list[Path]:
    """List the files in which Linux shows this process's watches. Other systems have none."""
    found = []
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            if "inotify" in os.readlink(descriptor):
                found.append(Path("/proc/self/fdinfo", descriptor.name))
    return found


def _lists_with_watch_on(folder: tuple[int, int] | None, lists: list[Path]) -> list[Path]:
    found = []
    for file in lists:
        with suppress(OSError):
            if folder and f" ino:{folder[1]:x} ".encode() in file.read_bytes():
                found.append(file)
    return found


class Watcher(events.FileSystemEventHandler):
    """Announces changed paths to the root's subscribers, and sets `changed`."""

    def __init__(self, root: VaultFolder) -> None:
        self.changed = threading.Event()
        self.written = Hints()
        """The paths that events have named."""
        self._root = root
        self._restarting = threading.Lock()
        self._is_stopped = False
        self._start()
        root.check_watcher = self.check

    def _start(self) -> None:
        self._folder = _identity(self._root.path)
        try:
            self._observer = self._started(_native_observer())
        except (OSError, queue.Empty) as error:
            # Linux is out of inotify watches. On Windows it may be any failure, or a slow disk.
            log.warning("Polling the vault, since it cannot be watched: %r", error)
            self._observer = self._started(PollingObserver(timeout=0.5))
        self._kernel_lists = _lists_with_watch_on(self._folder, _inotify_lists())
        self._announce([EVERYTHING])

    def check(self) -> None:
        """Start again if no more events can come, as after a remount, and have everything looked at."""
        with self._restarting:
            if self._is_stopped or self._is_alive():
                return
            self._folder = None
            self._stop_observer()
            self._root.announce([EVERYTHING])
            if self._root.path.is_dir():
                log.warning("The vault was no longer being watched, so it is read again.")
                with suppress(OSError):  # it has gone again, and the next check tries once more
                    self._start()

    def _is_alive(self) -> bool:
        if not self._folder or _identity(self._root.path) != self._folder:
            return False
        threads = [self._observer, *self._observer.emitters]
        if not all(thread.is_alive() for thread in threads):
            return False
        # A drive may come back with the same numbers, but Linux has dropped its watches.
        return _lists_with_watch_on(self._folder, self._kernel_lists) == self._kernel_lists

    def _started(self, observer: BaseObserver) -> BaseObserver:
        observer.schedule(self, str(self._root.path), recursive=True, event_filter=_WANTED)
        observer.start()
        return observer

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Announce the paths that an event names, or everything if it cannot be told what changed."""
        if isinstance(event, events.EventsLostEvent):
            self._announce([EVERYTHING])
            return
        touched = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        vault = self._root.path
        inside = [path.relative_to(vault).as_posix() for path in touched if path.is_relative_to(vault)]
        # Where case is ignored, the old spelling of a renamed note still exists; only a listing shows the new.
        only_respelled = len(inside) == 2 and comparable(inside[0]) == comparable(inside[1])
        if APP_CONFIG in inside or "." in inside or only_respelled:
            self._announce([EVERYTHING])
            return
        visible = [path for path in inside if not is_hidden(path)]
        if visible:
            self.written.add(visible)
            self._announce(visible)

    def _announce(self, paths: list[str]) -> None:
        self._root.announce(paths)
        self.changed.set()

    def stop(self) -> None:
        with self._restarting:
            self._is_stopped = True
            self._stop_observer()

    def _stop_observer(self) -> None:
        self._observer.stop()
        self._observer.join()
