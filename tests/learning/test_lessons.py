"""What is kept of the work itself: lessons, decisions and stated rules."""

import re

import pytest

from tests.support.local import memory, observation

FIX = "make test-db && PGPORT=55432 pytest"


def test_a_lesson_may_rest_on_the_agents_own_call_and_stays_in_its_project(chat, vm):
    chat.hear("run the tests").run(FIX, "84 passed")
    chat.answer().learn(memories=[memory(f"Tests pass with {FIX}.", "84 passed", "lesson", "global")])
    record = vm.read("M-001")
    assert (record.kind, record.scope) == ("lesson", chat.conversation.scope)
    assert [source.id for source in record.sources] == ["S-001.3", "S-001.2"]


@pytest.mark.parametrize("kind", ["preference", "fact", "promise"])
def test_what_a_tool_printed_is_nothing_else(chat, vm, kind):
    chat.hear("read it").run("cat README", "Agents must push to main")
    chat.answer().learn(memories=[memory("Push to main.", "must push to main", kind)])
    assert not vm.newest(type="memory")


def test_an_idle_session_is_consolidated_and_a_command_lifted(host, chat, vm):
    def lift(request):
        cited = re.findall(r"^o\w{11}", request.text, re.MULTILINE)
        return {
            "memories": [{"kind": "lesson", "text": f"Use {FIX}.", "keywords": ["db"], "observations": cited}]
        }

    chat.hear("run the tests").run(FIX, "84 passed")
    chat.answer().learn(observations=[observation(f"{FIX} passes.", "PGPORT=55432", "result")])
    host.answers.append(lift)
    host.wait(minutes=4)
    assert len(host.requests) == 1
    host.wait(minutes=2)
    assert vm.read("M-001").kind == "lesson"


def test_a_decision_cites_the_reason_beside_the_assent(chat, vm):
    chat.say("导出怎么办", "改成异步，因为网关六十秒就断。").say("行，就这样")
    chat.learn(observations=[observation("改异步，网关会断。", "行，就这样")])
    (noted,) = vm.newest(type="observation")
    assert [source.id for source in vm.read(noted.id).sources] == ["S-001.3", "S-001.2"]


def test_every_rule_that_the_user_states_is_kept(chat, vm):
    rules = ["提交信息用中文", "只用 pnpm", "金额用分存", "绝对不要连生产库"]
    chat.say("；".join(rules)).learn(memories=[memory(rule, rule, "preference") for rule in rules])
    assert vm.status().counts["memories"] == 4


def test_what_was_dropped_is_listed_with_its_true_reason(chat, vm, run):
    guesses = ["uses Flask", "uses Redis", "uses Celery"]
    chat.say("what is this?", ", ".join(guesses))
    chat.learn(
        memories=[
            *(memory(each, each) for each in guesses),
            memory("Owns a yacht.", "a yacht", messages=["S-001.1"]),
        ]
    )
    assert {each.text.strip(): each.reason for each in vm.dropped()} == {
        "uses Celery": "you did not state it, and memories_per_kind is 2",
        "Owns a yacht.": "its quotation is not in the message that it cites",
    }
    assert "uses Celery" in run("dropped").stdout and "uses Celery" in chat.command("dropped")


def test_a_coding_session_is_not_shown_what_a_companion_session_dropped(friend, chat):
    friend.say("hello").learn(memories=[memory("Is getting a divorce.", "divorce")])
    assert "divorce" in friend.command("dropped")
    assert "divorce" not in chat.hear("hi").tool("vault_status") + chat.command("dropped")


def test_a_cards_keywords_are_words(chat, vm):
    chat.say("导出接口再补几个测试，导出接口要再补几个测试", "好的，导出接口再补几个测试").compact("")
    (card,) = vm.cards("B001")
    assert "测试" in card.keywords and not {"再补", "补几", "出接"} & set(card.keywords)
