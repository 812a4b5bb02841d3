"""The declaration of a tool, which gives both its schema and the validation that the host does not do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import json_repair
import msgspec

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.operations import settings
from vaultmem.session.live import LiveSession
from vaultmem.settings import Settings

Offset = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_BRACKETS = {"array": ("[", "]"), "object": ("{", "}")}
_MAX_JSON_CHARACTERS = 50_000


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Result(msgspec.Struct, omit_defaults=True):
    pass


class Answer(NamedTuple):
    text: str
    result: Result | None = None
    """The same answer as fields. Some clients show a model only this, so it leaves nothing out."""


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Call, A], Answer | str]
    result: type[Result] = Result
    is_read_only: bool = False
    only_adds: bool = False
    """Whether it writes, but never changes or takes back what is there."""
    needs_recording: bool = False
    is_on: Callable[[Settings, str], bool] = lambda _settings, _scope: True
    is_needed: Callable[[LiveSession], bool] = lambda _live: True
    """Whether a session has a use for it now. One that is not offered for this reason still answers a call."""
    unlisted: tuple[str, ...] = ()
    """Arguments that work, but that the short definition leaves out: they are seldom needed, or a reply names them."""

    def definition(self, *, is_short: bool = False) -> dict[str, Any]:
        left_out = self.unlisted if is_short else ()
        fields = [field for field in msgspec.structs.fields(self.arguments) if field.name not in left_out]
        properties = {field.name: _schema(field.type) for field in fields}
        parameters: dict[str, Any] = {"type": "object", "properties": properties}
        required = [field.name for field in fields if field.required]
        if required:
            parameters["required"] = required
        return {"name": self.name, "description": self.description, "parameters": parameters}

    def result_schema(self) -> dict[str, Any]:
        _, parts = msgspec.json.schema_components([self.result])
        top: dict[str, Any] = parts.pop(self.result.__name__)  # MCP wants an object there, not a reference
        if parts:
            top["$defs"] = parts
        return top

    def is_on_for(self, call: Call) -> bool:
        return self.is_on(settings.current(call.vault, call.caller), call.caller.scope)

    def call(self, call: Call, given: object) -> Answer:
        """Check the arguments that a model gave, and run the tool."""
        if not self.is_on_for(call):
            raise InputError(f"{self.name} is switched off in this session.")
        if isinstance(given, dict):
            given = self._with_json_parsed(self._without_blanks(given))
        try:
            arguments = msgspec.convert(given or {}, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            names = ", ".join(map(_usage, msgspec.structs.fields(self.arguments))) or "no arguments"
            raise InputError(f"{error}. {self.name} takes {names}.") from error
        answer = self.run(call, arguments)
        return Answer(answer) if isinstance(answer, str) else answer

    def _without_blanks(self, given: dict[str, Any]) -> dict[str, Any]:
        """Drop the arguments that are null or "", which is how models leave one out. An empty `text` is meant."""
        kept = {name: value for name, value in given.items() if value not in (None, "")}
        if given.get("text") == "" and "text" in self.arguments.__struct_fields__:
            kept["text"] = ""
        return kept

    def _with_json_parsed(self, given: dict[str, Any]) -> dict[str, Any]:
        """Parse the lists and objects that came as JSON text, as many clients send them."""
        parsed = dict(given)
        for name, json_type in self._collection_types.items():
            if name in given:
                parsed[name] = _collection_in(given[name], json_type)
        return parsed

    @cached_property
    def _collection_types(self) -> dict[str, str]:
        """The JSON type of each argument that is a list or an object."""
        schemas = self.definition()["parameters"]["properties"]
        return {name: schema["type"] for name, schema in schemas.items() if schema.get("type") in _BRACKETS}


def _collection_in(value: object, json_type: str) -> object:
    """Give the list or object of texts that a text spells out. Any other value stays as it is."""
    opening, closing = _BRACKETS[json_type]
    if not isinstance(value, str) or len(value) > _MAX_JSON_CHARACTERS:
        return value
    text = f"{opening}{closing}" if value.strip() == "null" else value.strip()
    if not (text.startswith(opening) and text.endswith(closing)):
        return value
    # A model wrote it, perhaps with other quotes or a Chinese comma.
    match json_repair.loads(text.replace('"，', '",')):
        case list(items):
            return [str(item) for item in items if item is not None]
        case dict(members):
            return {name: str(member) for name, member in members.items() if member is not None}
    return value


def _schema(annotation: Any) -> dict[str, Any]:
    """Give an argument's JSON Schema. Every request carries it, so it says only what a model needs."""
    full = msgspec.json.schema(annotation)
    options = [option for option in full.get("anyOf", ()) if option.get("type") != "null"]
    if options:
        full |= options[0]
    if "enum" in full:
        full |= {"type": "string", "enum": [value for value in full["enum"] if value is not None]}
    return {key: full[key] for key in ("type", "enum", "items", "description") if key in full}


def _usage(field: msgspec.structs.FieldInfo) -> str:
    choices = _schema(field.type).get("enum")
    if not choices:
        return field.name
    return f"{field.name} ({'|'.join(choices)})"
