"""The persona, the portrait and the relation as text, for every door."""

from vaultmem.companion import modes, persona, portrait, relation, voice
from vaultmem.notes import records
from vaultmem.notes.scopes import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.text import one_line


def of_persona(store: NoteStore) -> str:
    written = persona.read(store)
    written["name"] = (
        written["name"] or f"{store.words['persona']['placeholder']} (a placeholder; fill it in)"
    )
    return "\n".join(f"{name}: {text}".rstrip() for name, text in written.items())


def of_portrait(store: NoteStore, scope: str | None) -> str:
    """With the last changes. A scope of None shows the private fields beside the others."""
    seen = (
        portrait.as_seen_in(store, scope)
        if scope
        else {k: text for k, text in portrait.read(store).items() if text}
    )
    lines = [f"{name}: {text}" for name, text in seen.items()] or ["There is no portrait yet."]
    changes = [entry for entry in portrait.changes(store) if scope is None or entry.scope in (GLOBAL, scope)]
    for entry in reversed(changes[-portrait.RECENT_CHANGES :]):
        before, after = (one_line(entry.fields.get(name, "")) for name in ("before", "after"))
        cited = [records.cited_id(store, link, entry.note.path) for link in entry.note.items("sources")]
        grounds = ", ".join(cited) or f"by the {entry.note.text('by')}"
        what = f"{entry.id} {records.minute(entry.created)} {entry.note.text('field')}"
        lines.append(f"{what}: “{before}” → “{after}” ({grounds})")
    return "\n".join(lines)


def of_relation(store: NoteStore, scope: str) -> str:
    if not store.settings.tact or not modes.is_personal(store.settings, scope):
        return ""
    found = relation.as_seen_in(store, scope)
    return "\n".join(
        [
            f"familiarity {found.familiarity:.2f}, tension {found.tension:.2f}, tolerance {found.tolerance:.2f}",
            *(f"open: {item.id} {item.text}" for item in found.dropped),
            *(f"stance: {entry.id} {entry.text}" for entry in found.stances),
            *(f"{each.manner}: {each.id} {each.remark}" for each in found.reactions[-3:]),
        ]
    )


def of_voice(store: NoteStore, scope: str) -> str:
    return "\n".join(f"voice: {one_line(sample)}" for sample in voice.samples(store, scope))
