"""Finding the days that a text names, in English or Chinese. What could be anything else is no day."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from enum import IntEnum
from typing import NamedTuple

from vaultmem.notes.schedule import LunarDay

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_DIGITS = "零一二三四五六七八九"
_NAMED_NUMBERS = {"正": 1, "冬": 11, "腊": 12, "臘": 12, "两": 2, "a": 1, "one": 1, "two": 2, "three": 3}
_NAMED_NUMBERS |= {word: place for place, word in enumerate(_ORDINALS.split(), 1)}

NUMBER = r"(?:[0-9]{1,2}(?![0-9])|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
WEEK = "(?:周|週|星期|礼拜)"
# 每周一次 is once a week, 下周一起 is together next week, and 周一到周五 is no one day.
WEEKDAY_ZH = (
    r"(?P<weekday>[一二三四五六日天])(?![次遍回趟节天气个些般直定样共]|起(?!床)"
    rf"|[到至、和~-]?{WEEK}?[一二三四五六日](?![点十]))"
)
WEEKDAY_EN = rf"(?P<weekday>{'|'.join(WEEKDAYS)})\b(?!(?:,| and| or| to| through) (?:{'|'.join(WEEKDAYS)}))"
DAY_ZH = rf"(?P<day>{NUMBER}) ?[日号號](?![线楼床房院店])"
MONTH_EN = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY_EN = r"(?P<day>[0-9]{1,2})(?P<ordinal>st|nd|rd|th)?\b(?![.:,/][0-9]|%)"
_YEAR_EN = r"(?:,? (?P<year>(?:19|20)[0-9]{2}\b|(?:next|last|this) year))?"
_YEAR_ZH = r"(?:(?P<year>[0-9]{4}|[今明去后前]) ?年的? ?)?"
_YEARS_AHEAD = {
    "今": 0,
    "明": 1,
    "后": 2,
    "去": -1,
    "前": -2,
    "this year": 0,
    "next year": 1,
    "last year": -1,
}

_CALENDAR_DAYS = (
    r"(?<![a-z0-9_./=@#-])(?P<year>[12][0-9]{3})([-/])(?P<month>[0-9]{1,2})\2(?P<day>[0-9]{1,2})"
    r"(?![a-su-z0-9_/]|[.-][a-z0-9])",
    rf"{_YEAR_ZH}(?<![0-9])(?P<month>{NUMBER}) ?月 ?{DAY_ZH}",
    rf"{_YEAR_ZH}(?<![0-9])(?P<month>[0-9]{{1,2}})月(?P<day>[0-9]{{1,2}})(?=$|[ ,。;到至-])(?! ?[日号號])",
    r"(?:(?<=生日)|(?<=生日[是在: ]))(?P<year>)(?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})(?=\.?$|[,。;!)日号])",
    rf"\b{MONTH_EN}\.? (?:the )?{_DAY_EN}{_YEAR_EN}",
    rf"(?<![\w.#:/-]){_DAY_EN} (?:of )?{MONTH_EN}{_YEAR_EN}",
)
_NUMBERED_THING = (
    r"(?:\b(?:pr|issue|ticket|bug|version|release|build|step|port|room|node|api-version)|版本号?)[ :是为]*$"
)
_BEFORE_A_DAY = r"(?:^|\b(?:on|by|until|till|before|from|is|due|every) )$"

# Not in `date.today()`, "tomorrow-night" or "the Today view".
_ALONE = r"(?<![\w.-])(?<!\bthe )(?<!\ba )(?<!\busa ){}(?![\w(-]|\.\w)"
_NEAR_DAYS = {
    r"大后天": 3,
    r"(?<![大然以之最先前午饭])后天(?![性的天气])|\bday after tomorrow\b": 2,
    r"(?<![说证表聪文发声透])明(?:天|早|晚|儿(?![子时童科歌媳女]))|(?<!after )"
    + _ALONE.format("tomorrow"): 1,
    r"(?<![如至])今(?:天|早|晚)|\b(?:tonight|this (?:morning|afternoon|evening))\b|"
    + _ALONE.format("today"): 0,
    r"昨(?:天|晚)|(?<!before )\byesterday\b|\blast night\b": -1,
    r"(?<![大以之目提从当眼])前天(?![天气])|\bday before yesterday\b": -2,
}
_WHICH = r"(?P<which>下下|上上|(?<![一以如剩])下|(?<![马晚早加以])上|这|本)个?"
_STEPS = {"下下": 2, "下": 1, "这": 0, "本": 0, "上": -1, "上上": -2}
# A number with 号 is as often a bus, a door or a font size, so it takes words that only a day has beside it.
_SET_FOR_DAY = (
    rf"(?<![号体位])(?:改[到在]|(?:推迟|提前|延期|延|挪|待|住)到|定在|^on ){DAY_ZH}"
    rf"(?=\W|$|[了吧再才去前交开办举进回见做复]|出[发差]|[之以]前|[早晚]上|[上中下]午|{WEEK}|{NUMBER}[点:])"
)
DAYS_OF_MONTH = (
    _SET_FOR_DAY,
    rf"(?<![月的到至~0-9一二三十第让叫派路街道巷弄铁-])(?<!月 ){DAY_ZH}"
    r"(?=[之以]前|前[交把给要完]|[早晚]上|[上中下]午|去(?![的世])|到期|截止)",
    r"(?:(?<=\b(?:on|by) )|(?<=\buntil )|(?<=\bbefore )|(?<=ed to ))"
    r"the (?P<day>[0-9]{1,2})(?:st|nd|rd|th)(?=$|[,.;]| at )",
)
HALF_A_MONTH = timedelta(days=15)
# "Broke a leg on the 3rd" does not mean the next one.
_HAS_HAPPENED = (
    r"号[^,。;]+了|\b(?:\w+[^e\W]ed|fell|broke|ran|came|left|lost)\b(?! (?:to|for|until|by|before) )"
)
_SETTING = (
    r"\b(?:expire|time out) in\b|后自动|[让设].*后(?:过期|失效)"  # "tokens expire in 7 days" names no day
)
_WRITTEN_AHEAD = timedelta(days=270)  # a day with no year is more often to come than long past

LUNAR_WORD = r"[农農阴陰旧舊][历曆]|\blunar\b"
_LUNAR_MONTH = rf"[闰閏]?(?P<month>{NUMBER}|[正冬腊臘]) ?月 ?"
_LUNAR_DAY = rf"(?P<day>[廿卅][一二三四五六七八九]?|初?{NUMBER})"
_FESTIVALS = {
    "春节": LunarDay(1, 1),
    "元宵": LunarDay(1, 15),
    "端午": LunarDay(5, 5),
    "七夕": LunarDay(7, 7),
    "中秋": LunarDay(8, 15),
    "重阳": LunarDay(9, 9),
    "腊八": LunarDay(12, 8),
    "除夕": LunarDay(12, 30),
    "大年三十": LunarDay(12, 30),
}
_FESTIVE_BIRTHDAY = rf"生日[是在](?:每年的?)?({'|'.join(_FESTIVALS)})节?(?:[当那]天)?(?!\w)"
_COUNTED = rf"[0-9]{{1,2}}(?=st|nd|rd|th)|{_ORDINALS.replace(' ', '|')}"
_LUNAR_DAYS = (
    rf"(?:{LUNAR_WORD})[^,。;0-9]{{0,6}}?(?:[0-9]{{4}} ?年)?{_LUNAR_MONTH}{_LUNAR_DAY}",
    rf"{_LUNAR_MONTH}{_LUNAR_DAY}[日号]? ?[(,]? ?(?:{LUNAR_WORD})(?=$|[),。]|生日)",
    rf"(?=[正冬腊臘]月|[闰閏]|{NUMBER}月(?:初{NUMBER}|廿)){_LUNAR_MONTH}{_LUNAR_DAY}",
    rf"(?:{LUNAR_WORD})(?: calendar| date| birthday is)?:? ?(?P<month>[0-9]{{1,2}})[-/.](?P<day>[0-9]{{1,2}})(?![0-9])",
    rf"\b(?P<day>{_COUNTED})\w* (?:day )?of the (?P<month>{_COUNTED})\w* (?:lunar month|month (?:of|in) the lunar)",
    rf"\blunar (?:calendar )?{MONTH_EN} {_DAY_EN}",
    rf"\b{MONTH_EN} {_DAY_EN},? (?:\(|(?:in|on|of|by) the (?:chinese )?)lunar",
)


class Certainty(IntEnum):
    WEEKDAY = 1
    """A weekday alone, or a count of days, which may as well describe a habit."""
    RELATIVE = 2
    CALENDAR = 3


class NamedDay(NamedTuple):
    day: date
    start: int
    end: int
    certainty: Certainty


def number(written: str) -> int:
    """Read a number below 100, or the name of a month."""
    word = written.lower().removeprefix("初").replace("廿", "二十").replace("卅", "三十")
    if word.isdecimal():
        return int(word)
    if word in _NAMED_NUMBERS:
        return _NAMED_NUMBERS[word]
    if word.isascii():
        return _MONTHS.index(word[:3]) + 1
    tens, ten, units = word.rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(units or "零")


def weekday_from(first: date, name: str) -> date:
    """Give the first day with a weekday's name, from a day on."""
    weekday = WEEKDAYS.index(name.lower()) if name.isascii() else min("一二三四五六日天".index(name), 6)
    return first + timedelta(days=(weekday - first.weekday()) % 7)


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def month_after(day: date, months: int) -> date:
    """Give the first day of the month that is so many after a day's."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def length_of(count: str, unit: str) -> timedelta:
    """Read a number of days or weeks."""
    if unit.lower() in ("day", "天"):
        return timedelta(days=number(count))
    return timedelta(weeks=number(count))


def lunar_days(text: str) -> set[LunarDay]:
    """Find the lunar days in a text. A day of a leap month counts as that of the month before it."""
    found = {_FESTIVALS[name] for name in re.findall(_FESTIVE_BIRTHDAY, text)}
    for pattern in _LUNAR_DAYS:
        for match in re.finditer(pattern, text.replace("大年初", "正月初"), re.IGNORECASE):
            found.add(LunarDay(number(match["month"]), number(match["day"])))
    return {each for each in found if 1 <= each.month <= 12 and 1 <= each.day <= 30}


def named_days(text: str, said: date | None, *, is_past: bool = False) -> list[NamedDay]:
    """List the days in a text, in its order. Without the day on which it was said, only whole dates count."""
    found = list(_calendar_days(text, said, is_past=is_past))
    if said:
        found += _relative_days(text, said)
        found += [] if is_past else list(_days_of_month(text, said, found))
        found += _weekdays(text, said, is_past=is_past)
    kept: list[NamedDay] = []
    for named in found:
        if not any(named.start < other.end and other.start < named.end for other in kept):
            kept.append(named)
    return sorted(kept, key=lambda named: named.start)


def _calendar_days(text: str, said: date | None, *, is_past: bool) -> Iterator[NamedDay]:
    for pattern in _CALENDAR_DAYS:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if _is_something_else(match):
                continue
            for year in _years(match["year"], said):
                with suppress(ValueError):
                    day = date(year, number(match["month"]), number(match["day"]))
                    if match["year"] or not said or day <= (said if is_past else said + _WRITTEN_AHEAD):
                        yield NamedDay(day, *match.span(), Certainty.CALENDAR)
                        break


def _is_something_else(match: re.Match[str]) -> bool:
    """Tell a version or "14 may need" from a date."""
    before = match.string[: match.start()].lower()
    if re.search(_NUMBERED_THING, before) and not match["month"].istitle():
        return True
    if match.groupdict().get("ordinal") or match["year"] or match["month"].isdecimal():
        return False
    if match[0][0].isdecimal() and re.search(_NUMBERED_THING, before):
        return True
    is_a_verb_too = match["month"] in ("may", "march", "mar")
    goes_on = re.match(r" (?!at\b)[a-z]", match.string[match.end() :])
    return is_a_verb_too and bool(goes_on or not re.search(_BEFORE_A_DAY, before))


def _years(written: str | None, said: date | None) -> list[int]:
    """List the years that a day may be in, the latest first. They reach back to a leap year."""
    if written and written.isdecimal():
        return [int(written)]
    if not said:
        return []
    if written:
        return [said.year + _YEARS_AHEAD[written.lower()]]
    return list(range(said.year + 1, said.year - 5, -1))


def _relative_days(text: str, said: date) -> Iterator[NamedDay]:
    for pattern, days in _NEAR_DAYS.items():
        for match in re.finditer(pattern, text, re.IGNORECASE):
            yield NamedDay(said + timedelta(days=days), *match.span(), Certainty.RELATIVE)
    for match in re.finditer(rf"{_WHICH}月的? ?{DAY_ZH}", text):
        with suppress(ValueError):
            day = month_after(said, _STEPS[match["which"]]).replace(day=number(match["day"]))
            yield NamedDay(day, *match.span(), Certainty.RELATIVE)
    for match in re.finditer(rf"{_WHICH}{WEEK}{WEEKDAY_ZH}", text):
        monday = monday_of(said) + timedelta(weeks=_STEPS[match["which"]])
        yield NamedDay(weekday_from(monday, match["weekday"]), *match.span(), Certainty.RELATIVE)
    firsts = {
        rf"\bthis (?:coming )?{WEEKDAY_EN}": said,
        rf"(?<!the )\bnext (?:week,? (?:on )?)?{WEEKDAY_EN}": monday_of(said) + timedelta(weeks=1),
        rf"\b{WEEKDAY_EN} (?:of )?next week": monday_of(said) + timedelta(weeks=1),
        rf"(?<!the )\blast {WEEKDAY_EN}(?! of)": said - timedelta(weeks=1),
    }
    for pattern, first in firsts.items():
        for match in re.finditer(pattern, text, re.IGNORECASE):
            yield NamedDay(weekday_from(first, match["weekday"]), *match.span(), Certainty.RELATIVE)


def has_day_without_month(text: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in DAYS_OF_MONTH)


def _days_of_month(text: str, said: date, others: list[NamedDay]) -> Iterator[NamedDay]:
    """Read 20号 or "the 20th" as the next such day, or the one nearest to another day in the text."""
    if others:
        said = max(said, others[0].day - HALF_A_MONTH)
    elif re.search(rf"月|month|\b{MONTH_EN}", text, re.IGNORECASE):
        return
    for pattern in [_SET_FOR_DAY] if re.search(_HAS_HAPPENED, text) else DAYS_OF_MONTH:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            day = number(match["day"])
            start = match.start() if match[0].isascii() else match.start("day")
            with suppress(ValueError):
                found = month_after(said, 0 if day >= said.day else 1).replace(day=day)
                yield NamedDay(found, start, match.end(), Certainty.WEEKDAY)


def _weekdays(text: str, said: date, *, is_past: bool) -> Iterator[NamedDay]:
    first = said - timedelta(days=6) if is_past else said
    english = rf"(?:(?<=\bon )|(?<=\bby )|(?<=until )|(?<=before )|(?<=\bto )|(?<=\bdue )){WEEKDAY_EN}"
    with_hour = rf"(?<!every )(?<!each )(?<!other )\b{WEEKDAY_EN}(?= at [0-9])"
    chinese = rf"(?<![每个隔一两0-9]){WEEK}{WEEKDAY_ZH}"
    for pattern in (english, chinese) if re.search(_HAS_HAPPENED, text) else (english, with_hour, chinese):
        for match in re.finditer(pattern, text, re.IGNORECASE):
            yield NamedDay(weekday_from(first, match["weekday"]), *match.span(), Certainty.WEEKDAY)
    counts = (
        r"\bin ([0-9]{1,2}|a|one|two|three) (day|week)s?\b",
        rf"(?<![0-9])({NUMBER}|两) ?(天|周)[以之]?后",
    )
    for pattern in () if is_past or re.search(_SETTING, text, re.IGNORECASE) else counts:
        for match in re.finditer(pattern, text):
            yield NamedDay(said + length_of(match[1], match[2]), *match.span(), Certainty.WEEKDAY)
