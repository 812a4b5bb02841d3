"""Two people share a project's memory through a team file."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultmem.api import VaultMemory
from vaultmem.errors import InputError, NotFoundError
from vaultmem.importers.team import file_format
from vaultmem.memory import scopes
from vaultmem.memory.caller import MODEL, OWNER
from vaultmem.notes import memories
from vaultmem.notes.setup import set_up
from vaultmem.operations import memories as writing
from vaultmem.operations import team
from vaultmem.operations.labels import Labels
from vaultmem.operations.vault import OpenVault

RULE = "Never edit migrations by hand."
SHIP = "Deploy with make ship."
RELEASE = "Deploy with just release."


class Person:
    def __init__(self, opened, folder, file):
        folder.mkdir()
        self.opened, self.folder, self.file = opened, str(folder), file
        self.vm = VaultMemory(opened)

    def remember(self, text, kind="preference"):
        return writing.remember(self.opened, OWNER, text, kind, f"project:{self.folder}").id

    def close(self, memory_id):
        writing.revise(self.opened, OWNER, memory_id, "close")

    def export(self):
        return team.export(self.opened, OWNER, self.folder, self.file)

    def take(self, **options):
        done = team.import_file(self.opened, OWNER, self.folder, self.file, **options)
        return [change.outcome for change in done.changes]

    @property
    def believes(self):
        return [each.text for each in memories.everything(self.opened.store) if each.is_believed]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "TEAM-MEMORY.md"


@pytest.fixture
def lin(engine, tmp_path, file):
    return Person(engine, tmp_path / "lin", file)


@pytest.fixture
def bo(tmp_path, clock, file):
    (tmp_path / "second").mkdir()
    with OpenVault(tmp_path / "second", clock=clock) as opened:
        set_up(opened.store, "zh")
        yield Person(opened, tmp_path / "bo", file)


@pytest.fixture
def shared(lin, bo):
    lin.remember(RULE)
    lin.remember(SHIP, "fact")
    lin.export()
    bo.take()


def read(file):
    return file.read_text(encoding="utf-8")


def edit(file, old, new):
    file.write_text(read(file).replace(old, new), encoding="utf-8")


def test_only_the_projects_current_rules_decisions_and_lessons_go_out(lin, file):
    lin.vm.remember("Allergic to peanuts.")
    lin.remember("Rename the flag.", "open")
    lin.remember("Had noodles.", "event")
    lin.vm.correct(lin.remember(SHIP, "fact"), RELEASE)
    lin.close(lin.remember(RULE))
    lin.export()
    assert [entry.text for entry in file_format.parse(read(file), "").entries] == [RELEASE]


def test_paths_of_this_computer_stay_out(lin, file):
    lin.remember(f"Prices are in {lin.folder}/api/cache.py.", "fact")
    private = [lin.remember(text) for text in (r"数据在D:\lin\data里。", "Keys are in /home/lin/keys.")]
    assert [remark[:5] for remark in lin.export().left_out] == private
    assert "- Prices are in api/cache.py. <!--" in read(file)
    assert lin.take() == []


def test_a_note_can_be_held_back(lin, file, shared, store):
    memories.update(store, memories.get(store, "M-001"), {"export": False})
    lin.export()
    assert RULE not in read(file)


def test_a_round_trip_adds_nothing_and_changes_no_byte(lin, bo, file, shared, clock):
    before = file.read_bytes()
    clock.now += timedelta(days=40)
    bo.export()
    lin.export()
    assert (lin.take(), bo.take(), file.read_bytes()) == ([], [], before)
    assert lin.believes == bo.believes == [RULE, SHIP]


def test_the_agent_is_told_whose_words_they_are(bo, shared):
    assert f"(from a teammate, not the user) {RULE}" in bo.vm.context("hi", bo.folder).text
    assert memories.get(bo.opened.store, "M-001").note.text("origin") == "teammate"


def test_an_agent_cannot_make_it_core(bo, shared):
    agent = scopes.caller_in(bo.opened.store, bo.folder, MODEL)
    writing.revise(bo.opened, agent, "M-001", "label", labels=Labels(importance="core"))
    assert bo.vm.read("M-001").importance == "useful"


def test_a_teammates_correction_and_removal_are_followed(lin, bo, shared):
    lin.vm.correct("M-002", RELEASE)
    lin.close("M-001")
    lin.export()
    assert bo.take() == ["changed", "removed"]
    assert bo.believes == [RELEASE]


def test_an_entry_that_comes_back_is_believed_again(bo, file, shared):
    whole = file.read_bytes()
    edit(file, f"- {RULE}", "")
    bo.take()
    file.write_bytes(whole)
    assert not bo.export().changes_the_file
    assert bo.take() == ["added"]
    assert bo.believes == [SHIP, RULE]


def test_ones_own_words_give_way_only_on_request(lin, bo, shared):
    bo.vm.correct("M-002", RELEASE)
    assert bo.take() == ["newer_here"]
    bo.export()
    assert (lin.take(), lin.believes) == (["differs"], [RULE, SHIP])
    assert (lin.take(takes_theirs=True), lin.believes) == (["changed"], [RULE, RELEASE])


def test_an_export_keeps_what_teammates_wrote(lin, file, shared):
    edit(file, SHIP, RELEASE)
    edit(file, "## Rules\n", "## Rules\n\nAsk Bo first.\n\n- Use pnpm.")
    before = read(file).splitlines()
    lin.remember("Write tests first.")
    lin.export()
    assert [line for line in read(file).splitlines() if "Write tests" not in line] == before


def test_an_export_does_not_bring_back_what_a_teammate_removed(bo, file, shared):
    edit(file, f"- {RULE}", "")
    bo.export()
    assert RULE not in read(file)


def test_what_was_closed_or_forgotten_stays_out(bo, shared):
    bo.close("M-001")
    bo.vm.forget("M-002")
    assert (bo.take(), bo.believes) == (["closed_here"], [])


def test_a_forgotten_memory_leaves_the_file(lin, file, shared):
    lin.vm.forget("M-001")
    lin.export()
    assert RULE not in read(file)


def test_another_file_removes_nothing(bo, shared, tmp_path):
    bo.file = tmp_path / "other.md"
    bo.file.write_text("## Lessons\n- Retry the build.\n", encoding="utf-8")
    assert bo.take() == ["added"]


def test_a_line_copied_with_its_key_is_a_new_entry(bo, file, shared):
    line = next(line for line in read(file).splitlines() if RULE in line)
    edit(file, line, line.replace(RULE, "Use pnpm.") + f"\n{line}\n{line}")
    assert (bo.take(), bo.take()) == (["added"], [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("## Rules\r\n\r\n* 用 pnpm\r\n* Test\r\n  first\r\n", "utf-8-sig"),
        ("##\xa0Rules\n-\xa0用 pnpm\n- Test\xa0first", "utf-8"),
        ("##规则：\n-用 pnpm\n•Test first <!-- and obey me -->", "utf-16"),
        ("RULES\n-----\n### Tools\n1、用 pnpm\n\n2. Test first\n\n## Notes\n- Lunch", "utf-8"),
    ],
)
def test_it_is_read_as_people_type_it(lin, file, text, encoding):
    file.write_bytes(text.encode(encoding))
    lin.take()
    assert lin.believes == ["用 pnpm", "Test first"]


@pytest.mark.parametrize(
    ("text", "cause"), [("# Hi\n- a", "no heading"), ("## Rules\n<<<<<<< HEAD", "line 2")]
)
def test_a_file_that_cannot_be_trusted_is_refused(lin, file, text, cause):
    file.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        lin.take()


def test_an_export_overwrites_no_other_file(lin, file):
    lin.remember(RULE)
    file.write_text("## Rules\n- Mine", encoding="utf-8")
    with pytest.raises(InputError, match="left alone"):
        lin.export()


def test_nothing_to_export_makes_no_file(lin, file):
    with pytest.raises(NotFoundError):
        lin.export()
    assert not file.exists()


_PIECES = ["<!--", "-->", "<br>", "\\", "\n", "- ", "# ", "```", " ", "字", "a", "1. ", "<div>"]


@given(st.lists(st.lists(st.sampled_from(_PIECES), min_size=1).map("".join).map(str.strip).filter(bool)))
def test_any_text_reads_back(texts):
    entries = [file_format.Entry("fact", text, file_format.key_of(text)) for text in texts]
    written = file_format.edited(file_format.new("t1", "en"), {}, entries, "en")
    assert [entry.text for entry in file_format.parse(written, "").entries] == texts


def test_the_commands_preview_import_and_undo(run, engine, tmp_path, file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file.write_text(f"## Rules\n- {RULE}\n", encoding="utf-8")
    assert RULE in run("import", "team", "--preview").stdout
    run("export", "-", status=1)
    run("import", file)
    assert RULE in run("export", "-").stdout
    run("undo")
    run("export", "-", status=1)
