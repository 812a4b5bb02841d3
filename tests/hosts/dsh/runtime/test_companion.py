"""Modes, tact and the workflow in the real runtime."""

import re

import pytest

from tests.support.model import call
from vaultmem.companion import persona

pytestmark = pytest.mark.host


def test_companion_mode_keeps_the_prefix_and_follows_the_directory(make_dsh, store):
    persona.write(store, {"name": "小舟", "temperament": "Quiet. {{user}}"})
    dsh = make_dsh(model_name="deepseek-v4-pro")
    (den := dsh.work / "den").mkdir()
    store.configure({"bound_directories": [str(den)]})
    dsh.start().say("a", "hello")
    assert "Assistant mode" in dsh.model.turns[0].system and "vault_check" not in dsh.model.turns[0].tools

    dsh.probe("move", session="a", directory=str(den))
    dsh.say("a", "我妈又催我回老家了，真是的", "说实话，你可以和她谈谈。")
    dsh.say("a", "算了")
    (verdict,) = dsh.use(
        "a", call("vault_check", draft="再说说你妈妈？", intent="chat", topic="老家"), saying="别问了"
    )

    companion = dsh.model.turns[1:]
    assert "Companion mode" in companion[0].system and "Quiet. {{user}}" in companion[0].system
    assert len({(request.system, tuple(request.tools)) for request in companion}) == 1
    assert "open: M-001" in dsh.command("a", "/vault relation") and verdict.startswith("stop:")
    calls = len(dsh.model.turns)
    assert "The work continues" in dsh.command("a", "/vault new")
    # It starts clean.
    assert "dismissed" in dsh.command("a", "/vault relation") and len(dsh.model.turns) == calls


def test_the_workflow_survives_a_restart_and_a_handover(dsh):
    dsh.use("a", call("vault_progress", action="begin", text="Migration"), saying="six stages, please")
    assert "stage 1 of 6" in dsh.use("a", call("vault_progress", action="confirm"))[0]
    assert "stage 2 of 6" in dsh.use("a", call("vault_progress"), saying="confirm stage 1")[0]

    dsh.restart("a")
    new = re.search(r"\((session-.+?)\)", dsh.command("a", "/vault new"))[1]
    dsh.probe("idle", session=new)

    assert dsh.model.turns[-1].session == new and "stage 2 of 6" in dsh.model.turns[-1].system
    assert "stage 3 of 6" in dsh.command(new, "/vault progress confirm")
