"""Looking back and ahead: what one search shows for a question about a time."""

import re
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.helpers import START, talk
from vaultmem.errors import InputError
from vaultmem.notes import memories, session_header, transcripts
from vaultmem.notes.schema import COMPANION
from vaultmem.search.periods import period_given
from vaultmem.search.question import read_question
from vaultmem.text import estimate_tokens


def at(month, day, hour=20):
    return START.replace(month=month, day=day, hour=hour)


NOW = at(12, 10)  # a Thursday


def session(store, when, text, summary="", scope="global"):
    said = talk(store, text, "好的", source=f"test:{when}{scope}", time=when, scope=scope)
    if summary:
        with store.change("test") as change:
            session_header.summarise(store, change, transcripts.get(store, said[0].owner), summary)


def ids_in(text):
    return re.findall(r"^([SM]-[\d.]+) ", text, re.MULTILINE)


@pytest.fixture
def ask(store, clock, chat):
    """Three months of a life. Gives a function that says a question, and searches as the model then would."""
    clock.now = NOW
    session(store, at(9, 5), "上个月我都干了些傻事，我妈住院了", "聊了妈妈住院")
    session(store, at(10, 29, 22), "活着真没意思，我跟你说", "深夜情绪低落")
    session(store, at(11, 3), "开始学游泳了", "报名游泳课")
    session(store, at(11, 20), "我妈出院了，恢复得不错，医生让她在家多休息", "妈妈出院")
    session(store, at(12, 2), "the export is broken", "Mended the export")
    for text, kind, extra in (
        ("看牙医", "event", {"date": date(2026, 12, 16)}),
        ("瑜伽课", "event", {"date": date(2026, 9, 9), "repeat": "weekly"}),
        ("外婆生日", "fact", {"lunar": "11-08"}),
        ("黄山之行", "event", {"date": date(2026, 12, 16), "status": "done"}),
        ("Renew the passport", "open", {}),
        ("Send the invoice", "open", {"status": "done"}),
        ("Remind about tax", "promise", {}),
    ):
        memories.add(store, text, kind, time=at(9, 5), extra=extra)

    def search(question, **arguments):
        shown = chat.hear(question).tool("vault_search", **(arguments or {"query": question}))
        chat.answer()
        return shown

    return search


@pytest.mark.parametrize(
    "arguments", [{}, {"period": "2026-11"}, {"query": "what did I do", "period": "last month"}]
)
def test_last_month_is_its_sessions_and_what_happened_in_it(ask, arguments):
    shown = ask("上个月我都干了啥？", **arguments)
    assert ids_in(shown) == ["M-002", "S-003", "S-004"]
    assert "2026-11-01 – 2026-11-30" in shown and "报名游泳课" in shown and "message: 4" in shown


def test_a_day_shows_what_was_said_that_evening(ask):
    assert ids_in(ask("10月29日晚上我们聊了什么")) == ["S-002", "S-002.1", "S-002.2"]


@pytest.mark.parametrize("arguments", [{}, {"period": "2026-12-16"}])
def test_a_day_ahead_has_its_single_weekly_and_lunar_things_but_no_closed_one(ask, arguments):
    shown = ask("下周三我有什么安排？", **arguments)
    assert sorted(ids_in(shown)) == ["M-001", "M-002", "M-003"]
    assert shown.count("happens 2026-12-16, said 2026-09-05") == 3


def test_a_closed_plan_is_not_shown_as_having_happened(ask):
    assert "done, was planned for 2026-12-16 but called off or ended" in ask("黄山")


def test_a_finished_to_do_is_not_shown_as_called_off(ask, store):
    memories.add(store, "Pay the plumber", "open", extra={"date": date(2026, 12, 16), "status": "done"})
    assert "done, happens 2026-12-16" in ask("plumber")


@pytest.mark.parametrize("arguments", [{}, {"status": "open"}])
def test_what_is_open_is_the_to_dos_and_promises_that_stand(ask, arguments):
    assert sorted(ids_in(ask("what's still open?", **arguments))) == ["M-005", "M-007"]


@pytest.mark.parametrize("arguments", [{}, {"type": "session"}])
def test_how_long_we_have_known_each_other_counts_only_what_is_seen(ask, store, arguments):
    session(store, at(1, 1), "secret", "secret", scope=COMPANION)
    shown = ask("我们认识多久了？", **arguments)
    assert "2026-09-05. Days since then: 96. Sessions in all: 6." in shown and "secret" not in shown


def test_a_period_shows_and_counts_nothing_of_another_scope(ask, store):
    before = ask("上个月我都干了啥？")
    session(store, at(11, 9), "secret", "secret", scope=COMPANION)
    memories.add(store, "secret", "event", scope=COMPANION, extra={"date": date(2026, 11, 9)})
    assert ask("上个月我都干了啥？") == before


def test_the_latest_news_comes_first_and_the_question_is_no_hit(ask):
    first = ids_in(ask("我上次跟你说我妈怎么了"))
    assert first[:2] == ["S-004.1", "S-001.1"] and not {"S-006.1", "S-002.1"} & set(first)
    assert ids_in(ask("我妈最近怎么样"))[0] == "S-004.1"


def test_a_match_from_another_time_comes_later_and_says_so(ask):
    lines = ask("上个月我妈怎么样").splitlines()
    assert lines[1].startswith("S-004.1") and "outside" not in lines[1]
    assert "outside the period" in next(line for line in lines if line.startswith("S-001.1"))


def test_unknown_words_do_not_hide_the_period(ask):
    assert {"S-003", "S-004"} <= set(ids_in(ask("上个月我都折腾了些啥玩意")))


def test_a_session_is_found_by_its_summary(ask):
    assert ids_in(ask("?", query="mended", type="session")) == ["S-005"]


def test_a_session_of_many_months_is_told_by_its_messages_of_the_period(store, clock, vm):
    clock.now = NOW
    session(store, at(9, 1), "九月的事", "九月到十一月")
    talk(store, "买了钢琴", source=f"test:{at(9, 1)}global", time=at(11, 5))
    assert [hit.snippet for hit in vm.recall("上个月我都干了啥")] == ["买了钢琴"]


def test_a_long_period_keeps_to_the_budget_and_pages_through_the_rest(store, clock, chat):
    clock.now = NOW
    for week in range(24):
        session(store, at(1, 5) + timedelta(weeks=2 * week), "你好", "整理了房间。" * 30)
    shown = chat.tool("vault_search", period="2026")
    assert estimate_tokens(shown) < 2000 and "2026-01" in shown and "2026-10" in shown
    assert f"session: {24 - len(ids_in(shown))}" in shown
    rest = chat.tool("vault_search", period="2026", offset=int(re.search(r"offset (\d+)", shown)[1]))
    assert len(set(ids_in(shown + "\n" + rest))) == 24


def test_days_are_counted_and_shown_in_the_askers_zone(store, clock, vm):
    clock.now = NOW
    session(store, datetime(2026, 10, 31, 17, tzinfo=UTC), "late")
    assert {hit.time.date() for hit in vm.recall("last month")} == {date(2026, 11, 1)}
    assert vm.newest(period="2026-10") == []


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed")
def test_a_summer_day_has_the_summers_offset_in_winter(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        period = period_given("2026-07-01", NOW.astimezone())
    time.tzset()
    assert period.start.isoformat() == "2026-07-01T00:00:00+02:00"


def test_the_command_line_lists_summaries_and_takes_the_filters(ask, run):
    assert "报名游泳课" in run("list", "session").stdout
    assert [hit["id"] for hit in run("list", "--kind", "open", "--status", "done", "--json")] == ["M-006"]
    assert "happens 2026-12-16" in run("recall", "牙医", "--period", "2026-12").stdout


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what did I do last week?", "2026-11-30", "2026-12-06"),
        ("What have I been up to this month?", "2026-12-01", "2026-12-31"),
        ("what's coming up?", "2026-12-10", "2027-01-09"),
        ("do I have anything on Monday?", "2026-12-14", "2026-12-14"),
        ("what happened on Monday?", "2026-12-07", "2026-12-07"),
        ("any plans for the next 3 days", "2026-12-10", "2026-12-13"),
        ("what's due in two weeks", "2026-12-21", "2026-12-27"),
        ("明天有啥事", "2026-12-11", "2026-12-11"),
        ("这周末有什么安排", "2026-12-12", "2026-12-13"),
        ("最近有什么安排", "2026-12-10", "2026-12-24"),
        ("我最近在忙什么", "2026-11-26", "2026-12-10"),
        ("帮我总结一下上周", "2026-11-30", "2026-12-06"),
        ("查一下周三的日程", "2026-12-16", "2026-12-16"),
        ("下个月5号要做什么", "2027-01-05", "2027-01-05"),
        ("1月5日我有什么安排", "2027-01-05", "2027-01-05"),
        ("1月5日我干了什么", "2026-01-05", "2026-01-05"),
        ("10月29日", "2026-10-29", "2026-10-29"),
        ("2月29日发生了什么", "2024-02-29", "2024-02-29"),
        ("10月1日到7日我做了什么", "2026-10-01", "2026-10-07"),
        ("农历九月十二有什么事", "2026-10-21", "2026-10-21"),
        ("下周三之前有什么安排", "2026-12-10", "2026-12-16"),
        ("11月底我在干嘛", "2026-11-21", "2026-11-30"),
        ("月底有什么安排", "2026-12-21", "2026-12-31"),
        ("10月29那天聊了啥", "2026-10-29", "2026-10-29"),
        ("10.29我们聊了什么", "2026-10-29", "2026-10-29"),
        ("29号我们聊了什么", "2026-11-29", "2026-11-29"),
        ("5号有什么安排", "2027-01-05", "2027-01-05"),
        ("周末有什么安排", "2026-12-12", "2026-12-13"),
        ("周末我干嘛了", "2026-12-05", "2026-12-06"),
        ("国庆我去哪了", "2026-10-01", "2026-10-07"),
        ("春节有什么安排", "2027-02-06", "2027-02-12"),
        ("近一周做了什么", "2026-12-03", "2026-12-10"),
        ("这半个月我干了啥", "2026-11-25", "2026-12-10"),
        ("上半年我都做了什么", "2026-01-01", "2026-06-30"),
        ("上半年", "2026-01-01", "2026-06-30"),
        ("what did I do last quarter?", "2026-07-01", "2026-09-30"),
        ("what did I do since Monday?", "2026-12-07", "2026-12-10"),
        ("what do I have Friday?", "2026-12-11", "2026-12-11"),
    ],
)
def test_questions_that_only_name_a_time(question, first, last):
    asked = read_question(question, NOW)
    assert (str(asked.period.first_day), str(asked.period.last_day), asked.topic) == (first, last, ())


@pytest.mark.parametrize(
    "question",
    [
        "PR 14 may need a rebase",
        "upgrade to 2026.3.12",
        "3.11",
        "五月天的演唱会",
        "我周末喜欢干什么",
        "3号线",
        "中秋",
        "小明儿子几岁",
        "如今儿子在哪上学",
        "笔记本一周没开机",
        "这三年级的老师叫什么",
        "算上半年的房租一共多少",
        "成本季度分析怎么做",
    ],
)
def test_what_only_looks_like_a_time_sets_no_period(question):
    assert read_question(question, NOW).period is None


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("还有什么没做完的？", True),
        ("我有哪些待办", True),
        ("what's left to do?", True),
        ("is the shop still open?", False),
    ],
)
def test_which_questions_ask_for_what_is_open(question, wanted):
    assert read_question(question, NOW).wants_unfinished == wanted


@pytest.mark.parametrize(
    ("text", "days"),
    [("November", 30), ("2026", 365), ("2026-11-03..2026-11-09", 7), ("2026-10 to 2026-11", 61)],
)
def test_periods_as_arguments(text, days):
    period = period_given(text, NOW)
    assert (period.last_day - period.first_day).days + 1 == days


@pytest.mark.parametrize("text", ["soon", "2026-02-30", "2026-11-09..2026-11-03", "2026-11-03T10:00"])
def test_what_is_no_period_is_refused(vm, text):
    with pytest.raises(InputError, match="not a period"):
        vm.newest(period=text)
