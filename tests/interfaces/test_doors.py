"""One rule, whichever door it is reached through."""

import dataclasses
import re
import shlex
from datetime import date, datetime

import pytest
from click.testing import CliRunner

import vaultmem
from tests.support.helpers import PROJECT, Clock, chat_file, chat_line, contents, talk
from tests.support.local import LocalHost
from vaultmem.api import VaultMemory
from vaultmem.errors import InputError, VaultmemError
from vaultmem.hosts.dsh import contract
from vaultmem.interfaces import tools
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.cli import cli
from vaultmem.memory import scopes
from vaultmem.memory.caller import MODEL
from vaultmem.notes import memories, records
from vaultmem.notes.setup import set_up
from vaultmem.operations import maintenance
from vaultmem.operations.vault import OpenVault

# The same request for the command line, the API, /vault and the tool. Each starts from one pinned and one plain memory.
OPERATIONS = {
    "remember": (
        "remember 'Has a cat.'",
        ("remember", "Has a cat."),
        "remember Has a cat.",
        {"text": "Has a cat."},
    ),
    "repeat": ("remember 'uses VIM'", ("remember", "uses VIM"), "remember uses VIM", {"text": "uses VIM"}),
    "correct": (
        "correct m1 'Port 6543.'",
        ("correct", "m1", "Port 6543."),
        "correct m1 Port 6543.",
        {"id": "m1", "text": "Port 6543."},
    ),
    "close": (
        "close m2 --reason moved",
        ("finish", "m2", "moved"),
        "close m2 moved",
        {"id": "m2", "action": "close", "reason": "moved"},
    ),
    "pin": ("pin m2", ("pin", "m2"), "pin m2", {"id": "m2", "action": "pin"}),
    "unpin": (
        "unpin m1 --reason stale",
        ("unpin", "m1", "stale"),
        "unpin m1 stale",
        {"id": "m1", "action": "unpin", "reason": "stale"},
    ),
}


def notes_after(folder, act):
    """Without the times, since the command line has the real clock, and without who pinned."""
    folder.mkdir()
    with OpenVault(folder, clock=Clock()) as opened:
        set_up(opened.store)
        vm = VaultMemory(opened)
        vm.pin(vm.remember("Port 5432.").id)
        vm.remember("Uses vim.")
        act(opened)
    varying = rb"(?m)^(created|said|utc_offset|last_mentioned|status_changed|pinned_by): .*\n"
    return {path: re.sub(varying, b"", content) for path, content in contents(folder).items()}


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_door_leaves_the_same_vault(tmp_path, name):
    line, (method, *arguments), command, given = OPERATIONS[name]
    doors = {
        "cli": lambda opened: CliRunner().invoke(cli, ["--vault", str(opened.path), *shlex.split(line)]),
        "api": lambda opened: getattr(VaultMemory(opened), method)(*arguments),
        "command": lambda opened: LocalHost(opened).chat().command(command),
        "tool": lambda opened: LocalHost(opened).chat().tool("vault_remember", **given),
    }
    vaults = {door: notes_after(tmp_path / door, act) for door, act in doors.items()}
    assert vaults["cli"] == vaults["api"] == vaults["command"] == vaults["tool"]
    assert vaults["cli"] != notes_after(tmp_path / "untouched", lambda _opened: None)


def test_no_door_reaches_past_its_operation():
    sources = [PROJECT / "vaultmem/api.py", *PROJECT.glob("vaultmem/interfaces/**/*.py")]
    assert [
        f.name for f in sources if re.search(r"\.(store|root|index)\b", f.read_text(encoding="utf-8"))
    ] == []


def test_the_shim_is_given_todays_tools():
    assert contract.FILE.read_text(encoding="utf-8") == contract.contract(), (
        "run `python -m vaultmem.hosts.dsh.contract`"
    )


def test_a_tool_runs_with_a_caller_and_no_conversation(engine, vm, den):
    vm.remember("The hearing is in May.", scope="companion")
    call = Call(engine, scopes.caller_in(engine.store, "/code/app", MODEL))

    assert (
        tools.run(call, "vault_remember", {"text": "The build is in May.", "scope": "project"})
        == "Remembered as M-002."
    )
    found = tools.run(call, "vault_search", {"query": "May"})
    assert "M-002" in found and "hearing" not in found
    assert "2 memories" in tools.run(call, "vault_status", {})
    with pytest.raises(InputError, match="running session"):
        tools.run(call, "vault_archive", {"action": "sync"})


def test_the_model_cannot_do_what_is_the_persons(engine, vm):
    vm.remember("Has a cat.")
    with pytest.raises(InputError, match="Only the user"):
        maintenance.forget(engine, scopes.caller_in(engine.store, "/code/app", MODEL), "M-001")


def test_the_tool_does_not_write_a_sentence_twice(chat, store):
    chat.hear("remember my port")
    for text in ("The port is 5432.", "the port is 5432"):
        assert chat.tool("vault_remember", text=text) == "Remembered as M-001."
    assert len(memories.everything(store)) == 1


def test_a_sentence_with_no_kind_repeats_one_of_any_kind(vm):
    assert vm.remember("Keep it short.", "preference").id == vm.remember("Keep it short.").id


def test_the_tool_masks_a_reason_given_in_a_companion_session(friend, store):
    memories.add(store, "Plans a trip with Sam.", "open")
    friend.hear("that is off").tool("vault_remember", id="M-001", action="close", reason="my divorce")
    assert records.read(store, "M-001").remark.endswith("in a companion session.")


@pytest.mark.parametrize(
    "line",
    [
        "close M-001 my divorce",
        "unpin M-001 my divorce",
        "correct M-001 Off, because of my divorce.",
        "correct M-002 Off, because of my divorce.",
        "ledger outcome L-001 stalled by my divorce",
        "ledger add my divorce",
        "progress begin my divorce",
        "portrait who In the middle of a divorce.",
    ],
)
def test_what_is_typed_in_a_companion_session_stays_there(host, chat, vm, store, den, line):
    vm.pin(vm.remember("Plans a trip with Sam.", "open").id)
    memories.add(store, "The release is in May.", scope=chat.conversation.scope)
    vm.ledger_add("Book the trip.", "task")
    chat.say("hello").move(den)
    chat.command(line)

    coder = host.chat("coder").say("any news?")
    seen = [
        coder.section,
        coder.tail,
        coder.tool("vault_search", query="divorce"),
        coder.tool("vault_search", limit=50),
    ]
    seen += [coder.tool("vault_read", id=name) for name in ("M-001", "M-002", "L-001")]
    assert "divorce" not in "".join([*seen, coder.tool("vault_status"), coder.tool("vault_profile")])


@pytest.mark.parametrize(
    ("text", "scope"),
    [("The hearing is in May.", "companion"), ("The user wants to be called Mo.", "global")],
)
def test_remembering_by_command_in_a_companion_session_keeps_confidences_there(friend, store, text, scope):
    friend.command(f"remember {text}")
    assert memories.get(store, "M-001").scope == scope


@pytest.mark.parametrize("field", ["persona name", "portrait who"])
def test_a_field_with_no_text_is_shown_and_only_empty_quotes_clear_it(chat, field):
    chat.command(f"{field} Skiff")
    assert "Skiff" in chat.command(field) and ": Skiff" in chat.command(field.split()[0])
    assert ": Skiff" not in chat.command(f'{field} ""')


def test_the_model_does_not_clear_a_field_by_leaving_the_text_out(chat):
    chat.hear("I sail").tool("vault_profile", action="write", field="who", text="A sailor.")
    with pytest.raises(InputError, match="its text"):
        chat.tool("vault_profile", action="write", field="who")
    assert "who: A sailor." in chat.tool("vault_profile")


@pytest.mark.parametrize(("action", "state"), [("pin", ("active", True)), ("close", ("done", False))])
def test_a_text_given_with_an_action_corrects_the_memory_first(chat, vm, action, state):
    vm.remember("Port 5432.")
    assert chat.tool("vault_remember", id="M-001", text="Port 6543.", action=action).startswith(
        "M-002 replaces M-001."
    )
    new = vm.read("M-002")
    assert (new.text, new.status, new.pinned) == ("Port 6543.", *state)


def test_a_refused_action_leaves_no_correction_behind(chat, vm):
    vm.remember("Port 5432.")
    with pytest.raises(InputError, match="not pinned"):
        chat.tool("vault_remember", id="M-001", text="Port 6543.", action="unpin", reason="stale")
    assert [hit.status for hit in vm.newest(type="memory")] == ["active"]


@pytest.mark.parametrize("target", ["M-001", "M-002", "L-001"])
def test_undoing_any_part_of_a_correction_undoes_all_of_it(vm, run, target):
    vm.correct(vm.remember("Port is 5432.").id, "Port is 6543.")
    assert set(vm.undo(target).notes) == {"M-001", "M-002", "L-001"}
    assert [(hit.id, hit.status) for hit in vm.newest(type="memory")] == [("M-001", "active")]
    assert "sound" in run("doctor").stdout


@pytest.mark.parametrize("target", ["M-001", "M-002"])
def test_the_model_undoes_a_correction_without_deleting(chat, vm, run, target):
    vm.pin(vm.remember("Port is 5432.").id)
    vm.correct("M-001", "Port is 6543.")
    chat.tool("vault_remember", id=target, action="undo")
    assert [(m.status, m.pinned) for m in map(vm.read, ("M-001", "M-002"))] == [
        ("active", True),
        ("superseded", False),
    ]
    assert "sound" in run("doctor").stdout


def test_undoing_an_old_correction_waits_for_the_newer_one(chat, vm):
    vm.correct(vm.correct(vm.remember("Port 1.").id, "Port 2.").id, "Port 3.")
    with pytest.raises(InputError, match="superseded by M-003"):
        chat.tool("vault_remember", id="M-001", action="undo")
    with pytest.raises(vaultmem.StorageError, match="undo that first"):
        vm.undo("M-001")
    vm.undo("M-003")
    vm.undo("M-002")
    assert vm.read("M-001").status == "active"


def test_a_date_limits_a_search_by_whole_days(vm, store):
    talk(store, "port early", time=datetime(2026, 1, 1, 23, 59).astimezone())
    talk(store, "port late", time=datetime(2026, 1, 2, 0, 1).astimezone())
    assert [hit.snippet for hit in vm.recall("port", since=date(2026, 1, 2))] == ["port late"]
    assert [hit.snippet for hit in vm.search("port", until=date(2026, 1, 1))] == ["port early"]
    with pytest.raises(InputError, match="a date or a time"):
        vm.search("port", since=2026)


@pytest.mark.parametrize("spelling", ["epoch", "{:%Y%m%dT%H%M}", "{:%Y-%m-%d %H：%M}", "{:%Y-%m-%d} 12pm"])
def test_until_a_time_of_day_takes_no_more_than_that(run, store, spelling):
    noon = datetime(2026, 1, 1, 12).astimezone()
    talk(store, "before", time=noon.replace(hour=11))
    talk(store, "after", time=noon.replace(hour=13))
    until = str(int(noon.timestamp())) if spelling == "epoch" else spelling.format(noon)
    assert [hit["snippet"] for hit in run("list", "message", "--until", until, "--json")] == ["before"]


def test_an_error_in_a_question_is_not_taken_for_a_damaged_index(engine, vm):
    vm.search(vm.remember("heron").text)
    before = contents(engine.root.state)
    with pytest.raises(ZeroDivisionError):
        engine.index.ask(lambda _snapshot: 1 / 0)
    assert contents(engine.root.state) == before


def test_the_api_returns_frozen_values_of_public_types(vm, chat, tmp_path):
    chat.say("we chose streaming").compact("Streaming it is.")
    memory, file = vm.remember("Has a cat.", scope="companion"), chat_file(tmp_path, chat_line("hi"))
    vm.ledger_add("Ship it.", "task")
    results = [
        *(memory, vm.search("cat")[0], vm.why(memory.id), vm.status(), vm.loose_ends()[0], vm.history()[0]),
        *(
            vm.batches()[0],
            vm.cards("B001")[0],
            vm.original("C001")[0],
            vm.roll_back("B001"),
            vm.restore("B001"),
        ),
        *(
            vm.import_chat(file, preview=True),
            vm.import_chat(file),
            vm.undo(),
            vm.forget(memory.id, preview=True),
        ),
    ]

    assert memory.scope == results[1].scope == "companion" and vm.forget(memory.id).deleted == (memory.path,)
    for result in results:
        assert getattr(vaultmem, type(result).__name__) is type(result)
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, dataclasses.fields(result)[0].name, None)


def test_the_archive_opens_nothing_but_its_own_ids(chat, vm):
    vm.remember("Keeps bees.")
    with pytest.raises(VaultmemError):
        chat.hear("hi").tool("vault_archive", action="read", id="M-001")
