"""Committing our own notes, if the memory folder is in a git repository already."""

import logging
import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from vaultmem.errors import VaultmemError
from vaultmem.notes import ledger
from vaultmem.notes.store import NoteStore
from vaultmem.storage import home
from vaultmem.storage.root import within

TICK_SECONDS = 5
GIT_SECONDS = 60
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")

log = logging.getLogger("vaultmem")


class GitError(VaultmemError):
    pass


def _git(folder: Path, *arguments: str, paths: Sequence[str] | None = None) -> str:
    from_input = () if paths is None else ("--pathspec-from-file=-", "--pathspec-file-nul")
    command = ["git", "--literal-pathspecs", "--no-optional-locks", *arguments, *from_input]
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=flags
    ) as process:
        try:
            output, complaint = process.communicate(b"\0".join(map(os.fsencode, paths or ())), GIT_SECONDS)
        except subprocess.TimeoutExpired as error:
            process.terminate()  # not killed, so that git removes its lock
            raise GitError(f"git {arguments[0]} took over {GIT_SECONDS} s") from error
    if process.returncode:
        raise GitError(f"git {arguments[0]} failed: {(complaint or output).decode(errors='replace').strip()}")
    return output.decode("utf-8", "surrogateescape")


class Committer:
    """It takes no lock of the vault, so git can never hold up a write."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._state_file = store.root.state / "git.json"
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
        store, state = self._store, home.read_state(self._state_file)
        folder = store.root.path / store.folder()
        places = (folder, *folder.parents)
        if not store.settings.git_commits or not any((place / ".git").exists() for place in places):
            return
        portraits = [entry.id for entry in ledger.of_kind(store, "portrait")]
        is_portrayed, now = portraits[-1:] != state.get("portrait", []), store.now().timestamp()
        if not is_portrayed and now - state.get("time", 0) < store.settings.git_minutes * 60:
            return
        latest = max(store.writer.journal.numbers(), default=0)
        done = {"time": now, "portrait": portraits[-1:], "change": latest}
        try:
            portrait = portraits[-1] if is_portrayed and portraits else ""
            self._commit(folder, self._message(state.get("change", 0), portrait))
        except (GitError, OSError) as error:
            log.warning("%s", error)
            done |= {"change": state.get("change", 0), "error": str(error)}
        home.write_state(self._state_file, done)

    def _message(self, after: int, portrait: str) -> str:
        """Causes and ids, but no text: `forget` cannot reach a commit."""
        journal = self._store.writer.journal
        causes = Counter(record.cause for n in journal.numbers() if n > after and (record := journal.read(n)))
        lines = [f"- {cause}" + (f" ({n} times)" if n > 1 else "") for cause, n in causes.most_common(30)]
        subject = f"vaultmem: new portrait ({portrait})" if portrait else "vaultmem: save memory"
        return "\n".join([subject, "", *(lines or ["- edits in the vault"])])

    def _commit(self, folder: Path, message: str) -> None:
        places = _git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir")
        top, private = map(Path, places.splitlines())
        if any((private / name).exists() for name in _IN_PROGRESS):
            raise GitError("a merge or rebase is under way")
        if _git(folder, "branch", "--show-current").strip() == "":
            raise GitError("no branch is checked out")
        new, changed = self._our_changes(top)
        if not new and not changed:
            return
        # `--only` commits just these paths, and leaves whatever else is staged as it is.
        if new:
            _git(top, "add", "--intent-to-add", paths=new)
        try:
            _git(top, "commit", "--only", "--quiet", "--message", message, paths=new + changed)
        except GitError:
            if new:
                _git(top, "rm", "--cached", "--quiet", "--force", paths=new)
            raise

    def _our_changes(self, top: Path) -> tuple[list[str], list[str]]:
        """Untracked and changed paths. One that has anything staged is the person's work in hand."""
        store, new, changed = self._store, list[str](), list[str]()
        status = _git(top, "status", "--porcelain", "-z", "-uall", "--no-renames")
        for line in filter(None, status.split("\0")):
            state, file = line[:2], (top / line[3:]).resolve()
            if state[0] not in " ?" or not file.is_relative_to(store.root.path):
                continue
            path = file.relative_to(store.root.path).as_posix()
            is_in_folder = bool(store.folder()) and within(path, store.folder())
            is_deleted = is_in_folder and state[1] == "D"
            was_ours = is_deleted and "\nvaultmem:" in _git(top, "show", f"HEAD:{line[3:]}")
            if store.catalog.at(path) or was_ours or (is_in_folder and path.endswith(".base")):
                (new if state == "??" else changed).append(line[3:])
        return new, changed


def last_error(store: NoteStore) -> str:
    return str(home.read_state(store.root.state / "git.json").get("error", ""))
