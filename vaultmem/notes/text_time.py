"""The time that a memory's text gives it, when nobody has given one. In doubt it gives none."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from vaultmem.notes import day_words
from vaultmem.notes.day_words import DAY_ZH, MONTH_EN, WEEK, WEEKDAY_EN, WEEKDAY_ZH, Certainty, NamedDay
from vaultmem.notes.schedule import MONTHLY, WEEKLY, YEARLY, LunarDay, Schedule

NO_TIME = Schedule()
MAX_CHARACTERS = 600  # a longer text is about more than one thing
A_FEW_DAYS = timedelta(days=7)
_TASKS = ("open", "promise")

# The patterns are compiled when first used, since most commands and most texts need few of them.
_HINT = (
    r"[月周週天历曆号]|星期|礼拜|生日|大年|[今明昨][早晚儿]"
    r"|[0-9](?:st|nd|rd|th)|[0-9][-/][0-9]|day|week|month|morrow|night|lunar|this "
    rf"|\b{MONTH_EN}"
)
_QUOTED = r"`[^`]*`|《[^》]*》|“[^”]*”|「[^」]*」|\"[^\"]*\"|https?://[!-~]+"
_RELATIVE = (
    rf"[今明昨后前][天晚早年]|[这本上下]个?(?:{WEEK}|月)|这[几两些]天"
    r"|这阵子|这段时间|最近|明儿|[天周月年][以之]?[前后]|[月年]底"
    rf"|(?<!每){WEEK}[一二三四五六日天]|\b(?:today|tonight|tomorrow|yesterday|ago|recently|lately|few days"
    r"|(?:this|next|last) (?:week|weekend|month|year|night|morning|afternoon|evening)"
    r"|in \w+ (?:days?|weeks?|months?)|(?<!every )(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
_PAST = (
    r"[去做到看见买吃来]过|(?<![要该])[去做看见买吃来加办]了"
    r"|\b(?:was|were|went|had|did|met|saw|got|took|visited|happened)\b"
)
_AHEAD = r"[要将会定约订]|打算|计划|准备|\b(?:will|is|are|has|for|to)\b"
_BEGINS = (
    r"开始|起[,，]?|以后|今后|发现|确诊|查出|决定|搬|买了|换了|入职|辞|结婚|出生|去世|过敏|学会|养了|戒|改|成了|升"
    r"|\b(?:since|from now|as of|start\w*|beg[aiu]n\w*|found|bought|got|became|quit|left|born|lost|met|won|took"
    r"|went|made|told|said|allerg\w*|new|now|(?<!am )(?<!'m )(?<!is )(?<!are )(?<!be )\w+[^e\W]ed)\b"
)
_CALLED_OFF = (
    r"取消了|已经?取消|被取消|取消(?:$|[,。;!])|不[去办来做上考开搞]了|不再?打算|不再[去上]|[去办来]不[成了]|作罢|泡汤|告吹|停[课办]了"
    r"|不再?(?:参加|[练学])了|退(?:了|掉)[^,。]{0,12}(?<!上)课|退课了"
    r"|\b(?:cancell?ed|called (?:it )?off|scrapped|fell through|(?:trip|plan|meeting|wedding|party|it) is off"
    r"|(?:no longer|not|isn't|aren't) (?:going(?! to be)|happening|travell?ing|attending)|won't (?:go|be going|happen)"
    r"|no longer (?:plans|goes|attends|takes)|stopped (?:going|attending)|decided not to (?:go|attend))\b"
)
_STILL_ON = (
    r"(?:没有?|未|不会?|可以?|免费)被?取消|如果|要是"
    r"|照常|照旧|改[到为在成去]|\b(?:not (?:been |be )?cancell?ed|if|unless|still|instead)\b"
)
_MOVED = (
    r"改[到为在成期]|推迟|延期|延后|提前到|挪到"
    r"|\b(?:moved|postponed|rescheduled|put off|pushed|brought forward)\b"
)
_VAGUE = (
    rf"下个?(?:{WEEK}|月)|明年|[月年]底|[0-9一二三四五六七八九十]+ ?月"
    rf"|待定|\bnext (?:week|month|year)\b|\bin {MONTH_EN}"
)
_EACH_YEAR = r"每一?年|\b(?:(?:every|each) year|yearly|annually)\b"
_ANNIVERSARY = (
    r"(?:生日|纪念日|忌日)(?![会宴派聚礼蛋])"
    r"|\b(?:birthday|anniversary)\b(?! (?:party|dinner|gift|present|cake))"
)
_IS_ON = r"(?:生日|纪念日|忌日)[是在为:]|\b(?:birthday|anniversary) (?:is|falls)\b"
_EACH_WEEK = (
    rf"每[个逢]?{WEEK}的?{WEEK}?{WEEKDAY_ZH}",
    rf"\b(?:every|each|weekly on|every week on) {WEEKDAY_EN}",
)
_NTH = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)"
_EACH_MONTH = (
    rf"每个?月的? ?{DAY_ZH}",
    rf"\b{_NTH} (?:of )?(?:every|each) month\b",
    rf"\b(?:monthly|(?:every|each) month),? on the {_NTH}\b(?! \w+day)",
)
_MONTH_END = r"每个?月的?(?:月?底|最后一天)|\blast day of (?:every|each) month\b"
_BY_MONTH_END = (
    r"(?<![每个上下这本0-9一二三四五六七八九十])(?<![0-9] )月底[之以]?前"
    r"|\bby (?:the )?end of (?:the )?month\b"
)
_UNTIL_MONTH_END = r"[待住直]到月底|\buntil the end of the month\b"
_WHOLE_WEEK = rf"{WEEK}(?![围边期年岁一二三四五六日])"
_RANGE = r" ?(?:到|至|~|-|–|—|to|through|until|till) ?"
_DAYS_THEN_MONTH = (
    rf"(?<![\w.#:/-])([0-9]{{1,2}})(?:st|nd|rd|th)?{_RANGE}([0-9]{{1,2}}(?:st|nd|rd|th)? {MONTH_EN})"
)
_COUNT = rf"(?P<count>{day_words.NUMBER}|两|two|three)"
# Only of the person: a page that shows the weather "for the next three days" does so for good.
_FOR_SOME_TIME = (
    rf"^(?:我们?|用户)?在?(?:未来|接下来的?){_COUNT}个?(?P<unit>天|{WEEK})(?=[都要会在将得不没只住休请]|出差)",
    rf"(?i)^(?:i|we|(?:the )?user)(?:'m|'re|'ll| am| are| is| will) .*\bfor the next {_COUNT} (?P<unit>day|week)s\b",
    rf"(?i)^for the next {_COUNT} (?P<unit>day|week)s\b",
)
# "The dashboard shows this month's revenue" is so every month.
_OF_ANY_TIME = (
    r"(?:(?:显示|展示|默认|统计)的?是?|、)[这本下]个?[周月星礼]"
    r"|\b(?:shows|displays|lists|covers|defaults to|a) (?:this|next)\b"
)
# Not in 状态一般 or 这几天总是失眠, which do pass.
_HABIT = r"习惯|(?<![天周])总是|通常|一般(?=[^\W般])|向来|每次|\b(?:always|usually|whenever|habit)\b"
_REST_OF_RANGE = rf"{_RANGE}(?P<day>{day_words.NUMBER})(?: ?[日号]|(?:st|nd|rd|th)?(?=$|[,.;]| in ))"


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def _plain(text: str) -> str:
    """Even out widths and spaces, and take out code, titles and quotations."""
    return " ".join(re.sub(_QUOTED, "…", unicodedata.normalize("NFKC", text)).split()).replace("’", "'")


def is_relative(text: str) -> bool:
    """Tell whether a text has a word such as "tomorrow", which needs the day on which it was said."""
    return any(_has(each, text) for each in (_RELATIVE, *_FOR_SOME_TIME, *day_words.DAYS_OF_MONTH))


def is_lunar(text: str) -> bool:
    return _has(day_words.LUNAR_WORD, text) or bool(day_words.lunar_days(_plain(text)))


def is_called_off(text: str) -> bool:
    """Tell whether a text plainly says that a plan is off, with nothing in its place."""
    plain = _plain(text)
    return _has(_CALLED_OFF, plain) and not (_has(_STILL_ON, plain) or _has(_MOVED, plain))


def puts_off(text: str, earlier: str) -> bool:
    """Tell whether a new wording speaks of another time than an earlier one, though perhaps of no one day."""
    added = (match[0] for match in re.finditer(f"{_MOVED}|{_VAGUE}", text, re.IGNORECASE))
    return any(words not in earlier and not _has("^(?:改[为成]|moved)$", words) for words in added)


def read(text: str, kind: str, said: date | None) -> Schedule:
    """Read the time of a memory of this kind, as it was meant on the day when it was said."""
    if kind == "lesson" or len(text) > MAX_CHARACTERS or not _has(_HINT, text) or is_called_off(text):
        return NO_TIME
    text = re.sub(_DAYS_THEN_MONTH, r"\1 \g<month> to \2", _plain(text), flags=re.IGNORECASE)
    is_past = kind not in _TASKS and _has(_PAST, text) and not _has(_AHEAD, text)
    named = day_words.named_days(text, said, is_past=is_past)
    if kind != "preference" and is_lunar(text):
        return _lunar(text, kind, said, is_past=is_past)
    until = _last_day(text, named, said)
    others = [each for each in named if each.day != until]
    repeating = _repeating(text, kind, said, others) if said and kind != "preference" else NO_TIME
    if repeating.repeats:
        return replace(repeating, until=until)
    if until and kind in _TASKS:
        return Schedule(until)
    if until:
        return Schedule(_the_day(text, kind, said, others), until=until)
    day = _the_day(text, kind, said, named)
    if day or named or not said:
        return Schedule(day)
    return _stretch(text, kind, said)


def _recurs_yearly(text: str, kind: str) -> bool:
    return _has(_EACH_YEAR, text) or _has(_IS_ON, text) or (kind == "fact" and _has(_ANNIVERSARY, text))


def _lunar(text: str, kind: str, said: date | None, *, is_past: bool) -> Schedule:
    found = day_words.lunar_days(text)
    if len(found) != 1:
        return NO_TIME
    (lunar,) = found
    if _recurs_yearly(text, kind) or _has(_ANNIVERSARY, text):
        return Schedule(lunar=lunar)
    if not said or is_past or _has("[闰閏]|[0-9去明后前] ?年", text):
        return NO_TIME
    return Schedule(next_lunar(lunar, said))


def next_lunar(lunar: LunarDay, first: date) -> date | None:
    return Schedule(lunar=lunar).next_day(first)


def _repeating(text: str, kind: str, said: date, named: list[NamedDay]) -> Schedule:
    if _has(r"不再|以前|曾经|\b(?:used to|no longer|never|not every)\b", text):
        return NO_TIME
    dates = [each.day for each in named if each.certainty is Certainty.CALENDAR]
    first = max([said, *dates])
    weekdays = {match["weekday"] for each in _EACH_WEEK for match in re.finditer(each, text, re.IGNORECASE)}
    if len(weekdays) == 1:
        return Schedule(day_words.weekday_from(first, weekdays.pop()), WEEKLY)
    days = {match["day"] for each in _EACH_MONTH for match in re.finditer(each, text, re.IGNORECASE)}
    if _has(_MONTH_END, text):
        days.add("31")
    if len(days) == 1:
        return _monthly(day_words.number(days.pop()), first)
    if len(dates) == 1 and _recurs_yearly(text, kind):
        is_far_ahead = dates[0].year > said.year + 1
        return Schedule(dates[0], YEARLY) if is_far_ahead else _yearly(dates[0], said)
    return NO_TIME


def _monthly(day: int, first: date) -> Schedule:
    """Start on the next such day. If that month is too short, start before it, so that it is not skipped."""
    ahead = 0 if day >= first.day else 1
    for months in (ahead, ahead - 1):
        with suppress(ValueError):
            return Schedule(day_words.month_after(first, months).replace(day=day), MONTHLY)
    return NO_TIME


def _yearly(day: date, said: date) -> Schedule:
    """Start on the next such day. A leap day stays in its own year, which is not after the next."""
    if (day.month, day.day) == (2, 29):
        return Schedule(day, YEARLY)
    this_year = day.replace(year=said.year)
    return Schedule(this_year if this_year >= said else day.replace(year=said.year + 1), YEARLY)


def _last_day(text: str, named: list[NamedDay], said: date | None) -> date | None:
    """Find the day that ends a range, or follows "until", if it had not passed."""
    ends = []
    for place, each in enumerate(named):
        before, after = text[: each.start], text[each.end :]
        between = text[named[place - 1].end : each.start] if place else ""
        is_marked = _has(
            r"(?:\b(?:until|till|through) |(?:直到|截至|持续到|有效期[到至]|[待住呆休]到) ?)$", before
        )
        if (
            is_marked
            or re.match(" ?为止", after)
            or (re.fullmatch(_RANGE, between) and not _has(_MOVED, text) and named[place - 1].day < each.day)
        ):
            ends.append(each.day)
        elif rest := re.match(_REST_OF_RANGE, after):
            with suppress(ValueError):
                ends.append(max(each.day, each.day.replace(day=day_words.number(rest["day"]))))
    waits = _has(r"才|\b(?:not|\w+n't|postponed|put off)\b", text)  # "not until Friday" starts then
    return ends[0] if len(ends) == 1 and not waits and ends[0] >= (said or date.max) else None


def _the_day(text: str, kind: str, said: date | None, named: list[NamedDay]) -> date | None:
    """Choose the one day on which it happens."""
    if kind == "preference" or not named:
        return None
    if _has(_MOVED, text):
        named = named[-1:]
    surest = max(each.certainty for each in named)
    days = {each.day for each in named if each.certainty == surest}
    if kind == "event" and len(days) == 1:
        return days.pop()
    if not said or (kind == "fact" and surest is Certainty.WEEKDAY):
        return None
    # In a to-do or a fact, a day that had already come is when the matter arose.
    is_due_today = kind in _TASKS and (kind == "promise" or surest is not Certainty.CALENDAR)
    ahead = [day for day in days if day > said or (day == said and is_due_today)]
    return ahead[0] if len(ahead) == 1 else None


def _stretch(text: str, kind: str, said: date) -> Schedule:
    """Read "this week" and its like: when a to-do is due, or how long a passing state lasts."""
    sunday = day_words.weekday_from(said, "sunday")
    month_end = day_words.month_after(said, 1) - timedelta(days=1)
    ends = {
        rf"(?:这个?|(?<![基根原日成版])本){_WHOLE_WEEK}|\bthis week(?:end)?\b": sunday,
        rf"(?<![一以如剩下])下个?{_WHOLE_WEEK}|\bnext week\b": sunday + timedelta(weeks=1),
        r"这个月|(?<![基根原日成版])本月|\bthis month\b": month_end,
        _BY_MONTH_END if kind in _TASKS else _UNTIL_MONTH_END: month_end,
        r"这[几两些]天|最近[几两]天|\b(?:these|next|for a) few days\b": said + A_FEW_DAYS,
    }
    for pattern in _FOR_SOME_TIME:
        if match := re.search(pattern, text):
            ends[pattern] = said + day_words.length_of(match["count"], match["unit"])
    found = [end for pattern, end in ends.items() if _has(pattern, text)]
    if len(found) != 1 or _has(_MOVED, text) or _has(_OF_ANY_TIME, text):
        return NO_TIME
    if kind in _TASKS:
        return NO_TIME if _has(_PAST, text) else Schedule(found[0])
    # An end hides the whole memory, so the words must govern all of it, and nothing lasting may begin.
    first_clause, *_ = re.split(r"[,;]| and | but ", text)
    is_whole = any(_has(pattern, first_clause) for pattern in ends) and not _has(r"[。!?;].|\. .", text)
    lasts = _has(_BEGINS, text) or _has(_HABIT, text)
    return Schedule(until=found[0]) if is_whole and not lasts else NO_TIME
