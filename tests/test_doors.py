"""One rule, whichever door it is reached through."""

import pytest

from vaultmem.notes import memories, records


def test_the_tool_does_not_write_a_sentence_twice(chat, store):
    chat.hear("remember my port")
    for text in ("The port is 5432.", "the port is 5432"):
        assert chat.tool("vault_remember", text=text) == "Remembered as M-001."
    assert len(memories.everything(store)) == 1


def test_the_tool_masks_a_reason_given_in_a_companion_session(friend, store):
    memories.add(store, "Plans a trip with Sam.", "open")
    friend.hear("that is off").tool("vault_remember", id="M-001", action="close", reason="my divorce")
    assert records.read(store, "M-001").remark.endswith("in a companion session.")


@pytest.mark.parametrize(
    ("text", "scope"),
    [("The hearing is in May.", "companion"), ("The user wants to be called Mo.", "global")],
)
def test_remembering_by_command_in_a_companion_session_keeps_confidences_there(friend, store, text, scope):
    friend.command(f"remember {text}")
    assert memories.get(store, "M-001").scope == scope
