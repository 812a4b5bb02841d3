"""Forgetting: the one thing that rewrites evidence, and the one change that cannot be undone."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from vaultmem.errors import StorageError
from vaultmem.forgetting import credentials, followed
from vaultmem.forgetting.erasing import Eraser
from vaultmem.forgetting.leftovers import leftovers_of
from vaultmem.forgetting.plan import KEEPING_NONE, Keeping, Plan
from vaultmem.forgetting.planning import plan_for, plan_for_credentials, plan_for_following
from vaultmem.forgetting.purging import Purger
from vaultmem.forgetting.purging import about_held as about_held
from vaultmem.forgetting.reporting import report
from vaultmem.notes import fingerprints, forgotten
from vaultmem.notes.store import NoteStore, id_in_link, record_mark
from vaultmem.reports import Forgetting
from vaultmem.search.index import Index
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem
from vaultmem.storage.relinking import linked_from, redirect_links, unlink_notes
from vaultmem.storage.root import EVERYTHING

log = logging.getLogger("vaultmem")


def preview(
    store: NoteStore,
    target: str,
    *,
    as_text: bool = False,
    words: Sequence[str] = (),
    keeping: Keeping = KEEPING_NONE,
) -> Forgetting:
    """Say what `forget` would do."""
    plan = plan_for(store, target, as_text=as_text, words=words, keeping=keeping)
    return report(store, plan, leftovers_of(store, plan))


def forget(
    store: NoteStore,
    index: Index,
    target: str,
    *,
    as_text: bool = False,
    words: Sequence[str] = (),
    keeping: Keeping = KEEPING_NONE,
) -> Forgetting:
    """Remove an id or a text from the vault, and then from the per-user state."""
    with store.writer.locked():
        # The stack closes last, so that a commit which fails takes the fingerprints back.
        with ExitStack() as stack, store.change("forget") as change:
            plan = plan_for(store, target, as_text=as_text, words=words, keeping=keeping)
            done = report(store, plan, leftovers_of(store, plan))
            was_behind = followed.is_behind(store)
            Eraser(store, change, plan, store.words["forgotten"]).run()
            _list_as_forgotten(store, change, plan)
            stack.enter_context(fingerprints.adding(store, plan.phrases.texts))
            purging_for = followed.latest(store)
        held = Purger(store, index, plan, change.staged).run()
        if not was_behind:
            followed.note_purged(store, purging_for)
    return replace(done, remaining=_still_holding(store, plan), held=tuple(held))


def redact_stored(store: NoteStore, index: Index) -> int:
    """Cut every password and key out of the vault and the per-user state. Return how many notes changed."""
    with store.writer.locked():
        with store.change("redact") as change:
            plan = plan_for_credentials(store)
            Eraser(store, change, plan, credentials.MARKER).run()
        _warn_of(Purger(store, index, plan, change.staged).run())
    return sum(content is not None for content in change.staged.values())


def follow_other_machines(store: NoteStore, index: Index) -> None:
    """Take out what was forgotten elsewhere: what a sync has brought back, and what was made of it here."""
    if not followed.has_something_to_follow(store):
        return
    with store.writer.locked():
        store.catalog.refresh([EVERYTHING])
        if not followed.has_something_to_follow(store):  # another process held the lock, and has done it
            return
        knows_the_words = not followed.is_behind(store)
        with ExitStack() as stack, store.writer.change("forget") as change:
            store.require_writable()
            plan = plan_for_following(store)
            Eraser(store, change, plan, store.words["forgotten"]).run()
            _mend_old_names(store, change)
            if not store.forgotten_ids.issuperset(plan.ids):
                _list_as_forgotten(store, change, plan)
                stack.enter_context(fingerprints.adding(store, plan.phrases.texts))
            purging_for = followed.latest(store)
        _warn_of(Purger(store, index, plan, change.staged, knows_the_words=knows_the_words).run())
        followed.note_purged(store, purging_for)


def _mend_old_names(store: NoteStore, change: ChangeSet) -> None:
    """Mend the links made offline, which have the names, and so the words, that have since been taken away."""
    gone = {}
    moved = {}
    for note in store.catalog.entries():
        for target in linked_from(note):
            name = id_in_link(target)
            holder = store.follow(target, note.path)
            if not holder and store.was_forgotten(name):
                gone[f"{target}.md"] = name
            elif holder and stem(holder.path) == name and not store.catalog.named(target):
                moved[f"{target}.md"] = holder.path
    unlink_notes(store.catalog, change, gone)
    redirect_links(store.catalog, change, moved)


def _list_as_forgotten(store: NoteStore, change: ChangeSet, plan: Plan) -> None:
    sources = [note.text("source") for note in plan.notes.values() if note.text("source")]
    marks = [record_mark(note) for note in plan.notes.values() if note.id]
    forgotten.note(
        store,
        change,
        ids=plan.ids,
        sources=sources,
        keys=sorted(plan.keys),
        marks=marks,
        whole=plan.whole,
        spared=sorted(plan.spared),
    )


def _still_holding(store: NoteStore, plan: Plan) -> tuple[str, ...]:
    """List the notes that still hold a phrase, or that cannot be read and so may."""
    if not plan.phrases.texts:
        return ()
    holding = []
    for path in dict.fromkeys([*store.catalog.paths(), *store.catalog.unread()]):
        try:
            may_hold_it = plan.phrases.are_in(f"{path}\n{store.writer.peek(path)}")
        except StorageError:
            may_hold_it = True
        if may_hold_it:
            holding.append(path)
    return tuple(holding)


def _warn_of(held: Sequence[str]) -> None:
    if held:
        log.warning("%s", about_held(held))
