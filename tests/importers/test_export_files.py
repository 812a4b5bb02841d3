"""The forms in which an export is given, and its size limit."""

import json
import random
import re
import struct
import zipfile

import pytest

from tests.importers.helpers import ACCOUNT, every_service, said
from tests.support.exports import (
    chatgpt,
    claude,
    deepseek,
    zipped,
)
from tests.support.helpers import write
from vaultmem.errors import InputError
from vaultmem.importers.exports import files, items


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


@every_service
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("key", ["conversations", "Data"])
def test_conversations_listed_inside_an_object_are_read(key, indent, service, vm, store, tmp_path):
    wrapped = {"users": [{"id": "u1"}], key: [service("a", "one"), service("b", "two")]}
    done = vm.import_chat(write(tmp_path, "saved.json", json.dumps(wrapped, indent=indent)))
    assert said(store) == [["one"], ["two"]] and done.skipped == 0


def test_text_survives_wherever_the_file_is_cut_into_chunks(vm, store, export, monkeypatch):
    monkeypatch.setattr(items, "_CHUNK", 7)
    chance, pieces = (
        random.Random(1),
        ["😀", "渡", "\\", "\\ude00", "abcdefghijklm", '"', "\udc00", "\ud83d渡"],
    )
    texts = ["".join(chance.choices(pieces, k=30)) for _ in range(40)]
    vm.import_chat(export(chatgpt("a", *texts)))
    assert said(store) == [[re.sub("[\ud800-\udfff]", "\ufffd", text) for text in texts]]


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


@pytest.mark.parametrize("given", ["x.zip", "folder", "folder/conversations.json"])
def test_an_export_past_the_limit_is_refused_before_it_is_parsed(given, vm, store, tmp_path, monkeypatch):
    text = json.dumps([chatgpt("a", "hi")])
    zipped(tmp_path / "x.zip", {"conversations.json": text})
    write(tmp_path, "folder/conversations.json", text)
    monkeypatch.setattr(files, "MAX_JSON_BYTES", len(text) - 1)
    monkeypatch.setattr(items, "items_in", lambda *_: pytest.fail("It was parsed."))
    with pytest.raises(InputError, match="GB of JSON"):
        vm.import_chat(tmp_path / given)
    assert said(store) == []


def test_pictures_do_not_count_towards_the_limit(vm, tmp_path, monkeypatch):
    text = json.dumps([chatgpt("a", "hi")])
    monkeypatch.setattr(files, "MAX_JSON_BYTES", len(text))
    members = {"conversations.json": text, "file-1.png": b"\x89PNG" * 1000}
    assert vm.import_chat(zipped(tmp_path / "x.zip", members)).added == 1


def test_one_conversation_has_no_limit_of_its_own(vm, store, export):
    talk = chatgpt("a", "question", "x" * 31_000_000, "thanks")
    talk["mapping"]["2"]["message"]["author"] = {"role": "tool"}
    vm.import_chat(export(talk))
    assert said(store) == [["question", "thanks"]]


def test_options_for_a_log_are_not_silently_ignored(vm, export):
    with pytest.raises(InputError, match="only for a chat log"):
        vm.import_chat(export(claude("a", "hi")), by_day=True)
