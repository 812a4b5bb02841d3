"""Working out which subjects' pages and aliases go, besides those that hold a phrase."""

from collections.abc import Iterator
from contextlib import suppress

from vaultmem.errors import VaultmemError
from vaultmem.forgetting.plan import Plan
from vaultmem.notes import memories, records, subjects
from vaultmem.notes.phrases import Phrases
from vaultmem.notes.store import NoteStore
from vaultmem.notes.subjects import key_of
from vaultmem.storage.catalog import NoteInfo


def find_pages(store: NoteStore, plan: Plan) -> None:
    """Enter in the plan each page that loses its last memory, or whose name is a phrase as a file name spells it."""
    notes = store.readable("memory")
    used_before = subjects.in_use(store, notes)
    used_after = subjects.in_use(store, (note for note in notes if note.path not in plan.notes))
    names = {key_of(subjects.name_from(text)) for text in plan.phrases.texts}
    for page in subjects.everything(store):
        path = page.note.path
        # A memory that was deleted by hand no longer says which page was its own.
        may_have_been_used = path in used_before or (plan.deleted_before and not page.has_additions)
        if (may_have_been_used and path not in used_after) or key_of(page.name) in names:
            plan.notes[path] = page.note


def find_aliases(store: NoteStore, plan: Plan) -> None:
    """Enter in the plan each alias of the model's that is in what goes, and in nothing that its subject keeps."""
    texts = [memory.text for memory in memories.everything(store) if memory.note.path in plan.notes]
    texts += [message.text for message in plan.messages if plan.removes_whole(message)]
    going = "\n".join(texts)
    for page in subjects.everything(store):
        offered = page.note.items("offered")
        learned = {alias for alias in page.aliases if subjects.offer_mark(alias) in offered}
        in_doubt = {alias for alias in learned if Phrases([alias]).are_in(going)}
        if not in_doubt or page.note.path in plan.notes:
            continue
        for text in _staying_texts(store, plan, page.note):
            in_doubt = {alias for alias in in_doubt if not Phrases([alias]).are_in(text)}
            if not in_doubt:
                break
        if in_doubt:
            plan.aliases[page.note.path] = in_doubt


def _staying_texts(store: NoteStore, plan: Plan, page: NoteInfo) -> Iterator[str]:
    """Give the texts of the memories that stay under a page, and of the messages that they cite."""
    for note in store.readable("memory"):
        if note.path not in plan.notes and page.path in subjects.in_use(store, [note]):
            with suppress(VaultmemError):  # one that cannot be read vouches for no name
                record = records.read(store, note.id)
                yield record.text
                yield from (source.text for source in record.sources if source.id not in plan.gone)
