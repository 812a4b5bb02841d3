"""Keeping the index current in the background while the vault is watched."""

import logging
import threading
import time
from collections.abc import Callable

from vaultmem.errors import VaultmemError
from vaultmem.search.index import Index, IndexReport
from vaultmem.storage.root import EVERYTHING, VaultFolder
from vaultmem.storage.watch import Watcher

SETTLE_SECONDS = 0.1  # a save is several events
IDLE_SECONDS = 20
RESCAN_SECONDS = 300  # for what no event reports: network shares, linked folders, a drive that came back

log = logging.getLogger("vaultmem")


class Follower:
    """A thread that indexes what the watcher reports, and merges segments when the vault is quiet."""

    def __init__(
        self, root: VaultFolder, index: Index, report: Callable[[IndexReport], None] | None = None
    ) -> None:
        self._root = root
        self._index = index
        self._report = report
        self._watcher = Watcher(root)
        self._stopping = False
        self._hurry = threading.Event()
        self._passes = threading.Condition()
        self._begun = 0
        self._finished = 0
        self._thread = threading.Thread(target=self._run, name="vaultmem index", daemon=True)
        self._thread.start()

    def wait_until_current(self, seconds: float) -> bool:
        """Wait for all that was announced before this call to be indexed. Tell whether that came in time."""
        with self._passes:
            needed = self._begun + 1
            self._hurry.set()
            self._watcher.changed.set()
            return self._passes.wait_for(lambda: self._finished >= needed, seconds)

    def stop(self) -> None:
        self._stopping = True
        self._watcher.stop()
        self._watcher.changed.set()
        self._thread.join()

    def _run(self) -> None:
        rescanned = time.monotonic()
        is_tidy = True
        while not self._stopping:
            was_woken = self._watcher.changed.wait(IDLE_SECONDS)
            if self._stopping:
                break
            self._hurry.wait(SETTLE_SECONDS)
            if time.monotonic() - rescanned > RESCAN_SECONDS:
                rescanned = time.monotonic()
                self._root.announce([EVERYTHING])
            self._catch_up(tidy=not was_woken and not is_tidy)
            is_tidy = not was_woken

    def _catch_up(self, *, tidy: bool) -> None:
        """Index what has changed, and wake whoever waits for it. A failure is only logged."""
        with self._passes:
            self._begun += 1
            self._hurry.clear()
            self._watcher.changed.clear()
        try:
            self._watcher.check()
            done = self._index.catch_up(self._watcher.written.take())
            if self._report and done != IndexReport():
                self._report(done)
            if tidy:
                self._index.tidy()
        except VaultmemError as error:
            log.warning("The index is not being updated: %s", error)
        except Exception:
            log.exception("Updating the index failed")
        with self._passes:
            self._finished = self._begun
            self._passes.notify_all()
