"""The settings page, in Chromium against the real web profile. With SCREENSHOTS=DIR it saves pictures."""

import json
import os
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.support.browser import enter, open_dialog, row, tab
from tests.support.dsh import WITHOUT_PROXY
from tests.support.helpers import contents, target_of, wait_for
from tests.support.local import citing, memory
from tests.support.model import Reply
from vaultmem.companion import persona
from vaultmem.hosts.dsh.routes import ROUTES
from vaultmem.memory import subjects
from vaultmem.notes import memories
from vaultmem.operations.settings import label_of

pytestmark = pytest.mark.host


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        shown = page.locator(".vm-status > .vm-hint")  # the manual gets an example for the scratch folder
        shown.evaluate(r"line => line.textContent = line.textContent.replace(/\/.*/, 'D:\\Notes')")
        page.get_by_role("dialog").screenshot(path=f"{folder}/{name}.png")


def test_it_opens_on_the_vault_and_its_memories(web, open_page, store, vault):
    web.say(web.session(), "hello")
    page = open_page()
    expect(page.locator(".vm-status")).to_contain_text(str(vault))
    expect(page.locator(".vm-works")).to_be_visible()
    expect(page.locator(".vm-memory")).to_have_count(3)
    photograph(page, "settings")
    page.get_by_text("Details", exact=True).click()
    expect(page.locator(".vm-facts")).to_contain_text("1 open, 2 recorded")

    page.get_by_label("Show companion memories").check()
    expect(row(page, "失眠")).to_be_visible()
    page.get_by_label("Project", exact=True).select_option(label="billing")
    expect(page.locator(".vm-text")).to_have_text(["Convert the XLSX export to streaming."])
    page.get_by_label("Project", exact=True).select_option("")
    page.get_by_label("Kind", exact=True).select_option("preference")
    expect(page.locator(".vm-memory")).to_have_count(1)
    page.get_by_label("Kind", exact=True).select_option("")

    memories.add(store, "<img src=x onerror=alert(1)> markup")
    page.get_by_label("Search memories").fill("markup")
    expect(page.locator(".vm-memories")).to_contain_text("<img src=x")
    page.get_by_label("Search memories").fill("花生")
    link = row(page, "推荐菜谱别带花生").get_by_role("link", name="Open in Obsidian")
    assert (vault / target_of(link.get_attribute("href"))[0]).exists()


def test_a_memory_is_changed_where_it_is_listed_by_keyboard_alone(open_page, look_again, vault):
    page = open_page()

    def press(name, text=""):
        """Tab on to a button, which must be within reach."""
        wanted = (row(page, text) if text else page).get_by_role("button", name=name, exact=True)
        expect(wanted).to_be_visible()
        for _ in range(80):
            if wanted.evaluate("button => button === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        return pytest.fail(f"Tab does not reach {name}")

    press("Correct", "XLSX")
    page.keyboard.type(" By June.")
    page.keyboard.press("Escape")
    expect(row(page, "XLSX").get_by_role("button", name="Correct")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label("What it should say")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".vm-outcome")).to_be_focused()
    press("Keywords", "By June.")
    page.keyboard.type("excel, report\n")
    expect(page.locator(".vm-outcome")).to_contain_text("Keywords saved")
    press("Pin", "By June.")
    expect(row(page, "By June.")).to_contain_text("pinned")
    press("Mark done", "By June.")
    expect(row(page, "By June.")).to_have_count(0)
    press("Undo")
    expect(row(page, "By June.")).to_contain_text("pinned")
    assert memories.get(look_again(), "M-005").keywords == ("excel", "report")

    press("Forget", "花生")
    expect(page.locator(".vm-preview")).to_contain_text("推荐菜谱别带花生")
    assert any("花生".encode() in content for content in contents(vault).values())
    press("Forget for good")
    expect(page.locator(".vm-outcome p")).to_have_text("Forgotten.")
    assert not any("花生".encode() in content for content in contents(vault).values())

    page.get_by_role("tab", name="Memories").press("ArrowLeft")
    expect(page.get_by_role("tab", name="Settings", selected=True)).to_be_focused()


def test_a_memory_is_rated_and_filed_and_then_found_under_its_subject(open_page, store, look_again):
    for text, name, scope in (("吃了火锅。", "饮食", "global"), ("又想起他。", "前任", "companion")):
        memories.add(
            store, text, "event", scope=scope, extra={"about": subjects.file_under(store, [name], scope)}
        )
    subjects.add_aliases(store, "饮食", ["吃饭"], "global")
    page = open_page()
    row(page, "花生").get_by_role("button", name="Importance").click()
    page.get_by_role("button", name="Core", exact=True).click()
    expect(page.locator(".vm-outcome")).to_contain_text("Now core")
    assert memories.get(look_again(), "M-002").is_core
    page.get_by_role("combobox", name="Importance").select_option("core")
    expect(page.locator(".vm-text")).to_have_text(["用户对花生过敏。"])
    row(page, "花生").get_by_role("button", name="About").click()
    page.keyboard.type("吃饭\n")
    expect(row(page, "花生")).to_contain_text("core · fact · 饮食")
    photograph(page, "rated")

    tab(page, "Subjects")
    expect(page.locator(".vm-subject button")).to_have_text(["饮食"])
    page.get_by_label("Show companion memories").check()
    expect(page.locator(".vm-subject button")).to_have_text(["饮食", "前任"])
    page.get_by_label("Find a person or topic").fill("吃饭")
    expect(page.locator(".vm-subject")).to_have_count(1)
    page.get_by_role("button", name="饮食").click()
    expect(page.get_by_role("region", name="What holds now")).to_contain_text("花生过敏")
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("火锅")
    photograph(page, "subject")


def test_a_private_memory_is_shared_and_a_folder_is_offered(open_page, vault, look_again):
    (vault / "日记").mkdir()
    (vault / "日记" / "三月.md").write_text("今天下雨。", encoding="utf-8")
    page = open_page()
    page.get_by_label("Show companion memories").check()
    row(page, "失眠").get_by_role("button", name="Share with work").click()
    expect(page.locator(".vm-outcome")).to_contain_text("Shared with work sessions")
    assert memories.get(look_again(), "M-005").scope == "global"
    row(page, "失眠").get_by_role("button", name="Make private").click()
    expect(page.locator(".vm-outcome")).to_contain_text("Now private")
    assert memories.get(look_again(), "M-005").scope == "companion"

    tab(page, "Settings")
    label = "Notes for the companion alone"
    page.locator(".vm-row", has_text=label).get_by_role("button", name="+ 日记").click()
    expect(page.get_by_label(label, exact=True)).to_have_value("日记")
    wait_for(lambda: look_again().settings.companion_folders == ("日记",))
    assert look_again().settings.shared_folders == ()


def test_a_memory_is_given_a_time(open_page):
    page = open_page()
    row(page, "花生").get_by_role("button", name="When").click()
    page.get_by_label("Lunar day").fill("九月十二")
    page.keyboard.press("Enter")
    expect(row(page, "花生")).to_contain_text("每年农历9月12日")


def test_forgetting_names_a_file_that_it_could_not_clear(open_page, store):
    held = store.root.state / "logs" / "held.log"
    (held / "inside").mkdir(parents=True)  # a folder cannot be emptied as a file is
    page = open_page()
    row(page, "花生").get_by_role("button", name="Forget", exact=True).click()
    page.get_by_role("button", name="Forget for good").click()
    expect(page.locator(".vm-outcome p")).to_contain_text(str(held))


def learn_a_port(web):
    """And have one claim dropped."""
    said = "The staging database is on port 6543."
    found = {"memories": [memory(said, said), memory("The user prefers MySQL.", "I prefer MySQL")]}
    web.model.background = lambda request: Reply(json.dumps(citing(found, request.last_user_text)))
    web.say(session := web.session(), said)
    web.command(session, "/vault learn")


def test_recent_shows_what_was_learned_dropped_and_given(web, open_page, look_again):
    learn_a_port(web)
    page = open_page()
    tab(page, "Recent")
    expect(page.get_by_role("region", name="Dropped lately")).to_contain_text("prefers MySQL.Why: ")
    page.get_by_text("Given earlier in that session").click()
    expect(row(page.get_by_role("region", name="Given to the last turn"), "short replies")).to_be_visible()
    row(page, "port 6543").get_by_role("button", name="Undo").click()
    expect(row(page, "port 6543")).to_have_count(0)
    assert not any("6543" in each.text for each in memories.everything(look_again()))


def test_saving_refusing_and_resetting_settings(open_page, store, vault, look_again, tmp_path):
    page = open_page()
    tab(page, "Settings")
    expect(page.locator(".vm :is(input, select, textarea):visible")).to_have_count(11)
    enter(page, "Folders never recorded", f'"{tmp_path}", clients，{tmp_path / "gone"}')
    expect(page.locator(".vm-warning")).to_contain_text(["“clients” is not a full path", "does not exist"])
    assert look_again().settings.excluded_directories == (str(tmp_path), "clients", str(tmp_path / "gone"))

    page.get_by_text("Advanced", exact=True).click()
    ratio, handover = label_of("ratio"), label_of("auto_handover")
    expect(page.get_by_label(ratio, exact=True)).to_be_visible()
    expect(page.get_by_label(label_of("floor_margin"), exact=True)).to_have_count(0)
    expect(page.get_by_role("heading", name="Fading and caps")).to_have_count(0)
    before = contents(vault)
    enter(page, ratio, "7")
    expect(page.locator(".vm").get_by_role("alert")).to_have_text("Enter a number from 0.01 to 0.8.")
    assert contents(vault) == before
    enter(page, ratio, "0.3")
    page.get_by_label(handover).click()
    expect(page.get_by_label(handover, exact=True)).not_to_be_checked()
    assert (look_again().settings.ratio, store.settings.auto_handover) == (0.3, False)
    page.get_by_role("button", name=f"Reset: {ratio}").click()
    expect(page.get_by_label(ratio, exact=True)).to_have_value("0.16")
    for _ in range(2):
        page.get_by_role("button", name="Reset all settings").click()
    expect(page.get_by_label(handover, exact=True)).to_be_checked()


def test_escape_loses_nothing_that_was_typed(web, open_page, look_again):
    page = open_page()
    tab(page, "Persona")

    def type_and_escape(label, text):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)

    type_and_escape("Name", "Skiff")
    wait_for(lambda: persona.read(look_again())["name"] == "Skiff")
    for label, text in (("Name", "too long " * 9), ("Character card", "Name: Dory")):
        open_dialog(page)
        type_and_escape(label, text)
    open_dialog(page)
    expect(page.get_by_label("Name", exact=True)).to_have_value("too long " * 9)
    expect(page.locator(".vm").get_by_role("alert")).to_have_text("This can have at most 40 characters.")
    expect(page.get_by_label("Character card")).to_have_value("Name: Dory")
    web.say(web.session(), "who are you?")
    assert "Name: Skiff" in web.model.turns[-1].system


def test_every_tab_fits_a_narrow_window(web, open_page):
    learn_a_port(web)
    page = open_page()
    page.set_viewport_size({"width": 480, "height": 860})
    assert row(page, "花生").locator(".vm-text").bounding_box()["width"] > 300
    for name in ("Memories", "Recent", "Persona", "Settings"):
        tab(page, name)
        expect(page.locator("[role=tabpanel] .vm-row:visible").first).to_be_visible()
        page.locator(".vm details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert page.locator(".vm").evaluate("page => page.scrollWidth <= page.clientWidth"), name


def test_in_chinese_and_dark_a_card_is_split_and_the_vault_moved(web, open_page, tmp_path, look_again):
    web.say(web.session(), "你好")
    page = open_page("zh-CN", "dark")
    expect(page.locator(".vm-memories")).to_contain_text("在 Obsidian 中打开")
    expect(page.locator(".vm-works")).to_be_visible()
    photograph(page, "settings-zh")
    tab(page, "人设")
    page.get_by_label("角色卡").fill("名字：小舟\n性格：安静，爱看海\n年龄：三岁")
    page.get_by_role("button", name="拆分粘贴的角色卡").click()
    expect(page.get_by_label("底色", exact=True)).to_have_value("安静，爱看海")
    expect(page.get_by_text("没有对应字段的文字保存在人设笔记末尾")).to_be_visible()
    assert persona.read(look_again())["name"] == "小舟"

    tab(page, "设置")
    page.get_by_text("高级设置").click()
    for path, role, outcome in (
        ("relative", "alert", "完整路径"),
        (tmp_path / "新仓库", "status", "你自己的笔记"),
    ):
        page.get_by_label("仓库文件夹").fill(str(path))
        page.get_by_role("button", name="迁移到这里").click()
        expect(page.get_by_role(role).filter(has_text=outcome)).to_be_visible()
    expect(page.locator(".vm-status")).to_contain_text(str(tmp_path / "新仓库"))
    assert str(tmp_path / "新仓库") in web.command(web.session(), "/vault status")


def test_the_routes_need_the_hosts_login(web):
    def ask(opener, route, body=None, **headers):
        try:
            with opener.open(
                urllib.request.Request(f"{web.origin}/api/vaultmem/{route}", body, headers)
            ) as response:
                return response.status, json.load(response)
        except urllib.error.HTTPError as error:
            return error.code, None

    user = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    user.open(web.login_url).close()
    bodies = {route: None if "GET" in methods else b"{}" for route, methods in ROUTES.items()}
    assert {ask(WITHOUT_PROXY, route, body)[0] for route, body in bodies.items()} == {401}
    assert ask(user, "settings", b"{}", Origin="http://other.invalid")[0] == 403
    assert ask(user, "health")[1]["ok"] and ask(user, "status")[1]["counts"]["memories"] == 4
    assert {
        ask(user, "settings", body)[0] for body in (b"[", b'{"settings": 1}', b'{"settings": {"x": 1}}')
    } == {400}
