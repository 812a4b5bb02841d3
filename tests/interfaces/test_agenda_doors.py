"""The agenda on the command line and in the chat. The chat's clock starts on Monday 2026-03-09."""

from datetime import datetime, timedelta

import pytest

from tests.support.dated import dated
from vaultmem.errors import InputError


def test_the_chat_lists_each_thing_once_by_its_next_day(chat, store):
    dated(store, "Pottery.", date="2026-01-03", repeat="weekly")
    dated(store, "Send the report.", "open", date="2026-03-02")
    dated(store, "Grandma's birthday.", "fact", lunar="02-02")
    dated(store, "In Lisbon.", date="2026-03-08", until="2026-03-11")
    dated(store, "Long past.", date="2026-03-01")
    dated(store, "Far off.", date="2026-08-01")
    dated(store, "A confidence.", scope="companion", date="2026-03-10")
    assert chat.command("agenda").split("\n") == [
        "2026-03-02 Mon  M-002 Send the report. (overdue)",
        "2026-03-08 Sun  M-004 In Lisbon. (up to 2026-03-11)",
        "2026-03-14 Sat  M-001 Pottery. (each week)",
        "2026-03-20 Fri  M-003 Grandma's birthday. (each year on lunar 02-02)",
    ]
    assert "Far off" in chat.command("agenda 365")


def test_the_chat_answers_in_chinese(chat, store):
    store.configure({"language": "zh"})
    dated(store, "外婆生日", lunar="02-02")
    assert chat.command("agenda 30天") == "2026-03-20 周五  M-001 外婆生日（每年农历 02-02）"


@pytest.mark.parametrize("days", ["soon", "-1", "99999999999"])
def test_a_wrong_number_of_days_is_refused(chat, days):
    with pytest.raises(InputError, match="number of days"):
        chat.command(f"agenda {days}")


def test_the_command_line_gives_json_and_says_when_there_is_nothing(run, store):
    day = str(datetime.now().astimezone().date() + timedelta(days=5))
    dated(store, "Dentist.", date=day)
    assert [(item["id"], item["day"]) for item in run("agenda", "--json")] == [("M-001", day)]
    assert "Nothing is on the agenda" in run("agenda", "--days", 2, status=1).stdout
