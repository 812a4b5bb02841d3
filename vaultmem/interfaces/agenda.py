"""The agenda as the person reads it, on the command line and in the chat."""

from collections.abc import Sequence

from vaultmem.operations.agenda import AgendaItem
from vaultmem.text import inline
from vaultmem.translation import listed, tr, with_aside


def describe(items: Sequence[AgendaItem], days: int) -> str:
    if not items:
        return tr("Nothing is on the agenda. Days looked ahead: {days}.", days=days)
    return "\n".join(map(_line, items))


def _line(item: AgendaItem) -> str:
    weekday = tr("Mon Tue Wed Thu Fri Sat Sun").split()[item.day.weekday()]
    return with_aside(f"{item.day} {weekday}  {item.id} {inline(item.text)}", listed(_remarks(item)))


def _remarks(item: AgendaItem) -> list[str]:
    repeats = {"weekly": tr("each week"), "monthly": tr("each month"), "yearly": tr("each year")}
    remarks = []
    if item.is_overdue:
        remarks.append(tr("overdue"))
    if item.repeat:
        remarks.append(repeats[item.repeat])
    if item.lunar:
        remarks.append(tr("each year on lunar {day}", day=item.lunar))
    if item.until:
        remarks.append(tr("up to {day}", day=item.until.isoformat()))
    return remarks
