"""Whatever a client writes, changes or undoes bears its name."""

import pytest

from tests.support.helpers import contents
from vaultmem.interfaces import tools
from vaultmem.interfaces.call import Call
from vaultmem.notes import memories
from vaultmem.operations import clients

WRITES = {
    "remember": ("vault_remember", {"text": "Something new."}),
    "repeat": ("vault_remember", {"text": "Docs to do."}),
    "drop a topic": ("vault_remember", {"text": "the move", "action": "dropped_topic"}),
    "correct": ("vault_remember", {"id": "M-001", "text": "Tests to do."}),
    "close": ("vault_remember", {"id": "M-001", "action": "close"}),
    "pin": ("vault_remember", {"id": "M-001", "action": "pin"}),
    "unpin": ("vault_remember", {"id": "M-002", "action": "unpin", "reason": "stale"}),
    "undo a closing": ("vault_remember", {"id": "M-003", "action": "undo"}),
    "undo an unpinning": ("vault_remember", {"id": "M-004", "action": "undo"}),
    "undo a correction": ("vault_remember", {"id": "M-006", "action": "undo"}),
    "log": ("vault_ledger", {"text": "Skipped the tests", "kind": "deviation"}),
}


@pytest.fixture
def use(engine, tmp_path):
    def use_tool(name, **arguments):
        caller = clients.caller_for(engine, str(tmp_path), "claude-code")
        return tools.FOR_CLIENTS[name].call(Call(engine, caller), arguments)

    return use_tool


def test_every_tool_that_a_client_can_write_with_is_tried_here():
    writing = {name for name, tool in tools.FOR_CLIENTS.items() if not tool.is_read_only}
    assert writing == {name for name, _ in WRITES.values()}


@pytest.mark.parametrize("write", WRITES)
def test_each_note_that_a_client_writes_is_signed(vm, store, vault, use, write):
    vm.remember("Docs to do.")
    vm.pin(vm.remember("An anchor.").id)
    vm.finish(vm.remember("Finished.").id)
    vm.unpin(vm.pin(vm.remember("No anchor now.").id).id, "stale")
    vm.correct(vm.remember("Port 1.").id, "Port 2.")
    before = contents(vault)

    name, arguments = WRITES[write]
    use(name, **arguments)

    notes = [*store.readable("memory"), *store.readable("ledger")]
    written = [note for note in notes if (vault / note.path).read_bytes() != before.get(note.path)]
    assert written
    for note in written:
        assert note.text("changed_by" if note.path in before else "written_by") == "claude-code"


def test_the_person_can_undo_a_clients_undo(vm, use):
    vm.finish(vm.remember("Docs to do.").id)
    use("vault_remember", id="M-001", action="undo")
    vm.undo(vm.history()[0].number)
    assert (vm.read("M-001").status, vm.read("M-001").remark.count("claude-code")) == ("done", 0)


def test_a_clients_undo_does_not_block_undoing_further_back(vm, store, use):
    vm.finish(vm.remember("Docs to do.").id)
    use("vault_remember", id="M-001", action="undo")
    vm.undo("M-001")
    assert not memories.everything(store)
