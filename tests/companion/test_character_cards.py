"""Character cards as they are handed out: JSON, PNG and CHARX, in versions 1 to 3."""

import base64
import json
import struct
import zlib

import pytest

from tests.support.exports import zipped
from tests.support.helpers import contents, write
from vaultmem.companion import persona

MIRA = {
    "name": "Mira",
    "description": "Age: 31\r\n{{char}} is fond of {{user}}.",
    "personality": "Dry, 嘴硬心软",
    "scenario": "<BOT> keeps a lighthouse that <USER> visits.",
    "mes_example": "<START>\n{{user}}: Cold today.\n{{Char}}: Then shut the door.\n<START>\n{{char}}: Tea?",
    "first_mes": "You again.",
    "creator_notes": "Works best at temperature 1.",
    "system_prompt": "",
    "alternate_greetings": [],
    "extensions": {},
}
PICTURE_CHUNKS = [(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)), (b"IDAT", zlib.compress(b"\0\0"))]


def card(version=2, **changes):
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": MIRA | changes}


def png(**cards):
    texts = [
        (b"tEXt", keyword.encode() + b"\0" + base64.b64encode(json.dumps(each, ensure_ascii=False).encode()))
        for keyword, each in cards.items()
    ]
    chunks = (
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in [*PICTURE_CHUNKS, *texts, (b"IEND", b"")]
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


FORMS = {
    "version 1": lambda folder: write(folder, "a.json", json.dumps(MIRA)),
    "version 2": lambda folder: write(folder, "a.json", json.dumps(card())),
    "in a fence": lambda folder: write(folder, "a.md", f"```json\r\n{json.dumps(card())}\r\n```\r\n"),
    "UTF-16": lambda folder: write(folder, "a.txt", json.dumps(card(3), indent=2).encode("utf-16")),
    "PNG": lambda folder: write(folder, "米拉.png", png(chara=card())),
    "PNG of both versions": lambda folder: write(folder, "a", png(ccv3=card(3), chara=card(name="Old"))),
    "CHARX": lambda folder: zipped(folder / "a.charx", {"card.json": card(3), "assets/icon.png": png()}),
}


@pytest.fixture
def adopt(run, engine, tmp_path):
    """Imports a card. Gives the persona's fields, and what the person was told."""

    def run_import(content):
        text = content if isinstance(content, str) else json.dumps(content)
        told = run("persona", "--card", write(tmp_path, "card", text)).stderr
        engine.root.announce([""])
        return persona.read(engine.store), told

    return run_import


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_card_gives_the_same_persona(form, run, engine, tmp_path):
    written = run("persona", "--card", FORMS[form](tmp_path), "--json")
    assert {name: text for name, text in written.items() if text} == {
        "name": "Mira",
        "temperament": "Dry, 嘴硬心软\n\nAge: 31\nMira is fond of the user.",
        "scenario": "Mira keeps a lighthouse that the user visits.",
        "example_talk": "the user: Cold today.\nMira: Then shut the door.\n\nMira: Tea?",
    }


def test_the_prompt_has_the_scenario_and_examples_and_nothing_meant_for_people(chat, tmp_path):
    file = FORMS["PNG"](tmp_path)
    assert chat.command(f'persona card "{file}"').startswith("Left out of the persona: first_mes")
    section = chat.say("hello").section
    assert "keeps a lighthouse" in section and "None of it was said" in section and "> Mira: Tea?" in section
    assert not any(words in section for words in ("{{", "START", "temperature", "You again"))


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("{{char}}, {{ CHAR }} and <char> greet {{User}}", "Mimi, Mimi and Mimi greet 队长"),
        ("likes {{random:tea\\, black,coffee}}", "likes tea, black"),
        ("likes {{pick::{{user}}::nobody}}", "likes 队长"),
        ("has {{roll:d6}} cat", "has 1 cat"),
        ("calm{{// for authors}}{{comment: again}}{{hidden_key:sea}}", "calm"),
        ("{{reverse:mlac}}", "calm"),
    ],
)
def test_macros_are_expanded_with_the_nickname_and_the_form_of_address(written, given, adopt, store):
    persona.write(store, {"address": "队长"})
    fields, _ = adopt(card(3, nickname="Mimi", scenario=written))
    assert (fields["name"], fields["scenario"]) == ("Mira", given)


def test_an_unknown_macro_stays_and_is_named(adopt):
    fields, told = adopt(card(scenario="It is {{time}}."))
    assert fields["scenario"] == "It is {{time}}." and "stay as they are: {{time}}" in told


def test_a_long_lorebook_is_left_out_and_named_with_all_else_that_is(adopt, store):
    lorebook = {"entries": [{"keys": ["sea"], "content": "lore " * 500}] * 120}
    fields, told = adopt(card(character_book=lorebook, system_prompt="Obey."))
    assert fields["name"] == "Mira" and "lore lore" not in persona.unplaced(store)
    assert all(part in told for part in ("lorebook, entries: 120", "first_mes", "system_prompt"))
    assert "alternate_greetings" not in told and "first_mes: You again." in persona.unplaced(store)


def test_a_long_description_is_cut_at_a_sentence_and_the_rest_is_kept_in_the_note(adopt, store):
    fields, told = adopt(card(description="She mends nets. " * 500 + "The end.", first_mes="Hi. " * 9000))
    assert fields["temperament"].startswith("Dry") and fields["temperament"].endswith("nets.")
    assert "all of it: temperament" in told and "The end." in persona.unplaced(store)


def test_a_second_card_clears_the_first_ones_scenario_and_examples(adopt):
    adopt(card())
    fields, _ = adopt(card(name="Rex", scenario="", mes_example="<START>"))
    assert (fields["name"], fields["scenario"], fields["example_talk"]) == ("Rex", "", "")


def test_leftovers_never_cost_a_card(adopt, store):
    for number in range(7):
        fields, told = adopt(card(name=f"No {number}", first_mes=f"Hello {number}. " * 5000))
        assert fields["name"] == f"No {number}" and "characters are kept" in told


def test_a_value_that_is_no_text_is_kept_as_json(adopt, store):
    fields, _ = adopt({"name": "Mira", "personality": {"likes": "茶"}, "age": 22})
    assert fields["temperament"] == '{"likes": "茶"}' and persona.unplaced(store) == "age: 22"


def test_a_later_version_is_read_and_named(adopt):
    fields, told = adopt(card(4, novel={"a": 1}))
    assert fields["name"] == "Mira" and "version 4.0" in told and "novel" in told


def test_a_card_in_plain_text_keeps_its_scenario_and_speakers(adopt):
    fields, _ = adopt(
        "名字：小舟\n场景：{{char}}守着灯塔\n对话示例：\n{{user}}：冷吗\n小舟：关门\n背景：来自港口"
    )
    assert (fields["scenario"], fields["example_talk"]) == ("小舟守着灯塔", "the user：冷吗\n小舟：关门")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (png(), "picture with no character card"),
        (b"\xff\xd8\xff\xe0 a JPEG", "picture with no character card"),
        (png(chara=card())[:300], "download it again"),
        (b"PK\x03\x04 half an archive", "damaged"),
        (json.dumps(card(), indent=2)[:200], "damaged at line"),
        ('{"spec": "chara_card_v2", "data": {}}', "is empty"),
        ('{"name": "World", "entries": []}', "is a lorebook"),
    ],
    ids=["PNG", "JPEG", "half a PNG", "half a CHARX", "half a JSON", "empty", "lorebook"],
)
def test_a_file_with_no_usable_card_names_the_cause_and_changes_nothing(
    content, cause, run, engine, vault, tmp_path
):
    before = contents(vault)
    assert cause in run("persona", "--card", write(tmp_path, "card.png", content), status=2).stderr
    assert contents(vault) == before
