"""Learning from imported and backfilled sessions, and from any session a second time."""

import re
from collections import deque
from datetime import timedelta

import pytest

from tests.support.helpers import talk
from tests.support.local import LocalHost, memory, messages_in, observation
from vaultmem import InputError
from vaultmem.api import VaultMemory
from vaultmem.learning.model import OUTAGE, Reply
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories, observations
from vaultmem.operations import maintenance
from vaultmem.operations.vault import OpenVault

TWO_YEARS = 730
SAID = "I am allergic to peanuts, my cat is called Mochi, and I cycle to work."
PEANUTS = memory("The user is allergic to peanuts.", "allergic to peanuts")
CAT = memory("The user has a cat called Mochi.", "cat is called Mochi")
CYCLES = memory("The user cycles to work.", "cycle to work")


@pytest.fixture
def imported(store, clock):
    def add(text, days_ago=TWO_YEARS, reply="ok", **more):
        time = clock() - timedelta(days=days_ago)
        return talk(store, text, reply, source=f"chat:{text} {days_ago}", time=time, **more)[0].owner

    return add


@pytest.fixture
def learn(host, chat):
    def run(command, *answers):
        """Requests for keywords come between, and must not use these answers up."""
        left = deque(answers)

        def answer(request):
            given = left.popleft() if left and messages_in(request.text) else {}
            return given(request) if callable(given) else given

        host.answers = deque([answer] * 200)
        chat.command(f"learn {command}")
        chat.command("learn start")
        host.wait(seconds=5)
        if not left:
            host.answers.clear()

    return run


def believed(store):
    return [each.text for each in memories.everything(store) if each.is_believed]


def read_by(host):
    return [shown[0]["text"] for request in host.requests if (shown := messages_in(request.text))]


def edit(store, record_id, old, new):
    file = store.root.path / store.find(record_id).path
    head, _, body = file.read_text(encoding="utf-8").rpartition("\n---\n")
    head, body = (head, body.replace(old, new)) if old in body else (head.replace(old, new), body)
    file.write_text(f"{head}\n---\n{body}", encoding="utf-8")
    store.find(record_id)


def delete(store, record_id):
    path = store.find(record_id).path
    (store.root.path / path).unlink()
    store.catalog.refresh([path])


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


@pytest.mark.parametrize("days_ago", [TWO_YEARS, 3])
def test_history_does_not_correct_what_was_said_later(chat, store, imported, learn, days_ago):
    chat.say("I live in Shanghai now").learn(memories=[memory("The user lives in Shanghai.", "in Shanghai")])
    imported("I live in Beijing", days_ago)
    learn(
        "all", {"corrected": [{"id": "M-001", "text": "The user lives in Beijing.", "quote": "in Beijing"}]}
    )
    assert believed(store) == ["The user lives in Shanghai."]


def test_history_does_not_correct_an_older_memory_that_was_confirmed_later(chat, store, imported, learn):
    imported("I live in Shanghai", 900)
    learn("all", {"memories": [memory("The user lives in Shanghai.", "in Shanghai")]})
    chat.say("Here in Shanghai").learn(repeated=[{"id": "M-001", "quote": "in Shanghai"}])
    imported("I live in Beijing")
    learn(
        "all", {"corrected": [{"id": "M-001", "text": "The user lives in Beijing.", "quote": "in Beijing"}]}
    )
    assert believed(store) == ["The user lives in Shanghai."]


@pytest.mark.parametrize("text", ["The staging database is on port {}.", "测试数据库的端口是 {}。"])
def test_history_adds_no_rival_to_a_newer_memory(vm, store, imported, learn, text):
    vm.remember(text.format(6543))
    imported(text.format(5432))
    learn("all", {"memories": [memory(text.format(5432), text.format(5432))]})
    assert believed(store) == [text.format(6543)]


def test_history_adds_what_only_resembles_a_newer_memory(vm, store, imported, learn):
    vm.remember("The user is allergic to penicillin.")
    imported(SAID)
    learn("all", {"memories": [PEANUTS]})
    assert PEANUTS["text"] in believed(store)


def test_later_history_corrects_earlier_history(store, imported, learn):
    imported("I live in Beijing", 900), imported("I moved to Suzhou", 400)
    learn(
        "all",
        {"memories": [memory("The user lives in Beijing.", "in Beijing")]},
        {"corrected": [{"id": "M-001", "text": "The user lives in Suzhou.", "quote": "to Suzhou"}]},
    )
    assert believed(store) == ["The user lives in Suzhou."]


def test_history_does_not_close_a_task_of_today(chat, store, imported, learn):
    chat.say("I must renew my passport").learn(
        memories=[memory("Renew the passport.", "my passport", "open")]
    )
    imported("I renewed my passport")
    learn("all", {"finished": [{"id": "M-001", "quote": "renewed my passport"}]})
    assert believed(store) == ["Renew the passport."]


@pytest.mark.parametrize(("days_ago", "count"), [(TWO_YEARS, 0), (3, 1)])
def test_only_recent_history_brings_tasks(store, imported, learn, days_ago, count):
    session = imported("I must file my taxes", days_ago, reply="I will remind you")
    tasks = [memory("File the taxes.", "my taxes", "open"), memory("Remind them.", "will remind", "promise")]
    learn("all", {"memories": tasks, "observations": [observation("Taxes.", "my taxes", "unfinished")]})
    assert (len(believed(store)), len(observations.of_session(store, session))) == (2 * count, count)


def test_a_live_session_keeps_its_task_over_a_holiday(host, chat, store):
    chat.say("I must file my taxes")
    host.answers.append({"memories": [memory("File the taxes.", "my taxes", "open")]})
    host.wait(days=30)
    assert believed(store) == ["File the taxes."]


def test_the_agent_is_told_how_old_a_memory_from_history_is_until_it_is_confirmed(
    host, chat, clock, imported, learn
):
    imported(SAID)
    learn("all", {"memories": [CYCLES]})
    assert f"M-001 ({(clock() - timedelta(days=TWO_YEARS)).date()})" in host.chat("b").hear("hi").section
    chat.say("I still cycle to work").learn(repeated=[{"id": "M-001", "quote": "cycle to work"}])
    assert "M-001 The user cycles" in host.chat("c").hear("hi").section


def test_a_memory_from_history_does_not_fade_by_the_history_after_it(store, imported, learn):
    imported(SAID)
    store.configure({"fade_per_session": 0.5})
    for days_ago in range(1, 6):
        imported("hello", days_ago)
    learn("all", {"memories": [PEANUTS]})
    assert memories.get(store, "M-001").is_current


def test_history_takes_no_live_memorys_place_under_a_cap(chat, store, imported, learn):
    store.configure({"max_facts": 1})
    chat.say(SAID).learn(memories=[CAT])
    imported("I am allergic to peanuts", 900), imported("Still allergic to peanuts")
    learn("all", {"memories": [PEANUTS]}, {"repeated": [{"id": "M-002", "quote": "allergic to peanuts"}]})
    assert [each.text for each in memories.everything(store) if each.is_current] == [CAT["text"]]


def test_an_old_mood_and_an_old_refusal_are_not_taken_for_todays(host, store, imported, learn):
    imported("I feel hopeless. Let's not talk about my ex.", scope="companion")
    answer = {
        "moods": [{"kind": "despair", "quote": "feel hopeless"}],
        "dropped": [{"kind": "for now", "text": "their ex", "quote": "about my ex"}],
    }
    learn("all", answer)
    assert read_by(host) and not believed(store) and not store.readable("ledger")


def test_relearning_adds_what_was_missed_and_nothing_twice(host, chat, store, learn):
    noted = [observation("Avoid peanuts.", "to peanuts", "constraint")]
    chat.say(SAID).learn(memories=[PEANUTS], observations=noted)
    reworded = memory("The user is allergic to peanuts and avoids them.", "allergic to peanuts")
    again = [observation("No peanuts.", "to peanuts", "constraint")]
    learn("again", {"memories": [PEANUTS, reworded, CAT], "observations": again})
    assert believed(store) == [PEANUTS["text"], CAT["text"]] and memories.get(store, "M-001").mentions == 1
    assert len(observations.of_session(store, "S-001")) == 1


def test_relearning_one_session_reads_no_other(host, chat, learn):
    chat.say("first").learn()
    host.chat("b").say("second").learn()
    learn("again s-2")
    assert read_by(host) == ["first", "second", "second"]


def test_a_long_session_is_relearned_piece_by_piece(host, chat, store, learn):
    for number in range(4):
        chat.say(f"{number} " + "word " * 70)
    chat.learn()
    store.configure({"piece_characters": 600})
    host.requests.clear()
    learn("again")
    assert [text[0] for text in read_by(host)] == list("0123")


def test_relearning_keeps_the_persons_wording(chat, store, learn):
    chat.say(SAID).learn(memories=[CAT])
    edit(store, "M-001", CAT["text"], "Our pet: 麻薯.")
    learn("again", {"memories": [CAT], "corrected": [{"id": "M-001", "text": "A cat.", "quote": "my cat"}]})
    assert believed(store) == ["Our pet: 麻薯."]


@pytest.mark.parametrize("status", ["dormant", "done"])
def test_relearning_keeps_a_status_that_the_person_set(chat, store, learn, status):
    chat.say(SAID).learn(memories=[CAT])
    edit(store, "M-001", "status: active", f"status: {status}")
    learn("again", {"memories": [CAT], "repeated": [{"id": "M-001", "quote": "my cat"}]})
    assert [each.status for each in memories.everything(store)] == [status]


@pytest.mark.parametrize("how", ["delete", "undo", "forget", "correct", "delete and forget"])
def test_relearning_brings_back_nothing_that_was_taken_out(host, chat, store, vm, learn, how):
    chat.say(SAID, "Noted: no groundnuts for you, being allergic.").learn(memories=[PEANUTS])
    chat.say("I was born in Dalian").learn()
    if "delete" in how:
        delete(store, "M-001")
    if "forget" in how:
        vm.forget("M-001")
    if how == "undo":
        vm.undo("M-001")
    if how == "correct":
        vm.correct("M-001", "It was only a rash.")
    host.restart()
    echoes = [
        PEANUTS,
        memory("The user has a peanut allergy.", "allergic to peanuts"),
        memory("The user cannot eat groundnuts.", "being allergic"),
    ]
    learn("again", {"memories": [*echoes, memory("The user was born in Dalian.", "born in Dalian")]})
    assert set(believed(store)) - {"It was only a rash."} == {"The user was born in Dalian."}


def test_a_deletion_does_not_hold_back_the_rest_of_its_message(chat, store, learn):
    chat.say(SAID).learn(memories=[PEANUTS])
    delete(store, "M-001")
    learn("again", {"memories": [PEANUTS, CAT, CYCLES]})
    assert believed(store) == [CAT["text"], CYCLES["text"]]


DATED = {
    "zh": ("2024 年 3 月时，用户在学大提琴。", "2024 年 3 月时，用户养了一只猫。"),
    "en": ("As of March 2024, the user played cello.", "As of March 2024, the user had a cat."),
}


@pytest.mark.parametrize("language", DATED)
@pytest.mark.parametrize("is_deleted", [False, True])
def test_memories_of_one_month_are_not_taken_for_each_other(store, imported, learn, language, is_deleted):
    imported("I play the cello and have a cat")
    cello, cat = memory(DATED[language][0], "the cello"), memory(DATED[language][1], "have a cat")
    learn("all", {"memories": [cello]})
    if is_deleted:
        delete(store, "M-001")
    learn("again", {"memories": [cello, cat]})
    assert believed(store) == [cello["text"], cat["text"]][is_deleted:]


def test_a_date_does_not_hide_a_rival_to_a_newer_memory(vm, store, imported, learn):
    vm.remember("The server is on port 6543.")
    imported("port 5432")
    learn("all", {"memories": [memory("As of 9 March 2024, the server is on port 5432.", "port 5432")]})
    assert believed(store) == ["The server is on port 6543."]


def test_history_does_not_bring_back_what_was_deleted_while_no_plugin_ran(vm, store, imported, learn):
    vm.remember(PEANUTS["text"])
    delete(store, "M-001")
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    assert believed(store) == [CAT["text"]]


def test_forgetting_leaves_no_wording_of_a_deleted_memory_behind(chat, store, vm):
    chat.say(SAID).learn(memories=[CAT])
    delete(store, "M-001")
    vm.forget("Mochi")
    assert not [f for f in store.root.state.rglob("*") if f.is_file() and b"Mochi" in f.read_bytes()]


def test_undo_takes_a_whole_run_back_so_that_it_can_be_learned_anew(host, chat, store, imported, learn):
    imported(SAID, 900), imported("Mochi is now called Tofu")
    answers = (
        {"memories": [PEANUTS, CAT], "observations": [observation("No peanuts.", "to peanuts")]},
        {"corrected": [{"id": "M-002", "text": "The user's cat is Tofu.", "quote": "called Tofu"}]},
    )
    learn("all", *answers)
    host.restart()
    assert "3 memories removed" in chat.command("learn undo")
    assert not any(map(store.readable, ("memory", "ledger", "observations")))
    assert "decisions" not in store.find("S-001").properties
    learn("all", answers[0])
    assert believed(store) == [PEANUTS["text"], CAT["text"]]


def test_undo_puts_back_what_the_run_corrected(host, chat, store, learn):
    chat.say(SAID).learn(memories=[CYCLES])
    chat.say("I take the bus these days").learn()
    learn("again", {"corrected": [{"id": "M-001", "text": "The user takes the bus.", "quote": "the bus"}]})
    assert believed(store) == ["The user takes the bus."]
    chat.command("learn undo")
    assert believed(store) == [CYCLES["text"]] and not memories.get(store, "M-001").superseded_by


def test_undo_keeps_what_was_edited_or_learned_live_since(chat, store, imported, learn):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    edit(store, "M-002", "Mochi.", "Mochi, a tabby.")
    chat.say(SAID).learn(memories=[CYCLES])
    assert "M-002" in chat.command("learn undo")
    assert believed(store) == ["The user has a cat called Mochi, a tabby.", CYCLES["text"]]


def test_an_answer_that_arrives_after_undo_is_not_kept(chat, store, imported, learn):
    imported(SAID)
    learn("all", lambda _request: chat.command("learn undo") and {"memories": [PEANUTS]})
    assert not believed(store) and "1 session" in chat.command("learn all")


def test_a_deleted_memory_stays_deleted_when_the_moved_vault_is_learned_again(chat, engine, vault, tmp_path):
    claim = memory("The user's cat is called Mochi.", "cat is called Mochi")
    chat.say("my cat is called Mochi").learn(memories=[claim])
    (note,) = vault.rglob("M-001*")
    note.unlink()
    maintenance.move(engine, OWNER, tmp_path / "new vault")

    with OpenVault(tmp_path / "new vault", clock=engine.clock) as moved:
        host = LocalHost(moved)
        host.chat("later").command("learn again all")
        host.chat("later").command("learn start")
        host.answers.append({"memories": [claim]})
        host.wait(minutes=1)
        assert host.requests
        assert VaultMemory(moved).status().counts["memories"] == 0
