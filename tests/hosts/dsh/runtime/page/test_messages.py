"""What DSH's window says when things go wrong, and in a chat that is new."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.browser import row
from tests.support.model import Reply

pytestmark = pytest.mark.host

CONTRAST = """element => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d')
  function luminanceOver(colour) {
    canvas.fillStyle = colour
    canvas.fillRect(0, 0, 1, 1)
    const linear = value => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(value => linear(value / 255))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
  }
  const layers = []
  for (let each = element; each; each = each.parentElement) layers.unshift(getComputedStyle(each).backgroundColor)
  const behind = ['white', ...layers].map(luminanceOver).at(-1)
  const text = luminanceOver(getComputedStyle(element).color)
  return (Math.max(text, behind) + 0.05) / (Math.min(text, behind) + 0.05)
}"""


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def test_the_card_says_why_the_provider_refuses_and_turns_green_again(web, open_page, store):
    store.configure({"extraction": "every-turn", "debounce_seconds": 0, "retry_seconds": 0.1})
    page = open_page()
    session = web.session()
    for status, text, sentence in [
        (402, "Insufficient Balance", "the balance is empty; top it up"),
        (401, "Authentication Fails", "does not accept the API key"),
        (429, "Rate Limit Reached", "rate limit was reached"),
    ]:
        web.model.background = lambda request, text=text, status=status: Reply(text, status=status)
        web.say(session, f"I keep {status} bees on the roof.")
        expect(page.locator(".vm-verdict")).to_contain_text(sentence)
        expect(page.locator(".vm-works")).to_have_count(0)
    web.model.background = lambda request: Reply("{}")
    web.say(session, "I have topped it up.")
    expect(page.locator(".vm-works")).to_contain_text("Memory is working")


def test_a_failed_request_is_told_in_plain_words_that_can_be_read_in_both_themes(open_page):
    page = open_page()
    row(page, "花生").get_by_role("button", name="Forget").click()
    expect(page.locator(".vm-danger").first).to_be_visible()
    page.context.set_offline(True)
    expect(page.locator(".vm-verdict")).to_contain_text("DSH cannot be reached")
    page.context.set_offline(False)

    def require_contrast(selector):
        for theme in ("dark", "light"):
            before = page.locator(".vm").evaluate("page => getComputedStyle(page).color")
            page.emulate_media(color_scheme=theme)
            expect(page.locator(".vm")).not_to_have_css("color", before)
            print("CONTRAST", selector, theme, page.locator(selector).first.evaluate(CONTRAST))
            assert page.locator(selector).first.evaluate(CONTRAST) >= 4.5

    require_contrast(".vm-danger")
    page.locator(".vm-danger").first.hover()
    require_contrast(".vm-danger")
    page.context.clear_cookies()
    page.get_by_label("Search memories").fill("short")
    expect(page.locator(".vm-error").first).to_contain_text("login to DSH has expired")
    require_contrast(".vm-error")


def test_a_command_shows_its_reply_in_a_new_chat(web, open_page):
    web.probe("workspace", cwd=str(web.work))
    page = open_page("zh-CN")
    page.keyboard.press("Escape")
    page.wait_for_timeout(2000)
    photograph(page, "before")
    page.set_default_timeout(10000)
    page.get_by_role("textbox").last.click()
    page.keyboard.type("/vault status", delay=50)
    page.keyboard.press("Enter")
    page.wait_for_timeout(3000)
    photograph(page, "new-chat")
    expect(page.get_by_text("Memory is working").first).to_be_visible(timeout=5000)
    assert web.model.turns == []
