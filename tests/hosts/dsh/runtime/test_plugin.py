"""The plugin's spine, in the real runtime."""

import json
import threading

import pytest

from tests.support.dsh import data_of, emit, ending_of, is_alive
from tests.support.helpers import contents, target_of, wait_for
from tests.support.model import Reply, call
from vaultmem.notes import archive, memories, transcripts

pytestmark = pytest.mark.host


def spoken(store, session="S-001"):
    return [message.text for message in transcripts.read(store, session) if message.is_spoken]


def test_a_preference_outlives_a_restart(dsh, run, vault):
    sentence = "请记住：回复要简短, no customer-service tone. {{name}} <% tp.file.title %>"
    stored = call("vault_remember", text="回复要简短，no customer-service tone {{name}}", kind="preference")
    assert dsh.use("a", stored, saying=sentence) == ["Remembered as M-001."]

    dsh.restart()
    (result,) = dsh.use("b", call("vault_read", id="m1"))

    assert "M-001" in dsh.model.turns[-2].system
    assert "no customer-service tone {{name}}" in dsh.model.turns[-2].system
    assert f"Source S-001.1: {sentence}\n" in result
    for query in ("简短", "tone"):
        hits = {hit["id"]: hit for hit in run("search", query, "--json")}
        assert set(hits) == {"M-001", "S-001.1"}
        path, block = target_of(hits["S-001.1"]["uri"])
        assert f"\n^{block}\n" in (vault / path).read_text(encoding="utf-8")


def test_tools_and_commands(dsh, store):
    long_text = "".join(f"line {n:04d} " for n in range(450))
    dsh.say("a", long_text, emit("x" * 3000 + " tail"), "noted")
    dsh.say("a", "the ferry leaves at nine", "good to know")

    first, rest, hits, listed, clipped = dsh.use(
        "a",
        call("vault_read", id="S-001.1"),
        call("vault_read", id="S-001.1", offset=4000),
        call("vault_search", query="ferry", role="user", days=1, around=1),
        call("vault_search", type="message", role="assistant", limit=1),
        call("vault_read", id="S-001.3", offset=2000),
    )
    assert (
        long_text[:2000] + '\n[2500 more characters: vault_read {"id": "S-001.1", "offset": 2000}]' in first
    )
    assert rest.endswith(long_text[4000:])
    assert "\nS-001.5 (user, 20" in hits and "the ferry leaves at nine" in hits
    assert "\n  S-001.6 (assistant): good to know" in hits
    assert "good to know" in listed and "offset 1" in listed
    assert clipped.endswith("x tail")  # whole while it is in the context, though the transcript clips it
    assert "clipped at 2000 characters; 1005 more" in dsh.command("a", "/vault read S-001.3 2000")

    missing, wrong, unknown, ledger, status = dsh.use(
        "a",
        call("vault_read"),
        call("vault_remember", text="x", kind="rumour"),
        call("vault_read", id="M-009"),
        call("vault_ledger", text="Skipped the tests", kind="deviation", fields={"cause": "hurry"}),
        call("vault_status"),
    )
    assert "missing required field `id`" in missing
    assert "fact|lesson|open|preference" in wrong
    assert unknown == "Error: M-009 was never issued."
    assert ledger == "Recorded as L-001."
    assert "1 ledger entry" in status

    assert dsh.command("a", "/vault remember Tea, not coffee") == "Remembered as M-001."
    assert "Tea, not coffee" in dsh.command("a", "/vault read m-1")
    assert "M-001" in dsh.command("a", "/vault search tea")
    assert dsh.command("a", "/vault open S-001.5").endswith("%23%5Em5")
    assert "This session: S-001" in dsh.command("a", "/vault status")
    assert "/vault search QUERY" in dsh.command("a", "/vault")
    assert dsh.command("a", "/vault read") == "error: Usage: /vault read ID|NAME [OFFSET]"


def test_each_message_is_recorded_once_across_stop_crash_and_resume(dsh, look_again):
    dsh.say("a", "one", "uno")
    engine = dsh.engines()[0]
    dsh.stop()
    assert spoken(look_again()) == ["one", "uno"]
    assert not is_alive(engine)

    dsh.restart("a")
    dsh.say("a", "two", "dos")
    wait_for(lambda: "dos" in spoken(look_again()))
    engine = dsh.engines()[0]
    assert "DEEPSEEK_API_KEY" not in engine.environ()
    engine.suspend()
    dsh.say("a", "three", "tres")  # a turn does not wait for a frozen engine
    dsh.say("a", "four", "cuatro")
    engine.kill()
    dsh.crash()

    dsh.restart()  # not resumed: the start catches up by itself
    wait_for(lambda: "tres" in spoken(look_again()))
    dsh.restart("a")
    dsh.say("a", "five", "cinco")
    logged = [message["content"][0]["text"] for message in data_of(dsh.events("a"), "user/message")]
    engine = dsh.engines()[0]
    wait_for(lambda: "cinco" in spoken(look_again()))
    dsh.crash()

    said = spoken(look_again())
    assert said[:6] == ["one", "uno", "two", "dos", "three", "tres"] and said[-2:] == ["five", "cinco"]
    assert len(said) == len(set(said)) and ("four" in said) == ("four" in logged)
    wait_for(lambda: not is_alive(engine))


def test_a_deleted_transcript_stays_deleted(dsh, vault, look_again):
    dsh.say("a", "private", "ok")
    dsh.stop()
    (vault / look_again().find("S-001").path).unlink()

    dsh.restart("a")
    dsh.say("a", "public", "fine")
    dsh.stop()

    assert spoken(look_again(), "S-002") == ["public", "fine"]


def test_a_killed_engine_comes_back_with_the_same_prompt(dsh, store, look_again):
    memories.add(store, "The cat is called Doubao")
    release = threading.Event()
    dsh.say("a", "hello")
    dsh.model.script(Reply("during", wait_for=release))
    turn = threading.Thread(target=dsh.say, args=("a", "killing now"))
    turn.start()
    wait_for(lambda: len(dsh.model.turns) == 2)
    dsh.engines()[0].kill()
    release.set()
    turn.join()

    assert "The cat is called Doubao" in dsh.use("a", call("vault_read", id="M-001"))[0]
    assert len({request.system for request in dsh.model.turns}) == 1
    assert spoken(look_again())[:4] == ["hello", "ok", "killing now", "during"]


def test_a_missing_python_is_reported_and_caught_up_later(make_dsh, run, look_again):
    dsh = make_dsh()
    binding = dsh.profile_folder / "node_modules/dsh-vaultmem/binding.json"
    binding.write_text(json.dumps(json.loads(binding.read_bytes()) | {"python": str(dsh.folder / "gone")}))
    dsh.start()

    assert ending_of(dsh.say("a", "anyone there?", "yes")) == "completed"
    assert "cannot be started" in dsh.use("a", call("vault_status"))[0]
    assert "cannot be started" in dsh.command("a", "/vault status")
    assert len(dsh.notices("a")) == 1

    dsh.stop()
    run("dsh", "install", "--profile", "sdk")
    dsh.start()
    assert wait_for(lambda: spoken(look_again()))[:2] == ["anyone there?", "yes"]


def test_excluded_directories_and_subagents_leave_nothing(make_dsh, store, vault, look_again):
    dsh = make_dsh().start()
    dsh.say("a", "delegate it", call("subagent", description="count", prompt="count the zebras"))
    child = wait_for(lambda: [request for request in dsh.model.turns if request.session != "a"])[0]
    assert "count the zebras" in child.everything and "vault_remember" not in child.tools
    dsh.restart("a")
    dsh.command("a", "/vault status")
    assert [session.id for session in transcripts.sessions(look_again())] == ["S-001"]
    assert [message.text for message in transcripts.read(store, "S-001") if message.role == "user"] == [
        "delegate it"
    ]

    store.configure({"excluded_directories": [str(dsh.folder)]})
    wait_for(lambda: "not recorded" in dsh.command("a", "/vault status"))
    dsh.say("b", "client secret plan")
    assert "vault_remember" not in dsh.model.turns[-1].tools
    dsh.command("b", "/compact")
    dsh.stop()
    assert not any(b"secret plan" in content for content in contents(vault).values())


def test_a_fork_records_only_its_own_messages_and_a_compaction_a_card(make_dsh, look_again):
    dsh = make_dsh("web").start()
    parent = dsh.session()
    dsh.say(parent, "the parent asks " + "at length " * 200, "the parent's answer")
    fork = dsh.probe("fork", session=parent)
    dsh.say(fork, "the fork asks", "the fork's answer")

    assert not dsh.command(fork, "/compact").startswith("error")

    (card,) = wait_for(lambda: archive.cards(look_again()))
    assert spoken(look_again(), "S-002") == ["the fork asks", "the fork's answer"]
    assert "the parent's answer" in [message.text for message in archive.original(look_again(), card.id)]
