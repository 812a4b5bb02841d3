"""A type of note that declares its rules is forgotten and merged, with no change to either package."""

import pytest

from tests.support.helpers import contents, replace_in, write
from tests.support.links import broken_links
from vaultmem.notes import registry
from vaultmem.notes.rules import NoteRules, Statement
from vaultmem.storage.links import stem


class PlaceRules(NoteRules):
    """A place is named by its file name and its aliases, and goes when one of those is forgotten."""

    def statements(self, note):
        name = stem(note.path)
        return [Statement(note, "", name, wordings=[name, *note.items("aliases")])]


def place(*aliases, body=""):
    return f"---\nvaultmem: place\nnamed: {aliases[0]}\naliases: [{', '.join(aliases)}]\n---\n{body}"


@pytest.fixture(autouse=True)
def places(monkeypatch, vm, vault, engine):
    monkeypatch.setitem(registry.NOTE_TYPES, "place", PlaceRules("place"))
    write(vault, "Memory/Places/Zanzibar.md", place("Zanzibar", "Unguja"))
    write(vault, "Memory/Places/Oslo.md", place("Oslo", body="Colder than Zanzibar.\n"))
    about = 'about: ["[[Memory/Places/Zanzibar]]", "[[Oslo]]", Unguja and Zanzibar]\nkind:'
    replace_in(vault / vm.remember("Travels in June.").path, "kind:", about)
    engine.root.announce([""])


def test_it_goes_with_its_name_and_other_notes_of_its_type_lose_the_word(vm, vault):
    assert vm.forget("Zanzibar").deleted == ("Memory/Places/Zanzibar.md",)
    assert "zanzibar" not in str(contents(vault)).lower()
    assert b"Colder than (forgotten)." in contents(vault)["Memory/Places/Oslo.md"]


@pytest.mark.parametrize("name", ["Zanzibar", "Unguja"])
def test_a_memory_that_is_about_it_stays_and_loses_only_the_link(vm, store, vault, name):
    vm.forget(name)
    assert vm.read("M-001").text == "Travels in June."
    assert store.find("M-001").items("about") == ["[[Oslo]]"] and broken_links(vault) == []


def test_its_conflict_copy_is_merged_and_other_notes_of_its_type_are_left_apart(vm, store, vault, engine):
    write(vault, "Memory/Places/Zanzibar (conflicted copy).md", place("Zanzibar", "桑给巴尔"))
    engine.root.announce([""])
    vm.remember("Anything else.")
    aliases = {stem(note.path): set(note.items("aliases")) for note in store.catalog.of_type("place")}
    assert aliases == {"Zanzibar": {"Zanzibar", "Unguja", "桑给巴尔"}, "Oslo": {"Oslo"}}
