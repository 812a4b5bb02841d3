"""A vault's folder: what is in it, and where its per-user state lives.

A search that finds nothing changed needs only this module of the package, so it imports nothing heavy.
"""

import os
import stat
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from vaultmem.errors import StorageError
from vaultmem.storage import files, home, obsidian
from vaultmem.storage.state import VAULTS
from vaultmem.text import digest
from vaultmem.translation import tr
from vaultmem.typed_paths import expanded

Stamps = dict[str, int]
"""A stamp for each note, by its path from the vault's root."""

EVERYTHING = ""
_PLACEHOLDER_ENDING = ".icloud"


def stamp_of(status: os.stat_result) -> int:
    """Make a non-zero number that changes with the file. Sync tools keep the mtime, so more is taken in.

    On Windows the ctime is when the file was made, so an edit that keeps size and mtime keeps the stamp too.
    """
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size)) or 1


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def state_folder(vault: Path) -> Path:
    """Give a vault's own folder inside the per-user folder."""
    return VAULTS.in_folder(home.folder()) / digest(os.path.normcase(vault), length=16)


class Hints:
    """Paths of files or folders that may have changed since one reader last looked."""

    def __init__(self) -> None:
        self._paths = {EVERYTHING}
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._paths)

    def add(self, paths: Iterable[str]) -> None:
        with self._lock:
            self._paths.update(paths)

    def take(self) -> set[str]:
        """Take the paths out.

        Notes stay named beside `EVERYTHING`, since a look at all stamps can miss an edit.
        """
        with self._lock:
            paths, self._paths = self._paths, set()
        return {EVERYTHING, *filter(is_note, paths)} if EVERYTHING in paths else paths


class VaultFolder:
    """A vault on disk. It lists the notes, and passes news of changes on to its subscribers."""

    def __init__(self, path: Path) -> None:
        self.path = Path(expanded(path)).resolve()
        self.disk_path = files.extended(self.path)
        """For reaching the files in it, however long their paths."""
        self._given_name = os.path.basename(os.path.abspath(expanded(path)))
        self._subscribers: list[Hints] = []
        self._is_sharing_scan = False
        self._shared_scan: Stamps | None = None
        self.check_watcher: Callable[[], None] = lambda: None
        """Restarts the watcher if it has died. A watcher supplies it."""
        self.check_present()

    def check_present(self) -> None:
        if self.path.is_file():
            raise StorageError(tr("{path} is a file, but a vault is a folder.", path=self.path))
        if not self.path.is_dir():
            raise StorageError(
                tr("There is no vault at {path}; check the path, or plug its drive in.", path=self.path)
            )

    @cached_property
    def state(self) -> Path:
        """Make the folder for index, locks, logs and journal.

        Whoosh's files are pickles, so it is private.
        """
        folder = state_folder(self.path)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    @cached_property
    def name(self) -> str:
        """Give the vault's name in Obsidian. One that was opened through a link has the link's name."""
        for place in obsidian.known_vaults():
            if place.name and place.resolve() == self.path:
                return place.name
        if self._given_name not in ("", self.path.name):
            return self._given_name
        names = home.read_config().get("names", {})
        return str(names.get(str(self.path), self.path.name))

    def subscribe(self) -> Hints:
        """Give hints that collect every path announced from now on. They begin with `EVERYTHING`."""
        hints = Hints()
        self._subscribers.append(hints)
        return hints

    def announce(self, paths: Collection[str]) -> None:
        """Tell every subscriber that these files or folders may have changed."""
        self._shared_scan = None
        for hints in self._subscribers:
            hints.add(paths)

    def uri(self, path: str, block: str = "") -> str:
        """Make the address that opens a note, or a block in it, in Obsidian."""
        target = path.removesuffix(".md") + (f"#^{block}" if block else "")
        vault = quote(self.name, safe="", errors="replace")
        file = quote(target, safe="", errors="replace")
        return f"obsidian://open?vault={vault}&file={file}"

    @contextmanager
    def sharing_one_scan(self) -> Iterator[None]:
        """Have the first scan of the whole vault answer the second too, unless a change is announced between.

        So the index and the catalog stamp each note once. It is for a command that only reads and then ends.
        """
        self._is_sharing_scan = True
        try:
            yield
        finally:
            self._is_sharing_scan = False
            self._shared_scan = None

    def scan(self, under: str = EVERYTHING) -> Stamps:
        """Stamp the notes at or below a path. Dot names are outside the vault, as they are for Obsidian."""
        self.check_present()
        if under == EVERYTHING:
            return self._scan_everything()
        if is_hidden(under):
            return {}
        try:
            status = os.stat(self.disk_path / under)
        except OSError:
            return {}
        if stat.S_ISDIR(status.st_mode):
            return self._scan_folder(under)
        return {under: stamp_of(status)} if is_note(under) and stat.S_ISREG(status.st_mode) else {}

    def unlistable(self, top: str) -> Iterator[StorageError]:
        """List an error for each folder that may not be looked into, which `scan` passes over."""
        errors: list[OSError] = []
        for _, folders, _ in os.walk(self.disk_path / top, onerror=errors.append):
            folders[:] = [name for name in folders if not is_hidden(name)]
        for error in errors:
            if isinstance(error, PermissionError):
                yield files.unreadable(Path(error.filename).relative_to(self.disk_path).as_posix(), error)

    def placeholders(self, top: str) -> Iterator[str]:
        """List the notes below a folder that iCloud has not downloaded, and has left a hidden file for."""
        for folder, folders, names in os.walk(self.disk_path / top):
            folders[:] = [name for name in folders if not is_hidden(name)]
            for name in sorted(filter(is_hidden, names)):
                note = name[1:].removesuffix(_PLACEHOLDER_ENDING)
                if name.endswith(_PLACEHOLDER_ENDING) and is_note(note) and note not in names:
                    yield Path(folder, note).relative_to(self.disk_path).as_posix()

    def _scan_everything(self) -> Stamps:
        shared, self._shared_scan = self._shared_scan, None
        if shared is not None:
            return shared
        found = self._scan_folder(EVERYTHING)
        if self._is_sharing_scan:
            self._is_sharing_scan = False
            self._shared_scan = found.copy()
        return found

    def _scan_folder(self, top: str) -> Stamps:
        found: Stamps = {}
        followed = [self.disk_path]
        prefixes = [top + "/" if top else ""]
        while prefixes:
            prefix = prefixes.pop()
            for entry in _entries(self.disk_path / prefix):
                name = entry.name
                try:
                    if name[0] == ".":
                        continue
                    if is_note(name) and entry.is_file():
                        found[prefix + name] = stamp_of(entry.stat())
                    elif entry.is_dir() and (not _is_link(entry) or _follow(Path(entry), followed)):
                        prefixes.append(prefix + name + "/")
                except OSError:
                    continue  # gone since the listing
        return found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _is_link(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        return tag == stat.IO_REPARSE_TAG_MOUNT_POINT or entry.is_symlink()  # the first is a junction
    return entry.is_symlink()


def _follow(link: Path, followed: list[Path]) -> bool:
    """Tell whether to follow a linked folder, and if so add it to `followed`.

    As in Obsidian, it is followed only if it overlaps nothing seen so far.
    """
    target = link.resolve()
    if any(target.is_relative_to(seen) or seen.is_relative_to(target) for seen in followed):
        return False
    followed.append(target)
    return True


def within(path: str, folder: str) -> bool:
    """Tell whether a path is a folder or lies below it."""
    return not folder or path == folder or path.startswith(folder + "/")
