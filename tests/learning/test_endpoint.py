"""Learning without DSH: naming the endpoint, its failures, `vaultmem learn`, and who reads which sessions."""

import json
import logging
import os
from dataclasses import replace

import pytest

from tests.support.endpoint import completion, serving
from tests.support.helpers import chat_file, chat_line, talk
from tests.support.local import memory
from vaultmem.learning import chat_completions, endpoint
from vaultmem.learning.model import Reply
from vaultmem.learning.queue import Learner
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories, transcripts
from vaultmem.notes.messages import Message
from vaultmem.operations import history
from vaultmem.operations.endpoint import TRIAL
from vaultmem.storage import home

KEY = "sk-0123456789abcdef"
SAID = "I keep bees on the roof and I would like the reminders about them to come early in the morning."
BEES = {"memories": [memory("The user keeps bees.", "keep bees", keywords=["honey"])]}


@pytest.fixture
def server():
    with serving() as started:
        yield started


@pytest.fixture
def named(server, run, store):
    store.configure({"retry_seconds": 0})
    run("endpoint", "set", server.address, "tiny", input=KEY + "\r\n")
    server.calls.clear()
    return server


def record(store, source="claude:a", said=SAID, scope="global", provider="anthropic"):
    origin = transcripts.Origin(
        source, scope, properties={"learn": True, "provider": provider, "model": "big"}
    )
    said_by_both = [Message(role, said, store.now(), source + role) for role in ("user", "assistant")]
    transcripts.append(store, origin, said_by_both)


def test_a_failure_is_no_longer_shown_once_the_endpoint_is_named_again(named, store, run):
    record(store)
    named.script.append((401, {"error": "Authentication Fails"}))
    run("learn", "--yes", status=2)
    assert "bad key" in run("status").stdout
    run("endpoint", "set", named.address, "tiny", input=KEY)
    said = run("status").stdout
    assert said.startswith("Memory is working") and "bad key" not in said


def import_unjudged(store, name="a"):
    origin = transcripts.Origin(f"chat:{name}", "companion", properties={"awaits_judging": True})
    transcripts.append(store, origin, [Message("user", SAID, store.now(), name)])


def asked_of_dsh(store, clock):
    """Let DSH learn what is due, and give its requests."""
    requests = []

    def model(request):
        requests.append(request)
        return Reply('{"memories": []}')

    clock.advance(minutes=10)
    Learner(store, model, "dsh").run_due()
    return requests


def test_there_is_no_model_until_one_is_named(run, store):
    assert endpoint.model() is None
    assert "vaultmem endpoint set" in run("learn", status=2).stderr


def test_naming_makes_one_call_and_says_what_came_back(server, run):
    server.script = [(200, completion("Hello!"))]
    result = run("endpoint", "set", server.address + "/chat/completions", "tiny", input="\ufeff" + KEY)
    [(headers, body)] = server.calls
    assert (headers["Authorization"], body["model"]) == (f"Bearer {KEY}", "tiny")
    assert "Hello!" in result.stdout
    shown = run("endpoint").stdout
    assert server.address in shown
    assert KEY not in shown


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_the_owner_can_read_the_key(named):
    assert (home.folder() / "endpoint.json").stat().st_mode & 0o077 == 0


def test_an_endpoint_that_fails_does_not_replace_the_one_that_works(named, run):
    named.script = [(401, {"error": {"message": "Your api key: ****wxyz is invalid"}})]
    result = run("endpoint", "set", named.address, "other", input="sk-wxyz", status=2)
    assert "bad key" in result.stderr
    assert "wxyz" not in result.output
    assert endpoint.named().model == "tiny"


@pytest.mark.parametrize("address", ["", KEY, "http://[", f"http://me:{KEY}@127.0.0.1", "http://127.0.0.1:x"])
def test_a_bad_address_is_refused_and_not_repeated(run, address):
    result = run("endpoint", "set", address, "tiny", input="", status=2)
    assert "The address must" in result.stderr
    assert KEY not in result.output


def test_a_running_process_stops_calling_once_it_is_removed(named, run):
    model = endpoint.model()
    run("endpoint", "remove")
    assert model(TRIAL).ending == "error"
    assert not named.calls


def test_openai_variables_are_ignored(server, run, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", server.address + "/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: ambient")
    run("endpoint", "set", server.address, "tiny", input="")
    [(headers, _)] = server.calls
    assert "ambient" not in str(headers)
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [
        (400, {"error": {"message": "maximum context length"}}, "model error"),
        (400, {"error": {"message": "Content Exists Risk"}}, "refused for its content"),
        (400, {"error": {"message": "Model Not Exist"}}, "no such model"),
        (402, {}, "empty balance"),
        (404, "page not found", "no such model"),
        (422, {}, "model error"),
        (429, {}, "rate limit"),
        (429, {"error": {"code": "insufficient_quota"}}, "empty balance"),
        (500, {}, "outage"),
        (503, {}, "outage"),
        (200, "<html>", "outage"),
        (200, {"error": {"code": 402, "message": "Insufficient credits"}}, "empty balance"),
        (200, completion("", "insufficient_system_resource"), "outage"),
        (200, completion("", "content_filter"), "refused for its content"),
    ],
)
def test_each_error_is_named_after_one_call(server, status, body, failure):
    server.script = [(status, body)]
    reply = endpoint.Endpoint(server.address, "tiny").ask(TRIAL)
    assert (reply.ending, reply.failure, len(server.calls)) == ("error", failure, 1)


def test_empty_lines_keep_a_call_alive_only_until_its_time_is_over(server):
    ask = endpoint.Endpoint(server.address, "tiny").ask
    server.empty_lines = 3
    assert ask(TRIAL).ending == "stop"
    server.empty_lines = 1000
    assert ask(replace(TRIAL, timeout_seconds=0.2)).ending == "timeout"


def test_a_proxy_of_an_unknown_kind_is_a_plain_failure(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"socks://127.0.0.1:{server.server_port}")
    reply = chat_completions.ask(TRIAL, server.address, "tiny", KEY, uses_proxy=True)
    assert (reply.failure, reply.error) == ("outage", "the address or the proxy cannot be used")


def test_the_endpoint_survives_being_saved_by_notepad(named):
    file = home.folder() / "endpoint.json"
    file.write_text(file.read_text() + "\r\n", encoding="utf-8-sig")
    assert endpoint.named().key == KEY


def test_deepseek_is_told_not_to_reason_unless_an_effort_is_set():
    address = "https://api.deepseek.com"
    assert chat_completions.options_for(TRIAL, address)["thinking"] == {"type": "disabled"}
    options = chat_completions.options_for(replace(TRIAL, effort="high"), address)
    assert options == {"max_tokens": 20, "reasoning_effort": "high"}


def test_the_address_and_key_are_written_nowhere_else(named, run, store, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    record(store)
    named.script = [(500, {"error": {"message": f"{KEY} failed at {named.address}"}})] * 3
    said = run("learn", status=2).output + run("status").output + json.dumps(run("status", "--json"))
    files = [file for file in tmp_path.rglob("*") if file.is_file() and file.name != "endpoint.json"]
    written = (said + caplog.text).encode() + b"".join(file.read_bytes() for file in files)
    assert b"failed at" in written
    assert KEY.encode() not in written
    assert b"127.0.0.1" not in written


def test_learn_reads_both_agents_and_leaves_dsh_and_the_companion(named, run, store):
    record(store)
    record(store, "codex:b", "The staging port is 6543.")
    record(store, "dsh:c", "Said in DSH.")
    record(store, "claude:d", "Said to the companion.", scope="companion")
    talk(store, "Backfilled from DSH.", source="dsh:e")
    memories.add(store, "A secret about bees.", "fact", scope="companion")
    named.answer = BEES
    assert run("learn", "--json")["messages"] == 4
    assert "The user keeps bees." in run("list").stdout
    assert "6543" in named.sent
    assert not any(words in named.sent for words in ("in DSH.", "from DSH.", "the companion.", "A secret"))


def test_history_is_sent_only_after_a_yes_and_can_be_undone(named, run, tmp_path):
    run("import", "chat", chat_file(tmp_path, chat_line(SAID)))
    named.answer = BEES
    run("learn", input="n\n", status=2)
    assert not named.calls
    assert "added 1 memory" in run("learn", input="y\n").stdout
    assert run("learn", "--undo", "--json")["removed"] == 1


def test_imported_chats_need_the_flag_once_the_companion_has_memories(named, run, store):
    memories.add(store, "A secret about bees.", "fact", scope="companion")
    import_unjudged(store)
    assert "Left out as private: 1 session" in run("learn", "--yes").stderr
    assert not named.calls
    run("learn", "--yes", "--private")
    assert SAID in named.sent


def test_a_run_goes_on_past_the_private_memories_that_it_learns_itself(named, run, store):
    import_unjudged(store, "a")
    import_unjudged(store, "b")
    named.answer = BEES
    assert run("learn", "--yes", "--json")["messages"] == 2
    assert [each["scope"] for each in run("list", "--json")] == ["companion"]


def test_a_run_does_not_send_what_the_companion_learns_meanwhile(named, run, store):
    import_unjudged(store)
    named.script = [(402, {})]
    run("learn", "--yes", status=2)
    memories.add(store, "A secret about bees.", "fact", scope="companion")
    Learner(store, endpoint.model(), "claude").run_due()
    assert "Left out as private: 1 session" in run("learn", "--yes").stderr
    assert "A secret" not in named.sent


def test_learn_stops_at_the_daily_cap(named, run, store):
    store.configure({"daily_tokens": 1000})
    record(store)
    record(store, "codex:b")
    assert "2 messages left" in run("learn").stdout
    assert len(named.calls) == 1


def test_learn_says_when_the_tokens_went_on_failed_calls(named, run, store):
    store.configure({"daily_tokens": 1000})
    record(store)
    named.script = [(200, completion("Bees bees bees", "length"))]
    assert "The call failed (cut off)" in run("learn").stdout


def test_learn_gets_past_a_busy_provider(named, run, store):
    record(store)
    named.script = [(429, {}), (503, {})]
    assert run("learn", "--json")["messages_left"] == 0


def test_a_model_that_only_babbles_is_not_paid_for_a_whole_history(named, run, store):
    for number in range(10):
        talk(store, SAID, source=f"claude:{number}")
    named.script = [(200, completion("I like bees too!"))] * 100
    assert "answer could not be read" in run("learn", "--yes", status=2).stderr
    assert len(named.calls) == 7
    assert run("status", "--json")["counts"]["memories"] == 0


def test_pieces_that_keep_failing_do_not_hold_up_the_rest(named, run, store):
    store.configure({"max_attempts": 1})
    for number in range(3):
        record(store, f"claude:{number}")
    named.script = [(200, completion("I like bees too!"))] * 6
    run("learn", status=2)
    talk(store, "The staging port is 6543.", source="claude:old")
    learned = run("learn", "--yes", "--json")
    assert (learned["messages"], learned["pieces_set_aside"]) == (1, 3)


def test_bad_replies_do_not_use_up_the_tries_of_a_busy_provider(named, run, store):
    record(store)
    named.script = [(200, completion("Bees!")), (200, completion("Bees!")), (429, {})]
    assert run("learn", "--json")["messages_left"] == 0


def test_a_run_stays_with_the_model_that_it_was_started_for(named, run, store, engine, clock):
    talk(store, SAID, source="claude:old")
    named.script = [(402, {})]
    run("learn", "--yes", status=2)
    assert not asked_of_dsh(store, clock)

    named.calls.clear()
    history.propose(engine, OWNER)
    history.start(engine, OWNER)
    Learner(store, endpoint.model(), "claude").run_due()
    assert not named.calls
    assert asked_of_dsh(store, clock)


def test_leave_to_send_private_chats_does_not_pass_to_another_address(named, run, store):
    memories.add(store, "A secret about bees.", "fact", scope="companion")
    import_unjudged(store)
    named.script = [(402, {})]
    run("learn", "--yes", "--private", status=2)
    with serving() as other:
        run("endpoint", "set", other.address, "tiny", input="")
        Learner(store, endpoint.model(), "claude").run_due()
        run("learn", "--yes")
    assert other.sent == TRIAL.text
    assert "stopped until vaultmem learn" in run("status").stdout


def test_one_agents_server_learns_what_the_other_left(named, store, clock):
    record(store, "codex:b")
    clock.advance(minutes=10)
    Learner(store, endpoint.model(), "claude").run_due()
    assert SAID in named.sent


def test_status_blames_the_endpoint_and_not_dsh_until_it_is_removed(named, run, store):
    record(store)
    named.script = [(401, {})]
    run("learn", status=2)
    said = run("status").stdout
    assert "give it again with vaultmem endpoint set" in said
    assert "DSH's settings" not in said
    run("endpoint", "remove")
    assert run("status").stdout.startswith("No model may yet learn from 1 session")


def test_status_tells_someone_without_dsh_how_to_learn_from_history(run, store):
    talk(store, SAID, source="claude:old")
    assert "vaultmem endpoint set" in run("status").stdout


def test_without_leave_dsh_reads_nothing_and_status_says_what_to_do(store, clock, run):
    record(store, "dsh:c", "Said in DSH.", provider="deepseek")
    record(store)
    assert not any(SAID in request.text for request in asked_of_dsh(store, clock))
    said = run("status").stdout
    assert "1 session of Claude Code or Codex" in said
    assert "config set agents_provider deepseek" in said


def test_dsh_sends_them_only_to_the_provider_that_was_agreed_to(store, clock):
    store.configure({"agents_provider": "deepseek", "worker_provider": "other", "worker_model": "theirs"})
    record(store)
    assert [(each.provider, each.model) for each in asked_of_dsh(store, clock)] == [("deepseek", "")]


def test_dsh_leaves_them_to_the_endpoint_once_there_is_one(named, store, clock):
    store.configure({"agents_provider": "deepseek"})
    record(store)
    assert not asked_of_dsh(store, clock)
