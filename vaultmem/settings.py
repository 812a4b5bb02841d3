"""Every setting, declared once. Validation, `config`, the settings page and the manual derive from this."""

import difflib
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from vaultmem.errors import InputError
from vaultmem.text import shorten

Value = str | bool | int | float | tuple[str, ...]


def about(group: str, description: str, least: float | None = None, most: float | None = None) -> Meta:
    return Meta(description=description, ge=least, le=most, extra_json_schema={"group": group})


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    language: Annotated[Literal["en", "zh"], about("vault", "Language of new notes and of the prompt.")] = (
        "en"
    )
    shared_folders: Annotated[
        tuple[str, ...], about("vault", "Folders of your own notes that the model may search and read.")
    ] = ()
    excluded_directories: Annotated[
        tuple[str, ...], about("directories", "Sessions in or below these directories are never recorded.")
    ] = ()

    catalogue_lines: Annotated[int, about("budgets", "Memories in the prompt's short catalogue.", 0, 200)] = 5
    memory_characters: Annotated[int, about("budgets", "Longest memory.", 20, 10_000)] = 300
    tool_characters: Annotated[
        int, about("budgets", "A tool call or result is clipped to this in the transcript.", 100, 1_000_000)
    ] = 2000

    redact_credentials: Annotated[
        bool, about("behaviour", "Replace keys, tokens and passwords with a marker before writing.")
    ] = True
    track_subagents: Annotated[bool, about("behaviour", "Record and learn from subagents too.")] = False


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    annotation: Any
    default: Value
    schema: dict[str, Any]

    @property
    def expected(self) -> str:
        """What a good value looks like, to follow "must be"."""
        if "enum" in self.schema:
            return "one of " + ", ".join(self.schema["enum"])
        kinds = {"boolean": "true or false", "integer": "a whole number", "number": "a number"}
        wanted = (kinds | {"array": "a list of text", "string": "text"})[self.schema["type"]]
        if "minimum" in self.schema:
            wanted += f" from {self.schema['minimum']:,} to {self.schema['maximum']:,}"
        return wanted

    def parse(self, given: object) -> Value:
        """A value as it is typed on a command line, in a form or in a note."""
        try:
            value: Value = msgspec.convert(self._tidied(given), self.annotation, strict=False)
        except ValueError as error:
            raise InputError(
                f"{self.name} must be {self.expected}, not “{shorten(str(given), 40)}”."
            ) from error
        return value

    def _tidied(self, given: object) -> object:
        if not isinstance(given, str):
            return given
        typed = given.strip()
        if self.schema.get("type") == "array":
            if typed.startswith(('["', "[]")):
                return json.loads(typed)
            return [item.strip() for item in typed.replace("\n", ",").split(",") if item.strip()]
        if self.schema.get("type") == "string":
            return typed
        word = unicodedata.normalize("NFKC", typed).lower()
        if self.schema.get("type") == "boolean":
            return {"yes": True, "on": True, "no": False, "off": False}.get(word, word)
        return word.replace("_", "-") if "enum" in self.schema else word


@cache
def declared() -> dict[str, Setting]:
    return {
        field.name: Setting(field.name, field.type, field.default, msgspec.json.schema(field.type))
        for field in msgspec.structs.fields(Settings)
    }


def _spelled(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def setting_named(name: str) -> Setting:
    if found := declared().get(_spelled(name)):
        return found
    close = difflib.get_close_matches(_spelled(name), declared(), n=1)
    hint = f"did you mean {close[0]}?" if close else "`vaultmem config list` shows them all."
    raise InputError(f"There is no setting called “{shorten(name, 40)}”; {hint}")


def stored_name(properties: Mapping[str, object], name: str) -> str:
    """The setting's name as the note spells it."""
    return next((key for key in properties if _spelled(key) == name), name)


def read_settings(properties: Mapping[str, object]) -> tuple[Settings, list[str]]:
    """The settings in a note's properties, and a sentence for each bad value, which is left at its default."""
    values: dict[str, Any] = {}
    problems = []
    for key, given in properties.items():
        if (setting := declared().get(_spelled(key))) and given is not None:
            try:
                values[setting.name] = setting.parse(given)
            except InputError as error:
                problems.append(str(error))
    return Settings(**values), problems
