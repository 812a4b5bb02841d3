"""Slips on the Persona and Settings tabs lose nothing. With SCREENSHOTS=DIR it saves pictures."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.browser import enter, tab
from vaultmem.companion import persona

pytestmark = pytest.mark.host


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.get_by_role("dialog").screenshot(path=f"{folder}/{name}.png")


def button(page, name):
    return page.locator(".vm").get_by_role("button", name=name, exact=True)


def test_settings_follow_changes_and_resetting_them_all_is_undone(open_page, store, look_again, tmp_path):
    page = open_page()
    tab(page, "Settings")
    folders = page.get_by_label("Companion folders", exact=True)
    store.configure({"bound_directories": ["/first"]})
    expect(folders).to_have_value("/first")

    folders.fill("/first\n/typed")
    store.configure({"bound_directories": ["/first", "/bound"]})
    folders.blur()
    expect(page.locator(".vm").get_by_role("alert")).to_contain_text("“Companion folders” was changed")
    expect(page.get_by_text("It was changed elsewhere to")).to_contain_text("/bound")
    expect(folders).to_have_value("/first\n/typed")
    photograph(page, "refused")
    button(page, "Discard my text").click()
    expect(folders).to_have_value("/first\n/bound")

    enter(page, "Daily limit for learning", "2,000,000")
    expect(page.locator(".vm-outcome")).to_contain_text("Daily limit for learning")
    page.get_by_text("Advanced", exact=True).click()
    button(page, "Reset all settings").dblclick()
    expect(page.locator(".vm").get_by_role("alert")).to_contain_text("Companion folders (/first, /bound)")
    photograph(page, "reset-all")
    button(page, "Cancel").click()
    expect(button(page, "Reset all settings")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(folders).to_have_value("")
    button(page, "Undo").click()
    expect(folders).to_have_value("/first\n/bound")
    assert look_again().settings.daily_tokens == 2_000_000

    page.get_by_label("Vault folder").fill(str(tmp_path / "moved"))
    page.keyboard.press("Enter")
    expect(page.locator(".vm-status")).to_contain_text(str(tmp_path / "moved"))
    expect(page.get_by_text("Only the memory was copied")).to_be_in_viewport(ratio=1)


def test_in_chinese_a_persona_field_comes_back_after_reset_and_after_a_card(open_page, store, look_again):
    page = open_page("zh-CN")
    tab(page, "人设")
    field = page.get_by_label("底色", exact=True)
    field.fill("安静，爱看海")
    persona.write(store, {"temperament": "在别处写的"})
    field.blur()
    expect(page.get_by_text("已在别处改为：在别处写的")).to_be_visible()
    photograph(page, "refused-zh")
    button(page, "用我输入的替换").click()
    expect(page.locator(".vm-outcome")).to_contain_text("已修改：底色")

    button(page, "重置: 底色").click()
    expect(page.locator(".vm-outcome")).to_contain_text("安静，爱看海")
    expect(field).to_have_value("")
    button(page, "撤销").click()
    expect(field).to_have_value("安静，爱看海")

    page.get_by_label("角色卡").fill("名字：小舟\n性格：吵闹\n年龄：三岁")
    button(page, "拆分粘贴的角色卡").click()
    expect(page.locator(".vm-outcome")).to_contain_text("被替换：底色")
    expect(button(page, "拆分粘贴的角色卡")).to_be_focused()
    photograph(page, "split-zh")
    button(page, "撤销").click()
    expect(field).to_have_value("安静，爱看海")
    assert persona.read(look_again())["name"] == ""
