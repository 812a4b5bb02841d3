"""The server with `--agent`."""

import json

import pytest
from mcp import MCPError

from tests.support.hooks import HookedChat


@pytest.fixture
def claude(engine, connect):
    return connect("--agent", "claude")


@pytest.fixture
def say(claude, tmp_path):
    (project := tmp_path / "shop").mkdir()
    log = tmp_path / "s1.jsonl"

    def type_message(text, *, is_logged=True):
        event = {"session_id": "s1", "cwd": str(project), "transcript_path": str(log), "prompt": text}
        answer = claude.call("hook", hook_event_name="UserPromptSubmit", **event)
        line = {"type": "user", "uuid": text, "cwd": str(project), "timestamp": "2026-10-01T09:00:00Z"}
        if is_logged:
            with log.open("a", encoding="utf-8") as file:
                print(json.dumps(line | {"message": {"role": "user", "content": text}}), file=file)
        return answer.content[0].text

    return type_message


def test_neither_the_hook_nor_the_context_is_offered(claude):
    assert set(claude.tools()) == {"vault_search", "vault_read", "vault_remember", "vault_ledger"}
    assert "vault_context" not in claude.client.instructions


def test_without_an_agent_there_is_no_hook(agent):
    with pytest.raises(MCPError, match="No tool hook"):
        agent.call("hook")


def test_a_hook_that_cannot_be_served_adds_nothing_and_is_no_error(claude):
    answer = claude.call("hook", cwd=3)
    assert (answer.is_error, answer.content[0].text) == (False, "")


def test_a_write_goes_to_the_hooks_project_and_cites_the_users_message(vm, claude, say):
    vm.remember("Keep replies short.", kind="preference")
    assert "Keep replies short." in say("Remember that staging is on port 6543.")
    written = claude.use("vault_remember", text="Staging is on port 6543.", scope="project")
    assert written["scope"].endswith("shop")
    assert [source.id for source in vm.read(written["id"]).sources] == ["S-001.1"]


def test_a_write_does_not_cite_an_earlier_message_while_the_log_lags(vm, claude, say):
    say("Fix the build.")
    say("Remember that staging is on port 6543.", is_logged=False)
    assert not vm.read(claude.use("vault_remember", text="Staging is on port 6543.")["id"]).sources


def test_nothing_is_written_off_the_record(claude, say):
    say("vault off")
    assert "not being recorded" in claude.refused("vault_remember", text="The user is looking for a job.")


def test_a_write_after_a_cd_goes_to_the_sessions_project(claude, say, tmp_path):
    say("Make it blue.")
    event = {"session_id": "s1", "transcript_path": str(tmp_path / "s1.jsonl"), "tool_name": "Bash"}
    claude.call("hook", hook_event_name="PostToolUse", cwd=str(tmp_path / "shop" / "css"), **event)
    assert claude.use("vault_remember", text="The brand is blue.", scope="project")["scope"].endswith("shop")


@pytest.fixture
def codex(engine, connect):
    return connect("--agent", "codex")


def chat_in(codex, project):
    """Begin one of the conversations that share Codex's server."""
    project.mkdir()
    return HookedChat(lambda event: codex.call("hook", **event).content[0].text, "codex", project, project)


def test_a_call_belongs_to_its_own_conversation_and_not_to_the_last_that_spoke(codex, tmp_path):
    shop, diary = chat_in(codex, tmp_path / "shop"), chat_in(codex, tmp_path / "diary")
    diary.hear("vault off")
    shop.hear("Make it blue.")
    codex.meta = {"threadId": diary.id}
    assert "not being recorded" in codex.refused("vault_remember", text="The user is looking for a job.")

    diary.hear("Where was I?")
    codex.meta = {"threadId": shop.id}
    assert codex.use("vault_remember", text="The brand is blue.", scope="project")["scope"].endswith("shop")


def test_a_subagent_cannot_read_either_when_subagents_are_not_briefed(store, codex, tmp_path):
    store.configure({"brief_subagents": False})
    chat_in(codex, tmp_path / "shop").hook("SubagentStart", agent_id="helper")
    codex.meta = {"threadId": "helper"}
    assert "switched off" in codex.refused("vault_search", query="port")
