"""Settings and the persona. The form is generated from the declaration of settings.

A result with `errors` means that nothing was saved.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vaultmem import folder_lists
from vaultmem.errors import InputError
from vaultmem.interfaces.settings_page import setting_words
from vaultmem.interfaces.settings_page.page import Json, Page
from vaultmem.memory.caller import OWNER
from vaultmem.operations import companion, maintenance, settings, undoing
from vaultmem.settings import Setting, declared, setting_named
from vaultmem.translation import tr
from vaultmem.typed_paths import expanded, unwrapped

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
    mistakes = setting_words.bad_values(page)
    rows = [
        _field(page, each, getattr(chosen, key), key in changed, mistakes.get(key, ""))
        for key, each in declared().items()
    ]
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


def _field(page: Page, setting: Setting, value: object, is_set: bool, mistake: str) -> Json:
    label, *described = page.words["settings"][setting.name]
    warnings = settings.entry_warnings(page.vault, OWNER, setting.name)
    return {
        "name": setting.name,
        "group": setting.group,
        "is_knob": setting.is_knob,
        "type": setting.schema.get("type"),
        "choices": [[value, page.words["choices"][value]] for value in setting.choices],
        "label": label,
        "description": described[0] if described else setting.description,
        "value": value,
        "text": folder_lists.as_typed(value) if isinstance(value, tuple) else str(value),
        "summary": setting_words.with_value(page, setting, value),
        "default": setting.default,
        "is_set": is_set,
        "offered": _offered(page, setting),
        "warnings": [mistake] if mistake else warnings,
    }


def _offered(page: Page, setting: Setting) -> list[Json]:
    """List the folders that a click adds to a field, each with the line that stands for it there."""
    if setting.name not in settings.NOTE_FOLDERS:
        return []
    folders = settings.own_folders(page.vault, OWNER)
    return [{"name": folder, "line": folder_lists.as_typed([folder])} for folder in folders]


def save(page: Page, given: Json) -> Json:
    """Save `settings` and `persona`, which are values by name. A setting of null is reset.

    `seen` may have both again, as the form gave them. What has changed since then is not overwritten.
    """
    seen = _object(given, "seen")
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
    message = setting_words.about_save(page, values, fields)
    with undoing.noting_change(page.vault) as written:
        settings.configure(
            page.vault,
            OWNER,
            values,
            fields,
            seen_values=_object(seen, "settings"),
            seen_fields=_object(seen, "persona"),
        )
    change = written.change if message else None  # the same value again only renews its time of change
    return describe(page, {}) | {"message": message, "change": change}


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
    """Fill the persona from `card`. `seen` is as for `save`."""
    seen = _object(_object(given, "seen"), "persona")
    with undoing.noting_change(page.vault) as written:
        adopted = companion.import_card(page.vault, OWNER, str(given.get("card", "")), seen)
    message = setting_words.about_card(page, adopted)
    return describe(page, {}) | {
        "message": message,
        "change": written.change,
        "filled": adopted.filled,
        "card_notices": adopted.notices,
    }


def move(page: Page, given: Json) -> Json:
    target = Path(expanded(unwrapped(str(given.get("vault", "")))))
    if not target.is_absolute():
        return {"errors": {"vault": page.words["expected"]["path"]}}
    moved = maintenance.move(page.vault, OWNER, target)
    return {"files": moved.files, "message": moved.message}


def _object(given: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    found = given.get(key, {})
    if not isinstance(found, dict):
        raise InputError(tr("“{key}” must be an object of values by name.", key=key))
    return found
