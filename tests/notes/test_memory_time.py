"""How a memory gets its time, and keeps it. The clock starts on Monday 2026-03-09."""

from datetime import date

import pytest

from tests.support.helpers import replace_in
from tests.support.local import memory
from vaultmem import InputError
from vaultmem.notes import memories, text_time
from vaultmem.notes.schedule import LunarDay, Schedule


def time_of(record):
    return " ".join(str(each) for each in (record.date, record.repeat, record.lunar, record.until) if each)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("The deploy freeze ends tomorrow.", "fact", "date 2026-03-10"),
        ("下周三看牙医", "event", "date 2026-03-18"),
        ("外婆生日是农历9月20日", "fact", "lunar 09-20"),
        ("闺蜜生日每年11月8日", "fact", "date 2026-11-08 repeat yearly"),
        (
            "Pottery class every Saturday until June 30.",
            "fact",
            "date 2026-03-14 repeat weekly until 2026-06-30",
        ),
        ("每月31号还房贷", "fact", "date 2026-03-31 repeat monthly"),
        ("I am in Lisbon this week", "fact", "until 2026-03-15"),
        ("我这几天感冒了", "fact", "until 2026-03-16"),
        ("3月12日到15日去黄山", "event", "date 2026-03-12 until 2026-03-15"),
        ("PR 14 may need a rebase", "open", ""),
        ("Upgrade to 2026.3.12", "open", ""),
        ("每周三次健身", "fact", ""),
        ("I moved to Lisbon this week", "fact", ""),
        ("20号之前交物业费", "open", "date 2026-03-20"),
        ("下个月体检，20号去", "event", ""),
        ("坐3号线去买5号电池", "open", ""),
        ("月底前交报告", "open", "date 2026-03-31"),
        ("女儿生日5/20", "fact", "date 2026-05-20 repeat yearly"),
        ("奶奶的生日是大年初三", "fact", "lunar 01-03"),
        ("外婆的生日是重阳节", "fact", "lunar 09-09"),
        ("喜欢中秋的月饼", "fact", ""),
        ("未来三天都在杭州", "fact", "until 2026-03-12"),
        ("I am in Berlin for the next two weeks", "fact", "until 2026-03-23"),
        ("I'm in Tokyo until the 20th", "fact", "until 2026-03-20"),
        ("Conference 3-5 April", "event", "date 2026-04-03 until 2026-04-05"),
        ("Dentist Friday at 3pm", "event", "date 2026-03-13"),
        ("Fix date.today() in the tests", "open", ""),
        ("Make tokens expire in 7 days", "open", ""),
        ("The dashboard shows this month's revenue", "fact", ""),
        ("首页显示本周的订单", "fact", ""),
        ("周报习惯先写本周做了什么", "preference", ""),
        ("例会的议程是复盘、下周安排", "fact", ""),
        ("I always plan next week on Fridays", "preference", ""),
        ("这周别给我排会", "preference", "until 2026-03-15"),
        ("让2号去处理", "open", ""),
        ("明天的会改到3号会议室", "event", "date 2026-03-10"),
        ("把字号改到12号", "open", ""),
        ("去中山路25号去取快递", "open", ""),
        ("用户5号晚上发烧了", "event", ""),
        ("The user arrived on the 2nd.", "event", ""),
        ("The server crashed Friday at 3am", "event", ""),
        ("小明儿子对花生过敏", "fact", ""),
        ("订生日6-8人的包间", "open", ""),
        ("用户的生日在中秋节附近", "fact", ""),
        ("App 只能预约未来两周的号", "fact", ""),
        ("The user likes to see the agenda for the next 3 days", "preference", ""),
        ("三天后清理冰箱", "open", "date 2026-03-12"),
        ("Renew the passport, which expires in 10 days", "open", "date 2026-03-19"),
        ("这周要去做一般体检", "open", "date 2026-03-15"),
        ("用户这几天总是失眠", "fact", "until 2026-03-16"),
        ("用户这周状态一般", "fact", "until 2026-03-15"),
        ("3月20日退了票改坐高铁去上课", "event", "date 2026-03-20"),
    ],
)
def test_the_text_is_read_strictly(text, kind, expected):
    read = text_time.read(text, kind, date(2026, 3, 9)).as_properties()
    assert " ".join(f"{name} {value}" for name, value in read.items() if value) == expected


def test_repeats_survive_short_months_and_leap_months():
    assert Schedule(date(2026, 1, 31), "monthly").next_day(date(2026, 2, 1)) == date(2026, 2, 28)
    assert Schedule(date(2024, 2, 29), "yearly").next_day(date(2027, 3, 1)) == date(2028, 2, 29)
    assert Schedule(lunar=LunarDay(6, 1)).days_between(date(2025, 1, 1), date(2025, 12, 31)) == [
        date(2025, 6, 25)
    ]


@pytest.mark.parametrize("created", ["2027-01-05T10:00:00", "03/09/2026"])
def test_the_time_stands_when_created_is_rewritten(vm, vault, engine, store, created):
    path = vault / vm.remember("The fair is tomorrow.", "event").path
    replace_in(path, "created: ", f"created: {created}\nwas: ")
    engine.root.announce([""])
    assert "(said 2026-03-09, on 2026-03-10)" in memories.get(store, "M-001").line


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("lunar: 九月十二", "09-12"),
        ("lunar: 2026-09-12", "09-12"),
        ("date: 11-8\nrepeat: 每年", "2026-11-08 yearly"),
    ],
)
def test_properties_are_read_as_typed(vm, vault, engine, typed, expected):
    replace_in(vault / vm.remember("生日").path, "kind: fact", f"kind: fact\n{typed}")
    engine.root.announce([""])
    assert time_of(vm.read("M-001")) == expected


def test_doctor_names_what_it_cannot_read(vm, vault, run):
    replace_in(vault / vm.remember("A class.").path, "kind: fact", "kind: fact\nrepeat: sometimes")
    assert "“sometimes” cannot be read as `repeat`" in run("doctor").stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3月20日和小王去黄山", "2026-03-20"),
        ("黄山之行改到3月27日", "2026-03-27"),
        ("3月20日的黄山之行取消了", ""),
    ],
)
def test_a_correction_keeps_the_time_unless_it_changes_the_plan(vm, text, expected):
    vm.remember("3月20日去黄山", "event")
    assert time_of(vm.correct("M-001", text)) == expected


@pytest.mark.parametrize("text", ["拔智齿改到25号", "5月18日的拔智齿改到25号", "It was moved to the 25th."])
def test_a_day_without_a_month_is_the_one_nearest_to_the_old_day(vm, text):
    vm.remember("5月18日去拔智齿", "event")
    assert time_of(vm.correct("M-001", text)) == "2026-05-25"


def test_a_day_of_the_month_can_be_given_alone(vm):
    assert time_of(vm.remember("交物业费", date="5号")) == "2026-04-05"


def test_a_class_that_was_given_up_no_longer_repeats(vm):
    vm.remember("每周四上普拉提课")
    assert time_of(vm.correct("M-001", "已经退了每周四的普拉提课")) == ""


def test_the_learner_closes_a_plan_that_is_called_off(vm, chat):
    vm.remember("3月20日去黄山", "event")
    chat.say("黄山不去了").learn(finished=[{"id": "M-001", "quote": "黄山不去了"}])
    assert vm.read("M-001").status == "done"


def test_a_lunar_date_that_the_model_converted_is_overruled(vm, chat):
    claim = memory("外婆生日是农历9月20日。", "外婆生日", date="2026-09-20", repeat="yearly")
    chat.say("外婆生日是农历9月20日").learn(memories=[claim])
    assert time_of(vm.read("M-001")) == "09-20"


def test_the_same_words_a_month_later_are_another_occasion(vm, clock):
    vm.remember("I am in Lisbon this week")
    clock.advance(days=28)
    assert vm.remember("I am in Lisbon this week").until == date(2026, 4, 12)


def test_each_door_sets_the_time(vm, chat, run):
    assert "every Saturday" in chat.command("remember Pottery. --date 2026-03-14 --repeat weekly")
    assert "until 2026-06-30" in chat.say("hi").tool("vault_remember", id="M-001", until="2026-06-30")
    assert chat.command("when M-001 none") == "M-001 has no time."
    assert vm.set_time("M-001", lunar="8-15").lunar == "08-15"
    assert run("when", "M-001", "2026-05-01", "--json")["date"] == "2026-05-01"


@pytest.mark.parametrize("time", [{"date": "soon"}, {"repeat": "weekly"}, {"lunar": "13-01"}])
def test_a_bad_time_is_refused(vm, time):
    with pytest.raises(InputError):
        vm.remember("A class.", **time)
