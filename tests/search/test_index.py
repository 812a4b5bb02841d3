"""The index: current, self-mending, and a true Whoosh index."""

import itertools
import os
import random
import shutil
import subprocess
import sys

import pytest
from watchdog.events import EventsLostEvent
from whoosh import index as whoosh_index
from whoosh import query as whoosh_query
from whoosh import scoring

import vaultmem
from tests.support.helpers import talk, wait_for, write
from tests.support.windows import IS_WINDOWS
from vaultmem.api import VaultMemory
from vaultmem.operations.vault import OpenVault
from vaultmem.search import update
from vaultmem.search.index import INDEX_VERSION
from vaultmem.search.segments.writing import SegmentBuilder
from vaultmem.storage import files
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.watch import Watcher


def found(memory, query):
    memory = VaultMemory(memory) if isinstance(memory, OpenVault) else memory
    return sorted(hit.path for hit in memory.search(query, 1000))


def index_folder(vault):
    return VaultFolder(vault).state / f"index-{INDEX_VERSION}"


def test_a_command_catches_up_on_what_changed_and_only_that(run, vault):
    for name in "abc":
        write(vault, f"{name}.md", "heron")
    assert "3 added" in run("index").stdout
    assert "current" in run("index").stdout
    write(vault, "a.md", "an egret")
    (vault / "b.md").rename(vault / "d.md")
    assert "1 added, 1 changed, 1 removed" in run("index").stdout
    assert "from 3 notes" in run("index", "--rebuild").stdout


@pytest.mark.skipif(IS_WINDOWS, reason="there it is seen only while watching, which test_windows.py tests")
def test_a_command_catches_an_edit_that_keeps_size_and_time(run, vault):
    before = write(vault, "a.md", "heron").stat()
    run("index")
    os.utime(write(vault, "a.md", "egret"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 changed" in run("index").stdout


def test_our_reading_agrees_with_whooshs_exhaustive_search(vault, monkeypatch):
    """Over many segments, deletions and merges."""
    monkeypatch.setattr(SegmentBuilder, "MAX_DOCUMENTS", 25)
    chance, words, texts = random.Random(7), ["ant", "bee", "cat", "dog", "猫", "狗", "eel"], {}
    with OpenVault(vault) as engine:
        for batch in (60, *[3] * 40):
            for name in (f"{chance.randrange(80)}.md" for _ in range(batch)):
                texts[name] = chance.choices(words, k=chance.randrange(8))
                write(vault, name, " ".join(texts[name]))
            (vault / texts.popitem()[0]).unlink()
            engine.root.announce([""])
            engine.index.catch_up()
        assert 1 < engine.index.ask(lambda snapshot: len(snapshot.segments)) < 15

        with whoosh_index.open_dir(str(index_folder(vault))).searcher(weighting=scoring.Frequency()) as stock:
            for one, other in itertools.pairwise(words):
                terms = [whoosh_query.Term("text", word) for word in (one, other)]
                theirs = {hit.docnum: hit.score for hit in stock.search(terms[0], limit=None, optimize=False)}
                assert engine.index.ask(lambda snapshot, one=one: snapshot.counts("text", one)) == theirs
                both = stock.search(whoosh_query.And(terms), limit=None, optimize=False)
                expected = sorted(name for name, text in texts.items() if one in text and other in text)
                assert (
                    sorted(hit["passage"][0] for hit in both) == found(engine, f"{one} {other}") == expected
                )


def test_times_and_stamps_agree_with_the_passages_after_random_changes(vault, monkeypatch):
    monkeypatch.setattr(SegmentBuilder, "MAX_DOCUMENTS", 8)
    chance = random.Random(5)
    with OpenVault(vault) as engine:
        for _ in range(15):
            for name in (f"{chance.randrange(30)}.md" for _ in range(4)):
                write(vault, name, f"---\ncreated: 2026-03-{chance.randint(10, 19)}\n---\n{chance.random()}")
            (vault / name).unlink()
            engine.root.announce([""])
            engine.index.catch_up()
            snapshot = engine.index.ask(lambda snapshot: snapshot)
            times = snapshot.numbers("time")
            start, end = sorted(chance.choices(times, k=2))
            assert snapshot.dated(start, end) == {each for each, at in enumerate(times) if start <= at < end}
            assert snapshot.stamps() == engine.root.scan()


def test_long_and_short_passages_are_read_back_from_a_large_segment(engine, vault):
    texts = {f"{size}.md": " ".join(f"w{number}" for number in range(size)) for size in (1, 300, 5000)}
    for name, text in texts.items():
        write(vault, name, text)
    assert found(engine, "w299") == ["300.md", "5000.md"]
    stored = engine.index.ask(lambda snapshot: list(map(snapshot.passage, range(snapshot.size))))
    assert {passage.path: passage.text for passage in stored if passage.type == "note"} == texts


def test_an_append_indexes_only_the_new_message(engine, store, monkeypatch):
    talk(store, *(f"message {number}" for number in range(250)))
    engine.index.catch_up()
    added, add = [], update.add_passage
    monkeypatch.setattr(
        update,
        "add_passage",
        lambda builder, passage, stamp: (added.append(passage.id), add(builder, passage, stamp)),
    )
    talk(store, "the newest")
    assert [hit.id for hit in VaultMemory(engine).search("newest")] == ["S-001.251"]
    assert added == ["", "S-001.251"] and len(VaultMemory(engine).search("message", 500)) == 250


@pytest.mark.parametrize("pattern", ["*.seg", "*.toc"])
@pytest.mark.parametrize("damage", ["truncate", "scramble", "delete"])
def test_a_damaged_index_rebuilds_itself(run, vault, pattern, damage):
    write(vault, "a.md", "heron")
    run("index")
    (file,) = index_folder(vault).glob(pattern)
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2] if damage == "truncate" else content[::-1])
    if damage == "delete":
        file.unlink()
    assert run("recall", "heron", "--json")[0]["path"] == "a.md"


def test_an_open_vault_survives_losing_its_index(vault):
    write(vault, "a.md", "heron")
    with vaultmem.open(vault) as memory:
        assert found(memory, "heron") == ["a.md"]
        shutil.rmtree(index_folder(vault), ignore_errors=True)
        assert found(memory, "heron") == ["a.md"]


def test_watching_follows_every_kind_of_change(vault, tmp_path):
    write(vault, "box/a.md", "heron")
    with vaultmem.open(vault, watch=True) as memory:

        def becomes(query, *paths):
            assert wait_for(lambda: found(memory, query) == list(paths))

        becomes("heron", "box/a.md")
        write(vault, "box/a.md", "egret")
        becomes("egret", "box/a.md")
        # These try again, since Windows refuses them while the watcher is reading the note.
        files.rename(write(vault, "box/.tmp", "stork"), vault / "box/a.md")
        becomes("stork", "box/a.md")
        files.rename(vault / "box", vault / "crate")
        becomes("stork", "crate/a.md")
        files.rename(vault / "crate", tmp_path / "outside")
        becomes("stork")
        # A copy: watchdog loses a folder that returns within half a second, until the next rescan.
        shutil.copytree(tmp_path / "outside", tmp_path / "copy").rename(vault / "back")
        becomes("stork", "back/a.md")
        write(vault, "back/b.md", "stork")
        files.retry_if_locked((vault / "back/a.md").unlink)
        becomes("stork", "back/b.md")
        write(vault, ".obsidian/app.json", '{"userIgnoreFilters": ["back/"]}')
        becomes("stork")


def test_lost_events_cause_a_rescan(vault):
    with OpenVault(vault) as engine:
        watcher = Watcher(engine.root)
        watcher.stop()
        assert found(engine, "heron") == []
        write(vault, "unseen.md", "heron")
        watcher.dispatch(EventsLostEvent(str(vault)))
        assert found(engine, "heron") == ["unseen.md"]


def test_searching_while_other_processes_write(engine, vault):
    script = (
        "import os, sys, vaultmem; memory = vaultmem.open(sys.argv[1])\n"
        "for n in range(20): memory.remember(f'heron {os.getpid()} {n}'); memory.search('heron')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, vault]) for _ in range(2)]
    counts = [0]
    while any(writer.poll() is None for writer in writers) or counts[-1] < 40:
        with vaultmem.open(vault) as memory:
            counts.append(len(found(memory, "heron")))
        assert not any(writer.poll() for writer in writers)
    assert counts == sorted(counts) and counts[-1] == 40


def test_a_search_that_finds_nothing_changed_imports_nothing_heavy(run, vault):
    write(vault, "a.md", "heron")
    run("index")
    command = [sys.executable, "-X", "importtime", "-m", "vaultmem", "--vault", vault, "search", "heron"]
    imported = subprocess.run(command, capture_output=True, check=True).stderr.decode().split()
    assert "whoosh" in imported and "whoosh.index" not in imported
    assert not {"numpy", "yaml", "markdown_it", "jinja2", "msgspec", "filelock", "watchdog"} & set(imported)
