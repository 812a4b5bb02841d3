"""Which tools a session is offered, and what their definitions cost."""

import json

import pytest

from vaultmem.errors import InputError
from vaultmem.interfaces import tools
from vaultmem.text import estimate_tokens


def test_a_work_sessions_definitions_take_at_most_800_tokens(chat):
    offered = [each for each in tools.definitions() if each["name"] in chat.say("hello").tools]
    assert {"vault_search", "vault_read", "vault_remember"} <= set(chat.tools)
    assert estimate_tokens(json.dumps(offered, separators=(",", ":"))) <= 800


def test_the_archive_is_offered_once_something_has_left_the_context(chat):
    assert "vault_archive" not in chat.say("hello").tools
    assert "vault_archive" in chat.compact("We said hello.").say("go on").tools


def test_the_profile_is_offered_to_a_companion(host, store):
    store.configure({"bound_directories": ["/home/talk"]})
    assert "vault_profile" in host.chat("b", "/home/talk").say("hello").tools


def test_a_tool_that_is_not_needed_still_answers(chat):
    assert "vault_profile" not in chat.say("hello").tools
    assert chat.tool("vault_profile", field="who", text="A baker.") == "who is written."


def test_arguments_that_are_not_listed_still_work(chat):
    chat.say("the ferry leaves at nine", "good to know")
    assert "good to know" in chat.host.chat("b").tool(
        "vault_search", query="ferry", role="user", days=1, limit=1, around=1
    )


def test_unpinning_names_the_argument_that_it_lacks(chat):
    chat.hear("keep replies short").tool("vault_remember", text="Keep replies short.", action="pin")
    with pytest.raises(InputError, match="reason"):
        chat.tool("vault_remember", id="M-001", action="unpin")
