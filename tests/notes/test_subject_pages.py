"""Subjects' pages: what they show, and what becomes of them when the person edits, forgets, undoes and syncs."""

import shutil

import pytest

from tests.support.bases import every_view, properties_of, shown_on
from tests.support.helpers import PROJECT, contents, replace_in, write
from tests.support.links import broken_links
from tests.support.local import LocalHost, memory
from tests.support.machines import CONFLICT_NAMES, Pair
from vaultmem.forgetting import execution
from vaultmem.maintenance import doctor, moving, undo_log
from vaultmem.memory import subjects
from vaultmem.notes import memories, page_upkeep, pages
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

FOLDER = "Memory/Subjects"
MUM = f"{FOLDER}/妈妈.md"


def tell(chat, text, *about, aliases=(), **more):
    named = [{"name": about[0], "aliases": list(aliases)}] if aliases else []
    chat.say(text).learn(memories=[memory(text, text, about=list(about), **more)], subjects=named)


def settle(engine):
    engine.root.announce([""])
    page_upkeep.keep_up(engine.store)
    assert not page_upkeep.is_due(engine.store)


def edit(engine, path, **properties):
    with engine.store.change("edit") as change:
        change.edit(path, properties)


def path_of(engine, memory_id):
    return memories.get(engine.store, memory_id).note.path


def listed(vault, page, view="Timeline"):
    return sorted(row["Memory"].split()[0] for row in shown_on(vault, page)[view])


def page_names(vault):
    return sorted(path.removeprefix(f"{FOLDER}/")[:-3] for path in contents(vault) if path.startswith(FOLDER))


def read(vault, path):
    return properties_of((vault / path).read_bytes())


def holding(vault, text):
    return [path for path, content in contents(vault).items() if text in path or text.encode() in content]


def findings(engine):
    found = doctor.examine(engine.store, engine.index)
    assert [each.text for each in found if each.is_problem] == []
    return "\n".join(each.text for each in found)


@pytest.fixture
def family(chat):
    tell(chat, "她有糖尿病。", "妈妈", aliases=["老妈"], importance="core")
    tell(chat, "周日去了医院复查。", "妈妈", kind="event")
    tell(chat, "每天早上跳广场舞。", "老太太")


def test_a_page_shows_what_holds_now_and_a_timeline(family, chat, vault, engine):
    chat.command("correct M-001 她有二型糖尿病。")
    assert listed(vault, MUM, "What holds now") == ["M-004"]
    assert listed(vault, MUM) == ["M-001", "M-002", "M-004"]
    assert findings(engine) == "" and broken_links(vault) == []


def test_the_timeline_goes_by_the_day_on_which_it_happened(family, vault, vm):
    vm.remember("做了白内障手术。", "event", about=["妈妈"], date="2025-11-20")
    last = shown_on(vault, MUM)["Timeline"][-1]
    assert last["Memory"].startswith("M-004") and last["Day"] == "2025-11-20"


def test_home_lists_subjects_and_core_memories(family, vault):
    home = shown_on(vault, "Memory/Home.md")
    assert {"Name": "妈妈", "Also called": ["老妈"]} in home["People and topics"]
    assert [row["Importance"] for row in home["Always in mind"]] == ["core"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_present_pages_are_not_taken_for_earlier_ones(vault, language):
    with OpenVault(vault) as engine:
        set_up(engine.store, language)
        assert pages.outdated(engine.store) == {}


def test_the_sample_has_subjects_and_leads_to_a_note_of_the_persons():
    sample = PROJECT / "sample_vault"
    assert listed(sample, f"{FOLDER}/Database.md", "What holds now") == ["M-004", "M-010"]
    assert read(sample, f"{FOLDER}/Exports.md").see_also == ["[[Projects/Export rewrite]]"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("家人/妈妈.md", "Mine."),
        ("家人/老妈.md", "Mine."),
        ("家人/王秀英.md", "\ufeff---\r\naliases:\r\n  - 妈妈\r\n---\r\nMine."),
        ("家人/王秀英.md", "---\nalias: 秀英, 妈妈\n---\nMine."),
    ],
)
def test_a_page_links_to_the_persons_note_while_that_exists(family, vault, engine, path, text):
    write(vault, path, text.encode())
    settle(engine)
    assert read(vault, MUM).see_also == [f"[[{path[:-3]}]]"]
    assert (vault / path).read_bytes() == text.encode()
    (vault / path).unlink()
    settle(engine)
    assert read(vault, MUM).see_also is None


def test_the_aliases_of_the_persons_notes_are_known_after_a_restart(vault):
    write(vault, "王秀英.md", "---\naliases: [Mum]\n---\n")
    for _ in range(2):
        with OpenVault(vault) as engine:
            assert engine.store.catalog.others_named("mum") == ["王秀英.md"]


def test_a_page_does_not_take_the_name_of_the_persons_note(chat, vault, engine):
    write(vault, "妈妈.md", "Mine.")
    settle(engine)
    tell(chat, "她有糖尿病。", "妈妈")
    settle(engine)
    assert read(vault, f"{FOLDER}/妈妈 (memory).md").see_also == ["[[妈妈]]"]


def test_a_link_that_the_person_removes_stays_out(family, vault, engine):
    write(vault, "小说/妈妈.md", "A story.")
    settle(engine)
    edit(engine, MUM, see_also=None)
    settle(engine)
    assert read(vault, MUM).see_also is None


@pytest.mark.parametrize(
    "typed", ["老妈，爸爸", "[妈妈, 爸爸]", '"[[妈妈]], [[爸爸]]"', f"[[{FOLDER}/妈妈|妈妈], 爸爸]"]
)
def test_names_typed_in_about_become_links(family, vm, vault, engine, typed):
    path = vm.remember("他们住在绍兴。").path
    replace_in(vault / path, "kind:", f"about: {typed}\nkind:")
    settle(engine)
    assert read(vault, path).about == [f"[[{FOLDER}/妈妈|妈妈]]", f"[[{FOLDER}/爸爸|爸爸]]"]
    assert read(vault, MUM).aliases == ["老妈"]


@pytest.mark.parametrize(
    "typed", ["小王", "???", "https://example.com/a", "a long remark, of mine " * 3 + "too"]
)
def test_what_names_no_one_page_stays_as_typed_and_doctor_says_so(chat, vm, vault, engine, typed):
    tell(chat, "两个人都来了。", "小王（同事）", "小王（邻居）")
    path = vm.remember("他养了一只猫。").path
    edit(engine, path, about=typed)
    settle(engine)
    assert read(vault, path).about == typed and len(page_names(vault)) == 2
    assert f"M-002: “{typed[:10]}" in findings(engine)


def test_doctor_names_an_importance_that_it_cannot_read(family, engine):
    edit(engine, path_of(engine, "M-002"), importance="very")
    assert "“very” is passed over" in findings(engine)


def test_a_page_renamed_twice_outside_obsidian_keeps_its_memories_and_names(family, chat, vault, engine):
    for old, new in [("妈妈", "母亲"), ("母亲", "王秀英")]:
        (vault / FOLDER / f"{old}.md").rename(vault / FOLDER / f"{new}.md")
        settle(engine)
    tell(chat, "她不吃辣。", "妈妈")
    assert listed(vault, f"{FOLDER}/王秀英.md") == ["M-001", "M-002", "M-004"]
    assert page_names(vault) == ["王秀英", "老太太"] and broken_links(vault) == []


def test_doctor_mends_the_links_to_a_renamed_page(family, vault, engine):
    (vault / MUM).rename(vault / FOLDER / "母亲.md")
    assert "M-001" in findings(engine)
    doctor.fix(engine.store, engine.index)
    assert findings(engine) == "" and broken_links(vault) == []


def test_the_old_name_makes_no_new_page_before_the_links_are_mended(family, vault, engine, vm):
    (vault / MUM).rename(vault / FOLDER / "刘桂香.md")
    engine.root.announce([""])
    vm.remember("爱听戏。", about=["妈妈"])
    assert page_names(vault) == ["刘桂香", "老太太"] and vm.read("妈妈").id == "刘桂香"


def test_two_pages_merged_in_obsidian_are_one_with_one_set_of_views(family, vault, engine):
    source = vault / FOLDER / "老太太.md"
    body = source.read_text(encoding="utf-8").split("---\n")[2]
    write(vault, MUM, (vault / MUM).read_text(encoding="utf-8") + f"\n{body}\nMy remark.\n")
    replace_in(vault / path_of(engine, "M-003"), f"{FOLDER}/老太太|", "妈妈|")
    source.unlink()
    settle(engine)
    text = (vault / MUM).read_text(encoding="utf-8")
    assert text.count("## Timeline") == 1 and text.endswith("My remark.\n")
    assert listed(vault, MUM) == ["M-001", "M-002", "M-003"]
    assert read(vault, MUM).aliases == ["老妈", "老太太"]


def test_a_deleted_page_stays_deleted_and_its_name_can_become_an_alias(family, vault, engine):
    (vault / FOLDER / "老太太.md").unlink()
    settle(engine)
    assert page_names(vault) == ["妈妈"] and "was deleted" in findings(engine)
    edit(engine, MUM, aliases=["老妈", "老太太"])
    settle(engine)
    assert listed(vault, MUM) == ["M-001", "M-002", "M-003"] and findings(engine) == ""


def test_a_renamed_copy_of_a_page_is_a_new_subject(family, vault, engine):
    shutil.copy(vault / MUM, vault / FOLDER / "妈妈（小林的）.md")
    settle(engine)
    assert page_names(vault) == ["妈妈", "妈妈（小林的）", "老太太"]
    assert engine.store.catalog.doubled() == [] and listed(vault, MUM) == ["M-001", "M-002"]


def test_a_subject_of_the_companions_shows_nowhere_else(family, friend, chat, vault, engine):
    tell(friend, "我还想着他。", "周屿", scope="companion")
    tell(friend, "又和她吵架了。", "妈妈", aliases=["太后"], scope="companion")
    settle(engine)
    shown = [every_view(vault, MUM).get(("Subjects", view)) for view in ("People and topics", "In private")]
    shown += [shown_on(vault, MUM), shown_on(vault, "Memory/Home.md"), (vault / MUM).read_text("utf-8")]
    shown += [chat.tool("vault_search", query=query) for query in ("timeline", "path:Subjects", "妈妈")]
    shown += [subject.names for subject in subjects.seen_from(engine.store, "global")]
    assert not any(secret in str(shown) for secret in ("周屿", "太后", "吵架"))
    assert len(shown_on(vault, "Memory/Companion.md")["In private"]) == 2
    assert read(vault, f"{FOLDER}/Companion/妈妈.md").see_also == [f"[[{FOLDER}/妈妈]]"]


def test_renaming_a_page_does_not_part_it_from_what_the_companion_knows(family, friend, chat, vault, engine):
    tell(friend, "又和她吵架了。", "妈妈", aliases=["太后"], scope="companion")
    (vault / MUM).rename(vault / FOLDER / "王秀英.md")
    settle(engine)
    tell(friend, "她来道歉了。", "老妈", scope="companion")
    settle(engine)
    for name in ("老妈", "妈妈", "太后"):
        known = friend.tool("vault_read", id=name)
        assert all(text in known for text in ("糖尿病", "吵架", "道歉"))
    assert page_names(vault) == ["Companion/妈妈", "王秀英", "老太太"]
    assert read(vault, f"{FOLDER}/Companion/妈妈.md").see_also == [f"[[{FOLDER}/王秀英]]"]
    assert not any(secret in chat.tool("vault_read", id="妈妈") for secret in ("吵架", "太后"))


def test_renaming_the_companions_page_makes_it_a_subject_of_its_own(family, friend, vault, engine):
    tell(friend, "又和她吵架了。", "妈妈", scope="companion")
    (vault / FOLDER / "Companion/妈妈.md").rename(vault / FOLDER / "Companion/婆婆.md")
    settle(engine)
    known = friend.tool("vault_read", id="婆婆")
    assert "吵架" in known and "糖尿病" not in known


def test_a_memory_made_private_takes_its_subject_along(family, vault, engine):
    edit(engine, path_of(engine, "M-003"), scope="companion")
    settle(engine)
    assert page_names(vault) == ["Companion/老太太", "妈妈"]
    assert listed(vault, f"{FOLDER}/Companion/老太太.md") == ["M-003"]


@pytest.mark.parametrize("name", ["妈妈", "Node.js"])
def test_forgetting_a_name_removes_its_page_and_the_links_to_it(chat, vault, engine, name):
    tell(chat, "住在绍兴。", name, "老家")
    execution.forget(engine.store, engine.index, name)
    settle(engine)
    assert holding(vault, name[:4]) == [] and findings(engine) == ""
    assert read(vault, path_of(engine, "M-001")).about == [f"[[{FOLDER}/老家|老家]]"]


def test_forgetting_takes_an_alias_and_a_remark_off_a_page(family, vault, engine):
    replace_in(vault / MUM, "## Timeline", "叫她老妈。\n\n## Timeline")
    execution.forget(engine.store, engine.index, "老妈")
    assert holding(vault, "老妈") == [] and listed(vault, MUM) == ["M-001", "M-002"]


def test_forgetting_a_memory_takes_the_aliases_that_only_it_gave(family, chat, vault, engine):
    tell(chat, "我妈刘桂香以前是老师。", "妈妈", aliases=["刘桂香", "我妈", "母亲"])
    chat.say("我妈爱听戏").learn(memories=[memory("爱听戏。", "爱听戏", about=["妈妈"])])
    execution.forget(engine.store, engine.index, "M-004")
    assert holding(vault, "刘桂香") == [] and read(vault, MUM).aliases == ["老妈", "我妈", "母亲"]


def test_forgetting_the_name_of_a_folder_unfiles_nothing(family, vault, engine):
    execution.forget(engine.store, engine.index, "subjects")
    assert listed(vault, MUM) == ["M-001", "M-002"]


@pytest.mark.parametrize("is_deleted_first", [False, True])
def test_forgetting_a_subjects_last_memory_removes_its_page(family, vault, engine, is_deleted_first):
    if is_deleted_first:
        (vault / path_of(engine, "M-003")).unlink()
    for memory_id in ("M-002", "M-003"):
        execution.forget(engine.store, engine.index, memory_id)
    assert page_names(vault) == ["妈妈"] and holding(vault, "老太太") == []


def test_undo_removes_the_page_that_it_empties_and_undoing_that_brings_it_back(family, vault, store):
    undo_log.undo(store, "M-003")
    assert page_names(vault) == ["妈妈"]
    undo_log.undo(store, str(undo_log.changes(store)[0].number))
    assert listed(vault, f"{FOLDER}/老太太.md") == ["M-003"]


def test_undo_leaves_a_page_that_the_person_wrote_on(family, vault, engine):
    replace_in(vault / FOLDER / "老太太.md", "## Timeline", "Mine.\n\n## Timeline")
    settle(engine)
    undo_log.undo(engine.store, "M-003")
    assert page_names(vault) == ["妈妈", "老太太"]


def test_pages_move_with_the_memory(family, store, tmp_path):
    moving.move(store, tmp_path / "new")
    assert listed(tmp_path / "new", MUM) == ["M-001", "M-002"] and broken_links(tmp_path / "new") == []


@pytest.mark.parametrize("style", [*CONFLICT_NAMES, "git"])
def test_two_machines_that_make_one_page_get_one(tmp_path, style):
    pair = Pair(tmp_path, style)
    for machine, text, alias in [(pair.a, "她有糖尿病。", "老妈"), (pair.b, "她不吃辣。", "我妈")]:
        with machine.running():
            tell(LocalHost(machine.engine).chat(alias), text, "妈妈", aliases=[alias])
    pair.settle()
    assert page_names(pair.b.vault) == ["妈妈"] and len(listed(pair.b.vault, MUM)) == 2
    assert sorted(read(pair.b.vault, MUM).aliases) == ["我妈", "老妈"]


def test_a_merge_keeps_the_persons_importance_and_leaves_out_a_removed_alias(tmp_path):
    pair = Pair(tmp_path)
    with pair.a.running():
        tell(LocalHost(pair.a.engine).chat(), "她有糖尿病。", "妈妈", aliases=["阿姨"], importance="useful")
        path = path_of(pair.a.engine, "M-001")
    pair.sync()
    with pair.a.running():
        edit(pair.a.engine, path, importance="核心")
        edit(pair.a.engine, MUM, aliases=None)
    with pair.b.running():
        edit(pair.b.engine, path, importance="passing", model_importance="passing")
        edit(pair.b.engine, MUM, aliases=["阿姨", "老妈"])
    pair.settle()
    assert (read(pair.b.vault, path).importance, read(pair.b.vault, MUM).aliases) == ("核心", ["老妈"])
    assert pair.b.problems() == []
