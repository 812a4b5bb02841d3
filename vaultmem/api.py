"""The Python API."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Self, TypedDict, Unpack

from vaultmem import reports
from vaultmem.errors import StorageError
from vaultmem.folder_lists import full_path
from vaultmem.memory.caller import OWNER, Caller
from vaultmem.operations import (
    archive,
    importing,
    ledger,
    maintenance,
    memories,
    reading,
    search,
    sharing,
    status,
    subjects,
)
from vaultmem.operations.labels import GivenTime, Labels
from vaultmem.operations.search import Filters
from vaultmem.operations.vault import OpenVault
from vaultmem.session import operations as session_operations
from vaultmem.translation import tr
from vaultmem.values import Hit, Record

StrPath = str | os.PathLike[str]
Day = date | str | None


class Narrowing(TypedDict, total=False):
    """The filters of a search. A `date` counts as that whole day. A `datetime` as `until` is exclusive."""

    type: str | None
    role: str | None
    since: date | None
    until: date | None
    period: str | None
    kind: str | None
    status: str | None


class Timing(TypedDict, total=False):
    """The parts of a memory's time. One that is left out or None stays as it is, and "none" takes it off."""

    date: Day
    repeat: str | None
    lunar: str | None
    until: Day


def _given(time: Timing) -> GivenTime:
    return GivenTime(**{name: None if value is None else str(value) for name, value in time.items()})


class VaultMemory:
    """An open vault. Get one from `vaultmem.open`."""

    def __init__(self, vault: OpenVault) -> None:
        self._vault = vault
        self._is_open = True

    @property
    def _owner(self) -> tuple[OpenVault, Caller]:
        if not self._is_open:
            raise StorageError(tr("This vault has been closed."))
        return self._vault, OWNER

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._vault.close()
        self._is_open = False

    def search(self, query: str, limit: int = 10, **filters: Unpack[Narrowing]) -> list[Hit]:
        """Search in Obsidian's syntax, with all terms required."""
        return search.search(*self._owner, query, limit, self._filters(**filters)).hits

    def recall(self, question: str, limit: int = 10, **filters: Unpack[Narrowing]) -> list[Hit]:
        """Find the best matches for a question in plain language, which has no syntax."""
        return search.recall(*self._owner, question, limit, self._filters(**filters)).hits

    def newest(self, limit: int = 10, offset: int = 0, **filters: Unpack[Narrowing]) -> list[Hit]:
        """List whatever passes the filters, newest first."""
        return search.newest(*self._owner, limit, self._filters(**filters), offset).hits

    def _filters(
        self,
        type: str | None = None,
        role: str | None = None,
        since: date | None = None,
        until: date | None = None,
        period: str | None = None,
        kind: str | None = None,
        status: str | None = None,
    ) -> Filters:
        types = (type,) if type else ()
        return search.filters_for(
            self._vault, types, role, since, until, period=period, kind=kind, status=status
        )

    def read(self, id: str) -> Record:
        """Read the record with this id, or all that is known of the person or topic with this name.

        Raises `NotFoundError`, with the reason, if an id has no record.
        """
        return subjects.read_id_or_name(*self._owner, id)

    def subjects(self) -> list[reports.SubjectSummary]:
        """List the people and topics that memories are about, those with the most memories first."""
        return subjects.summaries(*self._owner)

    def why(self, id: str) -> reports.Explanation:
        """Explain a record: its evidence, what has happened to it, and a memory's strength."""
        return reading.explain(*self._owner, id)

    def context(self, message: str, directory: StrPath | None = None) -> reports.Context:
        """Show what a new session would be given with this first message, by default in the current directory."""
        return session_operations.context(*self._owner, message, full_path(directory or "."))

    def dropped(self) -> list[reports.Dropped]:
        """List what the model reported lately but was not kept, each with the reason."""
        return status.dropped(*self._owner)

    def remember(
        self,
        text: str,
        kind: str = "fact",
        keywords: Sequence[str] = (),
        *,
        scope: str = "global",
        importance: str | None = None,
        about: Sequence[str] = (),
        **time: Unpack[Timing],
    ) -> Record:
        """Write a new memory, or give the one that says just that."""
        labels = Labels(importance, about or None, _given(time))
        return memories.remember(*self._owner, text, kind, scope, keywords=keywords, labels=labels)

    def set_importance(self, id: str, importance: str) -> Record:
        """Say how much a memory matters: `core`, `useful` or `passing`."""
        return memories.revise(*self._owner, id, "label", labels=Labels(importance=importance)).after

    def set_about(self, id: str, names: Sequence[str]) -> Record:
        """File a memory under up to two people or topics, in place of those that it has."""
        return memories.revise(*self._owner, id, "label", labels=Labels(about=names)).after

    def set_time(self, id: str, **time: Unpack[Timing]) -> Record:
        """Change when a memory happens, how it repeats or when it ends."""
        return memories.revise(*self._owner, id, "label", labels=Labels(time=_given(time))).after

    def correct(self, id: str, text: str, **time: Unpack[Timing]) -> Record:
        """Replace a memory, and give the new one that supersedes it."""
        return memories.revise(*self._owner, id, "correct", text, labels=Labels(time=_given(time))).after

    def finish(self, id: str, reason: str = "") -> Record:
        """Mark a memory as done, as the command `close` does."""
        return memories.revise(*self._owner, id, "close", reason=reason).after

    def reopen(self, id: str) -> Record:
        """Put a done or dormant memory in use again."""
        return memories.revise(*self._owner, id, "reopen").after

    def pin(self, id: str) -> Record:
        """Make a memory an anchor, which is always in the prompt."""
        return memories.revise(*self._owner, id, "pin").after

    def unpin(self, id: str, reason: str) -> Record:
        """Remove an anchor. The reason goes in the ledger."""
        return memories.revise(*self._owner, id, "unpin", reason=reason).after

    def share(self, id: str) -> Record:
        """Let work sessions know a private memory. The shared one has a new id."""
        return sharing.share(*self._owner, id)

    def unshare(self, id: str) -> Record:
        """Make a memory private, with all its versions."""
        return sharing.unshare(*self._owner, id)

    def ledger_add(
        self,
        text: str,
        kind: str | None = None,
        *,
        fields: Mapping[str, str] | None = None,
        follows: str | None = None,
    ) -> Record:
        """Write a ledger entry. `follows` is the earlier entry that it completes or corrects."""
        return ledger.add(*self._owner, text, kind, fields, follows)

    def loose_ends(self) -> list[reports.LooseEnd]:
        """List the ledger entries that still lack the field that closes them."""
        return ledger.loose_ends(*self._owner)

    def batches(self) -> list[reports.Batch]:
        """List the archive's batches, newest first."""
        return archive.batches(*self._owner)

    def cards(self, id: str) -> list[reports.Card]:
        """List a batch's cards."""
        return archive.cards(*self._owner, id)

    def original(self, id: str) -> list[Record]:
        """List the messages that a card or a batch stands for."""
        return archive.original(*self._owner, id)

    def roll_back(self, id: str) -> reports.Batch:
        """Move a batch to the trash folder."""
        return archive.roll_back(*self._owner, id)

    def restore(self, id: str) -> reports.Batch:
        """Bring a rolled-back batch back."""
        return archive.restore(*self._owner, id)

    def import_chat(
        self,
        file: StrPath,
        *,
        fields: Mapping[str, str] | None = None,
        by_day: bool = False,
        scope: str | None = None,
        preview: bool = False,
    ) -> reports.ChatImport:
        """Import a chat log, or an export of DeepSeek, ChatGPT or Claude (the ZIP, its folder or a JSON file)."""
        return importing.import_chat(
            *self._owner, Path(file), fields, by_day=by_day, scope=scope, preview=preview
        )

    def import_whale_pal(
        self, data: StrPath | None = None, *, notes: StrPath | None = None, preview: bool = False
    ) -> reports.WhalePalImport:
        """Import whale-pal's data, by default from where DSH keeps it."""
        data = Path(data) if data else None
        notes = Path(notes) if notes else None
        return importing.import_whale_pal(*self._owner, data, None, notes, preview=preview)

    def history(self, id: str | None = None) -> list[reports.Change]:
        """List the changes made from this machine, newest first: all, or those to one id."""
        return maintenance.changes(*self._owner, id)

    def undo(self, target: str | int | None = None) -> reports.Change:
        """Undo the last change, the change with a number, or the last change to one id."""
        return maintenance.undo(*self._owner, None if target is None else str(target))

    def forget(
        self,
        target: str,
        *,
        as_text: bool = False,
        words: Sequence[str] = (),
        keep: Sequence[str] = (),
        keep_others: bool = False,
        preview: bool = False,
    ) -> reports.Forgetting:
        """Remove an id or a text for good. With `preview`, only say what would go.

        Other memories from the same messages go too, but for those in `keep`, or all with `keep_others`.
        """
        keeping = maintenance.Keeping([keep] if isinstance(keep, str) else keep, keep_others)
        return maintenance.forget(
            *self._owner, target, as_text=as_text, words=words, keeping=keeping, preview=preview
        )

    def status(self) -> reports.Status:
        """Report how learning is going, what it costs, and how full each cap is."""
        return status.status(*self._owner)


def open(path: StrPath | None = None, *, watch: bool = False) -> VaultMemory:
    """Open a vault: by default `$VAULTMEM_VAULT`, else the one that `vaultmem init` last set up.

    It is current as of opening, and shows its own writes at once. With `watch` it follows other changes too.
    """
    vault = OpenVault(path)
    if watch:
        vault.watch()
    return VaultMemory(vault)
