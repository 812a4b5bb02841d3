"""Forgetting: the one thing that rewrites evidence, and the one change that cannot be undone."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from vaultmem.errors import StorageError
from vaultmem.forgetting import credentials
from vaultmem.forgetting.erasing import Eraser
from vaultmem.forgetting.leftovers import leftovers_of
from vaultmem.forgetting.planning import Plan, plan_for, plan_for_credentials, plan_for_following
from vaultmem.forgetting.purging import Purger
from vaultmem.notes import fields, forgotten
from vaultmem.notes.store import NoteStore, id_in_link, record_mark
from vaultmem.reports import Forgetting, Leftover
from vaultmem.search.index import Index
from vaultmem.storage import state
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem
from vaultmem.storage.relinking import linked_from, redirect_links, unlink_notes
from vaultmem.storage.saved import Saved
from vaultmem.text import digest, shorten
from vaultmem.translation import labelled, term, tr

_FOLLOWED = Saved(state.FOLLOWED, dict[str, str])

log = logging.getLogger("vaultmem")


def report(plan: Plan, remaining: Iterable[str] = (), leftovers: Iterable[Leftover] = ()) -> Forgetting:
    removed = [message for message in plan.messages if (message.key or message.id) in plan.keys]
    cut = [message for message in plan.messages if message not in removed]
    texts = {note.id: fields.read_text(note.body) for note in plan.notes.values()} | plan.observations
    return Forgetting(
        found=not plan.is_empty or bool(plan.deleted_before),
        deleted=tuple(plan.notes),
        observations=tuple((name, shorten(text, 60)) for name, text in plan.observations.items()),
        messages_removed=tuple((m.id, labelled(term(m.role), shorten(m.text, 60))) for m in removed),
        messages_cut=tuple(
            (m.id, labelled(term(m.role), " … ".join(plan.phrases.excerpts(m.text)))) for m in cut
        ),
        summaries=(*(note.id for note in plan.emptied.values()), *plan.untitled),
        scrubbed=tuple(path for path in plan.scrubbed if path not in plan.emptied),
        renamed=tuple(plan.renamed),
        kept=tuple(plan.left),
        remaining=tuple(remaining),
        besides=tuple((name, shorten(texts.get(name, ""), 60), why) for name, why in plan.reasons.items()),
        thinned=tuple(note.id for note in plan.thinned.values() if note.id),
        leftovers=tuple(leftovers),
    )


def preview(store: NoteStore, target: str, *, as_text: bool = False, words: Sequence[str] = ()) -> Forgetting:
    plan = plan_for(store, target, as_text=as_text, words=words)
    return report(plan, leftovers=leftovers_of(store, plan))


def forget(
    store: NoteStore, index: Index, target: str, *, as_text: bool = False, words: Sequence[str] = ()
) -> Forgetting:
    with store.writer.locked():
        with store.change("forget") as change:
            plan = plan_for(store, target, as_text=as_text, words=words)
            leftovers = leftovers_of(store, plan)
            _carry_out(store, change, plan, store.words["forgotten"])
            _note(store, change, plan)
        held = _clear_state(store, index, plan, set(change.staged))
        _note_followed(store)
    return replace(report(plan, _still_holding(store, plan), leftovers), held=held)


def _still_holding(store: NoteStore, plan: Plan) -> Iterator[str]:
    """A note that cannot be read may hold it too."""
    if not plan.phrases.texts:
        return
    for path in dict.fromkeys([*store.catalog.paths(), *store.catalog.unread()]):
        with suppress(StorageError):
            if not plan.phrases.are_in(f"{path}\n{store.writer.peek(path)}"):
                continue
        yield path


def _note_followed(store: NoteStore) -> None:
    with suppress(OSError):  # it only saves looking again
        _FOLLOWED.write(store.root, {"digest": store.catalog.derived(forgotten.TYPE, _digest_of)})


def redact_stored(store: NoteStore, index: Index) -> int:
    """Returns the number of notes that were changed."""
    with store.writer.locked():
        with store.change("redact") as change:
            plan = plan_for_credentials(store)
            _carry_out(store, change, plan, credentials.MARKER)
        _warn_of(_clear_state(store, index, plan, set(change.staged)))
    return sum(content is not None for content in change.staged.values())


def follow_other_machines(store: NoteStore, index: Index) -> None:
    """Forgetting wins: take out what a sync has brought back, and what was made of it here meanwhile."""
    names = (mark.partition(" ")[0] for mark in store.forgotten_marks)
    has_come_back = any(store.has_come_back(note) for name in names for note in store.catalog.holding(name))
    if not has_come_back and (
        len(store.catalog.of_type("counters")) < 2 or not store.catalog.of_type(forgotten.TYPE)
    ):
        return
    latest = store.catalog.derived(forgotten.TYPE, _digest_of)
    if not has_come_back and _FOLLOWED.read(store.root).get("digest") == latest:
        return
    with store.writer.locked():
        with store.writer.change("forget") as change:
            store.require_writable()
            plan = plan_for_following(store)
            _carry_out(store, change, plan, store.words["forgotten"])
            _mend_old_names(store, change)
            if any(not store.was_forgotten(name) for name in plan.ids):
                _note(store, change, plan)
        _warn_of(_clear_state(store, index, plan, set(change.staged)))
    _note_followed(store)


def _digest_of(notes: list[NoteInfo]) -> str:
    return digest(
        *sorted({item for note in notes for key in ("ids", "keys", "changes") for item in note.items(key)})
    )


def _mend_old_names(store: NoteStore, change: ChangeSet) -> None:
    """A link that was made offline has the name, and so the words, that the other machine has since taken away."""
    gone, moved = {}, {}
    for note in store.catalog.entries():
        for target in linked_from(note):
            name, holder = id_in_link(target), store.follow(target, note.path)
            if not holder and store.was_forgotten(name):
                gone[f"{target}.md"] = name
            elif holder and stem(holder.path) == name and not store.catalog.named(target):
                moved[f"{target}.md"] = holder.path
    unlink_notes(store.catalog, change, gone)
    redirect_links(store.catalog, change, moved)


def _carry_out(store: NoteStore, change: ChangeSet, plan: Plan, marker: str) -> None:
    change.is_private = True
    Eraser(store, change, plan, marker).run()
    store.writer.journal.purge({*change.staged, *plan.ids, *plan.gone, *plan.untitled}, plan.phrases.are_in)


def _note(store: NoteStore, change: ChangeSet, plan: Plan) -> None:
    sources = [source for note in plan.notes.values() if (source := note.text("source"))]
    marks = [record_mark(note) for note in plan.notes.values() if note.id]
    forgotten.note(store, change, plan.ids, plan.phrases.texts, sources, sorted(plan.keys), marks)


def _clear_state(store: NoteStore, index: Index, plan: Plan, paths: set[str]) -> tuple[str, ...]:
    """Returns the files that another program kept from being cleared."""
    held = Purger(store, index, plan, paths).run()
    store.catalog.catch_up()
    store.catalog.save()
    return tuple(map(str, held))


def _warn_of(held: Sequence[str]) -> None:
    if held:
        log.warning("%s", about_held(held))


def about_held(held: Iterable[str]) -> str:
    return tr(
        "Another program is using these files, so they may still hold the text. Delete them once it has "
        "let go: {files}",
        files=", ".join(held),
    )
