"""Settings and the persona. The form is generated from the declaration of settings.

A result with `errors` means that nothing was saved.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vaultmem import folder_lists
from vaultmem.errors import InputError
from vaultmem.interfaces.settings_page.page import Json, Page
from vaultmem.memory.caller import OWNER
from vaultmem.operations import companion, maintenance, settings
from vaultmem.settings import Setting, declared, setting_named
from vaultmem.translation import tr
from vaultmem.typed_paths import expanded

COMMON = (
    "language",
    "extraction",
    "excluded_directories",
    "bound_directories",
    "shared_folders",
    "companion_folders",
    "worker_model",
    "daily_tokens",
    "portrait",
    "auto_compaction",
    "git_commits",
)
"""The settings that are shown at once, in this order. The others are folded away, and knobs are not shown."""

_LONGEST_ONE_LINE_FIELD = 200


def describe(page: Page, _given: Json) -> Json:
    """Give the form: every setting and field of the persona, with its value and wording."""
    written = companion.read_persona(page.vault, OWNER)
    wording = settings.wording_in(page.language, "wording")
    chosen = settings.current(page.vault, OWNER)
    changed = settings.changed(page.vault, OWNER)
    rows = [_field(page, each, getattr(chosen, key), key in changed) for key, each in declared().items()]
    labels = wording["fields"]
    persona = [
        {
            "name": name,
            "label": labels[name],
            "value": written.fields[name],
            "long": most > _LONGEST_ONE_LINE_FIELD,
        }
        for name, most in companion.PERSONA_LIMITS.items()
    ]
    return {
        "vault": str(page.vault.path),
        "words": page.words["page"],
        "groups": page.words["groups"],
        "settings": rows,
        "common": COMMON,
        "persona": persona,
        "placeholder": wording["persona"]["placeholder"],
        "unplaced": written.unplaced,
    }


def _field(page: Page, setting: Setting, value: object, is_set: bool) -> Json:
    in_english = setting.label, setting.description
    label, description = page.words["settings"].get(setting.name, in_english)
    return {
        "name": setting.name,
        "group": setting.group,
        "is_knob": setting.is_knob,
        "type": setting.schema.get("type"),
        "choices": [[value, page.words["choices"][value]] for value in setting.choices],
        "label": label,
        "description": description,
        "value": value,
        "text": folder_lists.as_typed(value) if isinstance(value, tuple) else str(value),
        "default": setting.default,
        "is_set": is_set,
        "offered": _offered(page, setting),
        "warnings": settings.entry_warnings(page.vault, OWNER, setting.name),
    }


def _offered(page: Page, setting: Setting) -> list[Json]:
    """List the folders that a click adds to a field, each with the line that stands for it there."""
    if setting.name not in settings.NOTE_FOLDERS:
        return []
    folders = settings.own_folders(page.vault, OWNER)
    return [{"name": folder, "line": folder_lists.as_typed([folder])} for folder in folders]


def save(page: Page, given: Json) -> Json:
    """Save `settings` and `persona`, which are values by name. A setting of null is reset."""
    values = _object(given, "settings")
    fields = _object(given, "persona")
    errors = {}
    for name, value in values.items():
        if problem := _setting_problem(page, name, value):
            errors[name] = problem
    for name, text in fields.items():
        if problem := _persona_problem(page, name, text):
            errors[name] = problem
    if errors:
        return {"errors": errors}
    settings.configure(page.vault, OWNER, values, fields)
    return describe(page, {})


def _setting_problem(page: Page, name: str, value: object) -> str:
    """Say why a setting cannot take this value. The text is empty if it can."""
    setting = setting_named(name)
    if value is None:
        return ""
    try:
        setting.parse(value)
    except InputError:
        expected = page.words["expected"]
        wording: str = expected.get(setting.schema.get("type"), expected["other"])
        return wording.format(least=setting.schema.get("minimum"), most=setting.schema.get("maximum"))
    return ""


def _persona_problem(page: Page, name: str, text: object) -> str:
    """Say why a field of the persona cannot take this text. The text is empty if it can."""
    most = companion.PERSONA_LIMITS.get(name, 0)
    is_field = name == companion.field_named(name)
    if is_field and isinstance(text, str) and len(text.strip()) <= most:
        return ""
    wording: str = page.words["expected"]["short"]
    return wording.format(most=most)


def split_card(page: Page, given: Json) -> Json:
    notices = companion.import_card(page.vault, OWNER, str(given.get("card", "")))
    return describe(page, {}) | {"card_notices": notices}


def move(page: Page, given: Json) -> Json:
    target = Path(expanded(str(given.get("vault", "")).strip().strip('"')))
    if not target.is_absolute():
        return {"errors": {"vault": page.words["expected"]["path"]}}
    moved = maintenance.move(page.vault, OWNER, target)
    return {"files": moved.files, "message": moved.message}


def _object(given: Json, key: str) -> Mapping[str, Any]:
    found = given.get(key, {})
    if not isinstance(found, dict):
        raise InputError(tr("“{key}” must be an object of values by name.", key=key))
    return found
