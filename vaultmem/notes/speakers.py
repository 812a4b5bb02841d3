"""What a transcript calls those who speak in it."""

from functools import cache

from vaultmem.notes import fields
from vaultmem.notes.callouts import find_callouts
from vaultmem.notes.messages import ASSISTANT, USER
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.inert import to_label
from vaultmem.translation import LANGUAGES

MAX_CHARACTERS = 40

_PERSONA_FIELDS = {USER: "address", ASSISTANT: "name"}


def labels_in(store: NoteStore, scope: str) -> dict[str, str]:
    """Give each role's label. In a companion session, the two who talk have the names in the persona."""
    labels = dict(store.words["roles"])
    persona = store.single("persona") if scope == COMPANION else None
    if persona:
        for role, name in persona.view(_names_in).items():
            labels[role] = to_label(store.clean(name))[:MAX_CHARACTERS].strip() or labels[role]
    return labels


def name_on(block: str) -> str:
    """Give the name that a message's block has as its label, or nothing if that is only a role."""
    for callout, _ in find_callouts(block + "\n"):
        label = callout.title.partition(" · ")[0]
        return "" if label in _role_labels() else label
    return ""


@cache
def _role_labels() -> set[str]:
    return {label for language in LANGUAGES for label in templates.wording(language)["roles"].values()}


def _names_in(persona: NoteInfo) -> dict[str, str]:
    written = fields.read_fields(persona.body)
    return {role: written.get(field, "") for role, field in _PERSONA_FIELDS.items()}
