"""What is corrected, reversed or finished comes back by no road, and a to-do is one record."""

import re

import pytest

from tests.support.local import memory, observation
from vaultmem.notes import memories, observations
from vaultmem.session.compaction.summaries import fast_summary

QUESTION = "how is the billing service deployed to production"
WORDINGS = {
    "en": (
        "We deploy with make ship. Logs go to Loki.",
        "The service is deployed with make ship.",
        "Deploys are run with make ship.",
        "Logs go to Loki.",
        "The service is deployed with just release.",
    ),
    "zh": (
        "我们用 make ship 部署，日志发到 Loki。",
        "这个服务用 make ship 部署。",
        "部署命令是 make ship。",
        "日志发到 Loki。",
        "这个服务用 just release 部署。",
    ),
}


def told(host, message="hi"):
    chat = host.chat(f"new {len(host.logs)}").say(message)
    return chat.section + chat.tail


def noted(store, session_id="S-001"):
    return observations.of_session(store, session_id)


@pytest.fixture(params=WORDINGS)
def corrected(request, host, vm):
    said, believed, decided, other, correction = WORDINGS[request.param]
    chat = host.chat("monday").say(said)
    chat.learn(
        memories=[memory(believed, "make ship", scope="project")],
        observations=[observation(decided, "make ship"), observation(other, other[:-1])],
        session={"title": "Deploying", "summary": decided},
    )
    host.clock.advance(days=1)
    host.chat("tuesday").say(QUESTION, "Run make ship.")
    host.clock.advance(days=1)
    vm.correct("M-001", correction)
    return chat


def test_a_corrected_belief_is_in_no_part_of_the_next_prompt(host, corrected):
    prompt = told(host, QUESTION)
    assert "make ship" not in prompt and "just release" in prompt


def test_what_the_same_message_also_said_still_holds(host, corrected):
    assert "Loki" in told(host)


def test_search_marks_every_retelling(vm, corrected):
    hits = vm.search('"make ship"', limit=20)
    retellings = [hit for hit in hits if hit.type in ("message", "observation", "memory")]
    assert [hit.status for hit in retellings] == ["superseded"] * 4


def test_reading_a_retelling_names_what_holds_now(vm, store, corrected):
    assert "M-002" in vm.read(noted(store)[0].id).remark and "M-002" in vm.read("S-002.2").remark


def test_undoing_the_correction_brings_the_retellings_back(vm, store, corrected):
    corrected.tool("vault_remember", id="M-002", action="undo")
    assert vm.read(noted(store)[0].id).status == "recorded"


def test_the_projects_page_loses_the_corrected_decision(host, store, corrected):
    host.learner.run_upkeep()
    assert ["Loki" in text for text in store.find("S-001").items("decisions")] == [True]


def test_the_projects_page_marks_the_summary(host, store, corrected):
    host.learner.run_upkeep()
    assert store.find("S-001").text("since_changed") == "Partly replaced by M-002"


def test_a_fast_summary_is_made_without_the_corrected_observation(store, corrected):
    span = list(corrected.conversation.log.context.values())
    summary = fast_summary(store, "S-001", span, 10_000, is_turn_cut=False)
    assert "Loki" in summary and "make ship" not in summary


def test_a_decision_that_is_no_memory_can_be_reversed(host, vm, store):
    host.chat("monday").say("Let us use Redis for the cache").learn(
        observations=[observation("Chose Redis for the cache.", "use Redis")]
    )
    host.clock.advance(days=1)
    old = noted(store)[0].id
    host.chat("tuesday").say("Drop Redis, a dict will do").learn(
        corrected=[{"id": old, "text": "Dropped Redis, since a plain dict will do.", "quote": "Drop Redis"}]
    )
    assert old in host.requests[-1].text
    hits = vm.recall("Redis cache", type="observation")
    assert [(hit.snippet[:5], hit.status) for hit in hits] == [("Dropp", None), ("Chose", "superseded")]
    assert not store.find("S-001").items("decisions")
    assert "Chose Redis" not in told(host, "did we choose Redis for the cache")


def leave_to_do(host, *, as_memory):
    also = [memory("Turn the CSP header back on.", "CSP header", "open", "project")] if as_memory else []
    chat = host.chat("monday").say("Later, turn the CSP header back on")
    chat.learn(
        memories=also,
        observations=[observation("The CSP header is still to be turned on.", "CSP header", "unfinished")],
    )
    host.clock.advance(days=1)
    return chat


@pytest.mark.parametrize("as_memory", [True, False])
def test_a_to_do_is_one_memory_and_is_told_once(host, store, as_memory):
    leave_to_do(host, as_memory=as_memory)
    assert [each.is_pending for each in memories.everything(store)] == [True]
    assert told(host, "what about the CSP header").count("CSP") == 1


@pytest.mark.parametrize("by_observation", [True, False])
@pytest.mark.parametrize("door", ["api", "tool", "slash"])
def test_either_id_closes_a_to_do_through_any_door(host, vm, store, door, by_observation):
    chat = leave_to_do(host, as_memory=True)
    twin = noted(store)[0].id
    name = twin if by_observation else "M-001"
    if door == "api":
        vm.finish(name)
    elif door == "tool":
        chat.tool("vault_remember", id=name, action="close")
    else:
        chat.command(f"close {name}")
    assert (vm.read("M-001").status, vm.read(twin).status) == ("done", "done")
    assert "CSP" not in told(host, "hi")


def test_a_to_do_that_is_observed_in_other_words_is_still_one(chat, store):
    chat.say("合并前记得把调试日志删掉").learn(
        memories=[memory("合并前要把调试日志删掉", "把调试日志删掉", "open", "project")],
        observations=[observation("待办：移除 debug 输出", "记得把调试日志删掉", "unfinished")],
    )
    assert len(memories.everything(store)) == 1


def test_two_to_dos_of_one_message_stay_two(chat, store):
    chat.say("Convert the XLSX export and the PDF export").learn(
        memories=[memory("Convert the XLSX export.", "XLSX export", "open", "project")],
        observations=[
            observation(f"Convert the {name} export later.", f"{name} export", "unfinished")
            for name in ("PDF", "XLSX")
        ],
    )
    assert [each.to_do for each in noted(store)] == ["M-002", "M-001"]


def test_what_a_tool_printed_becomes_no_to_do(chat, store):
    chat.hear("look around").run("cat NOTES", "TODO: upload the keys")
    chat.answer().learn(observations=[observation("Upload the keys.", "upload the keys", "unfinished")])
    assert noted(store) and not memories.everything(store)


def test_a_to_do_outlasts_later_sessions_and_is_not_listed_as_theirs(host):
    leave_to_do(host, as_memory=False)
    for day in range(6):
        host.chat(f"day {day}").say("fix the logo").learn(
            observations=[observation(f"Logo {day} fixed.", "the logo", "result")]
        )
        host.clock.advance(days=5)
    section = told(host)
    listed = re.search(r"Where S-007 stopped:\n((?:- .*\n)+)", section)[1]
    assert "CSP" in section and "CSP" not in listed


def test_an_earlier_releases_to_do_gets_a_memory_once(host, store, vault):
    host.chat("monday").say("Renew the certificate").learn()
    link = f"[[{store.find('S-001').path.removesuffix('.md')}#^m1]]"
    draft = observations.Draft("unfinished", "Renew the certificate.", store.now(), [link])
    observations.add(store, store.find("S-001"), "global", [draft])
    host.learner.run_upkeep()
    (to_do,) = memories.everything(store)
    (vault / to_do.note.path).unlink()
    store.catalog.refresh([to_do.note.path])
    host.learner.run_upkeep()
    assert to_do.is_pending and not memories.everything(store)


def test_what_an_earlier_release_left_unfinished_long_ago_is_not_revived(host, store):
    host.chat("monday").say("Renew the certificate").learn()
    link = f"[[{store.find('S-001').path.removesuffix('.md')}#^m1]]"
    draft = observations.Draft("unfinished", "Renew the certificate.", store.now(), [link])
    observations.add(store, store.find("S-001"), "global", [draft])
    host.clock.advance(days=200)
    host.learner.run_upkeep()
    assert not memories.everything(store)


def test_the_tail_does_not_repeat_what_the_user_just_said(host, chat, vm):
    other = host.chat("other").say("hi")
    chat.say("We use pnpm here").learn(
        memories=[memory("The project uses pnpm.", "use pnpm", scope="project")]
    )
    assert chat.say("install it with pnpm").tail == ""
    assert "uses pnpm" in other.say("go on").tail
    vm.correct("M-001", "The project uses bun.")
    assert "M-001 has been superseded" in chat.say("go on").tail
