"""The exports of DeepSeek, ChatGPT and Claude."""

import json
import random
import re
import struct
import zipfile
from contextlib import contextmanager
from datetime import timedelta

import pytest

from tests.support.exports import (
    add_node,
    chatgpt,
    chatgpt_message,
    claude,
    deepseek,
    deepseek_message,
    deepseek_session,
    zipped,
)
from tests.support.helpers import START, contents, replace_in, write
from vaultmem.errors import InputError, StorageError
from vaultmem.importers import chat
from vaultmem.importers.exports import files, items
from vaultmem.maintenance import undo_log
from vaultmem.memory.caller import OWNER
from vaultmem.notes import transcripts
from vaultmem.notes.times import UNKNOWN
from vaultmem.operations import importing
from vaultmem.storage import files as disk

every_service = pytest.mark.parametrize("service", [deepseek, deepseek_session, chatgpt, claude])
ACCOUNT = {
    "user.json": {"id": "u1", "email": "mo@example.com"},
    "users.json": [{"uuid": "u1", "full_name": "Mo"}],
    "shared_conversations.json": [{"id": "s1", "conversation_id": "a", "title": "Shared"}],
    "chat.html": "<html>unspoken</html>",
    "file-1.png": b"\x89PNG\xff\xfe",
    "__MACOSX/._conversations.json": b"\0\5\x16\7",
}


@pytest.fixture
def export(tmp_path):
    return lambda *conversations: write(tmp_path, "download", json.dumps(conversations))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(chat, "BATCH_CONVERSATIONS", 2)


def said(store):
    return [[m.text for m in transcripts.read(store, each.id)] for each in transcripts.sessions(store)]


def transcripts_in(vault):
    return {path: content for path, content in contents(vault).items() if "/Sessions/" in path}


@every_service
def test_a_conversation_keeps_its_title_roles_and_times_and_no_reasoning(service, vm, store, export):
    vm.import_chat(export(service("a", "渡轮几点开？", "Nine.")))
    messages = transcripts.read(store, "S-001")
    assert [(m.role, m.text, m.time) for m in messages] == [
        ("user", "渡轮几点开？", START),
        ("assistant", "Nine.", START + timedelta(minutes=1)),
    ]
    assert messages[0].path.endswith("S-001 Ferry plans.md") and vm.search("渡轮")[0].id == "S-001.1"


@pytest.mark.parametrize("wrapper", ["", "导出 2026/"])
@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_split_export_comes_in_without_its_account_files(wrapper, is_zipped, vm, store, tmp_path):
    members = {f"{name}.dat": [chatgpt(name, name)] for name in ("one", "two")} | ACCOUNT
    given = zipped(tmp_path / "download", {wrapper + name: each for name, each in members.items()})
    if not is_zipped:
        with zipfile.ZipFile(given) as archive:
            archive.extractall(given := tmp_path / "unpacked")
    done = vm.import_chat(given)
    assert said(store) == [["one"], ["two"]] and done.skipped == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shape", [lambda one: [one], lambda one: one])
def test_a_file_that_was_saved_again_is_read_the_same(encoding, shape, vm, store, tmp_path):
    text = json.dumps(shape(deepseek("a", "渡轮 😀")), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    vm.import_chat(write(tmp_path, "saved.txt", text.encode(encoding)))
    assert said(store) == [["渡轮 😀"]]


def test_the_branch_is_the_current_one_even_if_another_is_newer(vm, store, export):
    talk = chatgpt("a", "question", "kept")
    add_node(talk["mapping"], "again", "1", chatgpt_message(9, "regenerated"))
    vm.import_chat(export(talk))
    assert said(store) == [["question", "kept"]]


@pytest.mark.parametrize("missing", ["children", "parent"])
def test_without_a_current_node_the_newest_leaf_is_taken(missing, vm, store, export):
    talk = deepseek("a", "question", "first", "more", "and more")
    add_node(talk["mapping"], "again", "1", deepseek_message(9, "regenerated"))
    talk["mapping"] = dict(reversed(talk["mapping"].items()))
    for node in talk["mapping"].values():
        del node[missing]
    vm.import_chat(export(talk))
    assert said(store) == [["question", "regenerated"]]


def test_claudes_branches_are_followed_where_it_names_parents(vm, store, export):
    talk = claude("a", "typo", "answer", "edited", "new answer")
    for message, parent in zip(talk["chat_messages"], ["0000", "a-0", "0000", "a-2"], strict=True):
        message["parent_message_uuid"] = parent
    vm.import_chat(export(talk))
    assert said(store) == [["edited", "new answer"]]


def test_claudes_flat_text_is_used_where_it_has_no_blocks(vm, store, export):
    talk = claude("a", "x", "answer")
    talk["chat_messages"][0] |= {"content": None, "text": "flat"}
    del talk["chat_messages"][1]["content"][1]
    vm.import_chat(export(talk))
    assert [text.strip() for text in said(store)[0]] == ["flat", "answer"]


@pytest.mark.parametrize(
    "hidden",
    [
        {"author": {"role": "system"}},
        {"author": {"role": "tool"}},
        {"author": None},
        {"content": None},
        {"recipient": "bio"},
        {"channel": "analysis"},
        {"metadata": {"is_visually_hidden_from_conversation": True}},
        *(
            {"content": {"content_type": kind, "parts": ["unspoken"]}}
            for kind in ("thoughts", "reasoning_recap", "user_editable_context")
        ),
    ],
)
def test_what_chatgpt_did_not_show_stays_out(hidden, vm, store, export):
    talk = chatgpt("a", "question", "unspoken", "thanks")
    talk["mapping"]["2"]["message"] |= hidden
    vm.import_chat(export(talk))
    assert said(store) == [["question", "thanks"]]


def test_pictures_and_citation_marks_go_and_speech_stays(vm, store, export):
    talk = chatgpt("a", "x", "Nine.\ue200cite\ue202turn0search1\ue201")
    parts = [{"asset_pointer": "file-1"}, "Look", {"content_type": "audio_transcription", "text": "here"}]
    talk["mapping"]["1"]["message"]["content"] = {"content_type": "multimodal_text", "parts": parts}
    vm.import_chat(export(talk))
    assert said(store) == [["Look\n\nhere", "Nine."]]


def test_deepseeks_citation_marks_go_unless_the_user_typed_them(vm, store, export):
    vm.import_chat(export(deepseek("a", "What is [citation:1]?", "九点[citation:1][citation:12]。")))
    assert said(store) == [["What is [citation:1]?", "九点。"]]


def test_only_an_import_that_added_something_says_how_to_learn_from_it(run, engine, export):
    file = export(deepseek("a", "one", "two"))
    printed = [run("import", "chat", file, *options).stdout for options in (["--preview"], [], [])]
    assert ["/vault learn all" in each for each in printed] == [False, True, False]


def test_a_message_without_a_time_takes_the_nearest_before_it(vm, store, export):
    timed, timeless = chatgpt("a", "one", "two", "three"), chatgpt("b", "one") | {"create_time": None}
    for talk, name in ((timed, "1"), (timed, "3"), (timeless, "1")):
        talk["mapping"][name]["message"] |= {"create_time": None, "metadata": None}
    vm.import_chat(export(timed, timeless))
    times = [m.time for name in ("S-001", "S-002") for m in transcripts.read(store, name)]
    assert times == [START, *[START + timedelta(minutes=1)] * 2, UNKNOWN]


def circular():
    talk = chatgpt("b", "one", "two", title="Bad one")
    talk["mapping"]["1"]["parent"] = "2"
    return talk


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (circular(), "“Bad one” .* circle"),
        (circular() | {"current_node": None, "mapping": {"1": {"parent": "1"}}}, "“Bad one” .* circle"),
        ({"title": "Bad one", "mapping": "oops"}, "“Bad one” .* mapping is not in a form"),
        ({"uuid": "b-17", "chat_messages": []}, "“b-17” .* no text"),
        ({"title": "Bad one"}, "“Bad one” .* no text"),
        (None, "Number 1 .* not a conversation"),
        (claude("b", "x" * 6000, title="Bad one"), "“Bad one” .* over"),
    ],
)
def test_a_bad_conversation_is_named_and_the_rest_come_in(bad, reason, run, store, export, monkeypatch):
    monkeypatch.setattr(items, "MAX_ITEM_SIZE", 5000)
    printed = run("import", "chat", export(bad, chatgpt("a", "good"))).stdout
    assert "Imported 1 message" in printed and re.search(reason, printed), printed


def test_a_file_that_is_cut_short_keeps_what_came_before_and_the_other_files(vm, store, tmp_path):
    cut = json.dumps([chatgpt("a", "before"), chatgpt("b", "lost")])[:-40]
    members = {"conversations-0.json": cut, "conversations-1.json": [chatgpt("c", "after")]}
    done = vm.import_chat(zipped(tmp_path / "x.zip", members))
    assert said(store) == [["before"], ["after"]] and "conversations-0.json is damaged" in done.reasons[0]


def test_a_broken_attachment_is_not_said_to_cost_a_conversation(vm, store, tmp_path):
    members = {"conversations.json": [chatgpt("a", "kept")], "file-1.json": '{"port": 80,, }'}
    [reason] = vm.import_chat(zipped(tmp_path / "x.zip", members)).reasons
    assert said(store) == [["kept"]]
    assert "file-1.json" in reason and "no harm if it is an attachment; otherwise download" in reason


def test_a_member_that_fails_its_checksum_is_called_damaged_whatever_its_name(vm, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "x.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([chatgpt("a", "kept")]))
        archive.writestr("part2.json", json.dumps([chatgpt("b", "lost")]))
    file.write_bytes(file.read_bytes().replace(b"lost", b"lust"))
    assert "part2.json is damaged" in vm.import_chat(file).reasons[0]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "wrapped",
    [
        {"conversations": [chatgpt("a", "hi")]},
        {"conversations": [], "Messages": [{"role": "user"}]},
        {"data": [{}]},
    ],
)
def test_a_list_inside_an_object_is_named_as_the_cause(wrapped, indent, run, engine, tmp_path):
    file = write(tmp_path, "saved.json", json.dumps(wrapped, indent=indent))
    assert (
        f"inside “{[*wrapped][-1].lower()}”. Save that list alone"
        in run("import", "chat", file, status=2).stderr
    )


def test_text_survives_wherever_the_file_is_cut_into_chunks(vm, store, export, monkeypatch):
    monkeypatch.setattr(items, "_CHUNK", 7)
    chance, pieces = (
        random.Random(1),
        ["😀", "渡", "\\", "\\ude00", "abcdefghijklm", '"', "\udc00", "\ud83d渡"],
    )
    texts = ["".join(chance.choices(pieces, k=30)) for _ in range(40)]
    vm.import_chat(export(chatgpt("a", *texts)))
    assert said(store) == [[re.sub("[\ud800-\udfff]", "\ufffd", text) for text in texts]]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (ACCOUNT, "has no conversations"),
        ({"conversations.json": []}, "has no conversations"),
        ({"conversations.json": ""}, "conversations.json is damaged"),
        ({"conversations.json": [circular()]}, "Bad one"),
        ({"conversations.json": '[{"title": "渡轮"}]'.encode("gbk")}, "not UTF-8"),
    ],
)
def test_importing_nothing_is_an_error(members, cause, run, engine, vault, tmp_path):
    before = contents(vault)
    assert cause in run("import", "chat", zipped(tmp_path / "x.zip", members), status=2).stderr
    assert contents(vault) == before


def test_half_a_download_is_called_that(vm, tmp_path):
    whole = zipped(tmp_path / "x.zip", {"conversations.json": [chatgpt("a", "hi")]}).read_bytes()
    with pytest.raises(InputError, match="download the export again"):
        vm.import_chat(write(tmp_path, "half.zip", whole[:100]))


def with_header_field(tmp_path, offset, value):
    content = bytearray(zipped(tmp_path / "x.zip", {"conversations.json": [chatgpt("a", "hi")]}).read_bytes())
    place = content.index(b"PK\1\2") + offset
    content[place : place + len(value)] = value
    return write(tmp_path, "x.zip", bytes(content))


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (24, struct.pack("<I", 3 * 10**9), "over 2 GB"),
        (8, b"\1\0", "password"),
        (10, b"\x09\0", "compression"),
    ],
)
def test_an_archive_is_refused_by_what_its_directory_says(offset, value, cause, vm, store, tmp_path):
    with pytest.raises(InputError, match=cause):
        vm.import_chat(with_header_field(tmp_path, offset, value))
    assert said(store) == []


def test_too_many_files_are_refused(vm, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 3)
    with pytest.raises(InputError, match="over 3 files"):
        vm.import_chat(zipped(tmp_path / "x.zip", {"conversations.json": [chatgpt("a", "hi")], **ACCOUNT}))


def test_options_for_a_log_are_not_silently_ignored(vm, export):
    with pytest.raises(InputError, match="only for a chat log"):
        vm.import_chat(export(claude("a", "hi")), by_day=True)


@every_service
def test_a_later_export_adds_only_what_is_new(service, vm, store, export):
    vm.import_chat(export(service("a", "ok", "ok")))
    done = vm.import_chat(export(service("b", "new"), service("a", "ok", "ok", "ok", title="Renamed")))
    assert (done.added, done.already_there) == (2, 2) and said(store) == [["ok"] * 3, ["new"]]


def test_a_changed_branch_is_added_after_the_old_one(vm, store, export):
    vm.import_chat(export(talk := chatgpt("a", "question", "first")))
    talk["current_node"] = add_node(talk["mapping"], "again", "1", chatgpt_message(3, "second"))
    vm.import_chat(export(talk))
    assert said(store) == [["question", "first", "second"]]


@pytest.mark.parametrize("target", ["S-001", "S-001.1", "Quokka Street"])
def test_a_later_export_brings_back_nothing_forgotten(target, vm, vault, export):
    earlier = START - timedelta(days=1)
    vm.import_chat(export(claude("a", "I live on Quokka Street", "Noted.", start=earlier)))
    vm.forget(target)
    later = [claude("a", "I live on Quokka Street", "Noted.", "More", start=earlier)]
    if target == "Quokka Street":
        later.append(claude("b", "Near Quokka Street?", title="Quokka Street cafes", start=earlier))
    vm.import_chat(export(*later))
    assert [path for path, text in contents(vault).items() if "Quokka" in path + text.decode()] == []


def test_a_damaged_transcript_costs_only_its_own_conversation(run, engine, vault, export):
    run("import", "chat", export(claude("a", "one")))
    (path,) = transcripts_in(vault)
    replace_in(vault / path, "vaultmem: session", "vaultmem: session\nbroken: [")
    done = run("import", "chat", export(claude("a", "one", "two"), claude("b", "new")), "--json")
    assert done["added"] == 1 and path in done["reasons"][0]


def test_a_preview_writes_nothing_and_counts_as_the_import_does(vm, vault, export, small_batches):
    file = export(*(chatgpt(name, "hi") for name in "abc"), None, chatgpt("a", "hi", "longer"))
    before, previewed = contents(vault), vm.import_chat(file, preview=True, scope="project")
    assert contents(vault) == before and previewed.added == 4 and previewed == vm.import_chat(file)


def test_the_list_of_skipped_conversations_is_short_unless_it_is_json(run, engine, export):
    file = export(chatgpt("a", "hi"), *[circular()] * 50)
    printed = run("import", "chat", file, "--preview").stdout
    assert printed.count("Bad one") == 20 and "30 more" in printed
    assert len(run("import", "chat", file, "--json")["reasons"]) == 50


def test_progress_runs_to_the_end(engine, tmp_path):
    lengths, steps = [], []

    @contextmanager
    def progress(length):
        lengths.append(length)
        yield steps.append

    members = {f"{name}.json": [claude(name, "word " * 900)] for name in "ab"} | ACCOUNT
    importing.import_chat(engine, OWNER, zipped(tmp_path / "x.zip", members), progress=progress)
    assert lengths == [sum(steps)] and len(list(filter(None, steps))) > 1


@pytest.fixture
def imported(vm, vault, export, small_batches):
    """An import of several change sets that continues a session twice. Gives the transcripts before it."""
    vm.import_chat(export(chatgpt("old", "one")))
    before, new = transcripts_in(vault), (chatgpt(name, name) for name in "abcd")
    vm.import_chat(export(chatgpt("old", "one", "two"), *new, chatgpt("old", "one", "two", "three")))
    return before


@pytest.mark.parametrize("batch_bytes", [1, 10**6])
def test_a_large_import_is_one_change_with_one_undo(batch_bytes, imported, vm, vault, monkeypatch):
    monkeypatch.setattr(undo_log, "CHANGE_SET_BYTES", batch_bytes)
    assert [len(change.notes) for change in vm.history() if change.cause == "import chat"] == [5, 1]
    vm.undo()
    assert transcripts_in(vault) == imported and len(vm.history()) == 4
    vm.undo()
    assert transcripts_in(vault) == {}


def test_an_edit_to_any_note_stops_the_whole_undo(imported, vm, vault, monkeypatch):
    monkeypatch.setattr(undo_log, "CHANGE_SET_BYTES", 1)
    replace_in(vault / vm.read("S-002").path, "> a", "> mine")
    before = contents(vault)
    with pytest.raises(StorageError, match="you have edited"):
        vm.undo()
    assert contents(vault) == before


def test_one_session_can_be_undone_and_then_the_rest(imported, vm, vault, store):
    vm.undo("S-005")
    assert len(said(store)) == 4
    vm.undo()
    assert transcripts_in(vault) == imported


def test_a_small_undo_can_itself_be_undone(imported, vm, vault):
    after = transcripts_in(vault)
    vm.undo()
    vm.undo(vm.history()[0].number)
    assert transcripts_in(vault) == after


def test_an_import_is_not_undone_in_part_after_some_of_it_was_forgotten(imported, vm):
    vm.forget("S-002")
    number = next(change.number for change in vm.history() if change.cause == "import chat")
    with pytest.raises(InputError, match="forgotten"):
        vm.undo(number)


@contextmanager
def disk_full_at(journal_entry, monkeypatch):
    replace_file, entries = disk.replace_file, []

    def failing(file, content):
        entries.extend([file] * (file.name == "pending"))
        if len(entries) >= journal_entry:
            raise OSError(28, "No space left on device")
        replace_file(file, content)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace_file", failing)
        yield


def test_an_undo_that_was_cut_short_is_finished_by_the_next(imported, vm, vault, monkeypatch):
    monkeypatch.setattr(undo_log, "CHANGE_SET_BYTES", 1)
    with disk_full_at(3, monkeypatch), pytest.raises(StorageError):
        vm.undo()
    vm.undo()
    assert transcripts_in(vault) == imported


def test_an_import_that_was_cut_short_says_so_and_goes_on(vm, store, export, small_batches, monkeypatch):
    file = export(*(chatgpt(name, name) for name in "abc"))
    with disk_full_at(2, monkeypatch), pytest.raises(StorageError, match="stopped after 2 messages"):
        vm.import_chat(file)
    assert vm.import_chat(file).added == 1 and said(store) == [["a"], ["b"], ["c"]]
