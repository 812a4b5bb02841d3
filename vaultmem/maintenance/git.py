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
MAX_CAUSES = 30
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")
_UNTRACKED = "??"
_DELETED = " D"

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
    """Commits in the background. It takes no lock of the vault, so git can never hold up a write."""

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
        """Commit if `git_minutes` have passed, or at once after a new portrait."""
        store = self._store
        last = _SAVED.read(store.root)
        folder = store.root.path / store.folder()
        if not store.settings.git_commits or not _is_in_repository(folder):
            return
        latest_portrait = [entry.id for entry in ledger.of_kind(store, "portrait")][-1:]
        has_new_portrait = latest_portrait != last.portrait
        now = store.now().timestamp()
        is_too_soon = 0 <= now - last.time < store.settings.git_minutes * 60
        if is_too_soon and not has_new_portrait:
            return
        subject = "vaultmem: save memory"
        if has_new_portrait and latest_portrait:
            subject = f"vaultmem: new portrait ({latest_portrait[0]})"
        latest_change = max(store.writer.journal.numbers(), default=0)
        commit = _LastCommit(now, latest_portrait, latest_change)
        try:
            self._commit(folder, f"{subject}\n\n{self._causes_after(last.change)}")
        except (GitError, OSError) as error:
            log.warning("%s", error)
            commit.change = last.change
            commit.error = str(error)
        _SAVED.write(store.root, commit)

    def _causes_after(self, change_number: int) -> str:
        """List the causes of the later changes. They hold ids and no text, as `forget` cannot reach a commit."""
        journal = self._store.writer.journal
        records = [journal.read(number) for number in journal.numbers() if number > change_number]
        counts = Counter(record.cause for record in records if record)
        lines = []
        for cause, count in counts.most_common(MAX_CAUSES):
            lines.append(f"- {cause} ({count} times)" if count > 1 else f"- {cause}")
        return "\n".join(lines) or "- edits in the vault"

    def _commit(self, folder: Path, message: str) -> None:
        places = run_git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir")
        top, git_folder = map(Path, places.splitlines())
        if any((git_folder / name).exists() for name in _IN_PROGRESS):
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
        """List our untracked paths and our changed ones. What has anything staged is the person's work."""
        status = run_git(top, "status", "--porcelain", "-z", "-uall", "--no-renames")
        lines = [line for line in status.split("\0") if line]
        has_deletions = any(line.startswith(_DELETED) for line in lines)
        were_ours = _committed_by_us(top) if has_deletions else set()
        root = self._store.root.path
        new = []
        changed = []
        for line in lines:
            code = line[:2]
            path = line[3:]
            file = (top / path).resolve()
            is_staged = code[0] not in " ?"
            if is_staged or not file.is_relative_to(root):
                continue
            is_ours = path in were_ours if code == _DELETED else self._is_ours(file.relative_to(root))
            if is_ours and code == _UNTRACKED:
                new.append(path)
            elif is_ours:
                changed.append(path)
        return new, changed

    def _is_ours(self, in_vault: Path) -> bool:
        """Tell whether a file is one of our notes or views."""
        path = in_vault.as_posix()
        if self._store.catalog.at(path):
            return True
        folder = self._store.folder()
        is_view = path.endswith((".base", f"/{pages.SNIPPET}"))
        return is_view and bool(folder) and within(path, folder)


def last_error(store: NoteStore) -> str:
    """Give the reason why the last commit failed, if it did."""
    return _SAVED.read_or_default(store.root).error


def _is_in_repository(folder: Path) -> bool:
    return any((place / ".git").exists() for place in (folder, *folder.parents))


def _committed_by_us(top: Path) -> set[str]:
    """Find our notes and views in the last commit, wherever the memory folder was then."""
    marks = ("-e", """^["']*vaultmem["']* *:""", "-e", "note.vaultmem ==", "-e", r"^/\* vaultmem:")
    try:
        found = run_git(top, "grep", "--files-with-matches", "-z", *marks, "HEAD")
    except GitError:  # none, or no commit yet
        return set()
    paths = [path.removeprefix("HEAD:") for path in found.split("\0")]
    return {path for path in paths if path.endswith((".md", ".base", ".css"))}
