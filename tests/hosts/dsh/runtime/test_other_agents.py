"""One memory for the real runtime and an MCP client."""

import pytest

from tests.support.mcp_client import connected
from tests.support.model import call

pytestmark = pytest.mark.host


def test_each_hears_what_the_other_remembers(dsh, vault):
    dsh.say("a", "我只喝乌龙茶", call("vault_remember", text="用户只喝乌龙茶", scope="project"))
    with connected(vault, dsh.work, name="codex") as agent:
        assert "M-001 用户只喝乌龙茶" in agent.use("vault_context", message="喝点什么好")["text"]
        agent.use("vault_remember", text="Staging is on port 6543.", scope="project")

    (read,) = dsh.use("a", call("vault_read", id="M-002"))

    assert "new: M-002 Staging is on port 6543." in dsh.model.turns[-2].everything
    assert "Written by codex." in read
