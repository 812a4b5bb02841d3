"""What the Persona and Settings tabs ask of the engine."""

import json

import pytest

from tests.support.helpers import contents
from vaultmem.companion import persona
from vaultmem.errors import InputError
from vaultmem.interfaces.settings_page.setting_words import with_labels
from vaultmem.settings import setting_named


def values(form, section):
    return {field["name"]: field["value"] for field in form[section]}


def edit_by_hand(store, note_type, old, new):
    path = store.root.path / store.single(note_type).path
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


@pytest.mark.parametrize("value", ["/typed", None])
def test_a_setting_that_changed_meanwhile_is_not_overwritten(ask, store, vault, value):
    seen = {"settings": values(ask("settings"), "settings")}
    store.configure({"bound_directories": ["/bound"]})
    before = contents(vault)
    body = {"settings": {"bound_directories": value}, "persona": {"name": "Skiff"}, "seen": seen}
    refusal = ask("settings", body, 409)
    assert "“Companion folders” was changed" in refusal["error"]
    assert refusal["now"] == {"bound_directories": ["/bound"]}
    assert contents(vault) == before


def test_a_change_to_another_setting_or_to_the_same_value_is_no_obstacle(ask, store):
    seen = {"settings": values(ask("settings"), "settings")}
    store.configure({"ratio": 0.3, "voice": False})
    saved = ask("settings", {"settings": {"daily_tokens": "5", "voice": False}, "seen": seen})
    assert values(saved, "settings").items() >= {"ratio": 0.3, "voice": False, "daily_tokens": 5}.items()


@pytest.mark.parametrize(
    ("route", "body"),
    [("settings", {"persona": {"temperament": "Loud."}}), ("card", {"card": "Temperament: Loud."})],
)
def test_a_sentence_added_to_the_persona_in_obsidian_is_not_overwritten(ask, store, route, body):
    persona.write(store, {"temperament": "Calm."})
    seen = {"persona": values(ask("settings"), "persona")}
    edit_by_hand(store, "persona", "Calm.", "Calm. Loves the sea.")
    assert "“Temperament” was changed" in ask(route, body | {"seen": seen}, 409)["error"]
    assert values(ask("settings"), "persona")["temperament"] == "Calm. Loves the sea."


def test_a_reset_names_what_it_removes_and_is_undone(ask, store):
    store.configure({"excluded_directories": ["/secret"], "who_minutes": 5})
    persona.write(store, {"name": "Skiff"})
    before = ask("settings")
    reset = ask("settings", {"settings": dict.fromkeys(values(before, "settings")), "persona": {"name": ""}})
    for named in ("Folders never recorded (/secret)", "changes to who you are (5", "Name (Skiff)"):
        assert named in reset["message"]
    assert "Daily limit" not in reset["message"]
    ask("undo", {"change": reset["change"]})
    assert ask("settings") == before


def test_a_save_names_what_it_replaces(ask, store):
    store.configure({"excluded_directories": ["/secret"]})
    persona.write(store, {"name": "Skiff"})
    saved = ask("settings", {"settings": {"excluded_directories": ""}, "persona": {"name": "S"}})
    assert saved["message"] == "Changed: Folders never recorded (Before: /secret), Name (Before: Skiff)."


@pytest.mark.parametrize("body", [{"persona": {"name": "Skiff"}}, {"settings": {"daily_tokens": "5"}}])
def test_a_save_that_changes_nothing_offers_no_undo(ask, body):
    assert ask("settings", body)["change"]
    assert ask("settings", body)["change"] is None


def test_a_card_names_what_it_filled_replaced_and_emptied(ask, store):
    persona.write(store, {"temperament": "Calm.", "scenario": "At sea.", "values": "Truth."})
    split = ask("card", {"card": json.dumps({"name": "Mira", "personality": "Loud.", "scenario": ""})})
    assert split["message"] == (
        "Filled in: Name, Temperament. This replaced what was written in: Temperament. "
        "Emptied, since the card has none: Scenario."
    )


@pytest.mark.parametrize("card", ["She is quiet and she mends nets by the sea.", "Name: " + "long " * 20])
def test_a_card_that_fills_nothing_says_so_and_where_its_text_is(ask, card):
    split = ask("card", {"card": card})
    assert split["filled"] == [] and split["message"].startswith("No field was filled")
    assert "kept at the end of the persona note" in split["card_notices"][-1]


@pytest.mark.parametrize(
    ("line", "label"), [("extraction: never", "When to learn"), ("daily_tokens: 50k", "Daily limit")]
)
def test_a_bad_value_in_the_note_is_warned_of_until_it_is_reset(ask, store, run, line, label):
    name, typed = line.split(": ")
    edit_by_hand(store, "settings", "---\n", f"---\n{line}\n")
    [notice] = ask("status")["notices"]
    assert label in notice and f"“{typed}”" in notice and "Settings.md" in notice
    assert [each["name"] for each in ask("settings")["settings"] if notice in each["warnings"]] == [name]
    assert f"“{typed}”" in run("status").stdout
    ask("settings", {"settings": {name: None}})
    assert ask("status")["notices"] == []


@pytest.mark.parametrize(
    ("key", "meant"), [("extration", "extraction"), ("Excluded-Directory", "excluded_directories")]
)
def test_a_misspelt_name_in_the_note_is_warned_of(ask, store, run, key, meant):
    edit_by_hand(store, "settings", "---\n", f"---\n{key}: off\n")
    warning = f"“{key}”; did you mean {meant}?"
    [notice] = ask("status")["notices"]
    assert warning in notice and "Settings.md" in notice
    assert warning in run("status").stdout
    assert warning in run("doctor", status=2).stdout


def test_the_persons_own_properties_in_the_settings_note_get_no_warning(ask, store):
    edit_by_hand(store, "settings", "---\n", "---\ntags: [a]\nmodel: b\nrating: 3\n2026: c\n备注: d\n")
    assert ask("status")["notices"] == []


def test_a_sentence_names_a_setting_by_its_label_but_a_command_keeps_the_name():
    assert with_labels("调高daily_tokens即可") == "调高“Daily limit for learning”即可"
    command = "vaultmem config set agents_provider some_name"
    assert with_labels(command) == command


@pytest.mark.parametrize(
    "typed", ["2,000,000", "２，０００，０００", "2 000 000", "2\u202f000\u202f000", "２００００００"]
)
def test_a_number_is_read_as_people_type_it(typed):
    assert setting_named("daily_tokens").parse(typed) == 2_000_000


@pytest.mark.parametrize("typed", ["０。３", ".3"])
def test_a_fraction_is_read_as_people_type_it(typed):
    assert setting_named("ratio").parse(typed) == 0.3


@pytest.mark.parametrize("typed", ["1,5", "0,500", "12,34", "1,000,"])
def test_a_comma_that_does_not_mark_thousands_is_refused(typed):
    with pytest.raises(InputError):
        setting_named("idle_minutes").parse(typed)
