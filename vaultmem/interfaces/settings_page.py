"""What the settings page shows and saves, as plain data. The form is generated from the declaration of settings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from vaultmem.companion import character_card, persona
from vaultmem.errors import InputError, VaultmemError
from vaultmem.maintenance import moving
from vaultmem.notes import memories, records
from vaultmem.operations import status
from vaultmem.operations.lookup import INDEX_WAIT_SECONDS
from vaultmem.search.filters import Filters
from vaultmem.session.manager import SessionManager
from vaultmem.settings import Setting, declared, setting_named
from vaultmem.storage import templates
from vaultmem.text import shorten

Json = dict[str, Any]

LISTED_MEMORIES = 8
SOURCE_CHARACTERS = 240


class SettingsPage:
    """Each public method answers one request. A result with `errors` means that nothing was saved."""

    def __init__(self, service: SessionManager, language: str) -> None:
        self._service = service
        self._engine = service.runtime.engine
        self._store = self._engine.store
        self._language = language if language in templates.LANGUAGES else "en"
        self._words = templates.data(self._language, "page")

    def health(self, _given: Json) -> Json:
        self._store.require_writable()
        return {"ok": True, "warnings": self._service.runtime.warnings}

    def status(self, _given: Json) -> Json:
        runtime = self._service.runtime
        found: Json = msgspec.to_builtins(status.of_vault(self._store))
        return found | {
            "open_sessions": self._service.open_sessions,
            "worker": runtime.learner.state,
            "last_error": runtime.last_error or found["last_failure"],
            "warnings": runtime.warnings,
        }

    def form(self, _given: Json) -> Json:
        written, headings = persona.read(self._store), templates.wording(self._language)["fields"]
        return {
            "vault": str(self._store.root.path),
            "words": self._words["page"],
            "groups": self._words["groups"],
            "settings": [self._field(setting) for setting in declared().values()],
            "persona": [
                {"name": name, "label": headings[name], "value": written[name], "long": limit > 200}
                for name, limit in persona.LIMITS.items()
            ],
            "placeholder": templates.wording(self._language)["persona"]["placeholder"],
            "unplaced": persona.unplaced(self._store),
        }

    def _field(self, setting: Setting) -> Json:
        label, description = self._words["settings"].get(
            setting.name, (setting.label, setting.schema["description"])
        )
        return {
            "name": setting.name,
            "group": setting.schema["group"],
            "type": setting.schema.get("type"),
            "choices": [[value, self._words["choices"][value]] for value in setting.choices],
            "label": label,
            "description": description,
            "value": getattr(self._store.settings, setting.name),
            "default": setting.default,
            "is_set": self._store.is_set(setting.name),
        }

    def save(self, given: Json) -> Json:
        """`settings` and `persona` are values by name. A setting of null is reset."""
        settings, fields = _object(given, "settings"), _object(given, "persona")
        errors = {
            name: problem for name, value in settings.items() if (problem := self._problem(name, value))
        }
        for name, text in fields.items():
            if (
                name != persona.field_named(name)
                or not isinstance(text, str)
                or len(text.strip()) > persona.LIMITS[name]
            ):
                errors[name] = self._words["expected"]["short"].format(most=persona.LIMITS.get(name, 0))
        if errors:
            return {"errors": errors}
        with self._store.change("settings: " + ", ".join([*settings, *fields])):
            if settings:
                self._store.configure(settings)
            if fields:
                persona.write(self._store, fields)
        return self.form({})

    def _problem(self, name: str, value: object) -> str:
        setting = setting_named(name)
        try:
            if value is not None:
                setting.parse(value)
        except InputError:
            least, most = setting.schema.get("minimum"), setting.schema.get("maximum")
            return str(
                self._words["expected"].get(setting.schema.get("type"), self._words["expected"]["other"])
            ).format(least=least, most=most)
        return ""

    def split_card(self, given: Json) -> Json:
        character_card.adopt(self._store, str(given.get("card", "")))
        return self.form({})

    def move(self, given: Json) -> Json:
        target = Path(str(given.get("vault", "")).strip().strip('"')).expanduser()
        if not target.is_absolute():
            return {"errors": {"vault": self._words["expected"]["path"]}}
        return {"files": moving.move(self._store, target).files}

    def memories(self, given: Json) -> Json:
        if question := str(given.get("query", "")).strip():
            self._engine.wait_for_index(INDEX_WAIT_SECONDS)
            names = [
                hit.id or ""
                for hit in self._engine.recall(
                    question, LISTED_MEMORIES, Filters(("memory",)), allow_stale=True
                )
            ]
        else:
            names = [memory.id for memory in memories.everything(self._store)[::-1] if memory.is_current][
                :LISTED_MEMORIES
            ]
        found = []
        for name in names:
            try:
                record = records.read(self._store, name)
            except VaultmemError:  # gone or in conflict since it was indexed
                continue
            sources = [
                replace(source, text=shorten(source.text, SOURCE_CHARACTERS)) for source in record.sources[:1]
            ]
            found.append(msgspec.to_builtins(replace(record, sources=tuple(sources))))
        return {"memories": found}


def _object(given: Json, key: str) -> Mapping[str, Any]:
    if not isinstance(found := given.get(key, {}), dict):
        raise InputError(f"“{key}” must be an object of values by name.")
    return found
