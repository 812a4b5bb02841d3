"""Printing for people and for programs. Stored text never reaches the terminal with its control characters."""

import dataclasses
import errno
import json
import os
import re
import sys
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any
from urllib.parse import quote, unquote

import click

from vaultmem.operations.search import Results, places
from vaultmem.text import printable
from vaultmem.translation import labelled, listed, term, tr
from vaultmem.values import Hit, Record


def _is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: str, **style: Any) -> str:
    """Make a text safe to print, and style it if the terminal shows styles."""
    text = printable(text)
    return click.style(text, **style) if _is_terminal() and not os.environ.get("NO_COLOR") else text


def _readable(uri: str) -> str:
    """Give the same address, with the letters of any script and the slashes of the path unescaped."""

    def shown(escapes: re.Match[str]) -> str:
        return "".join(c if c.isalnum() or c == "/" else quote(c) for c in unquote(escapes[0]))

    return re.sub("(?:%[0-9A-F]{2})+", shown, uri)


def _terminal_follows_links() -> bool:
    if os.environ.get("TERM_PROGRAM") in ("iTerm.app", "WezTerm", "vscode", "ghostty"):
        return True
    return any(name in os.environ for name in ("WT_SESSION", "VTE_VERSION", "KITTY_WINDOW_ID"))


def link(uri: str) -> str:
    """Show a link: as a short clickable label where that is known to work, else as the address."""
    if not _is_terminal() or os.environ.get("NO_COLOR"):
        return _readable(uri)
    label = tr("Open in Obsidian") if _terminal_follows_links() else _readable(uri)
    return f"\x1b]8;;{uri}\x1b\\{styled(label, dim=True)}\x1b]8;;\x1b\\"


def echo(text: str) -> None:
    """Print text that is already safe to print, as from `styled`."""
    try:
        click.echo(text)
    except OSError as error:
        if error.errno == errno.EINVAL:  # how Windows says that the pipe's reader has gone
            raise BrokenPipeError(errno.EPIPE, error.strerror) from error
        raise


def say(text: str = "") -> None:
    """Print part of the command's result."""
    echo(printable(text))


def tell(text: str) -> None:
    """Print to standard error what is not the command's result."""
    click.echo(printable(text), err=True)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, date) else dataclasses.asdict(value)


def print_json(value: object) -> None:
    """Print JSON. It is escaped unless all of it can be printed as it is, so that nothing is lost."""
    text = json.dumps(value, default=_plain, indent=2, ensure_ascii=False)
    is_utf8 = (sys.stdout.encoding or "").lower() == "utf-8"
    if not is_utf8 or printable(text) != text:
        text = json.dumps(value, default=_plain, indent=2)
    echo(text)


def report(value: object, as_json: bool, text: str) -> None:
    """Print a result as JSON or as text."""
    if as_json:
        print_json(value)
    else:
        say(text)


def _highlighted(text: str, needles: Sequence[str]) -> str:
    result = ""
    position = 0
    for start, end, _ in places(text, needles):
        if end > position:
            begin = max(start, position)
            result += printable(text[position:begin]) + styled(text[begin:end], fg="yellow", bold=True)
            position = end
    return result + printable(text[position:])


def _facts(facts: Sequence[str]) -> str:
    return styled(" · ".join(fact for fact in facts if fact), dim=True)


def _hit_facts(hit: Hit, found: Results) -> str:
    facts = [term(hit.role or hit.type)]
    if hit.status and hit.status != "active":
        facts.append(term(hit.status))
    facts += found.time_facts(hit, _when(hit.time))
    if hit.role:  # a message is shown with its session's title
        session_id = (hit.id or "").partition(".")[0]
        facts.append(hit.title.removeprefix(session_id).strip())
    return _facts(facts)


def _record_facts(record: Record) -> str:
    names = [record.type, record.kind, record.status]
    if record.scope != "global":
        names.append(record.scope)
    facts = [term(name) for name in names if name]
    return _facts([*facts, _when(record.time), term(record.importance or "")])


def print_hits(found: Results) -> None:
    for index, hit in enumerate(found.hits):
        if index:
            echo("")
        name = styled(hit.id or hit.path, fg="cyan", bold=True)
        echo(f"{name}  {_hit_facts(hit, found)}")
        if hit.snippet:
            echo(f"  {_highlighted(hit.snippet, found.needles)}")
        echo(f"  {link(hit.uri)}")


def _when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def print_record(record: Record, as_json: bool) -> None:
    from vaultmem.interfaces import render  # too slow an import for `search`

    if as_json:
        print_json(record)
        return
    name = styled(record.id, fg="cyan", bold=True)
    echo(f"{name}  {_record_facts(record)}")
    say(record.text)
    if record.remark:
        echo(styled(record.remark, italic=True))
    if time := render.time_line(record):
        say(time)
    if record.about:
        say(labelled(tr("About"), listed(record.about)))
    if record.uri:
        echo(link(record.uri))
    for source in record.sources:
        echo("\n" + tr("Source {id}", id=styled(source.id, fg="cyan")))
        say("\n".join(f"  {line}" for line in source.text.split("\n")))
        if source.uri:
            echo(f"  {link(source.uri)}")
