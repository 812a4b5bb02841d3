"""Following a vault with watchdog. Events are only hints: whoever acts on one looks at the disk."""

import logging
import os
import queue
import sys
import threading
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from vaultmem.storage.names import comparable
from vaultmem.storage.obsidian import APP_CONFIG
from vaultmem.storage.root import EVERYTHING, Hints, VaultFolder, is_hidden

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


class Watcher(events.FileSystemEventHandler):
    """Announces changed paths to the root's subscribers, and sets `changed`."""

    def __init__(self, root: VaultFolder) -> None:
        self.changed = threading.Event()
        self.written = Hints()
        """The paths that events have named."""
        self._root = root
        try:
            self._observer = self._started(_native_observer())
        except (OSError, queue.Empty) as error:
            # Linux is out of inotify watches. On Windows it may be any failure, or a slow disk.
            logging.getLogger("vaultmem").warning("Polling the vault, since it cannot be watched: %r", error)
            self._observer = self._started(PollingObserver(timeout=0.5))
        self._announce([EVERYTHING])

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
        self._observer.stop()
        self._observer.join()
