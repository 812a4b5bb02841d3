"""The memory folder: its settings, and what every kind of record needs in order to be written and found."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.notes import known_settings, restrictions, times
from vaultmem.notes.order import InOrder
from vaultmem.notes.order import unambiguous as unambiguous
from vaultmem.notes.schema import COMPANION, FORMAT_VERSION, GLOBAL
from vaultmem.settings import Settings, Value, setting_named, stored_name
from vaultmem.storage import home, ids, links, templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet, VaultWriter
from vaultmem.storage.parsing import Values, render_note
from vaultmem.storage.root import EVERYTHING, within
from vaultmem.translation import LANGUAGES as LANGUAGES
from vaultmem.translation import listed, marked, sentences, tr, tr_stored

T = TypeVar("T")


class NoteStore:
    def __init__(self, writer: VaultWriter) -> None:
        self.writer = writer
        self.root = writer.root
        self.catalog = writer.catalog
        self.merge_conflicts: Callable[[], None] = lambda: None
        """Settles what a sync has left. It runs before each change, and whoever opens the vault supplies it."""
        self._in_force: tuple[list[NoteInfo], Settings] | None = None
        writer.after_commit = self._keep_own_settings

    def now(self) -> datetime:
        return self.writer.clock().replace(microsecond=0)

    def local(self, time: datetime) -> datetime:
        """Give a time from the journal, which keeps no offset, in this machine's zone."""
        return time.astimezone(self.now().tzinfo)

    def single(self, note_type: str) -> NoteInfo | None:
        """Give the note of a type that a vault has one of. Copies made by sync tools have longer names."""
        shared = (note for note in self.catalog.of_type(note_type) if not note.text("block"))
        return min(shared, key=lambda e: (len(e.path), e.path), default=None)

    @property
    def settings(self) -> Settings:
        """The settings in force. While the note is missing, doubled or in doubt, the stricter ones hold."""
        with self.catalog.mutex:
            notes = self.catalog.derived("settings", _shortest_first)
            if not self._in_force or self._in_force[0] is not notes:
                is_on_disk = not any(self.catalog.is_staged(note.path) for note in notes)
                self._in_force = notes, known_settings.in_force(self.root, notes, is_on_disk=is_on_disk)
            return self._in_force[1]

    def _keep_own_settings(self, change: ChangeSet) -> None:
        """Take what this machine has written as meant, even an undo, which takes stamps out."""
        note = self.single("settings") if change.staged else None
        if note and not note.problem and note.path in change.staged:
            known_settings.keep(self.root, note, is_own=True)
            self._in_force = None

    def lost_restrictions(self) -> dict[str, Value]:
        """Give the restrictions that a sync has taken out of the settings note. They are still in force."""
        note = self.single("settings")
        if not note or note.problem:
            return {}
        is_as_written = restrictions.values_in(note.properties) == {
            name: getattr(self.settings, name) for name in restrictions.NAMES
        }
        if is_as_written and not self.catalog.is_staged(note.path):
            return {}
        return known_settings.lost_in(self.root, note)

    @property
    def words(self) -> dict[str, Any]:
        return templates.wording(self.settings.language)

    def render(self, template: str, /, **values: object) -> str:
        return templates.render(self.settings.language, template, **values)

    def unreadable(self, folder: str) -> Iterator[StorageError]:
        """Give an error for each folder and note at or below `folder` that cannot be opened just now."""
        yield from self.root.unlistable(folder)
        yield from (error for path, error in self.catalog.unread().items() if within(path, folder))
        yield from map(_not_downloaded, self.root.placeholders(folder))

    def why_no_settings(self) -> StorageError | None:
        """Give the cause if no settings note is found, but an empty file or a placeholder is in its place."""
        counters = self.single("counters")
        certain = [known_settings.read(self.root).path]
        usual = []
        for words in map(templates.wording, LANGUAGES):
            name = f"{words['names']['settings']}.md"
            usual.append(posixpath.join(words["folders"]["top"], name))
            if counters:
                certain.append(posixpath.join(posixpath.dirname(counters.path), name))
        for path in filter(None, [*certain, *usual]):
            folder = posixpath.dirname(path)
            if any(self.root.unlistable(folder)):
                continue  # which is the cause, and callers name it
            if path in self.root.placeholders(folder):
                return _not_downloaded(path)
            if error := self.catalog.unread().get(path):
                return error
            is_there = (self.root.disk_path / path).is_file()
            if is_there and (path in certain or not self.writer.peek(path).strip()):
                advice = tr(
                    "Wait for your sync or restore the file. Or delete it and run `vaultmem init`, "
                    "which keeps the restrictions that this computer last saw."
                )
                return StorageError(sentences([str(_emptied(path)), advice]))
        return None

    def require_writable(self) -> NoteInfo:
        """Give the settings note, which marks the memory folder, or raise if this version may not write there."""
        note = self._settings_on_disk()
        if not note:
            if error := self.why_no_settings():
                raise StorageError(sentences([str(error), tr("Nothing is written meanwhile.")]))
            if error := next(self.unreadable(EVERYTHING), None):
                advice = tr("The memory folder may be there. Run `vaultmem init` only if you have none yet.")
                raise StorageError(sentences([str(error), advice]))
            if self.single("counters") and (path := known_settings.read(self.root).path):
                raise StorageError(
                    tr(
                        "{path} is missing, so nothing is written. Wait for your sync, or run `vaultmem init`, "
                        "which keeps the restrictions that this computer last saw.",
                        path=path,
                    )
                )
            raise StorageError(
                tr("{path} has no memory folder; run `vaultmem init` to make one.", path=self.root.path)
            )
        moved = home.present_place(self.root.path)
        if moved != self.root.path:
            raise StorageError(
                tr(
                    "This memory has moved to {moved}. To write here again, run `vaultmem init` on it.",
                    moved=moved,
                )
            )
        if note.problem:
            raise StorageError(
                tr(
                    "Nothing is written until {path} is mended: {problem}.",
                    path=note.path,
                    problem=tr_stored(note.problem),
                )
            )
        written_format = note.number("format", default=FORMAT_VERSION + 1)  # a newer one may be no number
        if note.text("format") and written_format > FORMAT_VERSION:
            raise StorageError(
                tr(
                    "This vault has format {found}, from a newer vaultmem; this one writes format {format_version}, "
                    "so upgrade it before writing here.",
                    found=note.text("format"),
                    format_version=FORMAT_VERSION,
                )
            )
        return note

    def _settings_on_disk(self) -> NoteInfo | None:
        """Give the settings note as it is now, looking through the whole vault if it has moved."""
        if known := self.single("settings"):
            self.catalog.refresh([known.path])
        if not self.single("settings"):
            self.catalog.refresh([EVERYTHING])
        return self.single("settings")

    @property
    def folder_language(self) -> str:
        """The language of the folders' names. It is chosen at `init` for good, so that no folder is split."""
        language = (self.single("settings") or self.require_writable()).text("folder_language")
        return language if language in LANGUAGES else "en"

    def folder(self, name: str = "") -> str:
        """Give the memory folder, or the folder in it for one kind of note."""
        top = posixpath.dirname((self.single("settings") or self.require_writable()).path)
        return posixpath.join(top, templates.wording(self.folder_language)["folders"][name]) if name else top

    @contextmanager
    def change(self, cause: str) -> Iterator[ChangeSet]:
        """Open a change set, once what a sync has left is merged, or join the one that is open."""
        self.merge_conflicts()
        with self.writer.change(cause) as change:
            if not change.staged:
                self.require_writable()
            yield change

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Open a change set whose writes are seen inside the block, and then dropped."""
        with self.writer.change("dry run") as change:
            change.is_dry_run = True
            self.require_writable()
            yield

    def configure(self, given: Mapping[str, object]) -> dict[str, Value]:
        """Set all of these or none. None resets one."""
        chosen = [(setting_named(name), value) for name, value in given.items()]
        values = {s.name: s.default if value is None else s.parse(value) for s, value in chosen}
        with self.change(marked("settings: {names}", names=", ".join(values))) as change:
            note = self.require_writable()
            _ = self.settings  # which notices an edit by hand
            stored = {
                stored_name(note.properties, s.name): None if value is None else values[s.name]
                for s, value in chosen
            }
            # So that two machines' settings can be merged by which of them changed what.
            by_hand = known_settings.read(self.root).by_hand
            stamps = restrictions.stamped(note.properties, values, self.writer.clock(), by_hand)
            change.edit(note.path, {**stored, "changes": stamps})
        return values

    def is_set(self, name: str) -> bool:
        note = self.single("settings")
        return bool(note and note.text(stored_name(note.properties, name)))

    def clean(self, text: str) -> str:
        """Hide the credentials in a text. All text from outside passes through here before it is written."""
        from vaultmem.redaction.credentials import redact  # slow to import, and only writers need it

        return redact(text) if self.settings.redact_credentials else text

    def checked(self, text: str, what: str, limit: int) -> str:
        """Trim and clean a text that a person or a model gave for a field. Raise if it is empty or too long."""
        text = text.replace("\r\n", "\n").strip()
        if not text:
            raise InputError(tr("{what} cannot be empty.", what=what))
        if len(text) > limit:
            raise InputError(
                tr(
                    "{what} can have at most {limit:,} characters, and this has {count:,}.",
                    what=what,
                    limit=limit,
                    count=len(text),
                )
            )
        return self.clean(text)

    def create(self, change: ChangeSet, folder: str, name: str, properties: Values, body: str) -> str:
        path = change.free_path(folder, name)
        change.write(path, render_note(properties, body))
        return path

    def ensure(self, change: ChangeSet, note_type: str) -> NoteInfo:
        """Give the note of a type that a vault has one of, made from its template if it is missing."""
        if not self.single(note_type):
            body = self.render(f"notes/{note_type}.md")
            name = templates.wording(self.folder_language)["names"][note_type]
            self.create(change, self.folder(), name, {"vaultmem": note_type}, body)
        note = self.single(note_type)
        assert note
        return note

    @cached_property
    def machine(self) -> str:
        return home.machine()

    def highest(self, series: str, block: int = 0) -> int:
        """Give the highest number issued in a block. A note counts them too, so that an id outlives its note."""
        counters = (note for note in self.catalog.of_type("counters") if note.number("block") == block)
        counted = [note.number(ids.SERIES[series]) for note in counters]
        return max([block, self.catalog.highest(series, block), *counted])

    def local_id(self, record_id: str) -> str:
        """Turn an id from whale-pal, such as `wp:M-003`, into the id that it has here. Leave any other."""
        prefix, _, rest = unicodedata.normalize("NFKC", record_id).strip().partition(":")
        if prefix.lower() != ids.IMPORTED_PREFIX or not (old := ids.numbered(rest)):
            return record_id
        alias = f"{ids.IMPORTED_PREFIX}:{old.note}"
        found = [e.id for e in self.catalog.of_type(ids.SERIES[old.series]) if e.text("imported_as") == alias]
        if not found:
            raise NotFoundError(tr("{alias} was never imported, or is gone.", alias=alias))
        if len(found) > 1:
            raise NotFoundError(
                tr("{alias} names more than one import: {found}.", alias=alias, found=listed(found))
            )
        return found[0] + (f".{old.message}" if old.message else "")

    def was_forgotten(self, record_id: str) -> bool:
        return record_id in self.forgotten_ids

    @property
    def forgotten_ids(self) -> set[str]:
        return self.catalog.derived("forgotten", _ids_in)

    def has_come_back(self, note: NoteInfo) -> bool:
        """Tell whether a note was forgotten, and a sync has brought another machine's copy."""
        return record_mark(note) in self.forgotten_marks

    @property
    def forgotten_marks(self) -> set[str]:
        return self.catalog.derived("forgotten", _marks_in)

    def find(self, record_id: str) -> NoteInfo:
        """Give the one note that holds an id, checked against the disk, or raise an error that says why not."""
        wanted = ids.numbered(self.local_id(record_id))
        if not wanted or wanted.message is not None:
            raise InputError(tr("{record_id} is not the id of a note.", record_id=ids.canonical(record_id)))
        self.catalog.refresh([note.path for note in self.catalog.holding(wanted.note)])
        if len(self.catalog.holding(wanted.note)) != 1:
            self.catalog.refresh([EVERYTHING])
        holders = [note for note in self.catalog.holding(wanted.note) if not self.has_come_back(note)]
        if len(holders) > 1:
            paths = listed(sorted(note.path for note in holders), " and ")
            raise StorageError(
                tr(
                    "{wanted} is held by more than one note: {paths}. Run `vaultmem doctor`.",
                    wanted=wanted,
                    paths=paths,
                )
            )
        if not holders:
            raise NotFoundError(self._absence(wanted))
        if holders[0].problem:
            raise StorageError(
                tr(
                    "{wanted} is in {path}, but {problem}.",
                    wanted=wanted,
                    path=holders[0].path,
                    problem=tr_stored(holders[0].problem),
                )
            )
        return holders[0]

    def _absence(self, wanted: ids.NumberedId) -> str:
        if self.was_forgotten(wanted.note):
            return tr("{wanted} was forgotten.", wanted=wanted)
        if self.was_deleted(wanted):
            for error in self.root.unlistable(self.folder()):
                raise error  # the note may be there
            for path, error in self.catalog.unread().items():
                if within(path, self.folder()):
                    raise error
            return tr("{wanted} was deleted from the vault.", wanted=wanted)
        return tr("{wanted} was never issued.", wanted=wanted)

    def was_deleted(self, wanted: ids.NumberedId) -> bool:
        """Tell whether an id was issued, and its note is gone without having been forgotten.

        Raises if a sync has left only a placeholder or an empty file of it.
        """
        unused = " ".join(gap for note in self.catalog.of_type("counters") for gap in note.items("unused"))
        gaps = re.findall(rf"{wanted.series} (\d+) (\d+)", unused)
        was_skipped = any(int(first) <= wanted.number <= int(last) for first, last in gaps)
        block = ids.block_of(wanted.number)
        was_issued = block < wanted.number <= self.highest(wanted.series, block) and not was_skipped
        if not was_issued or self.catalog.holding(wanted.note) or self.was_forgotten(wanted.note):
            return False
        folder = self.folder()
        for path in sorted(self.root.placeholders(folder), key=id_in_link, reverse=True):
            if id_in_link(path) in (wanted.note, ""):  # one that the person has renamed may be any
                raise _not_downloaded(path)
        for path in self.catalog.others_in(folder):
            if id_in_link(path) == wanted.note and not self.writer.peek(path).strip():
                raise _emptied(path)
        return True

    def readable(self, note_type: str) -> list[NoteInfo]:
        """List the sound notes of a type, oldest id first. `doctor` reports the others."""
        with self.catalog.mutex:
            return self.catalog.following(note_type, InOrder).readable

    def unambiguous(self, note_type: str) -> list[NoteInfo]:
        """List the readable notes whose id no other has. The list is shared, and is a new one after a change."""
        with self.catalog.mutex:
            return self.catalog.following(note_type, InOrder).unambiguous

    def views(self, note_type: str, build: Callable[[NoteInfo], T]) -> list[T]:
        """List a view of each unambiguous note. The list is shared, and is a new one after a change."""
        with self.catalog.mutex:
            return self.catalog.following(note_type, InOrder).views(build)

    def follow(self, link: str, origin: str) -> NoteInfo | None:
        """Give our note behind a link. Only Obsidian mends links on a rename, so the id in it is tried too."""
        target = links.Link.parse(link).target
        path = links.resolve(target, origin, [note.path for note in self.catalog.named(target)])
        if path:
            return self.catalog.at(path)
        holders = self.catalog.holding(id_in_link(link))
        return holders[0] if len(holders) == 1 else None

    def id_behind(self, link: str, origin: str) -> str:
        note = self.follow(link, origin)
        return (note.id or note.of) if note else id_in_link(link)


def id_in_link(link: str) -> str:
    return str(ids.numbered(links.stem(links.Link.parse(link).target).partition(" ")[0]) or "")


def note_scope(note: NoteInfo) -> str:
    written = note.scope
    return written.lower() if written.lower() in (GLOBAL, COMPANION) else written or GLOBAL


def identity(note_type: str, record_id: str, was: str = "") -> Values:
    """Give the properties that every note with an id starts with.

    The alias lets Obsidian find it by id. `was` is its id in whale-pal.
    """
    imported = f"{ids.IMPORTED_PREFIX}:{was}" if was else None
    aliases = [record_id, imported] if imported else [record_id]
    return {"vaultmem": note_type, "id": record_id, "aliases": aliases, "imported_as": imported}


def record_mark(note: NoteInfo) -> str:
    """Give a record's id with its time, which tells apart two records that were given one id."""
    return f"{note.id} {times.created(note).timestamp():.0f}"


def _ids_in(notes: list[NoteInfo]) -> set[str]:
    return {name for note in notes for name in note.items("ids")}


def _marks_in(notes: list[NoteInfo]) -> set[str]:
    return {mark for note in notes for mark in note.items("records")}


def _shortest_first(notes: list[NoteInfo]) -> list[NoteInfo]:
    return sorted(notes, key=lambda note: (len(note.path), note.path))


def _not_downloaded(path: str) -> StorageError:
    return StorageError(
        tr("iCloud has left only a placeholder of {path}. Keep the vault's folder downloaded.", path=path)
    )


def _emptied(path: str) -> StorageError:
    return StorageError(tr("{path} is empty or has lost its properties.", path=path))
