"""Making the memory folder."""

import posixpath

from vaultmem.notes import known_settings, page_upkeep, pages, restrictions
from vaultmem.notes.schema import FORMAT_VERSION
from vaultmem.notes.store import LANGUAGES, NoteStore
from vaultmem.settings import declared
from vaultmem.storage import templates
from vaultmem.storage.parsing import Values


def set_up(store: NoteStore, language: str = "en") -> bool:
    """Create whatever is missing. Returns whether the memory folder is new; an old one keeps its language."""
    if store.single("settings"):
        store.merge_conflicts()  # a sync may have doubled its properties
    with store.writer.change("init") as change:
        is_new = store.single("settings") is None
        if is_new:
            words = templates.wording(language)
            counters = store.single("counters")  # still there if only the settings note was deleted
            folder = posixpath.dirname(counters.path) if counters else words["folders"]["top"]
            _require_absent(store, folder)
            properties: Values = {
                "vaultmem": "settings",
                "format": FORMAT_VERSION,
                "folder_language": language,
                "language": language,
                **_known_restrictions(store),
            }
            body = templates.render(language, "notes/settings.md")
            store.create(change, folder, words["names"]["settings"], properties, body)
        store.require_writable()
        for note_type in ("persona", "portrait"):
            store.ensure(change, note_type)
        counters = store.ensure(change, "counters")
        if is_new and not counters.text("machine"):
            change.edit(counters.path, {"machine": store.machine})
        pages.update(store)
    while page_upkeep.keep_up(store):
        pass
    return is_new


def _known_restrictions(store: NoteStore) -> Values:
    """Give the restrictions of a settings note that is gone, with their stamps. No folder is shared again."""
    known = known_settings.read(store.root).properties
    kept = {
        name: value
        for name, value in restrictions.values_in(known).items()
        if restrictions.stricter(name, declared()[name].default, value) != declared()[name].default
    }
    return {**kept, "changes": restrictions.stamps_in(known) or None}


def _require_absent(store: NoteStore, folder: str) -> None:
    """Raise if the settings may be there but cannot be read. A closed folder elsewhere is no obstacle."""
    if error := store.why_no_settings():
        raise error
    usual = (templates.wording(language)["folders"]["top"] for language in LANGUAGES)
    for place in (folder, *usual):
        if error := next(store.unreadable(place), None):
            raise error
