"""Keeping track of work: the ledger's loose ends and the six stages."""

import pytest

from vaultmem.companion import workflow
from vaultmem.errors import InputError


def test_the_ledger_shows_what_is_unfilled_until_a_later_entry_fills_it(chat, run):
    chat.hear("ship it")
    chat.tool("vault_ledger", text="Shipped the export", kind="task")
    chat.tool("vault_ledger", text="XLSX is left", kind="handoff")
    assert "L-001 (outcome), L-002 (resolution)" in chat.tool("vault_status")
    chat.tool("vault_ledger", follows="L-001", fields={"lesson": "Stream early"})
    chat.tool("vault_ledger", follows="L-003", fields={"outcome": "No timeouts"})
    assert chat.tool("vault_ledger") == "L-002 handoff has no resolution: XLSX is left"
    chat.command("ledger resolution L-002 done on Monday")
    assert "Nothing in the ledger" in run("ledger", "status").stdout


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("Looks good. Confirm stage 2", {2}),
        ("没问题，确认阶段二", {2}),
        ("确定 ＳＴＡＧＥ ３", {3}),
        ("stage one confirmed, thanks", {1}),
        ("ok", set()),
        ("我确定一下", set()),
        ("先不确认阶段2", set()),
        ("确认阶段2吗", set()),
        ("I can't confirm stage 2", set()),
        ("please confirm 2 files exist", set()),
        ("> confirm stage 2\nwhy would I", set()),
    ],
)
def test_what_confirms_a_stage(text, stages):
    assert workflow.confirmed_stages(text) == stages


def test_stages_are_confirmed_one_at_a_time_by_the_user_alone(host, chat, run):
    chat.hear("do the migration in six stages").tool("vault_progress", action="begin", text="Migration")
    assert "stage 1 of 6" in chat.answer("The user said: confirm stage 1").tool(
        "vault_progress", action="confirm"
    )
    assert "stage 1 of 6" in chat.say("confirm stage 2").tail
    chat.say("confirm stage 1. confirm stage 2")
    assert "stage 2 of 6, fill gaps" in chat.say("go on").tail

    host.restart()
    chat.section = None
    assert "stage 2 of 6" in chat.say("hello again").section
    with pytest.raises(InputError, match="none can be skipped"):
        chat.tool("vault_progress", action="rework", stage=3)
    assert "stage 1 of 6" in chat.command("progress rework 1 missed a table")
    for stage in range(1, 7):
        chat.say(f"确认阶段{stage}")
    assert "All six stages confirmed" in run("progress", "S-1").stdout
    chat.command("progress begin Another")
    assert "Abandoned at stage 1" in chat.tool("vault_progress", action="abandon")
