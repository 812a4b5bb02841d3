"""Finding the entries of a chat log: JSON Lines, a JSON array, or an array inside one object."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vaultmem.errors import InputError
from vaultmem.naming import fields_of
from vaultmem.translation import tr

ABSENT = object()
"""What `member` gives for a field that is not there. None is JSON's null."""

_USUAL_KEYS_OF_A_LIST = ("conversations", "messages", "data")


@dataclass(frozen=True, slots=True)
class Entry:
    """A value that should be a message, with its place in the file."""

    value: object
    number: int
    is_line: bool
    """Whether the number counts lines, and not the items of an array."""
    wrapper: object = None
    """The object that holds its array, if there is one."""

    def refusal(self, file: Path, error: InputError) -> InputError:
        """Make the error that refuses the whole log because of this entry."""
        if self.is_line:
            return _refusal_of_line(file, self.number, str(error))
        return InputError(
            tr(
                "Nothing was imported: message {number} of {name}: {error}",
                number=self.number,
                name=file.name,
                error=error,
            )
        )


def member(value: object, name: str) -> object:
    """Look a field up, ignoring case and spaces around its name. A dot reaches into an object."""
    for step in name.lower().split("."):
        if not isinstance(value, dict):
            return ABSENT
        members = {key.strip().lower(): each for key, each in value.items()}
        value = members.get(step, ABSENT)
    return value


def entries_in(file: Path, text: str, role_field: str) -> Iterator[Entry]:
    """Give the entries of a log's text. `role_field` is the field by which a message is recognised."""
    if text.lstrip().startswith("["):
        return _entries_of_array(_parsed(file, text, 1, _advice_on_arrays()))

    whole = _single_object(file, text)
    if whole is not None and not _is_message(whole, role_field):
        messages = _wrapped_list(file, whole, role_field)
        if messages:
            return _entries_of_array(messages, wrapper=whole)
        is_on_several_lines = "\n" in text.strip()
        if is_on_several_lines:
            raise _unknown_format(file, whole)
    return _entries_of_lines(file, text)


def _entries_of_array(values: list[object], wrapper: object = None) -> Iterator[Entry]:
    for number, value in enumerate(values, 1):
        yield Entry(value, number, is_line=False, wrapper=wrapper)


def _entries_of_lines(file: Path, text: str) -> Iterator[Entry]:
    advice = tr("JSON Lines has one whole object to a line, with no commas between.")
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield Entry(_parsed(file, line, number, advice), number, is_line=True)


def _parsed(file: Path, text: str, first_line: int, advice: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_json(file, error, first_line, advice) from error


def _single_object(file: Path, text: str) -> dict[str, object] | None:
    """Parse a text that is one JSON object, and give None for any other.

    An indented object that is damaged is refused here, since reading it by lines would blame the first.
    """
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        is_indented = text.lstrip().startswith("{\n")
        is_damaged = isinstance(error, json.JSONDecodeError) and error.msg != "Extra data"
        if is_indented and is_damaged:
            raise _not_json(file, error, 1, _advice_on_arrays()) from error
        return None
    return whole if isinstance(whole, dict) else None


def _is_message(value: object, role_field: str) -> bool:
    return member(value, role_field) is not ABSENT


def _wrapped_list(file: Path, wrapper: dict[str, object], role_field: str) -> list[object]:
    """Find an object's list of messages. Give an empty one if it has none."""
    with_messages = {}
    for key, value in wrapper.items():
        if isinstance(value, list) and any(_is_message(each, role_field) for each in value):
            with_messages[key] = value
    if len(with_messages) > 1:
        raise _several_lists(file, with_messages)
    if with_messages:
        return next(iter(with_messages.values()))

    # The role may have another name. Reading the list then says which fields its entries have.
    for key in _USUAL_KEYS_OF_A_LIST:
        value = member(wrapper, key)
        if isinstance(value, list) and value:
            return value
    return []


def _advice_on_arrays() -> str:
    return tr("An array has a comma between its messages, and ends with ].")


def _not_json(file: Path, error: Exception, first_line: int, advice: str) -> InputError:
    line = first_line + getattr(error, "lineno", 1) - 1
    return _refusal_of_line(file, line, tr("it is not JSON; {advice}", advice=advice))


def _refusal_of_line(file: Path, number: int, reason: str) -> InputError:
    return InputError(
        tr(
            "Nothing was imported: line {number} of {name}: {error}",
            number=number,
            name=file.name,
            error=reason,
        )
    )


def _several_lists(file: Path, lists: dict[str, Any]) -> InputError:
    return InputError(
        tr(
            "Nothing was imported: {name} has several lists of messages ({keys}). Save one list alone, "
            "from [ to ], and import that file.",
            name=file.name,
            keys=fields_of(lists),
        )
    )


def _unknown_format(file: Path, whole: dict[str, object]) -> InputError:
    return InputError(
        tr(
            "Nothing was imported: {name} is neither a chat log nor an export that vaultmem knows. "
            "Its fields are {fields}.",
            name=file.name,
            fields=fields_of(whole),
        )
    )
