"""Home, project pages and the companion's page: what they show, and how an older vault gets them."""

import re
import shutil

import pytest

from tests.support.bases import every_view, properties_of, rows, shown_on
from tests.support.helpers import PROJECT, contents, replace_in, write
from tests.support.links import broken_links
from tests.support.local import LocalHost, memory, observation
from vaultmem.forgetting import execution
from vaultmem.maintenance import undo_log
from vaultmem.memory.scopes import project_scope
from vaultmem.notes import ledger, memories, page_upkeep, projects
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

SAMPLE, RELEASED = PROJECT / "sample_vault", PROJECT / "tests/vaults"
BILLING, APP = "Memory/Projects/billing.md", "Memory/Projects/app.md"


def first_words(shown):
    return [next(iter(row.values())).split()[0] for row in shown]


def test_home_leads_to_each_project_and_says_what_each_recent_session_did():
    home = shown_on(SAMPLE, "Memory/Home.md")
    assert first_words(home["Projects"]) == ["billing"]
    assert first_words(home["Recent sessions"]) == ["S-006", "S-005", "S-003", "S-001"]
    assert all(row["What happened"] and "billing" in row["Project"] for row in home["Recent sessions"])


def test_a_projects_page_shows_where_we_stopped_and_why_things_were_decided():
    page = shown_on(SAMPLE, BILLING)
    assert [row["Left to do"] for row in page["Where we stopped"]] == [
        ["Write the background job for PDF by 2026-03-27."],
        None,
        None,
    ]
    assert page["Decisions and why"][-1]["Decided"] == [
        "Stream the export with a cursor, since OFFSET is slow at that size."
    ]
    assert {name: first_words(page[name]) for name in ("Open work", "Rules", "Facts", "Lessons")} == {
        "Open work": ["M-016"],
        "Rules": ["M-010"],
        "Facts": ["M-014", "M-004"],
        "Lessons": ["M-009"],
    }


def test_confidences_are_on_the_companions_page_and_in_no_other_view():
    views = every_view(SAMPLE, BILLING)
    shared = str([shown for (base, _), shown in views.items() if base != "Companion"])
    assert not re.search("[一-鿿]", shared)  # the sample's companion is spoken to in Chinese
    assert "![[Memory/Portrait" not in (SAMPLE / "Memory/Home.md").read_text(encoding="utf-8")
    page = shown_on(SAMPLE, "Memory/Companion.md")
    assert first_words(page["Conversations"]) == ["S-007", "S-004", "S-002"]
    assert first_words(page["Subjects to leave alone"]) == ["M-013"]
    assert "M-007" in first_words(page["What it remembers"])


def test_a_topic_dropped_at_work_is_private_too(chat, store, vault):
    store.configure({"companion_everywhere": True})
    chat.say("我妈又打电话说相亲").say("相亲的事以后别提了")
    listing = {base for (base, _), shown in every_view(vault, APP).items() if "M-001" in str(shown)}
    assert listing == {"Companion"}


def test_a_chinese_vault_has_chinese_columns_and_values(vault, clock):
    with OpenVault(vault, clock=clock) as engine:
        set_up(engine.store, "zh")
        chat = LocalHost(engine).chat().say("回复短一点，端口是 5432")
        chat.learn(
            memories=[
                memory("回复要短。", "回复短一点", "preference"),
                memory("端口是 5432。", "端口是", scope="project"),
            ]
        )
        chat.command("correct M-002 端口是 6543。")
    assert rows(vault, "记忆/视图/记忆条目.base", "全部记忆")[-1] == {
        "记忆": "M-001 回复要短",
        "类型": "偏好",
        "状态": "有效",
        "重要程度": None,
        "关于": None,
        "置顶": False,
        "项目": "通用",
        "日期": "2026-03-09",
    }
    views = every_view(vault, "记忆/项目/app.md")
    headings = {word for shown in views.values() for row in shown for word in row}
    assert not re.search("[A-Za-z]", "".join([*headings, *(name for _, name in views)]))
    assert views["台账", "台账"][0]["记录"] == "L-001 纠正：端口是 6543"
    assert broken_links(vault) == []


def test_a_projects_page_is_not_rewritten_as_work_goes_on(chat, vault, store):
    chat.say("hello")
    before = (vault / APP).read_bytes()
    chat.say("Use pnpm here.").learn(
        session={"title": "Choosing pnpm", "summary": "Chose pnpm."},
        memories=[memory("Use pnpm.", "Use pnpm", "preference", "project")],
        observations=[observation("Use pnpm.", "Use pnpm")],
    )
    settled = contents(vault)
    page_upkeep.keep_up(store)
    assert contents(vault) == settled and settled[APP] == before


def test_a_memorys_link_follows_the_scope_that_the_person_gives_it(chat, vault, store, engine):
    chat.say("Use pnpm here.").learn(memories=[memory("Use pnpm.", "Use pnpm", scope="project")])
    file = vault / memories.get(store, "M-001").note.path
    assert properties_of(file.read_bytes()).project == "[[Memory/Projects/app|app]]"
    scope = project_scope(store, "/code/app")  # on Windows it has a drive
    replace_in(file, f'scope: "{scope}"', "scope: global")
    engine.root.announce([""])
    page_upkeep.keep_up(store)
    assert "project" not in properties_of(file.read_bytes())


def test_a_project_property_of_the_persons_own_stays(chat, vault, store, engine):
    chat.say("Use pnpm here.").learn(memories=[memory("Use pnpm.", "Use pnpm", scope="project")])
    file = vault / memories.get(store, "M-001").note.path
    replace_in(file, "[[Memory/Projects/app|app]]", "[[Work/Zephyr]]")
    engine.root.announce([""])
    page_upkeep.keep_up(store)
    assert properties_of(file.read_bytes()).project == "[[Work/Zephyr]]"


def test_joining_keeps_what_was_typed_on_either_page_and_one_set_of_views(host, store, vault, engine):
    host.chat("a", "/code/app").say("hello")
    host.chat("b", "/code/old").say("hello")
    replace_in(vault / "Memory/Projects/old.md", "## Rules\n", "## Rules\n\nAsk Wen first.\n")
    engine.root.announce([""])
    projects.join(store, project_scope(store, "/code/app"), project_scope(store, "/code/old"))
    page = (vault / APP).read_text(encoding="utf-8")
    assert page.endswith("\n\nAsk Wen first.\n") and page.count("## Rules") == 1
    assert broken_links(vault) == []


def test_forgetting_reaches_what_was_typed_on_a_page_and_spares_its_views(chat, store, vault, engine):
    chat.say("hello")
    replace_in(vault / APP, "## Lessons\n", "## Lessons\n\nWen gives lessons.\n")
    execution.forget(store, engine.index, "lessons")
    assert "Wen gives (forgotten)." in (vault / APP).read_text(encoding="utf-8")
    assert broken_links(vault) == []


def test_progress_on_a_to_do_is_not_called_a_correction(chat, store, vault):
    chat.say("We must convert XLSX and PDF.").learn(
        memories=[memory("Convert XLSX and PDF.", "convert XLSX", "open")]
    )
    chat.say("XLSX is done.").learn(
        corrected=[{"id": "M-001", "text": "Convert PDF.", "quote": "XLSX is done"}]
    )
    (entry,) = ledger.everything(store)
    assert (entry.kind, entry.note.path) == ("update", "Memory/Ledger/L-001 Progress - Convert PDF.md")
    assert rows(vault, "Memory/Views/Memories.base", "Corrected") == []
    undo_log.undo(store, "M-002")
    assert memories.get(store, "M-001").is_current and ledger.everything(store) == []


def upgraded(vault):
    with OpenVault(vault) as engine:
        while page_upkeep.keep_up(engine.store):
            pass
    return contents(vault)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_pages_of_the_first_release_are_replaced(vault, tmp_path, language, line_end):
    with OpenVault(vault) as engine:
        set_up(engine.store, language)
    fresh = contents(vault)
    old = contents(RELEASED / ("format-1" if language == "en" else "format-1-zh-pages"))
    old = {path: text for path, text in old.items() if re.search(r"\.base$|/Home.md|/主页.md", path)}
    for path, content in old.items():
        write(vault, path, content.replace(b"\n", line_end))
    assert len(old) == 5
    assert {path: text.replace(b"\r\n", b"\n") for path, text in upgraded(vault).items()} == fresh


def test_a_vault_of_the_first_release_gets_a_page_for_its_project(vault, run):
    shutil.copytree(RELEASED / "format-1", vault, dirs_exist_ok=True)
    after = upgraded(vault)
    page = shown_on(vault, BILLING)
    assert page["Where we stopped"][0]["Left to do"] == ["The XLSX export is still to be converted."]
    assert "OFFSET is slow" in page["Decisions and why"][0]["Decided"][0]
    linking = [path.rpartition("/")[2][:5] for path, text in after.items() if b"Projects/billing|" in text]
    assert sorted(linking) == ["M-001", "M-003", "M-004", "M-005", "S-001"]
    assert broken_links(vault) == [] and "The vault is sound." in run("doctor").stdout
    assert upgraded(vault) == after


def test_a_home_or_view_that_the_person_edited_stays_and_still_works(vault):
    shutil.copytree(RELEASED / "format-1", vault, dirs_exist_ok=True)
    replace_in(vault / "Memory/Home.md", "## Corrected", "## My corrections")
    replace_in(vault / "Memory/Views/Ledger.base", "DESC", "ASC")
    before, after = contents(vault), upgraded(vault)
    assert [after[path] == before[path] for path in ("Memory/Home.md", "Memory/Views/Ledger.base")] == [
        True
    ] * 2
    assert after["Memory/Views/Memories.base"] != before["Memory/Views/Memories.base"]
    assert broken_links(vault) == []


def test_a_note_of_the_persons_with_a_pages_name_is_not_overwritten(vault):
    shutil.copytree(RELEASED / "format-1", vault, dirs_exist_ok=True)
    write(vault, "Memory/Companion.md", "Mine.")
    assert upgraded(vault)["Memory/Companion.md"] == b"Mine."
    assert "[[Memory/Companion 2|Companion]]" in (vault / "Memory/Home.md").read_text(encoding="utf-8")


def test_the_snippet_leaves_in_view_only_what_a_person_uses_of_a_transcript():
    hidden = re.findall(
        r'^ +\[data-property-key="(\w+)"', (SAMPLE / "Memory/Views/vaultmem.css").read_text(), re.MULTILINE
    )
    (transcript,) = SAMPLE.glob("Memory/Sessions/*/S-006*")
    shown = [key for key in properties_of(transcript.read_bytes()) if key not in hidden]
    assert shown == ["summary", "observations", "project", "decisions", "unfinished", "scope", "created"]
