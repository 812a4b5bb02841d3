"""Moving the memory to another vault. The source is never changed."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaultmem.errors import InputError, StorageError
from vaultmem.notes.store import NoteStore
from vaultmem.storage import files, home, state
from vaultmem.storage.catalog import Catalog
from vaultmem.storage.root import EVERYTHING, VaultFolder, is_hidden, within
from vaultmem.translation import counted, listed, reason_for, tr
from vaultmem.typed_paths import expanded

_COPIES_NAMED = 10


@dataclass(frozen=True, slots=True)
class Move:
    files: int
    folder: Path
    message: str
    """What has moved, what has stayed, and how to move back."""


def move(store: NoteStore, destination: Path) -> Move:
    """Copy the memory folder into another vault, verify the copy, and switch to it."""
    target = Path(expanded(destination)).resolve()
    with store.writer.locked():
        store.require_writable()
        store.catalog.refresh([EVERYTHING])
        folder = store.folder() or store.words["folders"]["top"]
        _check_target(store, target, folder)
        copies = _copies(store)
        _copy_into_place(store.root.disk_path, copies, files.extended(target), folder)
        try:
            _carry_state(store.root, VaultFolder(target))
            home.note_move(store.root.path, target)
        except OSError as error:
            raise StorageError(
                tr(
                    "The notes were copied to {target} and verified, but switching to them failed ({reason}). The "
                    "old vault is still the one in use; delete the copy before trying again.",
                    target=target / folder,
                    reason=reason_for(error),
                )
            ) from error
    message = _about_the_move(store, list(copies), target / folder)
    return Move(len(copies), target / folder, message)


def _about_the_move(store: NoteStore, copied: list[str], new_folder: Path) -> str:
    """Say what was copied, what stays, and how to move back. Only what was copied may be called deletable."""
    vault = store.root.path
    folder = store.folder()
    strays = [path for path in copied if not folder or not within(path, folder)]
    old_copies = [str(vault / path) for path in filter(None, [folder, *strays])]
    if len(old_copies) > _COPIES_NAMED:
        old_copies[_COPIES_NAMED:] = [counted(len(old_copies) - _COPIES_NAMED, "other")]
    shared = dict.fromkeys([*store.settings.shared_folders, *store.settings.companion_folders])
    left_behind = [name for name in shared if not folder or not within(name, folder)]
    lines = [
        tr(
            "Copied and verified {files} in {folder}. That vault is now in use, by DSH too.",
            files=counted(len(copied), "file"),
            folder=new_folder,
        ),
        tr("Only the memory was copied. Your own notes stay in {vault}, so keep that folder.", vault=vault),
    ]
    if left_behind:
        lines.append(
            tr(
                "Your shared folders ({folders}) stay there too. The model cannot read them until you copy "
                "them into the new vault.",
                folders=listed(left_behind),
            )
        )
    lines += [
        tr(
            "Only the memory's old copy ({paths}) can be deleted. It is no longer used.",
            paths=listed(old_copies),
        ),
        tr('To move back, delete that old copy, and then run: vaultmem move "{vault}"', vault=vault),
    ]
    return "\n".join(lines)


def _check_target(store: NoteStore, target: Path, folder: str) -> None:
    """Refuse a target that cannot take the memory folder."""
    unchanged = tr("Nothing was changed.")
    if target.is_relative_to(store.root.path) or store.root.path.is_relative_to(target):
        raise InputError(
            tr("{target} overlaps the present vault. {unchanged}", target=target, unchanged=unchanged)
        )
    can_be_made = not target.exists() and target.parent.is_dir()
    if not target.is_dir() and not can_be_made:
        raise InputError(
            tr(
                "{target} is not a folder, and cannot be made one. {unchanged}",
                target=target,
                unchanged=unchanged,
            )
        )
    if (target / folder).exists():
        raise InputError(
            tr("{target} exists already. {unchanged}", target=target / folder, unchanged=unchanged)
        )
    ours = Catalog(VaultFolder(target)).entries() if target.is_dir() else []
    if ours:
        raise InputError(
            tr(
                "{target} has vaultmem's notes already, such as {path}. {unchanged}",
                target=target,
                path=ours[0].path,
                unchanged=unchanged,
            )
        )


def _copies(store: NoteStore) -> dict[str, str]:
    """Map each file to its path in the new folder. A stray note keeps its whole path, so links resolve."""
    folder = store.folder()
    root = store.root.disk_path
    if not folder:
        return {note.path: note.path for note in store.catalog.entries()}
    inside = [file.relative_to(root).as_posix() for file in (root / folder).rglob("*") if file.is_file()]
    inside += [path for path in store.catalog.paths() if within(path, folder)]  # also behind links
    copies = {path: path.removeprefix(f"{folder}/") for path in inside if not is_hidden(path)}
    strays = [note.path for note in store.catalog.entries() if not within(note.path, folder)]
    return copies | {path: path for path in strays}


def _sha256(file: Path) -> bytes:
    with files.retry_if_locked(lambda: file.open("rb")) as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _copy_and_verify(source: Path, copies: dict[str, str], folder: Path) -> None:
    for path, name in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        files.write_new(folder / name, files.retry_if_locked((source / path).read_bytes))
    for path, name in copies.items():
        if _sha256(source / path) != _sha256(folder / name):
            raise StorageError(tr("the copy of {path} differs from it", path=path))
    for made in {(folder / name).parent for name in copies.values()}:
        files.flush_folder(made)


def _copy_into_place(source: Path, copies: dict[str, str], target: Path, folder: str) -> None:
    """Copy into a temporary folder and rename that, so that the memory folder appears whole or not at all."""
    was_there = target.exists()
    staging = target / files.temporary_name()
    try:
        _copy_and_verify(source, copies, staging)
        (target / folder).parent.mkdir(parents=True, exist_ok=True)
        files.rename(staging, target / folder)
    except (OSError, StorageError) as error:
        shutil.rmtree(staging, ignore_errors=True)
        if not was_there:
            with suppress(OSError):
                target.rmdir()
        left = tr("Nothing was changed")
        if staging.exists():
            left = tr("A partial copy could not be removed from {staging}", staging=staging)
        raise StorageError(
            tr("The move failed: {error}. {left}, and the old vault is still in use.", error=error, left=left)
        ) from error
    files.flush_folder(target)


def _carry_state(old: VaultFolder, new: VaultFolder) -> None:
    """Copy the per-user files that move with the memory."""
    for file in state.OF_A_VAULT:
        if not file.moves:
            continue
        for path in file.existing(old.state):
            copy = new.state / path.name
            if not path.is_dir():
                shutil.copyfile(path, copy)
                continue
            if copy.exists():  # left by a memory that was there once; two journals must not mix
                shutil.rmtree(copy)
            shutil.copytree(path, copy)
