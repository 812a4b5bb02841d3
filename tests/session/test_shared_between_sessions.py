"""What the sessions of a process share gives each only what it may have, as it is now."""

from contextlib import suppress
from dataclasses import replace

import pytest

from tests.support.helpers import replace_in
from vaultmem.memory import lifecycle, relevance
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.session.in_scope import MemoriesInScope


def found(store, scope, earlier=None):
    """Give the memories of a scope, and the texts of those that a message about a kayak brings up."""
    in_scope = (earlier or MemoriesInScope.empty(store)).as_of_now(replace(OWNER, scope=scope))
    return in_scope, {match.memory.text for match in relevance.closest("kayak", in_scope.believed)}


def test_a_session_that_leaves_the_companion_keeps_none_of_its_memories(store):
    memories.add(store, "Owns a kayak.")
    memories.add(store, "Cried in the kayak.", scope=COMPANION)
    found(store, COMPANION)  # the shared index is filled from the second question on
    with_companion, texts = found(store, COMPANION)
    assert texts == {"Owns a kayak.", "Cried in the kayak."}

    assert found(store, GLOBAL, with_companion)[1] == {"Owns a kayak."}


def test_a_memory_moved_to_the_companion_in_obsidian_leaves_work_sessions(store, vault):
    memory = memories.add(store, "Cried in the kayak.")
    found(store, GLOBAL)
    at_work, _ = found(store, GLOBAL)

    replace_in(vault / memory.note.path, "scope: global", "scope: companion")
    store.root.announce([memory.note.path])

    assert found(store, GLOBAL, at_work)[1] == set()


@pytest.mark.parametrize("is_dry_run", [True, False])
def test_what_was_seen_in_a_change_that_was_not_kept_is_gone(store, is_dry_run):
    memories.add(store, "Owns a kayak.")
    found(store, GLOBAL)
    with suppress(RuntimeError), store.dry_run() if is_dry_run else store.change("test"):
        memories.add(store, "Sold the kayak.")
        during, texts = found(store, GLOBAL)
        assert "Sold the kayak." in texts
        assert lifecycle.with_text(store, "Sold the kayak.")
        if not is_dry_run:
            raise RuntimeError

    assert found(store, GLOBAL, during)[1] == {"Owns a kayak."}
    assert not lifecycle.with_text(store, "Sold the kayak.")
