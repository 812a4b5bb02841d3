"""Working out which subjects' pages go, besides those whose name holds a phrase."""

from vaultmem.forgetting.plan import Plan
from vaultmem.notes import subjects
from vaultmem.notes.store import NoteStore
from vaultmem.notes.subjects import key_of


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
