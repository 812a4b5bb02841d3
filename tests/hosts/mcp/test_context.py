"""`vault_context` over the length of a conversation."""

import pytest

from tests.support.helpers import wait_for


@pytest.mark.parametrize("delivery", ["system", None])
def test_the_section_is_sent_once_and_again_when_asked_for(store, vm, agent, delivery):
    if delivery:
        store.configure({"delivery": delivery})
    vm.remember("Keep replies short.", kind="preference")
    assert "Keep replies short." in agent.use("vault_context", message="hello")["text"]

    later = agent.use("vault_context", message="now the build")["text"]

    assert "Keep replies short." not in later and "full=true" in later
    assert "Keep replies short." in agent.use("vault_context", message="hello", full=True)["text"]


def test_a_later_call_tells_once_of_a_correction(vm, agent):
    vm.remember("Staging is on port 5432.")
    agent.use("vault_context", message="hello")
    vm.correct("M-001", "Staging is on port 6543.")
    assert wait_for(lambda: "6543" in agent.use("vault_context", message="go on")["text"])
    assert "6543" not in agent.use("vault_context", message="go on")["text"]
