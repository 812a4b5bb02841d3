"""Changing one part of another program's configuration file, and leaving the rest as it was."""

import codecs
import difflib
import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultmem.errors import InputError
from vaultmem.storage import files
from vaultmem.translation import tr

Table = dict[str, Any]


class ConfigFile:
    """A JSON file, read when this is made. Changes stay in memory until `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = files.read_or_empty(path)
        try:
            text = self._saved.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.refusal(tr("it is not UTF-8 text")) from error
        self._has_crlf = text.count("\r\n") == text.count("\n") > 0
        self._text = text.replace("\r\n", "\n") if self._has_crlf else text
        self._is_changed = False
        try:
            self.values = self._parse(self._text)
        except ValueError as error:
            raise self.refusal(str(error)) from error

    def refusal(self, cause: str) -> InputError:
        """Make the error which says that this file cannot be used."""
        return InputError(
            tr("{path} cannot be read ({cause}), and was left as it is.", path=self.path, cause=cause)
        )

    def table(self, *names: str) -> Table:
        """Give the table under these nested names. A missing one is empty."""
        found = self.values
        for name in names:
            found = found.get(name, {})
            if not isinstance(found, dict):
                raise self.refusal(tr("“{name}” has an unexpected form", name=name))
        return found

    def put(self, table: str, name: str, value: object) -> None:
        """Set one entry of a table. None removes it, and the table too if nothing else is in it."""
        if self.table(table).get(name) == value:
            return
        entries = self.table(table) | {name: value}
        values = self.values | {table: entries}
        if value is None:
            del entries[name]
        if not entries:
            del values[table]
        self._text = self._rewrite(values, table, name)
        self.values = values
        self._is_changed = True

    def save(self) -> None:
        """Write the changes, with the byte order mark and the line ends that the file had."""
        if not self._is_changed:
            return
        text = self._text.replace("\n", "\r\n") if self._has_crlf else self._text
        mark = codecs.BOM_UTF8 if self._saved.startswith(codecs.BOM_UTF8) else b""
        target = self.path.resolve()  # a link into a repository of dotfiles stays a link
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.touch(mode=0o600)  # the program may later put a key in it
        files.replace_file(target, mark + text.encode(errors="backslashreplace"))  # as for half an emoji

    def _parse(self, text: str) -> Table:
        values = json.loads(text) if text.strip() else {}
        if not isinstance(values, dict):
            raise ValueError(tr("it is not a JSON object"))
        return values

    def _rewrite(self, values: Table, table: str, name: str) -> str:
        """Give the text for these values, which differ from the present ones in one entry."""
        indented = re.search(r'\n([ \t]+)"', self._text)
        ending = self._text[len(self._text.rstrip()) :] if self._text else "\n"
        return json.dumps(values, ensure_ascii=False, indent=indented[1] if indented else 2) + ending


class TomlFile(ConfigFile):
    """A TOML file, which also keeps its comments and its layout."""

    def _parse(self, text: str) -> Table:
        return tomllib.loads(text)

    def _rewrite(self, values: Table, table: str, name: str) -> str:
        entry = values.get(table, {}).get(name)
        # A table can be spelled in many ways, so a text is used only if it reads back as was meant.
        for edit in (_appended, _edited):
            with suppress(ValueError):
                text = edit(self._text, table, name, entry)
                if {table: {}} | self._parse(text) == {table: {}} | values:
                    return text
        raise self.refusal(tr("“{name}” has an unexpected form", name=table))


def _on_one_line(value: object) -> Any:
    """Make a TOML value that needs no heading of its own."""
    import tomlkit

    if not isinstance(value, Mapping):
        return value
    inline = tomlkit.inline_table()
    inline.update({key: _on_one_line(each) for key, each in value.items()})
    return inline


def _appended(text: str, table: str, name: str, entry: Table | None) -> str:
    """Add a new entry at the end, where it parts no comment from what it describes."""
    import tomlkit

    if entry is None:
        return text
    if text:
        text = text.removesuffix("\n") + "\n\n"
    return text + tomlkit.dumps({table: {name: {key: _on_one_line(value) for key, value in entry.items()}}})


def _edited(text: str, table: str, name: str, entry: Table | None) -> str:
    """Change or remove an entry where it stands."""
    import tomlkit

    document: Any = tomlkit.parse(text)
    entries = document[table]
    if entry is None:
        del entries[name]
    elif name not in entries:
        entries[name] = _on_one_line(entry)
    else:
        for key, value in entry.items():
            if entries[name].get(key) != value:
                entries[name][key] = _on_one_line(value)
    edited = _with_comments_of(text, tomlkit.dumps(document))
    return edited.rstrip("\n") + text[len(text.rstrip("\n")) :] if edited.strip() else ""


def _with_comments_of(before: str, after: str) -> str:
    """Put back the comment lines that an edit dropped. Those above a heading go with the table before it."""
    lines = difflib.ndiff(before.splitlines(keepends=True), after.splitlines(keepends=True))
    return "".join(line[2:] for line in lines if re.match(r"[ +] |- \s*#", line))
