"""What the settings page asks of the engine. `tests/hosts/dsh/runtime/page` tests the page itself."""

import json

import pytest

from tests.support.helpers import contents, talk
from tests.support.local import memory
from vaultmem.notes import memories

PORT = "The staging database is on port 5432."


@pytest.fixture
def listed(ask):
    return lambda **query: [each["text"] for each in ask("memories", **query)["memories"]]


def learn(chat, *texts, **more):
    chat.say(" ".join(texts)).learn(memories=[memory(text, text, **more) for text in texts])


def test_the_status_says_in_a_sentence_that_memory_works(ask, vault):
    status = ask("status")
    assert (status["works"], status["vault"]) == (True, str(vault)) and status["sentence"]


def test_a_pasted_card_with_a_long_lorebook_is_taken_and_the_page_is_told_what_was_left_out(ask):
    card = {"name": "Mira", "character_book": {"entries": [{"content": "lore " * 100_000}]}}
    form = ask("card", {"card": json.dumps(card)})
    assert form["persona"][0]["value"] == "Mira" and "lorebook" in form["card_notices"][0]


def test_a_failure_to_record_is_not_called_working(ask, host):
    host.manager.runtime.last_error = "The disk is full."
    status = ask("status", language="zh")
    assert (status["works"], status["notices"]) == (False, ["The disk is full."])
    assert "无法记录" in status["sentence"]


def test_memories_are_filtered_by_project_and_kind(store, listed):
    memories.add(store, "Deploy on Fridays.", "preference", scope="project:/code/app")
    memories.add(store, "Deploy needs a key.", "lesson", scope="project:/code/app")
    memories.add(store, "Deploy is slow.", "lesson", scope="project:/code/site")
    for query in ("", "deploy"):
        assert listed(query=query, scope="project:/code/app", kind="lesson") == ["Deploy needs a key."]
    assert listed(query="m-003") == ["Deploy is slow."]


def test_projects_of_one_name_are_told_apart(store, ask):
    for path in ("/a/app", "/b/app", "/b/site"):
        memories.add(store, PORT, scope=f"project:{path}")
    assert [name for _, name in ask("memories")["scopes"]] == ["/a/app", "/b/app", "site"]


def test_a_long_list_says_how_many_there_are(store, ask):
    for number in range(12):
        memories.add(store, f"Fact {number}.")
    found = ask("memories", limit="10")
    assert (len(found["memories"]), found["total"]) == (10, 12)


def test_labels_are_chinese_and_values_stay_english(store, ask):
    memories.add(store, PORT)
    (found,) = ask("memories", language="zh")["memories"]
    assert (found["kind"], found["labels"]["kind"], found["labels"]["scope"]) == ("fact", "事实", "通用")


def test_nothing_of_the_companions_is_sent_until_asked_for(friend, store, ask):
    friend.say("叫我阿青，我最近失眠得厉害").learn(
        memories=[memory("用户最近失眠。", "我最近失眠得厉害"), memory("用户失眠三年了。", "没有说过的话")]
    )
    memories.add(store, "Call the user Qing.", sources=memories.get(store, "M-001").sources)
    friend.say("又失眠了")

    def everything(**query):
        answers = [ask("memories", **query), ask("memories", query="失眠", **query), ask("recent", **query)]
        return json.dumps(answers, ensure_ascii=False)

    assert "失眠" not in everything() and "Qing" in everything()
    assert all(text in everything(companion="true") for text in ("用户最近失眠", "三年", "叫我阿青"))


@pytest.mark.parametrize(
    ("action", "text", "field", "value"),
    [
        ("correct", "It is on port 6543.", "text", "It is on port 6543."),
        ("pin", "", "pinned", True),
        ("close", "", "status", "done"),
        ("keywords", "postgres，连接、 psql", "keywords", ("postgres", "连接", "psql")),
    ],
)
def test_a_change_is_made_and_can_be_undone(store, vault, ask, action, text, field, value):
    memories.add(store, PORT, keywords=["staging"])
    before = contents(vault / "Memory/Memories")
    done = ask("revise", {"id": "M-001", "action": action, "text": text})
    assert getattr(memories.get(store, done["id"]), field) == value
    ask("undo", done)
    assert contents(vault / "Memory/Memories") == before


@pytest.mark.parametrize("action", ["unpin", "close"])
def test_a_pin_is_removed_without_typing_a_reason(store, ask, action):
    memories.add(store, PORT)
    ask("revise", {"id": "M-001", "action": "pin"})
    ask("revise", {"id": "M-001", "action": action})
    assert not memories.get(store, "M-001").pinned


def test_keywords_that_are_cleared_are_not_filled_in_again(store, ask):
    memories.add(store, PORT, keywords=["staging"])
    ask("revise", {"id": "M-001", "action": "keywords", "text": ""})
    cleared = memories.get(store, "M-001")
    assert (cleared.keywords, cleared.lacks_keywords) == ((), False)


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("revise", {"id": "M-001", "action": "correct", "text": " "}, 400),
        ("revise", {"id": "M-001", "action": "delete"}, 400),
        ("revise", {"id": "M-009", "action": "pin"}, 404),
        ("undo", {"id": "M-001"}, 400),
        ("forget", {"id": "staging database", "confirmed": True}, 400),
    ],
)
def test_a_bad_request_changes_nothing(store, vault, ask, route, body, status):
    memories.add(store, PORT)
    before = contents(vault)
    assert ask(route, body, status)["error"] and contents(vault) == before


def test_forgetting_is_a_preview_until_it_is_confirmed(store, vault, ask):
    memories.add(store, PORT, sources=[talk(store, "staging is on 5432")[0].link])
    before = contents(vault)
    assert "staging is on 5432" in str(ask("forget", {"id": "M-001"})["groups"])
    assert contents(vault) == before
    ask("forget", {"id": "M-001", "confirmed": True})
    assert not any(b"5432" in content for content in contents(vault).values())


def test_undoing_one_learned_memory_leaves_the_others(chat, ask, listed):
    learn(chat, PORT, "I am allergic to peanuts.")
    newest = ask("recent")["learned"][0]
    ask("undo", {"id": newest["memory"]["id"], "change": newest["change"]})
    assert listed() == [PORT]


def test_a_learned_correction_shows_the_old_text_and_can_be_undone(chat, ask, listed):
    learn(chat, PORT)
    said = "The staging database moved to port 6543."
    chat.say(said).learn(corrected=[{"id": "M-001", "text": said, "quote": said}])
    (item,) = ask("recent")["learned"]
    assert (item["what"], item["replaces"]) == ("corrected", PORT)
    ask("undo", {"id": "M-002", "change": item["change"]})
    assert listed() == [PORT]


def test_work_that_the_model_closed_can_be_opened_again(chat, ask, listed):
    learn(chat, "The export still needs tests.", kind="open")
    said = "The export has its tests now."
    chat.say(said).learn(finished=[{"id": "M-001", "quote": said}])
    (item,) = ask("recent")["learned"]
    assert (item["what"], listed()) == ("closed", [])
    ask("undo", {"id": "M-001", "change": item["change"]})
    assert listed() == ["The export still needs tests."]


def test_a_stale_undo_does_not_take_back_a_later_change(chat, store, ask):
    learn(chat, PORT)
    (item,) = ask("recent")["learned"]
    ask("revise", {"id": "M-001", "action": "pin"})
    assert "has changed since" in ask("undo", {"id": "M-001", "change": item["change"]}, 400)["error"]
    assert memories.get(store, "M-001").pinned and ask("recent")["learned"][0]["change"] is None


def test_what_was_dropped_comes_with_the_reason(chat, ask):
    chat.say("Please look at the export.").learn(memories=[memory(PORT, "words that nobody said")])
    (item,) = ask("recent")["dropped"]
    assert item["text"] == PORT and item["why"] == item["reason"] != ""


def test_the_last_turn_tells_what_it_brought_up_from_what_was_there(store, chat, ask):
    assert ask("recent")["turn"] is None
    store.configure({"remembered_lines": 0, "catalogue_lines": 0})
    memories.add(store, "Keep replies short.", extra={"pinned": True})
    memories.add(store, PORT)
    memories.add(store, "The cat is called Miso.")
    chat.hear("Which port is the staging database on?").run("ls")
    turn = ask("recent")["turn"]
    assert [[each["id"] for each in turn[group]] for group in ("matched", "standing")] == [
        ["M-002"],
        ["M-001"],
    ]
    chat.answer().say("thanks")
    assert ask("recent")["turn"]["matched"] == []


def test_words_that_would_remain_can_be_forgotten_too(store, vault, ask):
    memories.add(store, "The user lives on Quokka Street.")
    talk(store, "Is the bakery on Quokka open?")
    words = ask("forget", {"id": "M-001"})["words"]
    ask("forget", {"id": "M-001", "words": words, "confirmed": True})
    assert not any(b"Quokka" in content for content in contents(vault).values())


def test_the_form_marks_the_knobs_that_the_page_leaves_out(ask):
    form = ask("settings")
    knobs = {field["name"] for field in form["settings"] if field["is_knob"]}
    assert {"floor_margin", "max_facts", "debounce_seconds"} <= knobs
    assert knobs.isdisjoint([*form["common"], "ratio", "prompt_tokens", "tact"])


def test_a_knob_is_still_saved_and_returned_by_the_route(ask, store):
    form = ask("settings", {"settings": {"max_facts": 7}})
    values = {field["name"]: field["value"] for field in form["settings"]}
    assert values["max_facts"] == store.settings.max_facts == 7
