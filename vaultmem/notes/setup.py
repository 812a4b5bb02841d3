"""Making the memory folder."""

import posixpath

from vaultmem.notes.schema import FORMAT_VERSION
from vaultmem.notes.store import NoteStore
from vaultmem.storage import templates
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.parsing import Values


def set_up(store: NoteStore, language: str = "en") -> bool:
    """Create whatever is missing. Returns whether the memory folder is new; an old one keeps its language."""
    with store.writer.change("init") as change:
        is_new = store.single("settings") is None
        if is_new:
            words = templates.wording(language)
            counters = store.single("counters")  # still there if only the settings note was deleted
            folder = posixpath.dirname(counters.path) if counters else words["folders"]["top"]
            properties: Values = {
                "vaultmem": "settings",
                "format": FORMAT_VERSION,
                "folder_language": language,
                "language": language,
            }
            body = templates.render(language, "notes/settings.md")
            store.create(change, folder, words["names"]["settings"], properties, body)
        store.require_writable()
        for note_type in ("persona", "portrait"):
            store.ensure(change, note_type)
        if (counters := store.ensure(change, "counters")) and is_new and not counters.text("machine"):
            change.edit(counters.path, {"machine": store.machine})
        _add_home(store, change)
    return is_new


def _add_home(store: NoteStore, change: ChangeSet) -> None:
    """In the language of the folders, since it links to them by name."""
    language = store.folder_language
    words = templates.wording(language)
    for name in ("memories", "sessions", "ledger", "archive"):
        path = f"{store.folder('views')}/{words['folders'][name]}.base"
        if change.content(path) is None:
            change.write(path, templates.render(language, f"views/{name}.base"))
    if not store.single("home"):
        body = templates.render(language, "notes/home.md", folder=f"{store.folder()}/".lstrip("/"))
        store.create(change, store.folder(), words["names"]["home"], {"vaultmem": "home"}, body)
