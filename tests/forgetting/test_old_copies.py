"""Forgotten text in a chat from before the forgetting, which is imported after it."""

import json
import zlib

import pytest

from tests.support.helpers import chat_file, chat_line, write

EARLIER = "2026-01-05T10:00:00+08:00"


@pytest.fixture
def stored(run, tmp_path):
    def import_and_read(text, time=EARLIER):
        run("import", "chat", chat_file(tmp_path, chat_line(text, time=time)))
        return run("read", "S-001.1", "--json")["text"]

    return import_and_read


CASES = [
    ("Martin", "Martin had a Martini in Martinique", "(forgotten) had a Martini in Martinique"),
    ("4821", "PIN 4821; order 1948213", "PIN (forgotten); order 1948213"),
    ("4821", "密码是４８２１，订单１９４８２１３", "密码是(forgotten)，订单１９４８２１３"),
    ("Martin", "我和MARTIN去了Martinů家", "我和(forgotten)去了Martinů家"),
    ("Иван", "Иван, не Иванов", "(forgotten), не Иванов"),
    ("张三", r"我和张三去了 \u5f20\u4e09", "我和(forgotten)去了 (forgotten)"),
    ("朝阳公园", "住在朝阳\n公园旁边", "住在(forgotten)旁边"),
    ("14 Quokka Street", "at **14 Quokka**\nStreet.", "at **(forgotten)."),
    ("Martin Lee", r'{"to": "x\nMartin%20Lee"}', r'{"to": "x\n(forgotten)"}'),
    ("tom", r"C:\Users\tom\atom", r"C:\Users\(forgotten)\atom"),
    ("Zoe Muller", "ask Zoë Müller now", "ask (forgotten) now"),
]


@pytest.mark.parametrize(("target", "text", "left"), CASES, ids=range(len(CASES)))
def test_an_old_copy_loses_whole_words_however_they_are_spelled(vm, stored, target, text, left):
    vm.forget(target)
    assert stored(text) == left


@pytest.mark.parametrize(("target", "text", "left"), CASES, ids=range(len(CASES)))
def test_a_stored_message_loses_just_the_same(vm, stored, target, text, left):
    stored(text)
    vm.forget(target)
    assert vm.read("S-001.1").text == left


def test_what_is_said_again_after_the_forgetting_is_kept(vm, stored):
    vm.forget("Martin")
    assert stored("Martin is back", time="2026-04-01T10:00:00+08:00") == "Martin is back"


def test_the_fingerprints_of_an_earlier_release_still_apply(vm, engine, clock, stored):
    vm.forget("something else")
    fingerprint = [int(clock().timestamp()), 6, zlib.crc32("martin".encode("utf-32-le"))]
    write(engine.root.state, "forgotten.json", json.dumps({"phrases": [fingerprint]}))
    vm.forget("a third thing")
    assert stored("Martin's Martini") == "(forgotten)'s Martini"
