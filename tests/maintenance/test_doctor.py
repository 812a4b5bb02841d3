"""What doctor reports and repairs."""

import shutil

import pytest

from tests.support.helpers import contents, replace_in, talk, write
from tests.support.links import broken_links
from vaultmem.notes import memories
from vaultmem.operations.vault import OpenVault


def notes(vault):
    return {path: content for path, content in contents(vault).items() if "Counters" not in path}


def test_two_machines_issuing_the_same_ids_are_renumbered_with_links_intact(
    store, vault, tmp_path, clock, run
):
    shutil.copytree(vault, other := tmp_path / "laptop")
    with OpenVault(other, clock=clock) as laptop:
        for machine, word in ((store, "desk"), (laptop.store, "laptop")):
            said = talk(machine, f"{word} talk", *map(str, range(110)), source=word, time=clock())
            memories.add(machine, f"{word} memory", sources=[said[-1].link, said[0].link])
            clock.advance(days=31)
    for path, content in contents(other).items():
        if contents(vault).get(path) != content:
            write(vault, path.replace("Counters", "Counters (Conflicted copy)"), content)
    synced = notes(vault)
    assert "S-001 was issued twice" in run("doctor", status=2).stdout

    assert "The vault is sound" in run("doctor", "--fix").stdout

    for memory_id, session, word in (("M-001", "S-001", "desk"), ("M-002", "S-002", "laptop")):
        sources = [(source["id"], source["text"]) for source in run("read", memory_id, "--json")["sources"]]
        assert sources == [(f"{session}.111", "109"), (f"{session}.1", f"{word} talk")]
    assert broken_links(vault) == []
    run("undo")
    assert notes(vault) == synced


@pytest.mark.parametrize(
    ("damage", "reported"),
    [
        (lambda memory, _: memory.write_bytes(memory.read_bytes()[:60]), "not closed"),
        (lambda memory, _: memory.write_bytes(b""), "half-written"),
        (lambda memory, _: replace_in(memory, "\ntea", "\n<<<<<<< HEAD\ntea"), "unfinished merge"),
        (lambda _, session: session.write_bytes(session.read_bytes()[:-120]), "S-001.2 missing"),
        (lambda _, session: replace_in(session, "> I like tea", "> I like gin"), "S-001.1 in"),
        (lambda _, session: session.unlink(), "M-001 cites S-001.1, which is gone"),
    ],
)
def test_damage_is_reported_and_never_guessed_at(store, vault, run, damage, reported):
    said = talk(store, "I like tea", "Noted")
    made = memories.add(store, "tea", sources=[said[0].link])
    run("doctor")
    damage(vault / made.note.path, vault / said[0].path)
    damaged = contents(vault)
    assert reported in run("doctor", "--fix", status=2).stdout and contents(vault) == damaged


def test_identical_copies_and_stale_links_are_repaired(store, vault, run):
    (said,) = talk(store, "I like tea")
    made = memories.add(store, "tea", sources=[said.link])
    shutil.copy(vault / made.note.path, vault / "Memory/Memories/M-001 tea-LAPTOP.md")
    (vault / said.path).rename(vault / "Tea talk.md")
    assert run("doctor", "--fix").stdout.count("repaired:") == 2 and broken_links(vault) == []


def test_doctor_checks_the_plugin(store, run, tmp_path):
    run("dsh", "install", "--profile", "web")
    assert "has not loaded the plugin" in run("doctor").stdout
    (tmp_path / "dsh-home/profiles/web/node_modules/dsh-vaultmem/engine.js").unlink()
    assert "dsh install --profile web" in run("doctor", status=2).stdout


def typed_into_a_memory(run, vault, old, new):
    run("init")
    path = vault / run("remember", "周末去修自行车", "--json")["path"]
    replace_in(path, old, new)
    return path


@pytest.mark.parametrize(
    ("old", "name", "typed", "value"),
    [
        ("status: active", "status", "已完成", "done"),
        ("status: active", "status", "Replaced", "superseded"),
        ("kind: fact", "kind", "待办", "open"),
    ],
)
def test_a_value_typed_as_the_views_show_it_is_read_and_then_respelled(old, name, typed, value, run, vault):
    path = typed_into_a_memory(run, vault, old, f"{name}: {typed}")
    assert run("read", "M-001", "--json")[name] == value
    run("doctor", "--fix")
    assert f"{name}: {value}\n" in path.read_text(encoding="utf-8")


def test_a_memory_marked_done_in_chinese_leaves_the_prompt(run, vault):
    typed_into_a_memory(run, vault, "status: active", "status: 已完成")
    assert "自行车" not in run("context", "自行车", "--json")["text"]


@pytest.mark.parametrize("old", ["status: active", "kind: fact"])
def test_a_kind_or_status_that_cannot_be_read_is_named(old, run, vault):
    name = old.partition(":")[0]
    typed_into_a_memory(run, vault, old, f"{name}: 算了")
    assert f"“算了” in `{name}` is passed over" in run("doctor").stdout


def test_a_memory_with_an_unknown_scope_is_withheld_and_named(run, vault):
    typed_into_a_memory(run, vault, "scope: global", "scope: 私密")
    assert "自行车" not in run("context", "自行车", "--json")["text"]
    assert "“私密” is not a scope" in run("doctor").stdout
