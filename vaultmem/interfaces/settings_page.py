"""What the settings page shows and saves, as plain data. The form is generated from the declaration of settings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from vaultmem.errors import InputError
from vaultmem.memory.caller import OWNER
from vaultmem.operations import companion, maintenance, memories, settings, status
from vaultmem.session.manager import SessionManager
from vaultmem.settings import Setting, declared, setting_named
from vaultmem.text import shorten

Json = dict[str, Any]

LISTED_MEMORIES = 8
SOURCE_CHARACTERS = 240


class SettingsPage:
    """Each public method answers one request. A result with `errors` means that nothing was saved."""

    def __init__(self, manager: SessionManager, language: str) -> None:
        self._manager = manager
        self._asker = manager.runtime.vault, OWNER
        self._language = language if language in settings.LANGUAGES else "en"
        self._words = settings.wording_in(self._language, "page")

    def health(self, _given: Json) -> Json:
        settings.require_writable(*self._asker)
        return {"ok": True, "warnings": self._manager.runtime.warnings}

    def status(self, _given: Json) -> Json:
        runtime = self._manager.runtime
        found: Json = msgspec.to_builtins(status.status(*self._asker))
        return found | {
            "open_sessions": self._manager.open_sessions,
            "worker": runtime.learner.state,
            "last_error": runtime.last_error or found["last_failure"],
            "warnings": runtime.warnings,
        }

    def form(self, _given: Json) -> Json:
        written = companion.read_persona(*self._asker)
        wording = settings.wording_in(self._language, "wording")
        chosen, changed = settings.current(*self._asker), settings.changed(*self._asker)
        rows = [self._field(each, getattr(chosen, key), key in changed) for key, each in declared().items()]
        labels = wording["fields"]
        persona = [
            {"name": name, "label": labels[name], "value": written.fields[name], "long": most > 200}
            for name, most in companion.PERSONA_LIMITS.items()
        ]
        return {
            "vault": str(self._asker[0].path),
            "words": self._words["page"],
            "groups": self._words["groups"],
            "settings": rows,
            "persona": persona,
            "placeholder": wording["persona"]["placeholder"],
            "unplaced": written.unplaced,
        }

    def _field(self, setting: Setting, value: object, is_set: bool) -> Json:
        in_english = setting.label, setting.schema["description"]
        label, description = self._words["settings"].get(setting.name, in_english)
        return {
            "name": setting.name,
            "group": setting.schema["group"],
            "type": setting.schema.get("type"),
            "choices": [[value, self._words["choices"][value]] for value in setting.choices],
            "label": label,
            "description": description,
            "value": value,
            "default": setting.default,
            "is_set": is_set,
        }

    def save(self, given: Json) -> Json:
        """`settings` and `persona` are values by name. A setting of null is reset."""
        values, fields = _object(given, "settings"), _object(given, "persona")
        errors = {name: problem for name, value in values.items() if (problem := self._problem(name, value))}
        for name, text in fields.items():
            most = companion.PERSONA_LIMITS.get(name, 0)
            if name != companion.field_named(name) or not isinstance(text, str) or len(text.strip()) > most:
                errors[name] = self._words["expected"]["short"].format(most=most)
        if errors:
            return {"errors": errors}
        settings.configure(*self._asker, values, fields)
        return self.form({})

    def _problem(self, name: str, value: object) -> str:
        setting = setting_named(name)
        try:
            if value is not None:
                setting.parse(value)
        except InputError:
            schema, expected = setting.schema, self._words["expected"]
            wording: str = expected.get(schema.get("type"), expected["other"])
            return wording.format(least=schema.get("minimum"), most=schema.get("maximum"))
        return ""

    def split_card(self, given: Json) -> Json:
        companion.import_card(*self._asker, str(given.get("card", "")))
        return self.form({})

    def move(self, given: Json) -> Json:
        target = Path(str(given.get("vault", "")).strip().strip('"')).expanduser()
        if not target.is_absolute():
            return {"errors": {"vault": self._words["expected"]["path"]}}
        return {"files": maintenance.move(*self._asker, target).files}

    def memories(self, given: Json) -> Json:
        listed = []
        for record in memories.browse(*self._asker, str(given.get("query", "")).strip(), LISTED_MEMORIES):
            first = [replace(each, text=shorten(each.text, SOURCE_CHARACTERS)) for each in record.sources[:1]]
            listed.append(replace(record, sources=tuple(first)))
        return {"memories": msgspec.to_builtins(listed)}


def _object(given: Json, key: str) -> Mapping[str, Any]:
    if not isinstance(found := given.get(key, {}), dict):
        raise InputError(f"“{key}” must be an object of values by name.")
    return found
