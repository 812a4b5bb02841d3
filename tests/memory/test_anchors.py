"""Pinning, correcting and closing memories."""

import pytest

from vaultmem.errors import InputError
from vaultmem.notes import ledger


def test_the_model_may_add_only_so_many_anchors_and_must_say_why_one_goes(chat, store, run):
    store.configure({"max_model_anchors": 1, "prompt_tokens": 0, "catalogue_lines": 0})
    chat.hear("never force-push, never email")
    assert chat.tool("vault_remember", text="Never force-push.", action="pin").endswith("M-001 is pinned.")
    assert "awaits the user" in chat.tool("vault_remember", text="Never email.", action="pin")
    assert "Anchors awaiting you: M-002" in run("status").stdout
    assert "force-push" in chat.host.chat("b").say("hi").section

    for action in ("unpin", "close"):
        with pytest.raises(InputError, match="takes a reason"):
            chat.tool("vault_remember", id="M-001", action=action)
    assert chat.tool("vault_remember", id="M-001", text="Never force-push main.") == "M-003 replaces M-001."
    chat.command("unpin M-003 the branch is protected now")
    assert ledger.everything(store)[-1].text == "M-003 is no longer an anchor: the branch is protected now"


def test_the_command_line_corrects_pins_and_closes(run, store):
    run("remember", "Port 3000")
    run("pin", "M-1")
    assert run("correct", "M-1", "Port 8080", "--json")["remark"] == "Pinned. Replaces M-001."
    assert "superseded by M-002" in run("correct", "M-1", "again", status=2).stderr
    run("unpin", "M-2", "--reason", "moved on")
    assert run("close", "M-2", "--json")["status"] == "done"
