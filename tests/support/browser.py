"""Chromium, on DSH's web profile."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.helpers import program

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-sync",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
WAY_IN = {
    "en-US": ("Continue", "Account menu", "Settings", "Memory"),
    "zh-CN": ("继续", "账号菜单", "设置", "记忆"),
}
expect.set_options(timeout=60_000)


@contextmanager
def browsing(web):
    """Give a function that opens our settings page. A script's error fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)

        def open_settings(locale="en-US", colours="light"):
            page = browser.new_page(
                locale=locale, color_scheme=colours, viewport={"width": 1100, "height": 860}
            )
            page.set_default_timeout(120_000)  # DSH's own page is slow to load on a busy machine
            page.on("pageerror", lambda error: errors.append(error.message))
            page.goto(web.login_url)
            page.get_by_role("button", name=WAY_IN[locale][0]).click()
            open_dialog(page, locale)
            return page

        errors = []
        yield open_settings
        browser.close()
        assert errors == []


def open_dialog(page, locale="en-US"):
    _, menu, settings, ours = WAY_IN[locale]
    page.get_by_role("button", name=menu).click()
    page.get_by_role("menuitem", name=settings).click()
    page.get_by_role("dialog").get_by_role("button", name=ours, exact=True).click()


def row(page, text):
    return page.locator(".vm-memory", has_text=text)


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).blur()
