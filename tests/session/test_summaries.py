"""What a new session is told of the last few."""

from datetime import date

import pytest

from tests.support.local import memory
from vaultmem.notes import memories


def talk(host, summary, directory="/code/app", **learned):
    chat = host.chat(f"talk {len(host.logs)}", directory).say("Here is the news").say("That is all")
    chat.learn(session={"title": "News", "summary": summary}, **learned)
    host.clock.advance(days=1)
    return chat


def new_section(host, directory="/code/app"):
    return host.chat("new", directory).say("hi").section


def test_the_last_three_summaries_are_given_with_their_days(host):
    for summary in ("Chose pnpm.", "Fixed the login.", "Wrote the export.", "Wrote the export.", "Released."):
        talk(host, summary)
    host.chat("greeting").say("hi")
    assert [line for line in new_section(host).split("\n") if line.startswith("- S-")] == [
        "- S-005 (2026-03-13) Released.",
        "- S-004 (2026-03-12) Wrote the export.",
        "- S-002 (2026-03-10) Fixed the login.",
    ]


def test_summaries_stay_in_their_scope(host, den):
    talk(host, "Talked about the divorce.", den)
    talk(host, "Fixed the invoices.", "/code/other")
    talk(host, "Chose pnpm.")
    section = new_section(host)
    assert [word in section for word in ("divorce", "invoices", "pnpm")] == [False, False, True]


def test_summaries_keep_to_a_small_budget(host, store):
    store.configure({"prompt_tokens": 200})
    for word in "甲乙丙":
        talk(host, word * 200)
    assert new_section(host).count("- S-") == 1


def test_a_summary_of_a_dropped_topic_is_left_out(host, den):
    talk(host, "聊了西湖边的散步。", den)
    talk(host, "聊了妈妈催相亲的事。", den).tool("vault_remember", action="dropped_topic", text="相亲")
    section = new_section(host, den)
    assert "西湖" in section and "妈妈催" not in section


@pytest.mark.parametrize("end", [{"status": "superseded"}, {"status": "done"}, {"until": date(2026, 3, 9)}])
def test_a_summary_does_not_bring_back_what_has_ended(host, store, end):
    talk(host, "Planned a trip to Huangshan.", memories=[memory("A trip to Huangshan.", "the news", "event")])
    memories.update(store, memories.get(store, "M-001"), end)
    assert "Huangshan" not in new_section(host)


def test_a_summary_says_that_its_task_has_moved_on(host, vm):
    talk(host, "CSV streams; XLSX is left.", memories=[memory("Convert XLSX.", "the news", "open")])
    vm.finish("M-001")
    assert "since done, changed or called off: M-001) CSV streams" in new_section(host)
