"""The settings page, in Chromium against the real web profile. With SCREENSHOTS=DIR it saves pictures."""

import json
import os
import shutil
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.dsh import WITHOUT_PROXY
from tests.support.helpers import contents, talk, target_of
from tests.support.web_repair import repair_web_ui
from vaultmem.companion import persona
from vaultmem.notes import memories

pytestmark = pytest.mark.host

OFFLINE = [
    *(
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-sync",
    ),
    *(
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ),
]
WAY_IN = {
    "en-US": ("Continue", "Account menu", "Settings", "Memory"),
    "zh-CN": ("继续", "账号菜单", "设置", "记忆"),
}
expect.set_options(timeout=20_000)


@pytest.fixture
def web(make_dsh, store):
    said = talk(
        store,
        "Keep replies short, please. No customer-service tone.",
        "Will do.",
        "我对花生过敏，推荐菜谱别带花生",
    )
    memories.add(
        store,
        "The user wants short replies, with no customer-service tone.",
        "preference",
        sources=[said[0].link],
    )
    memories.add(store, "用户对花生过敏。", sources=[said[2].link])
    dsh = make_dsh("web")
    repair_web_ui(dsh.profile_folder)
    return dsh.start()


@pytest.fixture
def open_page(request):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    web = request.getfixturevalue("web")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)

        def open_settings(locale, colours):
            page = browser.new_page(
                locale=locale, color_scheme=colours, viewport={"width": 1100, "height": 860}
            )
            page.on("pageerror", lambda error: errors.append(error.message))
            notice, menu, settings, ours = WAY_IN[locale]
            page.goto(web.login_url)
            page.get_by_role("button", name=notice).click()
            page.get_by_role("button", name=menu).click()
            page.get_by_role("menuitem", name=settings).click()
            page.get_by_role("dialog").get_by_text(ours, exact=True).click()
            return page

        errors = []
        yield open_settings
        browser.close()
        assert errors == []


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.get_by_role("dialog").screenshot(path=f"{folder}/{name}.png")


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).blur()


def test_looking_saving_refusing_and_resetting(web, open_page, store, vault, look_again):
    session = web.session()
    web.say(session, "hello")
    page = open_page("en-US", "light")
    expect(page.locator(".vm-panel")).to_contain_text("1 open, 2 recorded")
    expect(page.locator(".vm-panel")).to_contain_text("Arrived")
    expect(page.locator(".vm-memories li")).to_have_count(2)
    photograph(page, "settings")

    memories.add(store, "<img src=x onerror=alert(1)> markup")
    page.get_by_label("Search memories").fill("markup")
    expect(page.locator(".vm-memories")).to_contain_text("<img src=x")
    page.get_by_label("Search memories").fill("花生")
    expect(page.locator(".vm-memories")).to_contain_text("推荐菜谱别带花生")
    assert (
        vault / target_of(page.get_by_role("link", name="Open in Obsidian").get_attribute("href"))[0]
    ).exists()

    page.locator("summary", has_text="Compaction").click()
    before = contents(vault)
    enter(page, "Ratio", "7")
    expect(page.get_by_role("alert")).to_have_text("Enter a number from 0.01 to 0.8.")
    photograph(page, "refused")
    assert contents(vault) == before
    enter(page, "Ratio", "0.3")
    page.get_by_label("Auto handover").click()
    expect(page.get_by_label("Auto handover", exact=True)).not_to_be_checked()
    assert (look_again().settings.ratio, store.settings.auto_handover) == (0.3, False)
    page.get_by_role("button", name="Reset: Ratio").click()
    expect(page.get_by_label("Ratio", exact=True)).to_have_value("0.16")
    for _ in range(2):
        page.get_by_role("button", name="Reset all settings").click()
    expect(page.get_by_label("Auto handover", exact=True)).to_be_checked()

    page.locator("summary", has_text="Persona").click()
    enter(page, "Name", "Skiff")
    expect(page.get_by_role("button", name="Reset: Name")).to_be_visible()
    web.say(session, "who are you?")
    assert "Name: Skiff" in web.model.turns[-1].system


def test_in_chinese_and_dark_a_card_is_split_and_the_vault_moved(web, open_page, tmp_path, look_again):
    web.say(web.session(), "你好")
    page = open_page("zh-CN", "dark")
    expect(page.locator(".vm-memories")).to_contain_text("在 Obsidian 中打开")
    photograph(page, "settings-zh")
    page.locator("summary", has_text="人设").click()
    page.get_by_label("角色卡").fill("名字：小舟\n性格：安静，爱看海\n年龄：三岁")
    page.get_by_role("button", name="拆分粘贴的角色卡").click()
    expect(page.get_by_label("底色", exact=True)).to_have_value("安静，爱看海")
    photograph(page, "persona-zh")
    assert persona.read(look_again())["name"] == "小舟"

    page.locator("summary", has_text="仓库").click()
    for path, role, outcome in (
        ("relative", "alert", "完整路径"),
        (tmp_path / "新仓库", "status", "已复制、校验并切换"),
    ):
        page.get_by_label("仓库文件夹").fill(str(path))
        page.get_by_role("button", name="迁移到这里").click()
        expect(page.get_by_role(role).filter(has_text=outcome)).to_be_visible()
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
    assert {ask(WITHOUT_PROXY, route)[0] for route in ("health", "status", "settings", "memories")} == {401}
    assert ask(user, "settings", b"{}", Origin="http://other.invalid")[0] == 403
    assert ask(user, "health")[1]["ok"] and ask(user, "status")[1]["counts"]["memories"] == 2
    assert {
        ask(user, "settings", body)[0] for body in (b"[", b'{"settings": 1}', b'{"settings": {"x": 1}}')
    } == {400}
