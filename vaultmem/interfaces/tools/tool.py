"""A tool's one declaration gives both its schema and the validation that the host does not do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from vaultmem.errors import InputError
from vaultmem.session.conversation import Conversation

Offset = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    pass


A = TypeVar("A", bound=Arguments)


def _always(_conversation: Conversation) -> bool:
    return True


def is_recorded(conversation: Conversation) -> bool:
    """By where it started, so that the tools on offer do not change in mid-session."""
    return conversation.recorder.is_recorded_in(conversation.session.directory)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Conversation, A], str]
    is_usable: Callable[[Conversation], bool] = _always

    def definition(self) -> dict[str, Any]:
        fields = msgspec.structs.fields(self.arguments)
        parameters: dict[str, Any] = {
            "type": "object",
            "properties": {f.name: _schema(f.type) for f in fields},
        }
        if required := [field.name for field in fields if field.required]:
            parameters["required"] = required
        return {"name": self.name, "description": self.description, "parameters": parameters}

    def call(self, conversation: Conversation, given: object) -> str:
        if isinstance(given, dict):  # models write null or "" for an argument that they mean to leave out
            given = {name: value for name, value in given.items() if value not in (None, "")}
        try:
            arguments = msgspec.convert(given or {}, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            names = ", ".join(map(_usage, msgspec.structs.fields(self.arguments))) or "no arguments"
            raise InputError(f"{error}. {self.name} takes {names}.") from error
        return self.run(conversation, arguments)


def _schema(annotation: Any) -> dict[str, Any]:
    """Every request carries these, so they say only what a model needs."""
    full = msgspec.json.schema(annotation)
    options = [option for option in full.get("anyOf", ()) if option.get("type") != "null"]
    full |= options[0] if options else {}
    if "enum" in full:
        full |= {"type": "string", "enum": [value for value in full["enum"] if value is not None]}
    return {key: full[key] for key in ("type", "enum", "items", "description") if key in full}


def _usage(field: msgspec.structs.FieldInfo) -> str:
    choices = _schema(field.type).get("enum")
    return field.name + (f" ({'|'.join(choices)})" if choices else "")
