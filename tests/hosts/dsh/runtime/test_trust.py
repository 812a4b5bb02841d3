"""Off the record, moving, backfill and other persona plugins, in the real runtime."""

import pytest

from tests.support.dsh import Dsh
from tests.support.helpers import contents, wait_for, write
from tests.support.model import Reply, call
from vaultmem.companion import persona
from vaultmem.notes import archive, transcripts

pytestmark = pytest.mark.host


def test_off_the_record_holds_across_a_restart_and_a_move(dsh, vault, tmp_path, run, look_again):
    dsh.model.summarise = lambda request: Reply("They are in Zanzibar.")
    dsh.say("a", "on the record " * 100)
    assert "Nothing is recorded" in dsh.command("a", "/vault OFF")
    dsh.say("a", "I am in Zanzibar")
    dsh.restart("a")
    dsh.say("a", "still in Zanzibar")
    dsh.command("a", "/vault on")
    dsh.say("a", "back again")
    dsh.command("a", "/compact")
    wait_for(lambda: archive.cards(look_again()))
    assert "has not loaded" not in run("doctor").stdout

    run("move", target := tmp_path / "new vault")
    left = contents(vault)
    assert dsh.use("a", call("vault_remember", text="After the move."), saying="note it") == [
        "Remembered as M-001."
    ]
    dsh.stop()

    everything = b"".join(contents(target).values())
    assert contents(vault) == left and b"Zanzibar" not in everything
    assert everything.count(b"> back again") == 2  # in the transcript and in the archived original
    assert everything.count(b"> note it") == 1


def test_backfill_shows_the_cost_first_and_another_persona_plugin_wins(
    tmp_path, runtime_home, make_dsh, store, run, look_again
):
    earlier = Dsh(tmp_path, runtime_home).start()
    earlier.say(
        "old", "from before the plugin, and long enough that it would be learned from at once if it were new"
    )
    earlier.close()
    persona.write(store, {"name": "Skiff"})
    rival = write(tmp_path, "dsh-whale-pal/index.mjs", "export function apply() {}")
    dsh = make_dsh(rows=[{"insert": [{"id": "rival", "name": str(rival)}]}]).start()
    dsh.say("a", "hello")
    assert "Skiff" not in dsh.model.turns[-1].system and "whale-pal" in dsh.command("a", "/vault status")

    assert "would record 1 earlier session" in dsh.command("a", "/vault backfill preview")
    assert len(transcripts.sessions(look_again())) == 1
    dsh.command("a", "/vault backfill")
    run("undo")
    assert wait_for(lambda: "tokens in 1 call" in dsh.command("a", "/vault backfill"))
    assert "Recorded 0" in dsh.command("a", "/vault backfill") and not dsh.model.background_calls
    dsh.command("a", "/vault backfill learn")
    assert "from before the plugin" in wait_for(lambda: dsh.model.background_calls)[0].last_user_text

    store.configure({"persona_beside_others": True})
    wait_for(lambda: "whale-pal" not in dsh.command("a", "/vault status"))
    dsh.say("a", "and now?")
    assert "Skiff" in dsh.model.turns[-1].system
