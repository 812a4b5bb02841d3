import pytest

from tests.hosts.hooks.logs.writers import Claude, Codex
from vaultmem.hosts.hooks.logs import lines, read_log, switch_in, yields_nothing
from vaultmem.session import host


def page_of(log, start=0):
    return read_log(log.agent, log.path, start)


def messages_of(log, start=0):
    said = [event for event in page_of(log, start).events if isinstance(event, host.Said)]
    return [message for each in said if each.is_evidence for message in each.messages]


def texts_of(log, start=0):
    return [message.text for message in messages_of(log, start)]


def test_a_turn_is_read_word_for_word_without_injected_text(begin):
    log = begin()
    log.inject("From memory")
    log.turn("  端口是多少？\n<b>x</b>", "6543")
    assert [(m.role, m.text) for m in messages_of(log)] == [
        (host.USER, "  端口是多少？\n<b>x</b>"),
        (host.ASSISTANT, "6543"),
    ]
    assert page_of(log).events[-1] == host.TurnEnded()


def test_a_failed_command_has_its_name_output_and_exit_code(begin):
    log = begin()
    log.fail("no rule")
    call, result = messages_of(log)
    assert (call.role, call.name, result.name) == (host.CALL, log.shell, log.shell)
    assert "no rule" in result.text
    assert "2" in result.text


def test_our_tools_output_is_marked_as_ours(begin):
    log = begin()
    log.recall("M-001")
    assert [m.is_own_output for m in messages_of(log)] == [False, True]


def test_reading_in_pages_gives_the_same_events_wherever_the_file_is_cut(begin):
    log = begin().turn("one")
    log.fail("no rule")
    log.compact("first")
    log.recall("M-001")
    log.compact("second")
    content = log.path.read_bytes()
    whole = [event for event in page_of(log).events if not isinstance(event, host.Moved)]
    for cut in range(0, len(content), 61):
        log.path.write_bytes(content[:cut])
        first = page_of(log)
        log.path.write_bytes(content)
        events = first.events + page_of(log, first.end).events
        assert [event for event in events if not isinstance(event, host.Moved)] == whole


def test_unknown_damaged_and_huge_lines_are_skipped(begin, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1000)
    log = begin()
    log.raw(b'[1]\n{"type": "user", "uuid": 3, "payload": 4}\n{"cut": \n\xff\n\n')
    log.user("x" * 5000)
    log.turn("half an emoji \ud83d")
    assert texts_of(log) == ["half an emoji ?", "ok"]


def test_a_log_without_messages_can_be_told_from_one_that_is_not_there(begin):
    log = begin()
    log.write(type="of a later version")
    assert yields_nothing(page_of(log))
    log.path.unlink()
    assert not yields_nothing(page_of(log))


@pytest.mark.parametrize(
    ("text", "is_on"),
    [
        ("vault off", False),
        (" /Vault ON\n", True),
        ("vault 暂停记录", False),
        ("/vault恢复记录。", True),
        ("／ｖａｕｌｔ　ｏｆｆ！", False),
        ("vault off is a command?", None),
        ("vaultoff", None),
        ("vault status", None),
        ("off", None),
    ],
)
def test_only_a_whole_message_is_a_switch(text, is_on):
    assert switch_in(text) is is_on


def test_claude_keeps_what_was_typed_in_mid_turn_and_drops_its_own_lines(tmp_path):
    log = Claude(tmp_path)
    log.user("<command-name>/model</command-name>\n<command-args>opus</command-args>")
    log.user("<local-command-stdout>Set</local-command-stdout>")
    log.user("a subagent's task", isSidechain=True)
    log.user([{"text": "<ide_opened_file>a.py</ide_opened_file>"}, {"text": "Fix it"}])
    log.line("attachment", attachment={"type": "queued_command", "prompt": "Use tabs"})
    log.user("[Request interrupted by user]")
    log.user("<task-notification>done</task-notification>")
    log.user('<teammate-message teammate_id="tester">Use spaces</teammate-message>')
    assert [m.text for m in messages_of(log) if m.role == host.USER] == ["Fix it", "Use tabs"]


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_claude_fork_leaves_out_its_copies(tmp_path, has_parent):
    parent = Claude(tmp_path, "parent")
    parent.user("one")
    parent.write(type="api-request")
    parent.reply("1")
    copies = b"".join(line for line in parent.path.read_bytes().splitlines(True) if b"uuid" in line)
    fork = Claude(tmp_path, "fork")
    if not has_parent:
        parent.path.unlink()
        fork.write(type="queue-operation")
    fork.raw(copies)
    fork.write(type="api-request")
    fork.turn("two", "2")
    assert texts_of(fork) == ["two", "2"]
    assert texts_of(parent) == (["one", "1"] if has_parent else [])


def test_a_codex_subagents_task_is_not_the_persons(tmp_path):
    assert texts_of(Codex(tmp_path, parent_thread_id="parent").turn("Look around")) == []


def test_an_older_codex_transcript_is_read(tmp_path):
    log = Codex(tmp_path, history_mode="legacy")
    log.inject("AGENTS.md")
    log.event("user_message", message="Which?")
    call = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"cmd": "\\u4e2d"}'}
    log.write(type="response_item", payload=call)
    log.write(type="response_item", payload={"type": "function_call_output", "call_id": "c", "output": "x"})
    log.event("agent_message", message="That.")
    assert texts_of(log) == ["Which?", '{"cmd": "中"}', "x", "That."]
