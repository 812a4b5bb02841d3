"""Thresholds, cards and the archive's actions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.helpers import START, contents
from tests.support.local import memory, observation
from vaultmem.api import VaultMemory
from vaultmem.errors import NotFoundError
from vaultmem.hosts.dsh.events import Translator
from vaultmem.notes import archive
from vaultmem.notes.messages import Message
from vaultmem.session.compaction import thresholds
from vaultmem.session.log import Item


@pytest.mark.parametrize(
    ("window", "share"), [(2_000_000, 0.16), (1_000_000, 0.16), (250_000, 0.32), (64_000, 0.6)]
)
def test_the_default_ratio_grows_as_the_window_shrinks(window, share):
    assert thresholds.share_for(window, 0.16, is_chosen=False) == pytest.approx(share)
    assert thresholds.share_for(window, 0.16, is_chosen=True) == 0.16


def test_the_default_ratio_stays_ahead_of_the_hosts_own_threshold():
    assert thresholds.share_for(100_000, 0.16, is_chosen=False, host_threshold=30_000) == pytest.approx(0.24)


def test_a_fast_summary_keeps_the_request_that_is_being_worked_on(host, chat):
    chat.hear("rename foo to bar, and never touch vendor/").add("assistant", "Starting with src.")
    chat.learn(observations=[observation("Started with src.", "Starting with src")])
    keys = [item.key for item in chat.conversation.log.context.values()]
    assert "never touch vendor/" in chat.conversation.summarise(keys, 5000)


@pytest.mark.parametrize(
    "kind", ["todo-reminder", "plugin-reference", "action-cards", "cua-activity", "subagent-user-message"]
)
def test_a_fast_summary_carries_lasting_context_and_no_passing_reminder(chat, kind):
    injected = [(kind, "Three to-dos are open."), ("team-notes", "Never touch vendor/.")]
    for seq, (source, text) in enumerate(injected):
        message = {"id": source, "source": {"kind": source}, "content": [{"type": "text", "text": text}]}
        event = {"type": "user/message", "seq": seq, "time": 1.8e12, "data": message}
        chat.log.extend(Translator(chat.session).translate([event], 0))
    chat.say("rename foo to bar", "Starting with src.")
    chat.learn(observations=[observation("Started with src.", "Starting with src")])
    keys = [item.key for item in chat.conversation.log.context.values()]
    summary = chat.conversation.summarise(keys, 5000)
    assert "Never touch vendor/." in summary and "Three to-dos" not in summary


def test_the_floor_spaces_compactions_out():
    assert [thresholds.trigger(160, floor, 0.04, 1000) for floor in (0, 100, 150)] == [160, 160, 190]


STEPS = {
    "user": [["user"]],
    "reply": [["assistant"]],
    "tools": [["assistant", "call", "call"], ["result"], ["result"]],
}


@given(
    st.lists(st.sampled_from(list(STEPS)), min_size=1, max_size=12), st.integers(0, 40), st.integers(0, 30)
)
def test_a_span_never_parts_a_call_from_its_result_nor_passes_the_observed(
    steps, keep_tokens, observed_items
):
    roles = [each for step in steps for each in STEPS[step]]
    items = [
        Item(str(n), tuple(Message(role, "", START, "") for role in each)) for n, each in enumerate(roles)
    ]
    recent, observed = thresholds.span_length(
        [(i, 3) for i in items], 2, keep_tokens, lambda i: int(i.key) < observed_items
    )
    assert observed <= min(recent, observed_items) and recent < len(items)
    assert all(sum(item.calls_opened for item in items[:length]) == 0 for length in (recent, observed))


@pytest.fixture
def compacted(chat, store):
    store.configure({"card_tokens": 200})
    chat.say(
        "Please rewrite the CSV export in src/export/writer.py. " + "Export rows. " * 60, "Streaming is best."
    )
    chat.learn(
        observations=[observation("Stream the export, to save memory.", "Streaming is best")],
        memories=[memory("The export still needs tests.", "rewrite the CSV", "open")],
    )
    chat.say("帮我看看发票报销的流程", "发票报销要先审批。")
    chat.compact("host summary")
    return chat


def test_a_long_span_gives_several_informative_cards(compacted, store):
    first, second = archive.cards(store)
    assert (first.title, first.unfinished) == (
        "Stream the export, to save memory",
        "- The export still needs tests.",
    )
    assert "src/export/writer.py" in first.keywords and len(first.note.items("sources")) == 2
    assert (
        second.title == "帮我看看发票报销的流程"
        and "发票" in second.keywords
        and "要先审批" in second.summary
    )
    assert "host summary" in compacted.tool("vault_archive", id="B001")
    assert "- C002 帮我看看发票报销的流程\n- C001 Stream" in compacted.say("next").section


def test_a_second_compaction_links_to_earlier_cards_and_does_not_copy_them(compacted, store):
    compacted.say("something new").compact("second summary")
    assert [message.text for message in archive.original(store, "C003")] == ["something new", "ok"]
    assert "|C001]]" in store.find("B002").body


def test_the_three_doors_to_the_archive(compacted, run):
    for action, target, expected in [
        ("batches", "", "S-001: C001, C002"),
        ("cards", "B1", "C002 帮我"),
        ("files", "B1", "Memory/Archive/B001/C002 original.md"),
        ("entries", "C2", "C002.2 assistant (9 characters)"),
        ("read", "C1", "Stream the export"),
        ("original", "C2", "发票报销要先审批。"),
        ("open", "C2.1", "original%23%5Em1"),
        ("search", "审批", "C002"),
    ]:
        assert expected in compacted.tool("vault_archive", action=action, id=target, query=target)
        assert expected in compacted.command(f"archive {action} {target}")
        assert expected in run("archive", action, *filter(None, [target])).stdout
    assert "add --offset 50" in run("archive", "original", "C1", "--characters", "50").stdout


def test_rollback_and_restore(compacted, store, vault, engine):
    compacted.say("something new").compact("second summary")
    before = contents(vault)
    compacted.tool("vault_archive", action="rollback", id="B001")

    assert (
        not (vault / "Memory/Archive/B001").exists() and "[[Memory/Trash/B001/C001" in store.find("B002").body
    )
    assert {hit.type for hit in VaultMemory(engine).search("审批")} == {"message"}
    for name in ("B001", "C001", "C002.1"):
        with pytest.raises(NotFoundError, match="rolled back"):
            compacted.tool("vault_read", id=name)
    assert compacted.command("archive sync") == "Wrote 0 missing batches."

    compacted.command("archive restore B001")
    assert contents(vault) == before


def test_a_deleted_batch_comes_back_only_on_request(compacted, store, vault, host, engine):
    for path in compacted.command("archive files B1").split("\n"):
        (vault / path).unlink()
    engine.root.announce([""])
    host.restart()
    assert compacted.command("archive batches") == "The archive is empty."
    assert compacted.command("archive sync") == "Wrote 1 missing batch."
    assert [card.id for card in archive.cards(store)] == ["C003", "C004"]
