"""The period of a search: a date or a range of two, in days as they fell where the asker is."""

import re
from datetime import datetime, time, timedelta, timezone

from vaultmem.errors import InputError
from vaultmem.search.dates import Period, Tense, period_in
from vaultmem.search.terms import search_form
from vaultmem.text import shorten
from vaultmem.translation import tr

DAYS_COMING = 30
NIGHT_ENDS = timedelta(hours=4)

_MAX_CHARACTERS = 100
_MAX_JOINERS = 8
_JOINER = re.compile(r" ?(?:\.\.+|~|–|—|到|至) ?| (?:to|until|through|and|-) ")
_DAY_ALONE = re.compile(r"[0-9一二三四五六七八九十]{1,3}[日号]")
_NIGHT = re.compile(r"晚|夜|night|evening")
_YEARS_WITH_ZONES = range(1971, 3000)  # outside these, some systems cannot convert a local time
# Words that are as often no date, each with a wording that is one. 这 stands for the nearest week or month.
_LOOSE = {
    r"(?<![0-9./-])([0-9]{1,2})[./-]([0-9]{1,2})(?![0-9./-])[日号]?": r"\1月\2日",
    r"(?<![0-9])([0-9]{1,2}|[一二三四五六七八九十]{1,3})号": r"这个月\1号",
    r"(?:on )?the ([0-9]{1,2})(?:st|nd|rd|th)\b": r"这个月\1号",
    r"月([初底末])": r"这个月\1",
    r"周末|(?:over |at )?the weekend": "这周末",
    r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b": r"on \g<0>",
    r"元旦节?(?:假期)?": "1月1日到3日",
    r"(?:五一|劳动节)(?:假期)?": "5月1日到5日",
    r"国庆节?(?:假期)?": "10月1日到7日",
    r"除夕夜?|大年三十": "腊月三十",
    r"(?:春节|过年)(?:假期)?": "正月初一到正月初七",
    r"元宵节?": "正月十五",
    r"端午节?": "五月初五",
    r"七夕节?": "七月初七",
    r"中秋节?": "农历八月十五",
    r"圣诞节?|\bchristmas\b": "12月24日到25日",
}


def period_asked(folded: str, now: datetime, tense: Tense) -> Period | None:
    """Find the period that a question names."""
    period = _range_in(folded, now, tense) or period_in(folded, now, tense)
    if not period:
        return None
    if period.first_day == period.last_day and _NIGHT.search(folded):
        period = period._replace(end=period.end + NIGHT_ENDS)
    return _with_true_offsets(period, now)


def period_hinted(folded: str, now: datetime, tense: Tense) -> Period | None:
    """Find a period in words such as "10.29", 周末 or 国庆. It holds only if the text has no other topic."""
    for pattern, template in _LOOSE.items():
        if not (match := re.search(pattern, folded)):
            continue
        wording = match.expand(template)
        period = period_asked(wording, now, tense)
        if tense == Tense.PAST and (not period or period.start > now):
            period = period_asked(wording.replace("这", "上"), now, tense)
        elif tense == Tense.FUTURE and (not period or period.end <= now):
            period = period_asked(wording.replace("这", "下"), now, tense)
        if period:
            return period._replace(words=match[0])
    return None


def period_given(text: str, now: datetime) -> Period:
    """Read a text that is nothing but a period, such as an argument."""
    folded = search_form(text).strip()
    if len(folded) <= _MAX_CHARACTERS:
        for lead in ("", "in ", "on "):  # "november" and "friday" are dates here
            period = period_asked(lead + folded, now, Tense.UNKNOWN)
            if period and not re.search("[0-9]", (lead + folded).replace(period.words, "")):
                return period
        period = period_hinted(folded, now, Tense.UNKNOWN)
        if period and period.words == folded:
            return period
    raise InputError(
        tr(
            "“{text}” is not a period. Write it like 2026-11, 2026-11-03..2026-11-09 or “last week”.",
            text=shorten(text, 40),
        )
    )


def days_coming(now: datetime) -> Period:
    """Give the period of a question about plans that names none."""
    today = datetime.combine(now.date(), time(), now.tzinfo)
    coming = Period(today, today + timedelta(days=DAYS_COMING + 1), "", is_relative=True)
    return _with_true_offsets(coming, now)


def _range_in(folded: str, now: datetime, tense: Tense) -> Period | None:
    """Find two dates with only a word such as "to" between them."""
    for joiner in list(_JOINER.finditer(folded))[:_MAX_JOINERS]:
        before, after = folded[: joiner.start()], folded[joiner.end() :]
        first = period_in(before, now, tense)
        if not first or not before.endswith(first.words):
            continue
        month = f"{first.start.year}年{first.start.month}月" if _DAY_ALONE.match(after) else ""
        last = period_in(month + after, now, tense)
        if last and last.end <= first.start and not last.is_relative:  # it runs over New Year, or past today
            last = period_in(month + after, first.start, Tense.FUTURE)
        if last and (month + after).startswith(last.words) and first.start < last.end:
            words = first.words + joiner[0] + last.words.removeprefix(month)
            return Period(first.start, last.end, words, first.is_relative and last.is_relative)
    return None


def _with_true_offsets(period: Period, now: datetime) -> Period:
    """Give each end the offset that held on its day, since the clock's is that of today."""
    if not _is_this_machines(now) or not {period.start.year, period.end.year} <= set(_YEARS_WITH_ZONES):
        return period
    start, end = (each.replace(tzinfo=None).astimezone() for each in (period.start, period.end))
    return period._replace(start=start, end=end)


def as_seen_from(now: datetime, moment: datetime) -> datetime:
    """Give a moment in the asker's zone, in which a period's days are counted."""
    if _is_this_machines(now) and moment.year in _YEARS_WITH_ZONES:
        return moment.astimezone()
    return moment.astimezone(now.tzinfo)


def _is_this_machines(now: datetime) -> bool:
    return isinstance(now.tzinfo, timezone) and now.utcoffset() == now.astimezone().utcoffset()
