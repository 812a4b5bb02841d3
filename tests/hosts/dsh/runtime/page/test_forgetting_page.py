"""Forgetting a memory in the browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import row, tab
from tests.support.helpers import contents, talk
from vaultmem.notes import memories

pytestmark = pytest.mark.host


def test_a_memory_goes_with_its_old_version_and_the_ticked_others_stay(store, vault, open_page):
    said = [talk(store, "我的猫叫团子，办公室在望京，我有哮喘", "记下了。")[0].link]
    for text in ("猫叫团子。", "办公室在望京。", "用户有哮喘。"):
        memories.add(store, text, sources=said)
    page = open_page("zh-CN")
    tab(page, "记忆")
    row(page, "猫叫团子。").get_by_role("button", name="纠正", exact=True).click()
    page.get_by_label("正确的内容").fill("猫叫汤圆。" + "它很黏人，" * 14)  # makes the bar with Undo tall
    page.keyboard.press("Enter")
    expect(row(page, "M-005")).to_have_count(0)
    expect(row(page, "猫叫汤圆")).to_contain_text("我的猫叫团子")

    row(page, "猫叫汤圆").get_by_role("button", name="遗忘", exact=True).click()
    expect(page.get_by_label("保留“办公室在望京。”")).to_be_checked()
    confirm = page.get_by_role("button", name="永久遗忘")
    expect(confirm).to_be_in_viewport(ratio=1)
    box = confirm.bounding_box()
    assert box["y"] + box["height"] <= page.locator(".vm-outcome").bounding_box()["y"]
    expect(page.locator(".vm-preview")).not_to_contain_text(re.compile(r"[A-Z]-\d|#"))
    page.get_by_label("保留“用户有哮喘。”").uncheck()
    expect(confirm).to_be_enabled()
    confirm.click()

    expect(page.locator(".vm-outcome p")).to_have_text("已遗忘。")
    stored = b"".join(contents(vault).values()).decode()
    assert [word for word in ("团子", "汤圆", "望京", "哮喘") if word in stored] == ["望京"]
