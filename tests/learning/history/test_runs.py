"""Starting, pacing, stopping and resuming a run over history."""

import re

import pytest

from tests.learning.history.common import (
    PEANUTS,
    SAID,
    believed,
    delete,
    read_by,
)
from vaultmem import InputError
from vaultmem.learning.model import OUTAGE, Reply


def test_the_cost_is_given_and_nothing_is_sent_until_the_start(host, chat, imported):
    imported("one"), imported("two")
    assert re.search(r"2 sessions takes about [\d,]+ tokens in 2 calls", chat.command("learn all"))
    host.wait(hours=1)
    assert not host.requests


def test_nothing_starts_before_its_cost_was_shown(chat, imported):
    imported("one")
    with pytest.raises(InputError, match="First see the cost"):
        chat.command("learn start")


def test_status_points_to_history_that_waits(chat, imported):
    imported("one")
    assert "/vault learn all" in chat.command("status").splitlines()[0]


def test_history_is_read_oldest_first(host, imported, learn, vm):
    imported("middle", 400), imported("newest", 20), imported("oldest", 900)
    learn("all")
    assert read_by(host) == ["oldest", "middle", "newest"]
    assert (vm.status().history.state, vm.status().sessions_waiting) == ("finished", 0)


def test_history_waits_for_a_turn_and_for_what_it_left_to_learn(host, chat, imported, learn):
    imported("old")
    host.manager.record(chat.hear(SAID * 2).conversation)
    learn("all")
    assert read_by(host) == []
    chat.answer()
    host.wait(seconds=5)
    assert read_by(host) == [SAID * 2, "old"]


def test_history_leaves_part_of_the_cap_to_live_sessions_and_goes_on_next_day(
    host, chat, store, imported, learn
):
    store.configure({"daily_tokens": 10_000})
    imported("first", 900), imported("second")
    learn("all", Reply("{}", tokens=8500))
    assert "1 of 2 sessions read" in chat.command("status") and "tomorrow" in chat.command("status")
    chat.say(SAID * 2)
    host.wait(seconds=5)
    host.wait(days=1)
    assert read_by(host) == ["first", SAID * 2, "second"]


def test_a_stopped_run_stays_stopped_over_a_restart_and_resumes_where_it_was(host, chat, imported, learn):
    imported("first", 900), imported("second")
    learn("all", lambda _request: chat.command("learn stop") and {})
    host.restart()
    host.wait(hours=1)
    assert read_by(host) == ["first"]
    chat.command("learn start")
    host.restart()
    host.wait(seconds=5)
    assert read_by(host) == ["first", "second"]


def test_an_outage_delays_history_and_skips_none(host, store, imported, learn):
    imported(SAID)
    learn("all", *[Reply(ending="error", failure=OUTAGE)] * 8, {"memories": [PEANUTS]})
    for _ in range(9):
        host.wait(minutes=6)
    assert believed(store) == [PEANUTS["text"]]


def test_a_session_that_keeps_failing_is_passed_and_offered_again(host, chat, imported, learn, vm):
    imported("bad", 900), imported("good")
    learn("all", *[lambda request: Reply("no JSON") if '"bad"' in request.text else {}] * 20)
    for _ in range(8):
        host.wait(hours=1)
    assert read_by(host)[-1] == "good" and vm.status().history.pieces_skipped == 1
    assert "1 session" in chat.command("learn all")


def test_a_session_deleted_meanwhile_is_passed(host, chat, store, imported):
    gone, _ = imported("gone", 900), imported("stays")
    chat.command("learn all")
    delete(store, gone)
    chat.command("learn start")
    host.wait(seconds=5)
    assert read_by(host) == ["stays"]
