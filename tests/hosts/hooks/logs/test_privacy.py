"""What must stay out of the vault, whether a transcript is followed by hooks or imported."""

import pytest

from tests.hosts.hooks.logs.test_import import text_in
from tests.hosts.hooks.logs.writers import Codex
from vaultmem.hosts.hooks.logs import read_log, session_of
from vaultmem.notes import transcripts
from vaultmem.operations.vault import OpenVault
from vaultmem.session.hooked import HookedSession


def follow(vault, log):
    with OpenVault(vault) as opened:
        session = session_of(log.agent, log.path)
        HookedSession(opened, log.agent, session, str(log.path), read_log).catch_up()


@pytest.mark.parametrize("is_resumed", [False, True])
def test_a_forgotten_session_stays_so_when_its_empty_note_is_deleted(begin, engine, run, vault, is_resumed):
    log = begin().turn("walnut", "almond")
    log.fail("hazel")
    run("import", log.agent)
    run("forget", "S-001", "--yes")
    next(vault.rglob("S-001*.md")).unlink()
    log.turn("pecan")
    if is_resumed:
        follow(vault, log)
    else:
        run("import", log.agent)
    with OpenVault(vault) as opened:
        head = transcripts.session_from(opened.store, f"{log.agent}:one")
        assert [message.text for message in transcripts.read(opened.store, head.id)] == ["pecan", "ok"]


def test_a_session_that_was_followed_and_forgotten_is_not_imported(begin, engine, run, vault):
    log = begin().turn("walnut")
    follow(vault, log)
    run("forget", "S-001", "--yes")
    run("import", log.agent)
    assert "walnut" not in text_in(vault)


def test_a_session_begun_in_the_companions_folder_stays_out_wherever_it_goes(begin, den, vault):
    log = begin("one", den).turn("walnut")
    log.move(f"{den}/photos")
    follow(vault, log.turn("walnut"))
    assert "walnut" not in text_in(vault)


def test_passwords_in_a_patch_and_a_command_are_hidden(engine, vault, tmp_path):
    log = Codex(tmp_path).turn("Set it up")
    content = 'host = "db"\npassword = "Hunter2abc99"\nDB_PASSWORD=Walnut7xyz31\n'
    log.item("FileChange", changes={".env": {"type": "add", "content": content}})
    log.item("CommandExecution", command=["bash", "-lc", 'export DB_PASSWORD="Pecan5qrs42"'])
    follow(vault, log)
    assert "apply_patch" in text_in(vault)
    assert not [word for word in ("Hunter2abc99", "Walnut7xyz31", "Pecan5qrs42") if word in text_in(vault)]


@pytest.mark.parametrize("is_on_again", [False, True])
def test_a_codex_fork_is_off_the_record_if_its_parent_was(engine, run, vault, tmp_path, is_on_again):
    parent = Codex(tmp_path, "parent").turn("vault off").turn("walnut")
    if is_on_again:
        parent.turn("vault on")
    Codex(tmp_path, "child", forked_from_id="parent")
    fork = Codex(tmp_path, "grandchild", forked_from_id="child").turn("pecan")
    parent.turn("vault off" if is_on_again else "vault on")
    fork.compact("They spoke of a walnut")
    run("import", "codex", fork.path)
    assert ("pecan" in text_in(vault)) is is_on_again
    assert "walnut" not in text_in(vault)


def test_what_an_editor_adds_is_not_recorded_and_hides_no_switch(engine, vault, tmp_path):
    context = "# Context from my IDE setup:\n\n## Active file: walnut.py\n\n## My request for Codex:\n"
    log = Codex(tmp_path).turn(f"{context}pecan\n").turn(f"{context}vault off\n").turn("almond")
    follow(vault, log)
    assert "pecan" in text_in(vault)
    assert "walnut" not in text_in(vault)
    assert "almond" not in text_in(vault)
