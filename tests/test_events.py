"""What DSH's log becomes in the vault."""

import pytest

from vaultmem.hosts.dsh.events import Translator
from vaultmem.session.host import Session


def tool_turn(name, text):
    call = {"type": "tool-call", "id": "c1", "name": name, "arguments": "{}"}
    result = {"id": "r", "toolCallId": "c1", "content": [{"type": "text", "text": text}]}
    events = [("assistant/message", {"id": "a", "content": [call]}), ("tool/result", result)]
    return [
        {"type": kind, "seq": n, "time": 1.8e12, "data": {"message": data}}
        for n, (kind, data) in enumerate(events)
    ]


@pytest.mark.parametrize(
    ("name", "is_searched"),
    [
        ("system_info", True),
        ("vault_kv_get", True),
        ("mcp__hashicorp__vault_read", True),
        ("vault_search", False),
        ("mcp__vaultmem__vault_search", False),
    ],
)
def test_only_our_own_tools_are_left_out_of_search(chat, vm, name, is_searched):
    chat.log.extend(Translator(Session("a", "/code/app")).translate(tool_turn(name, "heron"), 0))
    chat.answer()
    assert bool(vm.search("heron")) == is_searched
