"""What is gathered about the user: the portrait and the voice samples."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.helpers import START
from tests.support.local import messages_in
from vaultmem.companion import portrait, voice
from vaultmem.learning.model import CallFailedError, Reply
from vaultmem.notes import memories
from vaultmem.notes.messages import Message


def portrayal(**parts):
    return {
        "portrait": [{"kind": part, "text": text, "quote": "turn number"} for part, text in parts.items()]
    }


def turns(chat, count, minutes):
    for number in range(count):
        chat.say(
            f"turn number {number}, and long enough to be read at once, which takes some eighty characters"
        )
        chat.host.wait(minutes=minutes)


def test_the_portrait_is_due_after_eight_turns_and_thirty_minutes(host, friend, store):
    def answer(request):
        sittings.append(len(messages_in(request.text, "recent_messages")))
        return (
            portrayal(who=f"who {len(sittings)}", lately=f"lately {len(sittings)}")
            if sittings[-1]
            else sittings.pop() or {}
        )

    sittings = []
    host.answers.extend([answer] * 100)
    turns(friend, 7, minutes=5)
    assert not sittings
    turns(friend, 1, minutes=5)
    turns(friend, 14, minutes=2)
    assert sittings == [16]
    turns(friend, 1, minutes=2)

    assert sittings == [16, 40] and portrait.as_seen_in(store, "companion") == {
        "who": "who 1",
        "lately": "lately 2",
    }
    assert "lately (as of 2026-03-09): lately 2" in friend.say("hi").tail
    assert "private_lately: “lately 1” → “lately 2” (S-001.7)" in friend.tool("vault_profile")


def test_a_rewrite_adds_anchors_and_leaves_the_persons_words(host, chat, store, vault, engine):
    turns(chat, 3, minutes=0)
    with (vault / "Memory/Portrait.md").open("a", encoding="utf-8") as note:
        note.write("\n## Who you are\n\nMy own words.\n")
    engine.root.announce([""])
    host.answers.append(
        portrayal(who="Theirs.", unresolved="The move.", lately="Not here.")
        | {"anchors": [{"text": "Allergic to nuts.", "quote": "turn number"}]}
    )
    chat.tool("vault_profile", action="recompute")

    assert portrait.as_seen_in(store, "global") == {"who": "My own words.", "unresolved": "The move."}
    assert [change.by for change in portrait.changes(store)] == ["person", "model"]
    assert memories.get(store, "M-1").pinned
    chat.tool("vault_profile", action="write", field="portrait_turns", text=12)
    assert store.settings.portrait_turns == 12


def test_a_failed_recompute_names_where_it_stopped(host, chat):
    with pytest.raises(CallFailedError, match="too little material"):
        chat.say("hi").tool("vault_profile", action="recompute")
    turns(chat, 2, minutes=0)
    for reply, named in [
        (Reply(reasoned=True), "reasoned and gave no answer"),
        (Reply("{"), "answer could not be read"),
        (Reply(ending="interrupted"), "interrupted"),
    ]:
        host.answers.append(reply)
        with pytest.raises(CallFailedError, match=named):
            chat.tool("vault_profile", action="recompute")


def test_voice_samples_are_the_users_own_plain_sentences(host, friend, chat, den):
    good = ["今天下班路上买了个烤红薯", "honestly the rain was kind of nice this morning"]
    for text in [
        *good,
        "短",
        "use `ls -la` for that one",
        "你明天有空陪我聊聊吗",
        "你刚才说的那句挺对的呀",
        "the tide goes out twice a day, right",
    ]:
        friend.say(text, "Well, the tide goes out twice a day.")
    friend.say("the newest message is not a sample")
    section = host.chat("later", den).say("hi").section
    assert [
        line[13:] for line in section.split("\n") if line.startswith("- ")
    ] == good and "not lines to repeat" in section
    assert good[0] not in chat.say("hi").section


@given(st.lists(st.integers(1, 200), max_size=30))
def test_voice_keeps_to_its_limits(lengths):
    chosen = voice.choose(
        [Message("user", chr(0x4E50 + n) * length, START, "") for n, length in enumerate(lengths)]
    )
    samples = [message.text for message in chosen]
    assert (
        len(samples) <= 5
        and sum(map(len, samples)) <= 260
        and all(10 <= len(text) <= 160 for text in samples)
    )
