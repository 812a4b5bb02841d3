"""Slips on the settings page: double clicks, failed requests, and edits made elsewhere meanwhile."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.browser import row, tab
from vaultmem.memory import lifecycle
from vaultmem.notes import memories

pytestmark = pytest.mark.host


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def test_a_double_click_acts_once_and_every_step_can_be_taken_back(open_page, store, look_again):
    for text in ("The cat is called Miso.", "The dog is called Bo."):
        memories.add(store, text, origin=memories.LEARNED)
    page = open_page()
    outcome = page.locator(".vm-outcome")
    button(row(page, "dog"), "No longer applies").click()
    expect(row(page, "dog")).to_have_count(0)
    button(row(page, "cat"), "No longer applies").hover()
    page.mouse.down(click_count=2)  # the second click, after the list has redrawn
    page.mouse.up(click_count=2)

    tab(page, "Recent")
    page.route("**/api/vaultmem/undo*", lambda route: route.abort(), times=1)
    button(outcome, "Undo").click()
    expect(outcome.get_by_role("alert")).to_be_visible()
    button(outcome, "Undo").focus()
    page.keyboard.down("Enter")
    expect(outcome).to_contain_text("Undone. In use again: “The dog is called Bo.”")
    page.keyboard.down("Enter")  # it is still held
    page.keyboard.up("Enter")

    expect(row(page, "dog")).to_be_visible()
    button(row(page, "cat"), "Undo").dblclick(delay=100)
    expect(outcome).to_contain_text("Removed: “The cat is called Miso.”")
    button(outcome, "Undo").click()
    expect(outcome).to_contain_text("The undo is taken back.")
    expect(row(page, "cat")).to_be_visible()
    assert all(each.is_current for each in memories.everything(look_again()))

    tab(page, "Memories")
    button(row(page, "XLSX"), "Mark done").click()
    page.get_by_label("Search memories").fill("M-3")
    expect(page.get_by_text("If that id exists, the filters above hide it.")).to_be_visible()
    expect(page.locator(".vm-memory")).to_have_count(0)
    page.get_by_label("State", exact=True).select_option("ended")
    button(row(page, "XLSX"), "Use again").click()
    expect(outcome).to_contain_text("In use again: Convert")


def test_what_changes_while_typing_is_shown_and_not_overwritten(open_page, store, vault):
    page = open_page("zh-CN")
    button(row(page, "花生"), "纠正").click()
    page.keyboard.type("还有芒果。")
    file = vault / memories.get(store, "M-002").note.path
    file.write_text(
        file.read_text("utf-8").replace("\n用户对花生过敏。", "\n用户对花生过敏。很严重。"), "utf-8"
    )
    expect(page.get_by_text("已在别处改为：")).to_contain_text("很严重")
    page.keyboard.press("Enter")
    expect(row(page, "花生").get_by_role("alert")).to_contain_text("没有保存")
    expect(button(page, "用我输入的替换")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("正确的内容")).to_have_value("用户对花生过敏。还有芒果。")
    if folder := os.environ.get("SCREENSHOTS"):
        page.get_by_role("dialog").screenshot(path=f"{folder}/stale-zh.png")
    button(page, "用我输入的替换").click()
    expect(page.locator(".vm-outcome")).to_contain_text("原为：用户对花生过敏。很严重。")

    button(row(page, "XLSX"), "纠正").click()
    page.keyboard.type(" Soon.")
    lifecycle.correct(store, memories.get(store, "M-003"), "Stream the CSV export.")
    replaced = row(page, "CSV")
    expect(replaced.get_by_label("正确的内容")).to_have_value("Convert the XLSX export to streaming. Soon.")
    if folder:
        page.get_by_role("dialog").screenshot(path=f"{folder}/replaced-zh.png")
    button(replaced, "取消").click()
    expect(button(replaced, "纠正")).to_be_focused()
