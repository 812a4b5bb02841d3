"""Printing for people and for programs. Stored text never reaches the terminal with its control characters."""

import dataclasses
import errno
import json
import os
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote

import click

from vaultmem.operations.search import places
from vaultmem.text import printable
from vaultmem.translation import term, tr
from vaultmem.values import Hit, Record


def _is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: str, **style: Any) -> str:
    text = printable(text)
    return click.style(text, **style) if _is_terminal() and not os.environ.get("NO_COLOR") else text


def _readable(uri: str) -> str:
    """The same address, with letters of any script and the slashes of the path as themselves."""

    def shown(escapes: re.Match[str]) -> str:
        return "".join(c if c.isalnum() or c == "/" else quote(c) for c in unquote(escapes[0]))

    return re.sub("(?:%[0-9A-F]{2})+", shown, uri)


def link(uri: str) -> str:
    """In a terminal, a short clickable label where that is known to work; else the address itself."""
    env = os.environ
    is_known_program = env.get("TERM_PROGRAM") in ("iTerm.app", "WezTerm", "vscode", "ghostty")
    follows_links = is_known_program or env.keys() & {"WT_SESSION", "VTE_VERSION", "KITTY_WINDOW_ID"}
    if not _is_terminal() or env.get("NO_COLOR"):
        return _readable(uri)
    label = styled(tr("Open in Obsidian") if follows_links else _readable(uri), dim=True)
    return f"\x1b]8;;{uri}\x1b\\{label}\x1b]8;;\x1b\\"


def echo(text: str) -> None:
    """For text that is already safe to print, as from `styled`."""
    try:
        click.echo(text)
    except OSError as error:
        if error.errno == errno.EINVAL:  # how Windows says that the pipe's reader has gone
            raise BrokenPipeError(errno.EPIPE, error.strerror) from error
        raise


def say(text: str = "") -> None:
    echo(printable(text))


def tell(text: str) -> None:
    """For what is not the command's result."""
    click.echo(printable(text), err=True)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else dataclasses.asdict(value)


def print_json(value: object) -> None:
    """Escaped unless the output is UTF-8 and all of the text is safe there, so that nothing is lost."""
    text = json.dumps(value, default=_plain, indent=2, ensure_ascii=False)
    if printable(text) != text or (sys.stdout.encoding or "").lower() != "utf-8":
        text = json.dumps(value, default=_plain, indent=2)
    echo(text)


def report(value: object, as_json: bool, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        say(text)


def _highlighted(text: str, needles: Sequence[str]) -> str:
    result, position = "", 0
    for start, end, _ in places(text, needles):
        if end > position:
            begin = max(start, position)
            result += printable(text[position:begin]) + styled(text[begin:end], fg="yellow", bold=True)
            position = end
    return result + printable(text[position:])


def _facts(*facts: str | None) -> str:
    return styled(" · ".join(filter(None, facts)), dim=True)


def print_hits(hits: Sequence[Hit], needles: Sequence[str] = ()) -> None:
    for index, hit in enumerate(hits):
        name = styled(hit.id or hit.path, fg="cyan", bold=True)
        status = None if hit.status == "active" else hit.status
        whence = hit.title.removeprefix((hit.id or "").partition(".")[0]).strip() if hit.role else None
        facts = _facts(term(hit.role or hit.type), status and term(status), _when(hit.time), whence)
        echo(("\n" if index else "") + f"{name}  {facts}")
        if hit.snippet:
            echo(f"  {_highlighted(hit.snippet, needles)}")
        echo(f"  {link(hit.uri)}")


def _when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def print_record(record: Record, as_json: bool) -> None:
    if as_json:
        print_json(record)
        return
    scope = None if record.scope == "global" else record.scope
    facts = _facts(
        *(each and term(each) for each in (record.type, record.kind, record.status, scope)),
        _when(record.time),
    )
    echo(f"{styled(record.id, fg='cyan', bold=True)}  {facts}")
    say(record.text)
    if record.remark:
        echo(styled(record.remark, italic=True))
    echo(link(record.uri))
    for source in record.sources:
        echo("\n" + tr("Source {id}", id=styled(source.id, fg="cyan")))
        say("\n".join(f"  {line}" for line in source.text.split("\n")))
        if source.uri:
            echo(f"  {link(source.uri)}")
