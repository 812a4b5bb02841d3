"""Moving the memory to another vault."""

import vaultmem
from tests.support.helpers import contents, talk, write
from tests.support.links import broken_links
from vaultmem.maintenance import moving
from vaultmem.notes import memories
from vaultmem.storage import files


def test_moving_verifies_switches_and_leaves_the_source(store, vault, tmp_path, run):
    run("init")
    (said,) = talk(store, "I like tea")
    memories.add(store, "tea", sources=[said.link])
    write(vault, "Diary.md", "not ours")
    (vault / said.path).rename(vault / "Stray.md")
    run("doctor", "--fix")
    before = contents(vault)

    run("move", target := tmp_path / "new vault")

    assert (
        contents(vault) == before
        and "Diary.md" not in str(contents(target).keys())
        and broken_links(target) == []
    )
    with vaultmem.open() as moved:
        assert (
            moved.read("M-001").sources[0].text == "I like tea"
            and "new%20vault" in moved.remember("next").uri
        )
    assert "has moved to" in run("remember", "stray", status=2).stderr


def test_a_failed_move_changes_nothing(store, vault, tmp_path, run, monkeypatch):
    write(tmp_path, "taken/Memory/mine.md", "x")
    assert "exists already" in run("move", tmp_path / "taken", status=2).stderr
    assert "overlaps" in run("move", vault / "inner", status=2).stderr
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_new", lambda file, content, like=None: file.write_bytes(content[:-1]))
        assert "differs from it. Nothing was changed" in run("move", tmp_path / "new", status=2).stderr
    assert not (tmp_path / "new").exists()
    with monkeypatch.context() as patch:
        patch.setattr(moving.home, "note_move", lambda *_: (tmp_path / "no/such").write_text(""))
        assert "copied" in run("move", tmp_path / "new", status=2).stderr
    assert memories.add(store, "still here").id == "M-001"
