from functools import partial

from vaultmem.hosts.hooks.logs import read_log, session_of
from vaultmem.learning.history import plans
from vaultmem.notes import transcripts
from vaultmem.operations.vault import OpenVault
from vaultmem.session.conversation import Conversation
from vaultmem.session.operations import record


def text_in(vault):
    return "\n".join(f"{path.name}\n{path.read_text('utf-8')}" for path in sorted(vault.rglob("*.md")))


def record_live(engine, log):
    conversation = Conversation(engine, log.agent, session_of(log.agent, log.path))
    record(conversation, partial(read_log, log.agent, log.path))


def test_sessions_are_imported_by_project_and_wait_as_history(begin, engine, run, vault, tmp_path):
    begin("one", tmp_path / "app").turn("Staging is on 6543")
    log = begin("two", tmp_path / "site").turn("Use tabs").turn("Always")
    assert run("import", log.agent, "--json")["projects"] == {
        (tmp_path / "app").as_posix(): {"sessions": 1, "messages": 2},
        (tmp_path / "site").as_posix(): {"sessions": 1, "messages": 4},
    }
    with OpenVault(vault) as opened:
        waiting = {head.text("source") for head in plans.waiting(opened.store)}
    assert waiting == {f"{log.agent}:one", f"{log.agent}:two"}


def test_one_project_can_be_chosen(begin, engine, run, vault, tmp_path):
    begin("one", tmp_path / "app").turn("walnut")
    log = begin("two", tmp_path / "site").turn("pecan")
    run("import", log.agent, "--project", tmp_path / "site")
    assert "pecan" in text_in(vault)
    assert "walnut" not in text_in(vault)


def test_a_preview_counts_the_same_and_writes_nothing(begin, engine, run, vault):
    log = begin().turn("walnut")
    before = text_in(vault)
    preview = run("import", log.agent, "--preview", "--json")
    assert text_in(vault) == before
    assert preview == run("import", log.agent, "--json")


def test_a_second_import_adds_only_what_is_new(begin, engine, run):
    log = begin().turn("walnut")
    run("import", log.agent)
    assert "nothing new" in run("import", log.agent).output
    log.turn("pecan")
    assert "Imported 2 messages" in run("import", log.agent).output


def test_one_undo_takes_back_all_sessions(begin, engine, run, vault):
    begin("one").turn("walnut")
    log = begin("two").turn("walnut")
    run("import", log.agent)
    run("undo", input="y\n")
    assert "walnut" not in text_in(vault)
    assert "Imported 4 messages" in run("import", log.agent).output


def test_what_hooks_recorded_is_not_doubled_and_is_still_learned_unasked(begin, engine, run, vault):
    log = begin().turn("walnut")
    record_live(engine, log)
    before = text_in(vault)
    log.turn("pecan")
    assert run("import", log.agent, "--json")["already_there"] == 1
    assert text_in(vault) == before


def test_hooks_go_on_where_an_import_ended(begin, engine, run, vault):
    log = begin().turn("walnut")
    run("import", log.agent)
    with OpenVault(vault) as opened:
        record_live(opened, log.turn("pecan"))
        assert [m.text for m in transcripts.read(opened.store, "S-001")] == ["walnut", "ok", "pecan", "ok"]


def test_what_was_off_the_record_stays_out_of_transcript_and_archive(begin, engine, run, vault):
    log = begin().turn("walnut").turn("vault off").turn("secret plan").turn("vault on").turn("pecan")
    log.compact("They have a secret plan")
    run("import", log.agent)
    assert "pecan" in text_in(vault)
    assert "secret plan" not in text_in(vault)


def test_excluded_folders_and_the_companions_are_left_out(begin, store, den, run, vault, tmp_path):
    store.configure({"excluded_directories": [str(tmp_path / "client")]})
    begin("one", tmp_path / "client" / "src").turn("walnut")
    begin("two", den).turn("walnut")
    log = begin("three").turn("pecan")
    for folder in (tmp_path / "client", den):
        log.move(folder)
        log.turn("walnut")
    assert run("import", log.agent, "--json")["left_out"] == 2
    assert "pecan" in text_in(vault)
    assert "walnut" not in text_in(vault)


def test_a_forgotten_text_stays_forgotten(begin, engine, run, vault):
    log = begin().turn("I am allergic to walnuts")
    run("import", log.agent)
    run("forget", "allergic to walnuts", "--yes")
    log.compact("They are allergic to walnuts")
    begin("two").turn("Still allergic to walnuts")
    run("import", log.agent)
    assert "walnuts" not in text_in(vault)


def test_a_forgotten_session_stays_forgotten(begin, engine, run, vault):
    log = begin().turn("walnut")
    run("import", log.agent)
    run("forget", "S-001", "--yes")
    run("import", log.agent)
    assert "walnut" not in text_in(vault)


def test_a_transcript_that_yields_nothing_is_named(begin, engine, run):
    begin("one").turn("walnut")
    log = begin("later")
    log.write(type="of a later version")
    assert log.path.name in run("import", log.agent).output
    assert "does not know" in run("import", log.agent, log.path, status=2).output


def test_having_no_transcripts_is_said(engine, run, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no transcripts" in run("import", "codex", tmp_path / "empty", status=1).output
