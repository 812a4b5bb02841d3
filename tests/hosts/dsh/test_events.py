"""What DSH's log becomes in the vault."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from vaultmem.hosts.dsh.events import Translator
from vaultmem.session import operations
from vaultmem.session.conversation import Conversation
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


@pytest.fixture
def deleted_and_restarted(host, chat, store, vault):
    chat.say("heron")
    (vault / store.find("S-001").path).unlink()
    store.root.announce([""])
    host.restart()


def test_a_late_catch_up_brings_back_no_deleted_transcript(deleted_and_restarted, host, chat, vm):
    earlier = host.read_log(chat.session, 0)
    chat.say("egret")
    operations.record(Conversation(host.engine, host.name, chat.session), lambda start: earlier)
    assert vm.search("egret")
    assert not vm.search("heron")


def test_catching_up_twice_at_once_brings_back_no_deleted_transcript(deleted_and_restarted, host, chat, vm):
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(host.manager.record_earlier, [chat.session] * 200))
    assert not vm.search("heron")
