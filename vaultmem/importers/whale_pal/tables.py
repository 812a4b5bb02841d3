"""Importing whale-pal's ledger, which is one Markdown table to a file."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.importers.text_file import read_text
from vaultmem.importers.whale_pal.common import Job
from vaultmem.notes import forgotten, ledger, times
from vaultmem.translation import tr


class _Table(NamedTuple):
    kind: str
    """The kind of its entries. Blank where each row has a type of its own."""
    columns: tuple[str, ...]
    """The field that each column becomes."""
    identifying: slice
    """The columns by which a later import recognises a row."""


_TABLES = {
    "事件": _Table("", ("time", "type", "text", "judgement", "outcome", "lesson"), slice(0, 3)),
    "偏离": _Table("deviation", ("situation", "text", "cause", "remedy"), slice(0, 4)),
    "异议": _Table("dissent", ("time", "text", "agent_view", "user_view", "resolution"), slice(0, 2)),
    "待交接": _Table("handoff", ("time", "key", "text", "resolution"), slice(1, 2)),
    "待提醒": _Table("handoff", ("time", "key", "text", "resolution"), slice(1, 2)),
}
_RULE = re.compile(r"[|:\- ]+")
_UNESCAPED_BAR = re.compile(r"(?<!\\)\|")
_EVENT_KINDS = {"任务": "task", "纠正": "correction", "偏好": "preference", "观察": "observation"}
_UNFILLED = ("", "待补", "待处理", "待报", "无新增")


def _rows(text: str) -> Iterator[list[str]]:
    """Yield the cells of each row below a table's heading."""
    lines = [line.strip() for line in text.split("\n") if line.lstrip().startswith("|")]
    for line in lines[1:]:
        if _RULE.fullmatch(line):
            continue
        cells = _UNESCAPED_BAR.split(line)[1:]
        yield [cell.strip().replace("\\|", "|") for cell in cells]


def bring(job: Job, vault: Path) -> None:
    """Import each row of each table as a ledger entry."""
    for name, table in _TABLES.items():
        file = vault / "台账" / f"{name}.md"
        if file.is_file():
            with job.attempt(file.name):
                _bring_table(job, file, table)


def _bring_table(job: Job, file: Path, table: _Table) -> None:
    for number, cells in enumerate(_rows(read_text(file)), 1):
        with job.attempt(tr("{name}, row {number}", name=file.name, number=number)):
            row = dict(zip_longest(table.columns, cells[: len(table.columns)], fillvalue=""))
            identity = cells[table.identifying] if any(cells[table.identifying]) else cells
            _add(job, table.kind, row, job.source(file.stem, *identity))


def _add(job: Job, kind: str, row: dict[str, str], source: str) -> None:
    if not kind and row["type"] not in _EVENT_KINDS:
        raise InputError(tr("“{type}” is not a known type of event.", type=row["type"]))
    row = {name: forgotten.scrub(job.store, cell, times.UNKNOWN) for name, cell in row.items()}
    kind = kind or _EVENT_KINDS[row["type"]]
    filled = {name: row[name] for name in ledger.FIELDS[kind] if row.get(name, "") not in _UNFILLED}
    extra = {"source": source}
    if job.is_new(source):
        ledger.write(job.store, row["text"], kind, filled, time=job.time(row.get("time")), extra=extra)
        job.count("ledger entries")
        return
    # Cells that were filled in since the last import become an entry that follows the first.
    known = [entry.view(ledger.ledger_entry_in) for entry in job.store.catalog.from_source(source)]
    known_fields = {name for entry in known for name in entry.fields}
    later = {name: text for name, text in filled.items() if name not in known_fields}
    if known and later:
        first_text = next(iter(later.values()))
        ledger.write(job.store, first_text, kind, later, follows=known[0], extra=extra)
        job.count("ledger entries")
