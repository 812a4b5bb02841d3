"""A long paste is recorded whole, and learning reads a bounded part of it with no encoded data."""

import base64
import json
import random
import re
import threading
from urllib.parse import quote

import pytest

from tests.support.helpers import talk
from tests.support.local import memory, messages_in
from vaultmem.notes import transcripts

LOG = "".join(f"10:{n % 60:02} INFO worker-{n % 7} request {n} took {n % 977} ms\n" for n in range(8000))
PICTURE = random.Random(1).randbytes(30_000)
WRAPPED = base64.encodebytes(PICTURE).decode()
ENCODINGS = {
    "data URL": "data:image/png;base64," + base64.b64encode(PICTURE).decode(),
    "wrapped": WRAPPED,
    "wrapped with CRLF": WRAPPED.replace("\n", "\r\n"),
    "indented": WRAPPED.replace("\n", "\n    "),
    "in a reply": WRAPPED.replace("\n", "\n> "),
    "in code": WRAPPED.replace("\n", '"\n    "'),
    "joined by spaces": WRAPPED.replace("\n", " "),
    "in JSON": json.dumps({"image": WRAPPED}).replace("/", "\\/"),
    "in a URL": quote(base64.b64encode(PICTURE), safe=""),
    "URL-safe": base64.urlsafe_b64encode(PICTURE).decode(),
    "hexadecimal": PICTURE.hex(),
}


def sent(host):
    return "".join(request.text for request in host.requests)


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_a_long_message_is_recorded_whole_and_costs_one_small_call(host, chat, store, role):
    chat.add(role, LOG)
    chat.answer().learn()
    assert transcripts.read(store, "S-001")[0].text == LOG
    assert len(host.requests) == 1 and len(sent(host)) < 15_000


def test_what_is_said_before_and_after_a_paste_is_learned(chat, vm):
    chat.say(f"I run the night shift.\n{LOG}I am allergic to peanuts.")
    chat.learn(memories=[memory("Works nights.", "the night shift"), memory("Avoids nuts.", "to peanuts")])
    assert [vm.read(name).text for name in ("M-001", "M-002")] == ["Works nights.", "Avoids nuts."]


def test_a_long_message_is_cut_between_lines(host, chat):
    chat.say(LOG).learn()
    lines = messages_in(host.requests[0].text)[0]["text"].splitlines()
    (marker,) = set(lines) - set(LOG.splitlines())
    assert "from the middle of this message are not shown" in marker


def test_a_message_that_was_read_in_part_is_listed_as_such(chat):
    chat.say("short").say(LOG).learn()
    assert re.findall(r"S-001\.\d", chat.command("dropped")) == ["S-001.3"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encoded_data_is_not_sent_and_the_words_around_it_are(host, chat, encoding):
    data = ENCODINGS[encoding]
    chat.say(f"My cat:\n{data}\nand my dog:\n{data}\nWhich is older?").learn()
    chat.say("And which is larger?").learn()

    text = messages_in(host.requests[0].text)[0]["text"]
    assert all(words in text for words in ("My cat:", "and my dog:", "Which is older?")) and len(text) < 250
    assert not re.search(r"[A-Za-z0-9]{30}", sent(host))


def test_encoded_data_in_a_tools_result_is_not_sent(host, chat):
    chat.hear("look at the picture").run("base64 cat.png", WRAPPED)
    chat.answer().learn()
    assert "base64 cat.png" in sent(host) and WRAPPED[:40] not in sent(host)


def test_a_checksum_and_a_long_path_are_sent_as_they_are(host, chat):
    said = f"Release {'3f9a' * 16} is in {'/some-folder' * 12}/app.tar.gz"
    said += "\nservices/billing/exports/streaming/writers/spreadsheet/formats/modern" * 6
    chat.say(said).learn()
    assert messages_in(host.requests[0].text)[0]["text"] == said


def test_the_cost_of_history_counts_only_what_will_be_sent(chat, store):
    talk(store, LOG, "ok", source="chat:imported")
    assert re.search(r"about \d,\d{3} tokens in 1 call", chat.command("learn all"))


def test_a_paste_that_an_earlier_release_had_begun_to_read_is_finished_in_one_call(host, chat, store):
    chat.say(f"{LOG}I am allergic to peanuts.")
    with store.change("an earlier release") as change:
        change.edit(store.find("S-001").path, {"learned_offset": 72_000})
    chat.learn()
    assert len(host.requests) == 1 and "peanuts" in sent(host)


@pytest.mark.parametrize("work", ["recording", "archiving"])
def test_another_chats_turn_goes_ahead_while_a_paste_is_searched_for_passwords(host, chat, store, work):
    clean, turns = store.clean, []

    def clean_beside_a_turn(text):
        if text == LOG:
            turn = threading.Thread(target=host.chat(f"other {len(turns)}").hear, args=("hello",))
            turn.start()
            turn.join(10)
            turns.append("waited" if turn.is_alive() else "went ahead")
        return clean(text)

    if work == "archiving":
        chat.say(LOG)
    store.clean = clean_beside_a_turn
    if work == "archiving":
        chat.compact("A log was pasted.")
    else:
        chat.say(LOG)
    assert turns == ["went ahead"]
