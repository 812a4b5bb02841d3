"""Both ways of installing, from outside the checkout, with the real uv, pip and pnpm."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from deepseek_harness_runtime import bundled_runtime_path
from packaging.utils import canonicalize_name
from playwright.sync_api import expect
from uv import find_uv_bin

from tests.support.browser import browsing
from tests.support.dsh import Dsh, ending_of
from tests.support.helpers import PROJECT, contents, program, wait_for, write
from tests.support.model import call
from tests.support.web_repair import repair_web_ui
from tests.support.wheels import pack_wheels

pytestmark = pytest.mark.host

INSTALL_MS = 300_000
POLL_SECONDS = 0.3
TEA = call("vault_remember", text="用户只喝乌龙茶", kind="preference")


def check(*command, env=None, **options):
    env = os.environ | {"PYTHONUTF8": "1"} | (env or {})
    done = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", check=False, env=env, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    pack_wheels(folder)
    return folder


@pytest.fixture(autouse=True)
def offline(wheels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "PIP_NO_INDEX": 1,
        "PIP_COMPILE": 0,  # most of pip's time, and the engine imports little of what it would compile
        "PIP_FIND_LINKS": wheels,
        "UV_FIND_LINKS": wheels,
        "UV_CONFIG_FILE": write(tmp_path, "uv.toml", 'no-index = true\npython-downloads = "never"'),
        "UV_CACHE_DIR": tmp_path / "uv-cache",
        "UV_TOOL_DIR": tmp_path / "工具",
        "UV_TOOL_BIN_DIR": tmp_path / "bin",
        "npm_config_update_notifier": "false",
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def clone(tmp_path):
    """A git repository of the project as it is now."""
    folder = tmp_path / "clone"
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    check("git", "init", "-q", folder)
    check("git", "add", ".", cwd=folder)
    check(
        "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=folder
    )
    return folder


@pytest.fixture
def web(tmp_path, runtime_home):
    host = Dsh(tmp_path, runtime_home, "web")
    yield host
    host.close()


def dsh_plugin(web, *arguments):
    program("pnpm")
    env = web.env | {"PATH": os.environ["PATH"]}
    check(bundled_runtime_path(), "plugin", "--profile", "web", *arguments, env=env)
    repair_web_ui(web.profile_folder)


def offer_programs(web, **programs):
    """Put these programs on DSH's PATH, and nothing else."""
    folder = web.folder / "programs"
    folder.mkdir(exist_ok=True)
    for name, path in programs.items():
        (folder / name).symlink_to(Path(path).resolve())
    web.env["PATH"] = str(folder)


def set_up_from(page, vault):
    page.get_by_role("button", name="Set up memory").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_label("Folder of the vault").fill(str(vault), timeout=INSTALL_MS)
    page.get_by_role("button", name="Use this folder").click()
    expect(page.get_by_role("tab", name="Memories")).to_be_visible(timeout=INSTALL_MS)


def set_up_without_a_browser(web, vault):
    """Make the page's requests, for tests that are not about this part of the page."""
    state = web.ask_route("setup", {})
    deadline = time.monotonic() + INSTALL_MS / 1000
    while state["stage"] == "installing" and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        state = web.ask_route("setup")
    assert state == {"stage": "vault"}
    web.ask_route("setup-vault", {"vault": str(vault), "imports": []})
    # The page now asks for the memories, and so waits for the engine.
    assert web.ask_route("status")


def assert_remembers(dsh):
    dsh.say(dsh.session("a"), "我只喝乌龙茶", TEA)
    dsh.say(dsh.session("b"), "hello")
    assert "用户只喝乌龙茶" in dsh.model.turns[-1].system


@pytest.mark.parametrize("source", ["{}", "git+file://{}"])
def test_uv_and_setup_lead_to_a_session_that_remembers(source, clone, web, tmp_path):
    check(find_uv_bin(), "tool", "install", "--python", sys.executable, source.format(clone))
    shutil.rmtree(clone)
    vaultmem = tmp_path / "bin/vaultmem"
    check(vaultmem, "setup", "--yes", "--lang", "zh")

    assert_remembers(web.start())
    assert str(tmp_path / "工具") in web.engines()[0].cmdline()[0]
    web.stop()

    notes = contents(Path.home() / "Vault")
    check(vaultmem, "dsh", "uninstall", "--profile", "web")
    assert contents(Path.home() / "Vault") == notes
    assert "M-001" in {hit["id"] for hit in json.loads(check(vaultmem, "search", "乌龙", "--json"))}


def test_until_it_is_set_up_chats_go_on_and_nothing_is_installed(clone, web):
    dsh_plugin(web, "add", f"file:{clone}")
    offer_programs(web, uv=find_uv_bin())
    session = web.start().session()
    with browsing(web) as open_page:
        expect(open_page().locator(".vm button")).to_have_text(["Set up memory"])

    assert ending_of(web.say(session, "hello")) == "completed"
    assert "vault_" not in web.model.turns[-1].everything + str(web.model.turns[-1].tools)
    assert web.notices(session) == []
    assert "Settings → Memory" in web.command(session, "/vault status")
    assert not (web.profile_folder / "vaultmem").exists()


def test_a_package_from_git_is_set_up_with_python_and_removed_without_its_notes(clone, web, vault):
    dsh_plugin(web, "add", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    offer_programs(web, python3=sys.executable)
    state = {"memory": {"facts": [{"id": "M-004", "text": "用户养了一只鹦鹉"}]}}
    write(web.home, "whale-pal/desktop/state.json", json.dumps(state))
    with browsing(web.start()) as open_page:
        page = open_page()
        set_up_from(page, vault)
        expect(page.get_by_text("用户养了一只鹦鹉")).to_be_visible()

    assert_remembers(web)
    web.stop()
    notes = contents(vault)
    dsh_plugin(web, "remove", "dsh-vaultmem")
    assert contents(vault) == notes


def test_with_neither_uv_nor_python_the_page_says_how_to_get_uv(clone, web, vault):
    dsh_plugin(web, "add", f"file:{clone}")
    offer_programs(web)
    web.env["DSH_PRIMARY_RUNTIME"] = ""
    with browsing(web.start()) as open_page:
        page = open_page()
        page.get_by_role("button", name="Set up memory").click()
        expect(page.locator(".vm pre")).to_contain_text("uv/install")

        offer_programs(web, uv=find_uv_bin(), python3=sys.executable)
        set_up_from(page, vault)
    assert_remembers(web)


@pytest.fixture
def mirror(wheels, tmp_path):
    """The address of a package index that has these wheels."""
    for wheel in wheels.iterdir():
        project = canonicalize_name(wheel.name.partition("-")[0])
        write(tmp_path, f"mirror/{project}/index.html", f'<a href="{wheel.as_uri()}">{wheel.name}</a>')
    return (tmp_path / "mirror").as_uri()


@pytest.mark.parametrize("is_python_on_the_path", [True, False])
def test_a_mirror_that_only_pip_knows_is_used_though_uv_is_there(
    is_python_on_the_path, mirror, clone, web, vault, tmp_path, monkeypatch
):
    dsh_plugin(web, "add", f"file:{clone}")
    offer_programs(web, uv=find_uv_bin())
    for name in ("PIP_NO_INDEX", "PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.delenv(name)
    if is_python_on_the_path:
        offer_programs(web, python3=sys.executable)
        web.env["PIP_CONFIG_FILE"] = str(write(tmp_path, "pip.ini", f"[global]\nindex-url = {mirror}"))
    else:  # so uv makes the environment, with no pip in it
        (web.folder / "programs/python3.11").symlink_to(Path(sys.executable).resolve())
        web.env |= {"DSH_PRIMARY_RUNTIME": "", "PIP_INDEX_URL": mirror}
    set_up_without_a_browser(web.start(), vault)
    assert_remembers(web)


def test_a_failed_download_is_shown_and_can_be_tried_again(clone, web, tmp_path):
    dsh_plugin(web, "add", f"file:{clone}")
    offer_programs(web, uv=find_uv_bin(), python3=sys.executable)
    web.env["UV_FIND_LINKS"] = str(web.work)
    with browsing(web.start()) as open_page:
        page = open_page("zh-CN")
        page.get_by_role("button", name="开始设置").click()
        expect(page.locator(".vm pre")).to_contain_text("hatchling", timeout=INSTALL_MS)
        expect(page.get_by_role("button", name="开始设置")).to_be_visible()


@pytest.fixture
def ready(clone, web, vault):
    """A package that has been set up, in a DSH that has then been stopped."""
    dsh_plugin(web, "add", f"file:{clone}")
    offer_programs(web, uv=find_uv_bin(), python3=sys.executable)
    set_up_without_a_browser(web.start(), vault)
    web.stop()
    return web


def test_an_upgraded_package_brings_its_engine_up_to_date(ready, clone):
    section = clone / "templates/en/prompts/section.md.j2"
    newer = "Wording of the newer release.\n" + section.read_text(encoding="utf-8")
    section.unlink()  # pnpm has linked to it
    section.write_text(newer, encoding="utf-8")
    dsh_plugin(ready, "remove", "dsh-vaultmem")
    dsh_plugin(ready, "add", f"file:{clone}")

    session = ready.start().session()
    wait_for(lambda: not ready.command(session, "/vault status").startswith("error"), INSTALL_MS / 1000)
    ready.say(session, "hello")
    assert "Wording of the newer release." in ready.model.turns[-1].system


def test_a_broken_engine_is_installed_again_from_the_page(ready):
    next(ready.profile_folder.glob("vaultmem/engine/lib/*/site-packages/msgspec/_core*")).unlink()
    with browsing(ready.start()) as open_page:
        page = open_page()
        page.get_by_role("button", name="Install the engine again").click()
        expect(page.get_by_role("tab", name="Memories")).to_be_visible(timeout=INSTALL_MS)
    assert_remembers(ready)


def test_a_vault_that_was_renamed_is_chosen_again_on_the_page(ready, vault):
    renamed = vault.rename(vault.with_name("renamed"))
    with browsing(ready.start()) as open_page:
        page = open_page()
        page.get_by_role("button", name="Choose another vault").click()
        page.get_by_label("Folder of the vault").fill(str(renamed))
        page.get_by_role("button", name="Use this folder").click()
        expect(page.get_by_role("tab", name="Memories")).to_be_visible()
    assert_remembers(ready)
    assert list(renamed.rglob("M-001*")) and not vault.exists()
