import json
import re
import subprocess
import sys
import threading

import pytest

from tests.support.hooks import HookedChat
from vaultmem.hosts.hooks import serving
from vaultmem.hosts.hooks.background import Background
from vaultmem.hosts.hooks.entries import hook_entries
from vaultmem.hosts.hooks.serving import HookServer
from vaultmem.learning import endpoint
from vaultmem.learning.model import Reply
from vaultmem.memory import scopes
from vaultmem.notes import memories, transcripts
from vaultmem.notes.store import note_scope
from vaultmem.operations import hook_faults
from vaultmem.session import operations

both = pytest.mark.parametrize("agent", ["claude", "codex"])
STAGING = "The staging database listens on port 6543."


@pytest.fixture
def agent():
    return "claude"


@pytest.fixture
def open_chat(engine, tmp_path, agent):
    """Each hook gets a new server, so nothing rests on what a process keeps."""

    def opened(directory="/code/app", agent=agent):
        def serve(arguments):
            server = HookServer(engine, agent, keeps_running=False)
            try:
                return server.serve(arguments)
            finally:
                server.close()

        return HookedChat(serve, agent, tmp_path, directory)

    return opened


@pytest.fixture
def chat(open_chat):
    return open_chat()


@pytest.fixture
def only_matched(store):
    """A memory that the section has no room for."""
    store.configure({"remembered_lines": 0, "catalogue_lines": 0})
    memories.add(store, STAGING, keywords=["staging", "database", "psql"])


def recorded(store, chat):
    head = transcripts.session_from(store, f"{chat.agent}:{chat.id}")
    return [message.text for message in transcripts.read(store, head.id)] if head else []


def size(text, agent):
    return len(text.encode()) if agent == "codex" else len(text)


@both
def test_turns_are_recorded_once_under_the_project(store, chat, agent):
    chat.say("第一句", "one")
    chat.say("second", "two")
    chat.hook("SessionEnd")
    assert recorded(store, chat) == ["第一句", "one", "second", "two"]
    head = transcripts.session_from(store, f"{agent}:{chat.id}")
    assert note_scope(head) == scopes.directory_scope(store, "/code/app")


def test_a_log_is_read_on_from_where_it_was_left(chat, monkeypatch):
    chat.say("first")
    end = chat.transcript.stat().st_size
    starts = []
    read_log = serving.read_log
    monkeypatch.setattr(serving, "read_log", lambda *given: starts.append(given[2]) or read_log(*given))
    chat.say("second")
    assert min(starts) == end


def test_an_interrupted_session_is_caught_up_by_the_next_of_any_agent(store, chat, open_chat):
    chat.hear("Rename the billing module")
    assert "The last session here was S-001" in open_chat(agent="codex").start()
    assert recorded(store, chat) == ["Rename the billing module"]


def test_dsh_is_told_of_work_in_another_agent(chat, host):
    chat.say("Rename the billing module")
    assert "The last session here was S-001" in operations.first_section(host.chat().conversation)


def test_work_that_no_model_has_read_is_quoted_to_the_next_agent_in_that_project(chat, open_chat):
    for text in ("Hello", "Stream the export", "And the paging?", "Thanks"):
        chat.say(text, f"Reply to {text}")
    section = open_chat(agent="codex").start()
    assert re.findall("Reply to (.*)", section) == ["Stream the export", "And the paging?", "Thanks"]
    assert "Reply to" not in open_chat("/code/site", agent="codex").start()


def test_a_session_that_was_learned_from_is_not_quoted(engine, chat, open_chat, monkeypatch):
    chat.say("Stream the export")
    monkeypatch.setattr(endpoint, "model", lambda: lambda _request: Reply('{"observations": []}'))
    Background(engine, "claude").run_due()
    assert "Stream the export" not in open_chat(agent="codex").start()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_model_can_tell_the_user_how_to_go_off_the_record(store, chat, language):
    store.configure({"language": language})
    named = re.findall('["“](vault .*?)["”]', chat.start())
    assert [serving.switch_in(text) for text in named] == [False, True]


def test_closing_the_server_records_an_unfinished_turn(engine, store, tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "CLOSING_SECONDS", 60)
    server = HookServer(engine, "claude")
    chat = HookedChat(server.serve, "claude", tmp_path)
    chat.hear("half a turn")
    server.close()
    assert recorded(store, chat) == ["half a turn"]


@both
@pytest.mark.parametrize("delivery", ["system", None])
def test_the_section_comes_at_the_start_and_after_a_compaction_only(store, chat, delivery):
    store.configure({"delivery": delivery} if delivery else {})
    memories.add(store, STAGING)
    assert STAGING in chat.start()
    assert chat.say("Which port has the staging database?") == ""
    assert chat.start("resume") == ""
    assert STAGING in chat.start("compact")
    assert "vault_archive" not in chat.start("compact")


def test_a_missed_start_is_made_up_at_the_first_message(store, chat):
    memories.add(store, STAGING)
    assert STAGING in chat.hear("hello")


@both
@pytest.mark.parametrize("is_pinned", [False, True])
def test_the_section_fits_and_what_is_left_out_comes_up_later(store, chat, agent, is_pinned):
    store.configure({"prompt_tokens": 20_000, "remembered_lines": 200, "catalogue_lines": 0})
    with store.change("test"):
        for number in range(50):
            text = f"service{number} owner{number} " + "部署说明很长" * 40 + "完"
            memories.add(store, text, extra={"pinned": is_pinned})
    section = chat.start()
    assert 6_000 < size(section, agent) <= 10_000
    assert section.rstrip().endswith("</vaultmem>")
    given = set(re.findall(r"service(\d+) .*完", section))
    assert len(given) == section.count("service")
    missing = next(number for number in range(50) if str(number) not in given)
    assert f"service{missing} " in chat.hear(f"What about service{missing} and owner{missing}?")


def test_news_that_does_not_fit_comes_with_the_next_message(store, open_chat):
    chat = open_chat(agent="codex")
    chat.start()
    with store.change("test"):
        for number in range(20):
            memories.add(store, f"rule{number} " + "很长的规则" * 50, extra={"pinned": True})
    tails = [chat.hear("thanks") for _ in range(3)]
    assert max(size(tail, "codex") for tail in tails) <= 10_000
    assert sorted(map(int, re.findall(r"rule(\d+) ", "".join(tails)))) == list(range(20))


@both
@pytest.mark.parametrize(
    "cue",
    [
        lambda chat: chat.hear("Connect to the staging database"),
        lambda chat: chat.run("psql staging database"),
        lambda chat: chat.run("make", "building\nError: staging database refused us"),
        lambda chat: chat.hook("PostToolUseFailure", tool_name="Bash", error="no staging database"),
    ],
)
def test_the_tail_brings_up_a_memory_once(chat, only_matched, cue):
    assert STAGING not in chat.start()
    assert STAGING in cue(chat)
    assert cue(chat) == ""


def test_our_own_tools_bring_up_nothing(chat, only_matched):
    chat.start()
    call = {"tool_name": "mcp__vaultmem__vault_search", "tool_input": {"query": "staging database"}}
    assert chat.hook("PostToolUse", **call) == ""


def test_a_subagent_gets_the_rules_and_takes_nothing_from_its_parent(store, chat, only_matched):
    memories.add(store, "Never push to main.", "lesson", scope=scopes.directory_scope(store, "/code/app"))
    chat.start()
    assert "Never push to main." in chat.hook("SubagentStart", agent_id="a1")
    assert chat.hook("PostToolUse", agent_id="a1", tool_input='{"command": "psql staging database"}') == ""
    assert STAGING in chat.run("psql staging database")


def test_the_task_of_a_codex_subagent_is_not_the_person_speaking(open_chat):
    chat, child = open_chat(agent="codex"), open_chat(agent="codex")
    chat.hook("UserPromptSubmit", prompt="vault off", transcript_path=str(child.transcript))
    assert chat.output == {}


@both
def test_off_the_record_is_confirmed_and_holds(store, chat):
    chat.say("before", "1")
    chat.hear("vault off")
    assert "records and learns nothing" in chat.output["systemMessage"]
    chat.say("private", "2")
    chat.say("still private", "3")
    chat.hear("vault on")
    assert "on the record again" in chat.output["systemMessage"]
    chat.say("after", "4")
    assert recorded(store, chat) == ["before", "1", "after", "4"]


def test_a_summary_of_what_was_off_the_record_is_not_kept(vault, chat):
    chat.say("vault off")
    chat.say("the zebra plan")
    chat.say("vault on")
    chat.hear("go on")
    summary = {"content": "They have a zebra plan."}
    chat.write({"type": "user", "uuid": "u", "isCompactSummary": True, "message": summary})
    chat.start("compact")
    assert not any("zebra" in note.read_text(encoding="utf-8") for note in vault.rglob("*.md"))


@both
def test_an_excluded_directory_is_never_recorded(store, open_chat, tmp_path):
    store.configure({"excluded_directories": [str(tmp_path / "client")]})
    chat = open_chat(tmp_path / "client" / "app")
    chat.say("secret work")
    store.configure({"excluded_directories": []})
    chat.say("later", "fine")
    assert recorded(store, chat) == ["later", "fine"]


@both
def test_a_bound_directory_shows_and_keeps_nothing_of_the_companion(store, open_chat, den, friend):
    friend.say("My divorce hearing went badly")
    memories.add(store, "The divorce hearing is in May.", scope="companion", extra={"pinned": True})
    memories.add(store, STAGING)
    chat = open_chat(den)
    shown = (
        chat.start() + chat.say("My divorce hearing went badly") + chat.hook("SubagentStart", agent_id="a")
    )
    assert STAGING in shown
    assert not re.search("divorce|S-001|companion", shown)
    assert recorded(store, chat) == []


def test_a_slow_step_is_given_up_and_does_not_count_as_given(engine, store, tmp_path, monkeypatch):
    memories.add(store, STAGING)
    server = HookServer(engine, "claude", keeps_running=False)
    chat = HookedChat(server.serve, "claude", tmp_path)
    released = threading.Event()
    with monkeypatch.context() as slow:
        slow.setattr(serving, "STEP_WAIT_SECONDS", 0.01)
        slow.setattr(operations.outside_changes, "accept", lambda _store: released.wait())
        assert chat.hear("hello") == ""
        assert hook_faults.last("claude").kind == "TimeoutError"
        released.set()
        for thread in threading.enumerate():
            if thread.name == "vaultmem hook":
                thread.join()
    assert STAGING in chat.hear("hello")
    assert hook_faults.last("claude") is None
    server.close()


def test_a_log_in_an_unknown_format_is_reported(chat):
    chat.write({"kind": "something new"})
    chat.hook("Stop")
    assert hook_faults.last("claude").kind == "UnknownLogFormatError"


def test_learning_begins_once_an_endpoint_is_named(engine, chat, monkeypatch):
    chat.say("We deploy on Fridays only")
    background = Background(engine, "claude")
    assert not background.run_due()
    asked = []
    monkeypatch.setattr(endpoint, "model", lambda: lambda request: asked.append(request) or Reply("{}"))
    background.run_due()
    assert "We deploy on Fridays only" in str(asked)


def hook_command(*arguments, stdin=b""):
    command = [sys.executable, "-m", "vaultmem", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=60, check=False)


def test_the_command_gives_the_section_in_any_encoding(store, vault, chat):
    memories.add(store, "对花生过敏")
    event = json.dumps(chat.event("SessionStart", source="startup")).encode("utf-8-sig")
    done = hook_command("--vault", vault, "hook", "--agent", "claude", stdin=event)
    assert "对花生过敏" in json.loads(done.stdout.decode("ascii"))["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("arguments", [["hook"], ["--new", "hook", "--agent", "claude"]])
def test_bad_arguments_never_block_a_message(arguments):
    assert hook_command(*arguments).returncode == 1


@pytest.mark.parametrize("stdin", ["", "[]", "{}", "\x00", '{"hook_event_name": 1}'])
def test_bad_input_is_noted_and_adds_nothing(engine, run, stdin):
    assert run("hook", "--agent", "codex", input=stdin).stdout == ""
    assert hook_faults.last("codex")


def test_a_missing_vault_is_noted_and_not_made(tmp_path, chat):
    event = json.dumps(chat.event("SessionStart")).encode()
    done = hook_command("--vault", tmp_path / "gone", "hook", "--agent", "claude", stdin=event)
    assert (done.returncode, done.stdout) == (0, b"")
    assert hook_faults.last("claude")
    assert not (tmp_path / "gone").exists()


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (r"C:\用户\vaultmem.exe", r"C:\用户\vaultmem.exe hook --agent codex"),
        (r"C:\O'Neil x\v.exe", r"& 'C:\O''Neil x\v.exe' 'hook' '--agent' 'codex'"),
    ],
)
def test_codex_gets_a_windows_command_that_starts_with_no_quote(program, expected):
    assert hook_entries("codex", [program])["SessionStart"][0]["hooks"][0]["commandWindows"] == expected


def test_a_subfolder_belongs_to_the_project_without_git_too(store, open_chat, tmp_path):
    scope = scopes.directory_scope(store, str(tmp_path / "site"))
    memories.add(store, "Never push to main.", "lesson", scope=scope)
    chat = open_chat(tmp_path / "site")
    chat.start()
    chat.directory = str(tmp_path / "site" / "css")
    assert chat.say("Make it blue") == ""
    assert note_scope(transcripts.session_from(store, f"claude:{chat.id}")) == scope
    assert "Never push to main." in chat.hook("SubagentStart", agent_id="a1")
    assert "Never push to main." in chat.start("compact")


def test_a_repository_below_the_start_is_a_project_of_its_own(store, open_chat, tmp_path):
    (tmp_path / "code" / "app" / ".git").mkdir(parents=True)
    chat = open_chat(tmp_path / "code")
    chat.start()
    chat.directory = str(tmp_path / "code" / "app")
    chat.say("Make it blue")
    head = transcripts.session_from(store, f"claude:{chat.id}")
    assert note_scope(head) == scopes.directory_scope(store, chat.directory)
