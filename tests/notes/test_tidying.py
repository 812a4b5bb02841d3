"""What Obsidian and its plugins do to a note is no edit."""

import re
from urllib.parse import quote

import pytest

import vaultmem
from tests.support.helpers import replace_in, talk
from tests.support.local import memory
from tests.support.windows import IS_WINE

TEXT = "用户用pnpm管理依赖。"


def as_markdown_links(text):
    return re.sub(
        r"\[\[(.*?)(#\^\w+)?\]\]", lambda link: f"[{link[1][-5:]}]({quote(link[1])}.md{link[2] or ''})", text
    )


@pytest.mark.parametrize(
    "tidy",
    [
        lambda text: text.replace(f"\n{TEXT}", f"\n{TEXT} #工具"),
        lambda text: text + "\n#tools #work/js\n",
        lambda text: text.replace(f"\n{TEXT}", f"\n\n# M-001 依赖\n\n{TEXT}  "),
        lambda text: text.replace(f"\n{TEXT}", f"\n# 依赖\n{TEXT}"),
        lambda text: text.replace(f"\n{TEXT}", "\n用户用 pnpm 管理依赖。"),
        as_markdown_links,
    ],
)
def test_a_tidied_memory_keeps_its_text_and_its_source(chat, vm, vault, engine, tidy):
    chat.say("我用pnpm").learn(memories=[memory(TEXT, "我用pnpm")])
    chat.say("hi")
    file = vault / vm.read("M-001").path
    file.write_bytes(tidy(file.read_text(encoding="utf-8")).encode())
    engine.root.announce([""])
    record = vm.read("M-001")
    assert (record.text.replace(" ", ""), record.sources[0].text) == (TEXT, "我用pnpm")
    assert vm.why("M-001").strength == 0.6 and not chat.say("hi").tail


def test_trimmed_spaces_leave_a_transcript_sound(store, vault, run):
    (message,) = talk(store, "first line  \nsecond line ")
    file = vault / message.path
    file.write_bytes(re.sub(rb" +\n", b"\n", file.read_bytes()))
    assert "sound" in run("doctor").stdout


def test_a_changed_word_is_still_an_edit(store, vault, run):
    (message,) = talk(store, "first line  \nsecond line ")
    replace_in(vault / message.path, "> second", "> third")
    assert "edited after" in run("doctor", status=2).stdout


@pytest.mark.skipif(IS_WINE, reason="Wine 8 makes no symbolic links")
def test_links_name_a_linked_vault_as_obsidian_does(vm, vault, tmp_path):
    vm.remember("Keeps bees.")
    (tmp_path / "Notes").symlink_to(vault, target_is_directory=True)
    with vaultmem.open(tmp_path / "Notes") as linked:
        assert "vault=Notes&" in linked.read("M-001").uri
