"""The stretch of time that a question names, in English or Chinese."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

Span = tuple[datetime, datetime]


class Period(NamedTuple):
    start: datetime
    end: datetime
    words: str
    is_relative: bool
    """Its words meant another time when an old message used them."""


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SMALL_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"(?P<count>[0-9]{{1,3}}|[一两二三四五六七八九十]{{1,3}}|几|a few|a couple of|an?|{'|'.join(_SMALL_NUMBERS)})"
_VAGUE_COUNTS = ("几", "a few", "a couple of")
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_UNIT = r"(?P<unit>day|week|month|year|天|周|星期|礼拜|月|年)s?"
_NUMERAL = r"[0-9]{1,2}|[一二三四五六七八九十]{1,3}"
_NAMED: dict[str, tuple[str, int]] = {
    "大前天": ("day", 3),
    "the day before yesterday|(?<![目之当以提])前天": ("day", 2),
    "yesterday|last night|昨天|昨晚|昨日": ("day", 1),
    "去年(?=今天)": ("year", 1),
    "today|tonight|this (?:morning|afternoon|evening)|今天|今早|今晚|今日": ("day", 0),
    "上上个?(?:周|星期|礼拜)": ("week", 2),
    "last week(?:end)?|(?<![线早晚马网])上个?(?:周末?|星期|礼拜)": ("week", 1),
    "this week(?:end)?|(?<![日版基成])[这本]个?(?:周末?|星期|礼拜)": ("week", 0),
    "上上个?月": ("month", 2),
    "last month|上个?月": ("month", 1),
    "this month|(?<![日版基成])[这本]个?月": ("month", 0),
    "(?<![目之当以提])前年": ("year", 2),
    "last year|去年": ("year", 1),
    "this year|今年": ("year", 0),
    "半年以?前": ("month", 6),
}


def _number(text: str) -> int:
    """Read a small number in digits, English or Chinese."""
    if text.isdigit():
        return int(text)
    if text in ("a", "an"):
        return 1
    if text in _VAGUE_COUNTS:
        return 3
    if text in _SMALL_NUMBERS:
        return _SMALL_NUMBERS.index(text) + 1
    tens, has_ten, ones = text.replace("两", "二").rpartition("十")
    number = _chinese_digit(ones) if ones else 0
    if has_ten:
        number += 10 * _chinese_digit(tens) if tens else 10
    return number


def _chinese_digit(character: str) -> int:
    return "一二三四五六七八九".find(character) + 1


def _back(today: datetime, unit: str, count: int) -> Span:
    """Give the calendar day, week, month or year that is `count` before the present one."""
    if unit == "day":
        start = today - timedelta(days=count)
        return start, start + timedelta(days=1)
    if unit == "week":
        start = today - timedelta(weeks=count, days=today.weekday())
        return start, start + timedelta(weeks=1)
    if unit == "month":
        return _first_of_month(today, -count), _first_of_month(today, 1 - count)
    start = today.replace(year=today.year - count, month=1, day=1)
    return start, start.replace(year=start.year + 1)


def _first_of_month(today: datetime, months_ahead: int) -> datetime:
    years_ahead, month_index = divmod(today.month - 1 + months_ahead, 12)
    return today.replace(year=today.year + years_ahead, month=month_index + 1, day=1)


def _calendar(today: datetime, match: re.Match[str]) -> Span:
    """Read a day, month or year of the calendar. Without a year, it is the latest that has begun."""
    named = match.groupdict()
    month_text = named.get("month") or ""
    day_text = named.get("day") or ""
    years_back = {"去年": 1, "last year": 1, "前年": 2}.get(named.get("past") or "", 0)
    year = int(named.get("year") or today.year - years_back)
    month = _month(month_text or "1")
    start = today.replace(year=year, month=month, day=_number(day_text or "1"))
    is_too_late = start > today or (named.get("last") and month == today.month)
    if is_too_late and not named.get("year"):
        start = start.replace(year=year - 1)
    if day_text:
        return _back(start, "day", 0)
    return _back(start, "month" if month_text else "year", 0)


def _month(text: str) -> int:
    if text[:3] in _MONTHS:
        return _MONTHS.index(text[:3]) + 1
    return _number(text)


def _weekday(today: datetime, match: re.Match[str]) -> Span:
    """Read a day of the week. Unless its week is named, it is the latest before today."""
    name = match["weekday"].replace("天", "日")
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else "一二三四五六日".index(name)
    days_back = today.weekday() - weekday
    if week := match.groupdict().get("week"):
        return _back(today, "day", days_back + 7 * week.count("上"))
    return _back(today, "day", days_back % 7 or 7)


def _ago(today: datetime, match: re.Match[str]) -> Span:
    """Read "three days ago". A vague count reaches two units further each way."""
    unit = _UNITS.get(match["unit"], match["unit"])
    count = _number(match["count"])
    vagueness = 2 if match["count"] in _VAGUE_COUNTS else 0
    start, _ = _back(today, unit, count + vagueness)
    _, end = _back(today, unit, count - vagueness)
    return start, end


def _past(today: datetime, match: re.Match[str]) -> Span:
    """Read "the past three days", which ends with today."""
    unit = _UNITS.get(match["unit"], match["unit"])
    days_in_unit = {"day": 1, "week": 7, "month": 31, "year": 366}[unit]
    count = _number(match["count"] or "1")
    return today - timedelta(days=days_in_unit * count), today + timedelta(days=1)


def _recently(today: datetime, _match: re.Match[str]) -> Span:
    return today - timedelta(days=14), today + timedelta(days=1)


def _named(unit: str, count: int) -> Callable[[datetime, re.Match[str]], Span]:
    return lambda today, _match: _back(today, unit, count)


def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a rule's pattern. An English one matches only whole words."""
    if pattern.isascii():
        return re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])")
    return re.compile(pattern)


# The most specific first.
_RULES = [
    (_compiled(pattern), read)
    for pattern, read in (
        (rf"{_YEAR}[-/.](?P<month>[0-9]{{1,2}})(?:[-/.](?P<day>[0-9]{{1,2}}))?", _calendar),
        (
            rf"(?:{_YEAR} ?年|(?P<past>去年|前年))? ?(?P<month>{_NUMERAL}) ?月(?: ?(?P<day>{_NUMERAL}) ?[日号])?",
            _calendar,
        ),
        (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"(?P<past>last year),? in {_MONTH}", _calendar),
        (rf"(?:in )?{_MONTH},? (?:of )?(?P<past>last year)", _calendar),
        (rf"(?:in|of|during|(?P<last>last)|early|late|mid|(?<=since )|(?<=before )) ?{_MONTH}", _calendar),
        (
            r"(?<![每下一两个])(?P<week>上{1,9}|这|本)?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])",
            _weekday,
        ),
        (rf"(?:last|on|(?P<week>this)) (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
        (rf"{_COUNT} ?个?{_UNIT} ?(?:ago|以?前|之前)", _ago),
        (
            rf"(?:past |(?<=in the )last |last (?=[0-9t]|a few)|最近|过去|[这前近](?=[两几])){_COUNT}? ?个?{_UNIT}",
            _past,
        ),
        *((pattern, _named(*when)) for pattern, when in _NAMED.items()),
        (rf"(?:in|of|during) {_YEAR}", _calendar),
        (rf"{_YEAR} ?年", _calendar),
        ("recently|lately|最近", _recently),
    )
]


def period_in(folded: str, now: datetime) -> Period | None:
    """Find the stretch of time that a text names, by the first rule that gives a real date."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in _RULES:
        match = pattern.search(folded)
        if not match:
            continue
        try:
            start, end = _open_ended(read(today, match), match, today)
        except (ValueError, OverflowError):  # no such date
            continue
        return Period(start, end, match[0], is_relative=read not in (_calendar, _weekday))
    return None


def _open_ended(span: Span, match: re.Match[str], today: datetime) -> Span:
    """Apply a "before" or "since" that stands next to the date."""
    start, _ = span
    leading = match.string[: match.start()]
    trailing = match.string[match.end() :]
    if leading.endswith("before ") or trailing.startswith(("之前", "以前")):
        return start.replace(year=1971, day=1), start
    if leading.endswith(("since ", "after ")) or trailing.startswith(("以来", "之后", "以后")):
        return start, today + timedelta(days=1)
    return span
