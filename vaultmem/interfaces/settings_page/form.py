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

COMMON = (
    "language",
    "extraction",
    "excluded_directories",
    "bound_directories",
    "shared_folders",
    "worker_model",
    "daily_tokens",
    "portrait",
    "auto_compaction",
    "git_commits",
)
"""Shown at once, in this order. The others are folded away."""


def describe(page: Page, _given: Json) -> Json:
    written = companion.read_persona(page.vault, OWNER)
    wording = settings.wording_in(page.language, "wording")
    chosen, changed = settings.current(page.vault, OWNER), settings.changed(page.vault, OWNER)
    rows = [_field(page, each, getattr(chosen, key), key in changed) for key, each in declared().items()]
    labels = wording["fields"]
    persona = [
        {"name": name, "label": labels[name], "value": written.fields[name], "long": most > 200}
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
    in_english = setting.label, setting.schema["description"]
    label, description = page.words["settings"].get(setting.name, in_english)
    return {
        "name": setting.name,
        "group": setting.schema["group"],
        "type": setting.schema.get("type"),
        "choices": [[value, page.words["choices"][value]] for value in setting.choices],
        "label": label,
        "description": description,
        "value": value,
        "text": folder_lists.as_typed(value) if isinstance(value, tuple) else str(value),
        "default": setting.default,
        "is_set": is_set,
        "warnings": settings.entry_warnings(page.vault, OWNER, setting.name),
    }


def save(page: Page, given: Json) -> Json:
    """`settings` and `persona` are values by name. A setting of null is reset."""
    values, fields = _object(given, "settings"), _object(given, "persona")
    errors = {name: problem for name, value in values.items() if (problem := _problem(page, name, value))}
    for name, text in fields.items():
        most = companion.PERSONA_LIMITS.get(name, 0)
        if name != companion.field_named(name) or not isinstance(text, str) or len(text.strip()) > most:
            errors[name] = page.words["expected"]["short"].format(most=most)
    if errors:
        return {"errors": errors}
    settings.configure(page.vault, OWNER, values, fields)
    return describe(page, {})


def _problem(page: Page, name: str, value: object) -> str:
    setting = setting_named(name)
    try:
        if value is not None:
            setting.parse(value)
    except InputError:
        schema, expected = setting.schema, page.words["expected"]
        wording: str = expected.get(schema.get("type"), expected["other"])
        return wording.format(least=schema.get("minimum"), most=schema.get("maximum"))
    return ""


def split_card(page: Page, given: Json) -> Json:
    notices = companion.import_card(page.vault, OWNER, str(given.get("card", "")))
    return describe(page, {}) | {"card_notices": notices}


def move(page: Page, given: Json) -> Json:
    target = Path(str(given.get("vault", "")).strip().strip('"')).expanduser()
    if not target.is_absolute():
        return {"errors": {"vault": page.words["expected"]["path"]}}
    return {"files": maintenance.move(page.vault, OWNER, target).files}


def _object(given: Json, key: str) -> Mapping[str, Any]:
    if not isinstance(found := given.get(key, {}), dict):
        raise InputError(tr("“{key}” must be an object of values by name.", key=key))
    return found
