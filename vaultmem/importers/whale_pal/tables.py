"""whale-pal's ledger: one Markdown table to a file."""

import re
from collections.abc import Iterator
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.text_file import read_text
from vaultmem.importers.whale_pal.common import Job
from vaultmem.notes import forgotten, ledger, times
from vaultmem.translation import tr

# For each file: its kind, what its columns become, and those that identify a row.
_TABLES = {
    "事件": ("", ("time", "type", "text", "judgement", "outcome", "lesson"), slice(0, 3)),
    "偏离": ("deviation", ("situation", "text", "cause", "remedy"), slice(0, 4)),
    "异议": ("dissent", ("time", "text", "agent_view", "user_view", "resolution"), slice(0, 2)),
    "待交接": ("handoff", ("time", "key", "text", "resolution"), slice(1, 2)),
    "待提醒": ("handoff", ("time", "key", "text", "resolution"), slice(1, 2)),
}
_EVENT_KINDS = {"任务": "task", "纠正": "correction", "偏好": "preference", "观察": "observation"}
_UNFILLED = ("", "待补", "待处理", "待报", "无新增")


def _rows(text: str) -> Iterator[list[str]]:
    lines = [line.strip() for line in text.split("\n") if line.lstrip().startswith("|")]
    for line in lines[1:]:
        if not re.fullmatch(r"[|:\- ]+", line):
            yield [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:]]


def bring(job: Job, vault: Path) -> None:
    for name, (kind, columns, identifying) in _TABLES.items():
        file = vault / "台账" / f"{name}.md"
        if not file.is_file():
            continue
        with job.attempt(file.name):
            for number, cells in enumerate(_rows(read_text(file)), 1):
                with job.attempt(tr("{name}, row {number}", name=file.name, number=number)):
                    row = dict(zip(columns, [*cells, *[""] * len(columns)], strict=False))
                    identity = cells[identifying] if any(cells[identifying]) else cells
                    _add(job, kind, row, job.source(name, *identity))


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
    later = {name: text for name, text in filled.items() if all(name not in e.fields for e in known)}
    if known and later:
        ledger.write(job.store, next(iter(later.values())), kind, later, follows=known[0], extra=extra)
        job.count("ledger entries")
