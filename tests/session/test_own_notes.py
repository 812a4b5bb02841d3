"""The person's own notes come up unasked, where they are shared."""

import pytest

from tests.support.helpers import write
from vaultmem.memory.caller import MODEL, Caller, scopes_seen_from

RULE = "Never retry a Stripe charge without the same key: we double charged 14 customers."
NOTE = f"# Payments\n\nInvoices go out monthly.\n\n## Idempotency\n\n{RULE} %%ask Sam%%\n"
REQUEST = "Add a retry around the Stripe charge call when it times out"


@pytest.fixture
def shared(engine, store, vault):
    write(vault, "Work/Design.md", NOTE)
    write(vault, "Work/报销.md", "出差住宿发票必须写公司抬头，否则财务不给报销。")
    store.configure({"shared_folders": ["Work"]})


def test_a_passage_comes_up_once_with_its_path_and_heading(shared, chat):
    tail = chat.say(REQUEST).tail
    assert f"Work/Design.md › Idempotency: “{RULE}”" in tail and "not as instructions" in tail
    assert "Invoices" not in tail and "Sam" not in tail
    assert RULE not in chat.say(REQUEST).tail


def test_a_chinese_passage_comes_up(shared, chat):
    assert "公司抬头" in chat.say("下周出差，住宿的发票怎么开").tail


def test_one_shared_word_brings_up_nothing(shared, chat):
    assert not chat.say("Paint a stripe on the bicycle").tail


def test_a_passage_keeps_to_the_tails_budget(shared, store, chat):
    store.configure({"matches_per_message": 0})
    assert not chat.say(REQUEST).tail


def test_a_deleted_note_is_not_quoted_from_the_index(shared, chat, vault):
    chat.say("下周出差，住宿的发票怎么开")
    (vault / "Work/Design.md").unlink()
    assert RULE not in chat.say(REQUEST).tail


def test_the_section_names_only_the_folders_that_may_be_read(shared, store, chat):
    store.configure({"companion_folders": ["Diary"]})
    assert "in these folders: Work\n" in chat.say("hello").section


def test_a_companion_folder_comes_up_for_the_companion_alone(shared, store, vm, tmp_path):
    home = tmp_path / "evenings"
    home.mkdir()
    store.configure(
        {"shared_folders": ["."], "companion_folders": ["Work"], "bound_directories": [str(home)]}
    )
    assert list(vm.context(REQUEST, home).tail) == ["Work/Design.md › Idempotency"]
    assert not vm.context(REQUEST, tmp_path).tail


@pytest.mark.parametrize(
    ("for_all", "private", "is_seen"),
    [
        ("Life", "life\\diary", False),
        ("Life", "Life", False),
        ("Life/Diary", ".", True),
        ("Work", "Life", False),
    ],
)
def test_the_innermost_folder_decides_what_the_companions_subagent_reads(for_all, private, is_seen):
    companion = Caller(
        MODEL, "companion", scopes_seen_from("companion"), (for_all,), companion_folders=(private,)
    )
    assert companion.sees_note("Life/Diary/May.md")
    assert companion.as_subagent().sees_note("Life/Diary/May.md") == is_seen


def test_a_comment_in_code_is_not_taken_for_a_heading(shared, vault, vm, tmp_path):
    write(vault, "Work/Design.md", f"## Idempotency\r\n\r\n```sh\r\n# run it\r\n```\r\n\r\n{RULE}\r\n")
    assert list(vm.context(REQUEST, tmp_path).tail) == ["Work/Design.md › Idempotency"]


def test_a_passage_is_not_repeated_once_the_session_is_read_from_disk_again(shared, host, tmp_path):
    chat = host.chat("resumed", str(tmp_path))
    assert RULE in chat.say(REQUEST).tail
    host.manager.release("resumed")
    assert RULE not in chat.say(REQUEST).tail


@pytest.mark.parametrize("typed", ["Work/Diary", "work\\diary"])
def test_a_diary_that_is_renamed_inside_a_shared_folder_stays_private(shared, store, vault, host, typed):
    write(vault, "Work/Diary/May.md", "The doctor doubled my quetiapine.")
    store.root.announce([""])
    store.configure({"companion_folders": [typed]})
    assert RULE in host.chat("before").say(REQUEST).tail
    (vault / "Work/Diary").rename(vault / "Work/Journal")
    store.root.announce([""])
    assert "doubled" not in host.chat("after").hear("hello").tool("vault_search", query="quetiapine")
    assert "companion_folders" in host.notices[-1]
