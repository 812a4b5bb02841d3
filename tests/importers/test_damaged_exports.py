"""Exports that can be read only in part, or not at all."""

import json
import re
import zipfile

import pytest

from tests.importers.helpers import ACCOUNT, circular, said
from tests.support.exports import (
    chatgpt,
    zipped,
)
from tests.support.helpers import contents, write
from vaultmem.errors import InputError


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (circular(), "“Bad one” .* circle"),
        (circular() | {"current_node": None, "mapping": {"1": {"parent": "1"}}}, "“Bad one” .* circle"),
        ({"title": "Bad one", "mapping": "oops"}, "“Bad one” .* mapping is not in a form"),
        ({"uuid": "b-17", "chat_messages": []}, "“b-17” .* no text"),
        ({"title": "Bad one"}, "“Bad one” .* no text"),
        (None, "Number 1 .* not a conversation"),
    ],
)
def test_a_bad_conversation_is_named_and_the_rest_come_in(bad, reason, run, store, export):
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
