"""The stretch of time that a question names, in English or Chinese."""

import calendar
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from enum import IntEnum
from functools import cache
from typing import NamedTuple

Span = tuple[datetime, datetime]


class Period(NamedTuple):
    start: datetime
    end: datetime
    words: str
    is_relative: bool
    """Its words meant another time when an old message used them."""

    @property
    def first_day(self) -> date:
        return self.start.date()

    @property
    def last_day(self) -> date:
        """A night that goes on past midnight belongs to the day before."""
        return max(self.first_day, (self.end - timedelta(hours=12)).date())


class Tense(IntEnum):
    """Which way a text looks. Its value is how many days ahead a date without a year may lie."""

    PAST = 0
    UNKNOWN = 60
    FUTURE = 275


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
_YEARS_BACK = {"前年": 2, "去年": 1, "last year": 1, "今年": 0, "this year": 0, "明年": -1, "next year": -1}
_OTHER_YEAR = r"(?P<past>(?:last|this|next) year)"
_LUNAR_MONTHS = {"正": 1, "冬": 11, "腊": 12}
_PART_OF_MONTH = re.compile("份?(初|底|末|[上中下]旬)(?![一二三中稿薪价班])")
_THIRDS = {"初": 0, "上旬": 0, "中旬": 1, "下旬": 2, "底": 2, "末": 2}
_MONTHS_IN = {"month": 1, "quarter": 3}
_NUMBERED_THING = re.compile(r"(?:\b(?:pr|issue|ticket|version|v|upgraded? to)|版本号?|升级?到) ?#?$")
_NO_DATE = re.compile(r"五月天(?!气)|[0-9]+ may (?:be|have|need|not|fail|break|still)\b")
_ER = "儿(?![子时童科歌媳女])"  # of 明儿, and not of 小明儿子
# Each with its unit, and how many of those it lies back.
_NAMED: dict[str, tuple[str, int]] = {
    "大后天": ("day", -3),
    "the day after tomorrow|(?<![最然以之今])后天": ("day", -2),
    f"tomorrow|明天|明早|明晚|明日|明{_ER}": ("day", -1),
    "大前天": ("day", 3),
    "the day before yesterday|(?<![目之当以提])前天": ("day", 2),
    "yesterday|last night|昨天|昨晚|昨日|昨儿": ("day", 1),
    "去年(?=今天)": ("year", 1),
    f"today|tonight|this (?:morning|afternoon|evening)|今天|今早|今晚|今日|今{_ER}": ("day", 0),
    "last weekend|(?<![线早晚马网上])上个?周末": ("weekend", 1),
    "next weekend|(?<![一线下])下个?周末": ("weekend", -1),
    "this weekend|[这本]个?周末": ("weekend", 0),
    "the week after next|下下个?(?:周|星期|礼拜)": ("week", -2),
    "next week|(?<![一线])下个?(?:周|星期|礼拜)": ("week", -1),
    "下下个?月": ("month", -2),
    "next month|下个月|(?<![一线])下月": ("month", -1),
    "next year|明年": ("year", -1),
    "the week before last|上上个?(?:周|星期|礼拜)": ("week", 2),
    "last week|(?<![线早晚马网])上个?(?:周|星期|礼拜)": ("week", 1),
    "this week|(?<![日版基成])(?:这一?|本)个?(?:周|星期|礼拜)": ("week", 0),
    "上上个?月": ("month", 2),
    "last month|上个?月": ("month", 1),
    "this month|(?<![日版基成])[这本]个?月": ("month", 0),
    "last quarter|(?<![线马加算])上一?个?季度": ("quarter", 1),
    "this quarter|(?<![日版基成])[这本]个?季度": ("quarter", 0),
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
    """Give the calendar day, week, month, quarter or year that is `count` before the present one."""
    if unit == "day":
        start = today - timedelta(days=count)
        return start, start + timedelta(days=1)
    if unit == "week":
        start = today - timedelta(weeks=count, days=today.weekday())
        return start, start + timedelta(weeks=1)
    if unit == "weekend":
        _, end = _back(today, "week", count)
        return end - timedelta(days=2), end
    if months := _MONTHS_IN.get(unit):
        back = count * months + (today.month - 1) % months
        return _first_of_month(today, -back), _first_of_month(today, months - back)
    start = today.replace(year=today.year - count, month=1, day=1)
    return start, start.replace(year=start.year + 1)


def _first_of_month(today: datetime, months_ahead: int) -> datetime:
    years_ahead, month_index = divmod(today.month - 1 + months_ahead, 12)
    return today.replace(year=today.year + years_ahead, month=month_index + 1, day=1)


def _calendar(today: datetime, match: re.Match[str], tense: Tense) -> Span:
    """Read a day, month or year of the calendar. Without a year, it is the latest that the tense allows."""
    named = match.groupdict()
    month_text = named.get("month") or ""
    day_text = named.get("day") or ""
    month = _month(month_text or "1")
    day = _number(day_text or "1")
    if year := _stated_year(today, match):
        start = today.replace(year=year, month=month, day=day)
    elif named.get("last"):
        start = _latest(_first_of_month(today, 0) - timedelta(days=1), month, day)
    elif named.get("next"):
        start = _latest(_first_of_month(today, 12), month, day)
    else:
        start = _latest(today + timedelta(days=tense), month, day)
    if day_text:
        return _back(start, "day", 0)
    return _back(start, "month" if month_text else "year", 0)


def _half_year(today: datetime, match: re.Match[str], tense: Tense) -> Span:
    month = 1 if match["half"] == "上" else 7
    year = _stated_year(today, match)
    if not year and tense == Tense.UNKNOWN:
        year = today.year  # even in December
    latest = _latest(today + timedelta(tense), month, 1)
    start = latest.replace(year=year) if year else latest
    return start, _first_of_month(start, 6)


def _stated_year(today: datetime, match: re.Match[str]) -> int | None:
    named = match.groupdict()
    if named.get("year"):
        return int(named["year"])
    return today.year - _YEARS_BACK[named["past"]] if named.get("past") else None


def _latest(limit: datetime, month: int, day: int) -> datetime:
    """Give the last time that a month and day come, up to a limit."""
    year = limit.year if (month, day) <= (limit.month, limit.day) else limit.year - 1
    while (month, day) == (2, 29) and not calendar.isleap(year):
        year -= 1
    return limit.replace(year=year, month=month, day=day)


def _lunar(today: datetime, match: re.Match[str], tense: Tense) -> Span:
    """Read a day of the lunar calendar."""
    from vaultmem.notes.schedule import LUNAR_YEARS, LunarDay, solar_day

    month = _LUNAR_MONTHS.get(match["month"]) or _number(match["month"])
    day = _number(match["day"].replace("廿", "二十"))
    lunar = LunarDay(month, day) if 1 <= month <= 12 and 1 <= day <= 30 else None
    year = _stated_year(today, match)
    if not lunar or (year or today.year) not in LUNAR_YEARS[2:-1]:
        raise ValueError("no such lunar day")
    if year:
        found = solar_day(lunar, year)
    else:
        limit = today.date() + timedelta(days=tense)
        candidates = (solar_day(lunar, each) for each in range(limit.year - 2, limit.year + 1))
        found = max(each for each in candidates if each <= limit)
    return _back(today, "day", (today.date() - found).days)


def _steps_back(word: str) -> int:
    """Count the weeks or months that 上上 or 下 goes back."""
    return word.count("上") - word.count("下")


def _day_of_month(today: datetime, match: re.Match[str], _tense: Tense) -> Span:
    """Read 下个月5号."""
    first, _ = _back(today, "month", _steps_back(match["which"]))
    return _back(first.replace(day=_number(match["day"])), "day", 0)


def _month(text: str) -> int:
    if text[:3] in _MONTHS:
        return _MONTHS.index(text[:3]) + 1
    return _number(text)


def _weekday(today: datetime, match: re.Match[str], tense: Tense) -> Span:
    """Read a day of the week. Unless its week is named, it is the latest before today, or in a plan the next."""
    name = match["weekday"].replace("天", "日")
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else "一二三四五六日".index(name)
    days_back = today.weekday() - weekday
    if week := match.groupdict().get("week"):
        return _back(today, "day", days_back + 7 * _steps_back(week))
    if match[0].startswith("next"):
        return _back(today, "day", days_back % 7 - 7)
    if tense == Tense.FUTURE and not match[0].startswith("last"):
        return _back(today, "day", -(-days_back % 7))
    return _back(today, "day", days_back % 7 or 7)


def _ago(today: datetime, match: re.Match[str], _tense: Tense) -> Span:
    """Read "three days ago" or "in three days". A vague count reaches two units further each way."""
    unit = _UNITS.get(match["unit"], match["unit"])
    count = _number(match["count"])
    if match[0].startswith("in ") or match[0].endswith("后"):
        count = -count
    vagueness = 2 if match["count"] in _VAGUE_COUNTS else 0
    start, _ = _back(today, unit, count + vagueness)
    _, end = _back(today, unit, count - vagueness)
    return start, end


def _length(match: re.Match[str]) -> timedelta:
    unit = _UNITS.get(match["unit"], match["unit"])
    days_in_unit = {"day": 1, "week": 7, "month": 31, "year": 366}[unit]
    if "半" in match[0]:
        return timedelta(days=days_in_unit // 2)
    return timedelta(days=days_in_unit * _number(match["count"] or "1"))


def _past(today: datetime, match: re.Match[str], tense: Tense) -> Span:
    """Read "the past three days", which ends with today. In a plan, 这几天 begins with today."""
    if tense == Tense.FUTURE and match[0].startswith(("这", "最近", "近")):
        return _coming(today, match, tense)
    return today - _length(match), today + timedelta(days=1)


def _coming(today: datetime, match: re.Match[str], _tense: Tense) -> Span:
    """Read "the next three days", which begins with today."""
    return today, today + _length(match) + timedelta(days=1)


def _recently(today: datetime, _match: re.Match[str], tense: Tense) -> Span:
    if tense == Tense.FUTURE:
        return today, today + timedelta(days=15)
    return today - timedelta(days=14), today + timedelta(days=1)


def _named(unit: str, count: int) -> Callable[[datetime, re.Match[str], Tense], Span]:
    return lambda today, _match, _tense: _back(today, unit, count)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a rule's pattern, on first use. An English one matches only whole words."""
    if pattern.isascii():
        return re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])")
    return re.compile(pattern)


# The most specific first.
_RULES = (
    (rf"{_YEAR}[-/.](?P<month>[0-9]{{1,2}})(?:[-/.](?P<day>[0-9]{{1,2}}))?", _calendar),
    (
        rf"(?:{_YEAR} ?年|(?P<past>[去前今明]年))?的?(?:[农阴旧]历|(?=[正冬腊]月|.月[初廿]))"
        rf"(?P<month>{_NUMERAL}|[正冬腊])月初?(?P<day>廿[一二三四五六七八九]?|{_NUMERAL})[日号]?",
        _lunar,
    ),
    (rf"(?P<which>上{{1,9}}|下{{1,9}}|这|本)个?月的? ?(?P<day>{_NUMERAL}) ?[日号]", _day_of_month),
    (
        rf"(?:{_YEAR} ?年|(?P<past>[去前今明]年))? ?(?P<month>{_NUMERAL}) ?月"
        rf"(?: ?(?P<day>{_NUMERAL}) ?(?:[日号]|(?=$|[那当我有到至,?]|晚上)))?",
        _calendar,
    ),
    (rf"(?:{_YEAR} ?年|(?P<past>[去前今明]年))?的?(?<![加算剩线])(?P<half>[上下])半年", _half_year),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"{_OTHER_YEAR},? in {_MONTH}", _calendar),
    (rf"(?:in )?{_MONTH},? (?:of )?{_OTHER_YEAR}", _calendar),
    (
        rf"(?:in|of|during|(?P<last>last)|(?P<next>next)|early|late|mid|(?<=since )|(?<=before )) ?{_MONTH}",
        _calendar,
    ),
    (
        r"(?:(?<![每下一两个])|(?<=一下))(?P<week>上{1,9}|下{1,9}|这|本)?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])",
        _weekday,
    ),
    (rf"(?:last |next |on |(?P<week>this) |(?<=since ))(?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    (rf"(?<![0-9]){_COUNT} ?个?{_UNIT} ?(?:ago|[以之]?[前后])", _ago),
    (
        rf"(?:(?<=the )next |coming |next (?=[0-9t]|a few)|未来|接下来的?|今后)(?:{_COUNT}|few|半)? ?个?{_UNIT}",
        _coming,
    ),
    (
        rf"(?:past |(?<=in the )last |last (?=[0-9t]|a few)|最近|过去的?|[这前近](?=[两几])"
        rf"|(?:这(?!一天|一个?[周星礼])|(?<![附将接靠])近)(?=[0-9一三四五六七八九十半]))"
        rf"(?:{_COUNT}|半)? ?个?{_UNIT}(?!级|两头)",
        _past,
    ),
    *((pattern, _named(*when)) for pattern, when in _NAMED.items()),
    (rf"(?<![a-z])in {_COUNT} {_UNIT}(?![a-z])", _ago),
    (rf"(?:in|of|during) {_YEAR}", _calendar),
    (rf"{_YEAR} ?年", _calendar),
    ("recently|lately|最近", _recently),
)


def period_in(folded: str, now: datetime, tense: Tense = Tense.PAST) -> Period | None:
    """Find the stretch of time that a text names, by the first rule that gives a real date."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in _RULES:
        match = _compiled(pattern).search(folded)
        if not match or _is_something_else(match):
            continue
        try:
            span, words = _narrowed(read(today, match, tense), match)
            leading, trailing = folded[: match.start()], folded[match.start() + len(words) :]
            start, end = _open_ended(span, leading, trailing, today)
        except (ValueError, OverflowError):  # no such date
            continue
        is_written_out = read in (_calendar, _lunar) or (read is _weekday and not match["week"])
        return Period(start, end, words, is_relative=not is_written_out)
    return None


def _is_something_else(match: re.Match[str]) -> bool:
    """Tell a version, a band or "14 may need" from a date."""
    is_numbered = match[0][0].isdecimal() and _NUMBERED_THING.search(match.string[: match.start()])
    return bool(is_numbered or _NO_DATE.match(match.string, match.start()))


def _narrowed(span: Span, match: re.Match[str]) -> tuple[Span, str]:
    """Apply a 初, 中旬 or 底 that follows a month. Gives the span with all of its words."""
    part = _PART_OF_MONTH.match(match.string, match.end())
    start, end = span
    if not part or not match[0].endswith("月") or end != _first_of_month(start, 1):
        return span, match[0]
    edges = (start, start.replace(day=11), start.replace(day=21), end)
    third = _THIRDS[part[1]]
    return (edges[third], edges[third + 1]), match[0] + part[0]


def _open_ended(span: Span, leading: str, trailing: str, today: datetime) -> Span:
    """Apply a "before" or "since" that stands next to the date."""
    start, end = span
    if leading.endswith("before ") or trailing.startswith(("之前", "以前")):
        if start > today:
            return today, end
        return start.replace(year=1971, day=1), start
    if leading.endswith(("since ", "after ")) or trailing.startswith(("以来", "之后", "以后")):
        return start, (start + timedelta(days=366) if start > today else today + timedelta(days=1))
    return span
