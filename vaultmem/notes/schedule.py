"""A memory's time: the day on which it happens, how it repeats, and the last day on which it holds."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Literal, NamedTuple, get_args

from vaultmem.storage.parsing import Values

Repeat = Literal["weekly", "monthly", "yearly"]
REPEATS: tuple[str, ...] = get_args(Repeat)
WEEKLY, MONTHLY, YEARLY = REPEATS

LUNAR_YEARS = range(1901, 2100)


class LunarDay(NamedTuple):
    month: int
    day: int

    def __str__(self) -> str:
        return f"{self.month:02}-{self.day:02}"


@dataclass(frozen=True, slots=True)
class Schedule:
    day: date | None = None
    """When it happens or is due. For a thing that repeats, the first time."""
    repeat: str = ""
    lunar: LunarDay | None = None
    """Its day in each lunar year."""
    until: date | None = None

    @property
    def repeats(self) -> bool:
        return bool(self.lunar or (self.day and self.repeat))

    def days_between(self, first: date, last: date) -> list[date]:
        """List the days on which it happens, from one day to another, both included."""
        return list(itertools.takewhile(lambda day: day <= last, self._days_from(first)))

    def next_day(self, today: date) -> date | None:
        """Give the first day on which it happens, from today on."""
        return next(self._days_from(today), None)

    def has_run_out(self, today: date) -> bool:
        return self.until is not None and self.until < today

    def as_properties(self) -> Values:
        """Make a note's properties. None removes one."""
        return {
            "date": self.day,
            "repeat": self.repeat or None,
            "lunar": str(self.lunar) if self.lunar else None,
            "until": self.until,
        }

    def _days_from(self, first: date) -> Iterator[date]:
        first = max(first, self.day or date.min)
        for day in self._days_from_about(first):
            if self.has_run_out(day):
                return
            if day >= first:
                yield day

    def _days_from_about(self, first: date) -> Iterator[date]:
        """Give its days in order, from shortly before a day."""
        if self.lunar:
            for year in range(max(first.year - 1, LUNAR_YEARS.start), LUNAR_YEARS.stop):
                yield solar_day(self.lunar, year)
        elif self.day and self.repeat == WEEKLY:
            for weeks in itertools.count((first - self.day).days // 7):
                yield self.day + timedelta(weeks=weeks)
        elif self.day and self.repeat:
            # Counted from the first time, so that the 31st is the 31st again after a short month.
            step = 1 if self.repeat == MONTHLY else 12
            for months in itertools.count(12 * max(first.year - self.day.year - 1, 0), step):
                yield _months_later(self.day, months)
        elif self.day:
            yield self.day


@lru_cache(maxsize=20_000)  # each agenda asks again for every date that repeats
def _months_later(day: date, months: int) -> date:
    from dateutil.relativedelta import relativedelta

    return day + relativedelta(months=months)


@cache
def solar_day(lunar: LunarDay, lunar_year: int) -> date:
    """Convert a lunar day. It is never in a leap month, and the 30th of a short month is its 29th."""
    from borax.calendars.lunardate import LCalendars, LunarDate

    day = min(lunar.day, LCalendars.ndays(lunar_year, lunar.month))
    converted: date = LunarDate(lunar_year, lunar.month, day).to_solar_date()
    return converted
