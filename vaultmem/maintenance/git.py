"""Committing our own notes, if the memory folder is in a git repository already."""

import logging
import threading
from collections import Counter
from pathlib import Path

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.notes import ledger, pages
from vaultmem.notes.store import NoteStore
from vaultmem.storage import state
from vaultmem.storage.git import GitError, run_git
from vaultmem.storage.root import within
from vaultmem.storage.saved import Saved
from vaultmem.translation import marked

TICK_SECONDS = 5
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")

log = logging.getLogger("vaultmem")


class _LastCommit(msgspec.Struct):
    time: float = 0
    portrait: list[str] = []
    """The latest portrait entry that it held, if any."""
    change: int = 0
    """The latest change of the journal that it held."""
    error: str = ""


_SAVED = Saved(state.COMMITS, _LastCommit)


class Committer:
    """It takes no lock of the vault, so git can never hold up a write."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="vaultmem git", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        while not self._stopping.wait(TICK_SECONDS):
            try:
                self.commit_if_due()
            except (VaultmemError, OSError) as error:
                log.info("No commit: %s", error)

    def commit_if_due(self) -> None:
        store = self._store
        last = _SAVED.read(store.root)
        folder = store.root.path / store.folder()
        places = (folder, *folder.parents)
        if not store.settings.git_commits or not any((place / ".git").exists() for place in places):
            return
        portraits = [entry.id for entry in ledger.of_kind(store, "portrait")]
        is_portrayed = portraits[-1:] != last.portrait
        now = store.now().timestamp()
        if not is_portrayed and 0 <= now - last.time < store.settings.git_minutes * 60:
            return
        latest = max(store.writer.journal.numbers(), default=0)
        commit = _LastCommit(now, portraits[-1:], latest)
        try:
            portrait = portraits[-1] if is_portrayed and portraits else ""
            self._commit(folder, self._message(last.change, portrait))
        except (GitError, OSError) as error:
            log.warning("%s", error)
            commit.change = last.change
            commit.error = str(error)
        _SAVED.write(store.root, commit)

    def _message(self, after: int, portrait: str) -> str:
        """Causes and ids, but no text: `forget` cannot reach a commit."""
        journal = self._store.writer.journal
        causes = Counter(record.cause for n in journal.numbers() if n > after and (record := journal.read(n)))
        lines = [f"- {cause}" + (f" ({n} times)" if n > 1 else "") for cause, n in causes.most_common(30)]
        subject = f"vaultmem: new portrait ({portrait})" if portrait else "vaultmem: save memory"
        return "\n".join([subject, "", *(lines or ["- edits in the vault"])])

    def _commit(self, folder: Path, message: str) -> None:
        places = run_git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir")
        top, private = map(Path, places.splitlines())
        if any((private / name).exists() for name in _IN_PROGRESS):
            raise GitError(marked("a merge or rebase is under way"))
        if run_git(folder, "branch", "--show-current").strip() == "":
            raise GitError(marked("no branch is checked out"))
        new, changed = self._our_changes(top)
        if not new and not changed:
            return
        # `--only` commits just these paths, and leaves whatever else is staged as it is.
        if new:
            run_git(top, "add", "--intent-to-add", paths=new)
        try:
            run_git(top, "commit", "--only", "--quiet", "--message", message, paths=new + changed)
        except GitError:
            if new:
                run_git(top, "rm", "--cached", "--quiet", "--force", paths=new)
            raise

    def _our_changes(self, top: Path) -> tuple[list[str], list[str]]:
        """Untracked and changed paths. One that has anything staged is the person's work in hand."""
        store, new, changed = self._store, list[str](), list[str]()
        status = run_git(top, "status", "--porcelain", "-z", "-uall", "--no-renames").split("\0")
        were_ours = _committed_by_us(top) if any(line.startswith(" D") for line in status) else set()
        for line in filter(None, status):
            state, file = line[:2], (top / line[3:]).resolve()
            if state[0] not in " ?" or not file.is_relative_to(store.root.path):
                continue
            path = file.relative_to(store.root.path).as_posix()
            is_view = (
                bool(store.folder())
                and within(path, store.folder())
                and path.endswith((".base", f"/{pages.SNIPPET}"))
            )
            if line[3:] in were_ours if state == " D" else store.catalog.at(path) or is_view:
                (new if state == "??" else changed).append(line[3:])
        return new, changed


def last_error(store: NoteStore) -> str:
    return _SAVED.read_or_default(store.root).error


def _committed_by_us(top: Path) -> set[str]:
    """Our notes and views in the last commit, wherever the memory folder was then."""
    marks = ("-e", """^["']*vaultmem["']* *:""", "-e", "note.vaultmem ==", "-e", r"^/\* vaultmem:")
    try:
        found = run_git(top, "grep", "--files-with-matches", "-z", *marks, "HEAD")
    except GitError:  # none, or no commit yet
        return set()
    return {
        path.removeprefix("HEAD:") for path in found.split("\0") if path.endswith((".md", ".base", ".css"))
    }
