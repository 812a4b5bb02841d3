"""Slips on the settings page: double clicks, failed requests, and edits made elsewhere meanwhile."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_dialog, row, tab
from vaultmem.memory import lifecycle, subjects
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


def reopen(page):
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    open_dialog(page)
    expect(page.get_by_role("tablist")).to_be_visible()


def test_the_offer_to_undo_outlives_the_dialog_but_a_private_one_is_hidden(open_page, store):
    store.configure({"excluded_directories": ["/secret"]})
    page = open_page()
    outcome = page.locator(".vm-outcome")
    button(row(page, "花生"), "Make private").click()
    expect(outcome).to_contain_text("Work sessions can still find the message")
    reopen(page)
    expect(outcome).to_have_count(0)
    page.get_by_label("Show companion memories").check()
    button(outcome, "Undo").click()
    expect(row(page, "花生")).to_contain_text("Make private")

    tab(page, "Settings")
    folders = page.get_by_label("Folders never recorded", exact=True)
    folders.fill("")
    reopen(page)  # which saves the field
    expect(outcome).to_contain_text("(Before: /secret)")
    button(outcome, "Undo").click()
    expect(folders).to_have_value("/secret")


def test_on_a_subjects_page_typed_text_and_the_focus_are_kept(open_page, store):
    about = {"about": subjects.file_under(store, ["Mum"], "global")}
    added = memories.add(store, "Mum lives in Leeds.", extra=about)
    page = open_page()
    tab(page, "Subjects")
    page.get_by_label("Find a person or topic").fill("ｍｕ")
    button(page, "Mum").click()
    button(row(page, "Leeds"), "Correct").click()
    page.get_by_label("What it should say").fill("Mum lives by the sea.")
    lifecycle.correct(store, added, "Mum lives in York.")
    expect(row(page, "York").get_by_label("What it should say")).to_have_value("Mum lives by the sea.")
    button(page, "All people and topics").click()
    expect(page.get_by_label("Find a person or topic")).to_be_focused()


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
