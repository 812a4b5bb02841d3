"""Looking ahead: what is overdue, and what the coming days bring."""

from dataclasses import dataclass
from datetime import date, timedelta

from vaultmem.errors import InputError
from vaultmem.memory import agenda
from vaultmem.memory.caller import Caller
from vaultmem.notes import memories
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import tr

DEFAULT_DAYS = 31
MAX_DAYS = 3660


@dataclass(frozen=True, slots=True)
class AgendaItem:
    id: str
    text: str
    kind: str
    scope: str
    day: date
    """The next day on which it happens. It is past for what is overdue or under way."""
    is_overdue: bool
    repeat: str | None
    lunar: str | None
    until: date | None
    path: str
    uri: str


def upcoming(vault: OpenVault, caller: Caller, days: int = DEFAULT_DAYS) -> list[AgendaItem]:
    """List the agenda from today to so many days ahead, earliest first. What repeats is listed once."""
    if not 0 <= days <= MAX_DAYS:
        raise wrong_days()
    store = vault.store
    today = store.now().date()
    everything = (*memories.everything(store), *memories.contested(store))
    visible = (memory for memory in everything if caller.sees(memory.scope))
    items = agenda.upcoming(visible, today, today + timedelta(days=days))
    return [_described(vault, item, today) for item in items]


def wrong_days() -> InputError:
    return InputError(tr("Give a number of days from 0 to {most}.", most=MAX_DAYS))


def _described(vault: OpenVault, item: agenda.Item, today: date) -> AgendaItem:
    memory = item.memory
    schedule = memory.schedule
    return AgendaItem(
        id=memory.id,
        text=memory.text,
        kind=memory.public_kind,
        scope=memory.scope,
        day=item.day,
        is_overdue=item.group == agenda.DUE and item.day < today,
        repeat=agenda.repeat_of(memory) or None,
        lunar=str(schedule.lunar) if schedule.lunar else None,
        until=schedule.until,
        path=memory.note.path,
        uri=vault.root.uri(memory.note.path),
    )
