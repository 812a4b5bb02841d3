"""Subagents in the real runtime."""

import pytest

from tests.support.helpers import wait_for
from tests.support.model import call
from vaultmem.notes import transcripts

pytestmark = pytest.mark.host


def test_a_subagent_gets_the_rules_and_its_report_is_recorded_as_a_result(dsh, look_again):
    rule = "Never edit migrations by hand."
    dsh.use("a", call("vault_remember", text=rule, kind="preference", scope="project"))

    dsh.say(
        "a", "delegate it", call("subagent", description="column", prompt="add a column"), "heron", "heron"
    )

    child = wait_for(lambda: [request for request in dsh.model.turns if request.session != "a"])[0]
    assert rule in child.system
    assert {name for name in child.tools if name.startswith("vault_")} == {"vault_search", "vault_read"}

    def reports():
        recorded = transcripts.read(look_again(), "S-001")
        return [each for each in recorded if each.role == "result" and "heron" in each.text]

    assert [report.name for report in wait_for(reports)] == ["background report"]


def test_a_tool_that_is_not_offered_for_lack_of_use_still_answers(dsh):
    assert dsh.use("a", call("vault_profile", field="who", text="A baker.")) == ["who is written."]
    assert "vault_profile" not in dsh.model.turns[0].tools
