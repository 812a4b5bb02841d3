"""Chat logs as people have them."""

import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.helpers import START, chat_file, chat_line, write
from vaultmem.errors import InputError
from vaultmem.notes import transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.times import parse_time


def texts(store):
    return [message.text for message in transcripts.read(store, "S-001")]


def test_lines_that_are_not_conversation_are_left_out_and_counted(run, engine, tmp_path):
    lines = [
        {"role": "system", "content": "You are helpful."},
        chat_line("question"),
        chat_line(None, "assistant"),
        {"role": "assistant", "tool_calls": []},
        {"role": "assistant", "content": "", "tool_calls": [{"id": "call_1"}]},
        chat_line({"rows": 3}, "Tool"),
        chat_line([{"type": "image_url", "image_url": {}}]),
    ]
    printed = run("import", "chat", chat_file(tmp_path, *lines)).stdout
    assert "Imported 1 message" in printed and "Left out 6 messages" in printed


def test_content_may_be_a_list_of_parts(vm, store, tmp_path):
    parts = ["one", {"type": "thinking", "text": "unspoken"}, {"type": "text", "text": "two"}]
    vm.import_chat(
        chat_file(tmp_path, {"session": "s", "role": "user", "content": parts, "time": 1773036300})
    )
    assert texts(store) == ["one\n\ntwo"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_array_in_any_encoding_is_the_same_log(encoding, vm, tmp_path):
    lines = [chat_line("渡轮"), chat_line("九点", "assistant")]
    vm.import_chat(chat_file(tmp_path, *lines))
    array = json.dumps(lines, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    done = vm.import_chat(write(tmp_path, "conversations.json", array))
    assert (done.added, done.already_there) == (0, 2)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("key", ["messages", "Data", "聊天记录"])
def test_a_list_inside_an_object_is_the_same_log(key, indent, vm, store, tmp_path):
    lines = [chat_line("渡轮"), chat_line("九点", "assistant")]
    wrapped = {"conversations": [], "members": [{"id": 1}], key: lines}
    vm.import_chat(write(tmp_path, "saved.json", json.dumps(wrapped, indent=indent)))
    assert texts(store) == ["渡轮", "九点"]
    assert vm.import_chat(chat_file(tmp_path, *lines)).already_there == 2


def test_the_object_around_a_list_names_the_session_of_messages_that_name_none(vm, store, tmp_path):
    unnamed = {"role": "user", "text": "one", "time": 1773036300}
    lines = [unnamed, chat_line("other", session="work"), chat_line("two", session="trip")]
    vm.import_chat(write(tmp_path, "saved.json", json.dumps({"session": "trip", "messages": lines})))
    assert texts(store) == ["one", "two"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"messages": [chat_line("a"), chat_line("b", "robot")]}), "message 2 of"),
        (json.dumps({"data": [{"who": "user"}]}), "message 1 of .* --field. Its fields are who"),
        (json.dumps({"old": [chat_line("a")], "new": [chat_line("b")]}), "several lists .*old, new"),
        (json.dumps([chat_line("a"), chat_line("b", "robot")]), "message 2 of"),
        ("[\n{}\n{}]", "line 3 of"),
        ('{\r\n"messages": [\r\n{}\r\n{}]}', "line 4 of"),
        ('{\n"role": "user"\n}\n{\n"role": "user"\n}', "line 1 of .* one whole object to a line"),
        ("[]", "has no text"),
        (json.dumps(chat_line("a", "system")), "has no text"),
    ],
)
def test_a_log_that_gives_nothing_says_why(content, cause, vm, tmp_path):
    with pytest.raises(InputError, match=cause):
        vm.import_chat(write(tmp_path, "log", content))


def test_an_empty_file_is_called_empty(run, engine, tmp_path):
    assert "is empty" in run("import", "chat", write(tmp_path, "log", "\r\n")).stdout


def test_what_the_first_release_imported_is_not_imported_again(vm, store, tmp_path):
    keys = "4ff59cc4b158 570a1ae2a721 9056f1aa2c10 a6732bebd6e5 03a0ca066838"
    earlier = [Message("user", "as imported", START, key) for key in keys.split()]
    transcripts.append(store, transcripts.Origin("chat:trip"), earlier)
    lines = [
        *[chat_line("ok", session="Trip")] * 2,
        chat_line("", "AI", "Trip", 1773036300123),
        chat_line(42, "AI", "Trip", 1773036300.9),
        chat_line("渡轮", "user", "Trip", "202603091405"),
    ]
    done = vm.import_chat(chat_file(tmp_path, *lines))
    assert (done.added, done.already_there) == (0, 5)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026/3/9 下午2:05:00", "2026-03-09 14:05"),
        ("2026/3/9 上午12:05:00", "2026-03-09 00:05"),
        ("2026/3/9 下午12:05", "2026-03-09 12:05"),
        ("2026/3/9 下午 14:05", "2026-03-09 14:05"),
        ("2026年3月9日 14:05", "2026-03-09 14:05"),
        ("2026 年 3 月 9 日 14：05", "2026-03-09 14:05"),
        ("2026年3月9日星期一 14时05分00秒", "2026-03-09 14:05"),
        ("2026年3月9号晚上8点半", "2026-03-09 20:30"),
        ("2026年3月9日 中午1点", "2026-03-09 13:00"),
        ("202603091405", "2026-03-09 14:05"),
        (202603091405.0, "2026-03-09 14:05"),
        (20260309140500, "2026-03-09 14:05"),
        (20260309, "2026-03-09 00:00"),
        ("20260309 1405", "2026-03-09 14:05"),
        (1773036300, "2026-03-09 14:05+08:00"),
        (1773036300999, "2026-03-09 14:05+08:00"),
        ("/Date(1773036300000)/", "2026-03-09 14:05+08:00"),
        ("Mon Mar 09 2026 14:05:00 GMT+0800 (中国标准时间)", "2026-03-09 14:05+08:00"),
    ],
)
def test_a_time_is_read_to_the_minute(written, meant, vm, store, tmp_path):
    vm.import_chat(chat_file(tmp_path, chat_line("hi", time=written)))
    assert transcripts.read(store, "S-001")[0].time == datetime.fromisoformat(meant).astimezone()


@pytest.mark.parametrize(
    "written",
    [
        *("202613091405", "2026030914", "2603091405", "260309140500", "260309", "2026", "20260309140"),
        *(
            "26/3/9 14:05 +0800",
            "14:05 03/04/2026",
            "3月9日 14:05",
            "2026/3/9 晚上12:30",
            "2026/3/9 上午14:05",
        ),
    ],
)
def test_a_time_that_could_be_misread_is_refused(written, vm, tmp_path):
    with pytest.raises(InputError, match=r"line 1 .* write it"):
        vm.import_chat(chat_file(tmp_path, chat_line("hi", time=written)))


@given(st.datetimes(datetime(1990, 1, 1), datetime(2099, 1, 1)))  # noqa: DTZ001
def test_any_minute_comes_back_from_its_spellings(time):
    time = time.replace(second=0, microsecond=0, fold=0)
    half = f"{'上下'[time.hour // 12]}午{time.hour % 12 or 12}:{time.minute:02}:00"
    spellings = (f"{time:%Y%m%d%H%M}", f"{time.year}/{time.month}/{time.day} {half}")
    assert {parse_time(each) for each in spellings} == {time.astimezone()}
