"""From January 2028 to February 2029. 2028 has a leap day, and its fifth lunar month comes twice."""

import calendar
import re
from collections import defaultdict
from datetime import date, timedelta

import pytest

from tests.support.dated import dated
from tests.support.helpers import START
from vaultmem.memory import fading
from vaultmem.session import operations

FIRST, LAST = date(2028, 1, 1), date(2029, 2, 28)
DAYS = [FIRST + timedelta(days=n) for n in range((LAST - FIRST).days + 1)]
WORDS = {
    "en": (r"- (Coming up|Due) today", r"- Coming up (in|tomorrow)", "ask how it went"),
    "zh": (r"- (就在今天|今天.*到期)", r"- 就在(\d+天后|明天)", "问问怎么样"),
}
TIMES = {
    "grandma": ("Grandma's birthday.", "外婆的生日。", "event", {"lunar": "05-05"}),
    "reminder": ("Remind them to cook porridge.", "提醒用户煮腊八粥。", "promise", {"lunar": "12-08"}),
    "friend": ("Lin's birthday.", "闺蜜的生日。", "fact", {"date": "1996-02-29", "repeat": "yearly"}),
    "rent": ("Pay the rent.", "交房租。", "open", {"date": "2028-01-31", "repeat": "monthly"}),
    "class": (
        "Pottery class.",
        "陶艺课。",
        "event",
        {"date": "2028-01-08", "repeat": "weekly", "until": "2028-06-30"},
    ),
    "trip": ("A trip to Huangshan.", "去黄山玩。", "event", {"date": "2028-10-01", "until": "2028-10-05"}),
    "cold": ("Has a cold.", "这几天感冒了。", "fact", {"until": "2028-01-05"}),
}


def live_through(host, store, directory, ids):
    """Give each memory's line by day: as a new session would have it, and on the days of a real talk."""
    shown, talked = defaultdict(dict), []
    for number, day in enumerate(DAYS):
        host.clock.now = START.replace(day.year, day.month, day.day)
        if number % 12 == 0:
            fading.sweep(store)
            section = host.chat(str(day), directory).say("hi").section
            talked.append(day)
        else:
            section = operations.first_section(host.chat("never begun", directory).conversation)
        for name, memory_id in ids.items():
            lines = [line for line in section.split("\n") if memory_id in line]
            assert len(lines) <= 1, section
            if lines:
                shown[name][day] = lines[0]
    return shown, talked


@pytest.mark.parametrize("language", WORDS)
def test_each_thing_comes_up_on_its_days_and_no_others(host, store, vm, den, language):
    store.configure({"language": language})
    host.clock.now = START.replace(2028, 1, 1)
    ids = {
        name: dated(store, english if language == "en" else chinese, kind, "companion", **time)
        for name, (english, chinese, kind, time) in TIMES.items()
    }
    shown, talked = live_through(host, store, den, ids)
    today, ahead, asking = WORDS[language]

    def days(name, pattern):
        return [day for day, line in shown[name].items() if re.search(pattern, line)]

    assert days("grandma", today) == [date(2028, 5, 28)]
    assert days("grandma", ahead) == [date(2028, 5, day) for day in range(14, 28)]
    assert days("reminder", today) == [date(2028, 1, 4), date(2029, 1, 22)]
    assert days("friend", today) == [date(2028, 2, 29), date(2029, 2, 28)]
    month_ends = [day for day in DAYS if day.day == calendar.monthrange(day.year, day.month)[1]]
    assert days("rent", today) == month_ends

    saturdays = [day for day in DAYS[1:] if day.weekday() == calendar.SATURDAY and day < date(2028, 7, 1)]
    assert days("class", today) == saturdays
    assert days("class", ahead) == [day - timedelta(days=1) for day in saturdays]

    asked = [name for name in ids for day in days(name, asking) if day in talked]
    assert asked == ["grandma", "trip"] and min(days("trip", asking)) == date(2028, 10, 6)
    assert [max(shown[name]) for name in ("cold", "class")] == [date(2028, 1, 5), date(2028, 6, 30)]
    dormant = [name for name in ids if vm.read(ids[name]).status != "active"]
    assert dormant == ["class", "trip", "cold"]
