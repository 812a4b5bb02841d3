"""What a subagent is given, and what becomes of its report."""

import pytest

from tests.support.local import Chat, memory, observation
from vaultmem.errors import VaultmemError
from vaultmem.hosts.dsh.events import Translator
from vaultmem.notes import memories, transcripts
from vaultmem.session import operations
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Session
from vaultmem.session.step import Step

RULE = "Never edit migrations by hand."
CHILD = Session("child", "/code/app", is_subagent=True, parent="a")


@pytest.fixture
def child(host, chat):
    chat.hear("some rules").tool("vault_remember", text=RULE, kind="preference", scope="project")
    return Chat(host, CHILD)


def inject(chat, text, **source):
    seq = len(chat.log)
    message = {"id": f"m{seq}", "source": source, "content": [{"type": "text", "text": text}]}
    event = {"type": "user/message", "seq": seq, "time": 1.8e12, "data": message}
    chat.log.extend(Translator(chat.session).translate([event], 0))


def test_it_gets_the_projects_rules_and_nothing_personal_or_unfinished(host, chat, child):
    chat.tool("vault_remember", text="The user is allergic to peanuts.")
    chat.tool("vault_remember", text="Order peanuts for the demo.", kind="open", scope="project")
    other = host.chat("b", "/code/other").hear("a rule")
    other.tool("vault_remember", text="Weigh peanuts in grams.", kind="preference", scope="project")
    child.hear("add a column for who is allergic to peanuts")
    assert RULE in child.section and "peanuts" not in child.section + child.tail


def test_a_global_lesson_comes_when_the_task_matches(chat, child):
    chat.tool("vault_remember", text="Alembic autogenerate misses enum changes.", kind="lesson")
    assert "misses enum" in child.hear("run alembic autogenerate for the enum").tail


def test_a_pinned_global_rule_is_given_whatever_the_task(store, child):
    memories.add(store, "Never force-push.", kind="preference", origin="asked", extra={"pinned": True})
    assert "force-push" in child.hear("tidy the changelog").section


def test_it_can_only_read_and_leaves_no_transcript(child, store):
    assert child.say("add a column").tools == ["vault_search", "vault_read"]
    assert RULE in child.tool("vault_read", id="M-001")
    with pytest.raises(VaultmemError, match="switched off"):
        child.tool("vault_remember", text="Columns are cheap.")
    assert len(transcripts.sessions(store)) == 1


def test_in_a_companion_directory_it_sees_nothing_of_the_companions(host, store):
    store.configure({"bound_directories": ["/home/talk"]})
    host.chat("b", "/home/talk").hear("my divorce").tool(
        "vault_remember", text="Avoid the divorce.", kind="preference"
    )
    child = Chat(host, Session("child", "/home/talk", is_subagent=True)).hear("avoid the divorce")
    assert child.section + child.tail == ""
    assert "M-001" not in child.tool("vault_search", query="divorce")
    with pytest.raises(VaultmemError, match="another scope"):
        child.tool("vault_read", id="M-001")


def test_it_is_told_once_of_a_rule_that_is_corrected_while_it_works(chat, child):
    child.hear("add a column")
    chat.tool("vault_remember", id="M-001", text="Migrations may be edited until they are merged.")
    told = child.run("ls")
    assert "no longer hold as you were given them: M-001" in told and "until they are merged" in told
    assert child.run("ls") == ""


def test_the_setting_leaves_it_without_memory(child, store):
    store.configure({"brief_subagents": False})
    assert (child.hear("add a column").section, child.tools) == ("", [])


def test_a_host_that_starts_a_process_for_each_step_gets_the_section_once(child, engine):
    first, second = (operations.prepare(Conversation(engine, "hooks", CHILD), Step()) for _ in range(2))
    assert RULE in first.section and second.section is None


@pytest.mark.parametrize("kind", ["subagent-settled", "agent-message", "tool-jobs"])
def test_a_background_report_is_learned_from_and_closes_no_call(chat, store, kind):
    chat.say("find out why the build fails")
    inject(chat, "The build fails without libpq.", kind=kind, senderSessionId="child")
    chat.answer().learn(
        memories=[memory("The build needs libpq.", "fails without libpq", "lesson", "project")]
    )
    assert memories.get(store, "M-001").text == "The build needs libpq."
    assert sum(item.calls_opened for item in chat.conversation.log.context.values()) == 0


def test_context_that_is_sent_again_is_carried_through_fast_summaries_once(chat):
    for number in range(3):
        inject(chat, "Never touch vendor/.", kind="team-notes")
        inject(chat, f"Skills, version {number}", kind="some-plugin", form="catalog")
        chat.say(f"step{number}").learn(observations=[observation(f"Took step{number}.", f"step{number}")])
        summary = chat.conversation.summarise(
            [item.key for item in chat.conversation.log.context.values()], 5000
        )
        chat.compact(summary)
    assert summary.count("Never touch vendor/.") == 1 and "Skills" not in summary
