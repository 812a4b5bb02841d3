"""`recall` and unasked matching take the same spellings for one word."""

import pytest

from tests.support.helpers import talk, write
from vaultmem.memory import relevance
from vaultmem.notes import memories
from vaultmem.search.likeness import alike

SAME_WORD = [
    ("Has an iPhone15", "iphone"),
    ("Deploys with python3", "Python"),
    ("Has an ｉＰｈｏｎｅ１５", "iphone"),
    ("Has an iPhone15", "ＩＰＨＯＮＥ"),
    ("Wrote useInvoiceExporter", "invoices"),
    ("Wrote ｕｓｅＩｎｖｏｉｃｅＥｘｐｏｒｔｅｒ", "invoices"),
    ("Sends invoices monthly", "useInvoiceExporter"),
    ("Sends invoices monthly", "ｕｓｅＩｎｖｏｉｃｅＥｘｐｏｒｔｅｒ"),
    ("Wrote export_invoice_rows", "invoices"),
    ("Sends invoices monthly", "export_invoice_rows"),
    ("Bought a kayak", "buy"),
    ("Will buy a kayak", "bought"),
    ("Has two children", "kids"),
    ("Renamed it to boughtItems", "buying"),
    ("每週去圖書館", "图书馆"),
    ("每周去图书馆", "圖書館"),
    ("養了一隻貓", "猫"),
    ("养了一只猫", "貓"),
]


def unasked(store, message):
    candidates = relevance.Candidates(memories.everything(store))
    return [match.memory.id for match in relevance.matches(message, candidates)]


def recalled(vm, question):
    return [hit.id or hit.path for hit in vm.recall(question)]


@pytest.mark.parametrize(("text", "word"), SAME_WORD)
def test_a_memory_is_found_by_another_form_of_a_word_asked_or_unasked(vm, store, text, word):
    vm.remember("Sleeps late on Sundays")
    memory = vm.remember(text)
    assert recalled(vm, word) == [memory.id]
    assert unasked(store, word) == [memory.id]


@pytest.mark.parametrize(
    ("keyword", "word"),
    [("iPhone15", "iphone"), ("buy", "bought"), ("bought", "buy"), ("InvoiceExporter", "invoice")],
)
def test_a_memory_is_found_by_another_form_of_a_keyword_asked_or_unasked(vm, store, keyword, word):
    memory = vm.remember("Keeps every receipt", keywords=[keyword])
    assert recalled(vm, word) == [memory.id]
    assert unasked(store, word) == [memory.id]


def test_a_name_with_another_number_is_another_word_asked_or_unasked(vm, store):
    vm.remember("Hashes with sha256")
    assert recalled(vm, "sha512") == []
    assert unasked(store, "sha512") == []


def test_a_note_is_recalled_by_an_irregular_form_in_its_name(vm, engine, vault):
    write(vault, "Bought.md", "A kayak")
    engine.root.announce(["Bought.md"])
    assert recalled(vm, "buy") == ["Bought.md"]


def test_an_earlier_message_is_alike_in_other_forms_of_its_words(engine, store):
    talk(store, "My children bought kayaks and swam")
    engine.index.catch_up()
    terms = relevance.topic_terms("Can kids buy a kayak and swim?")
    found = engine.index.ask(lambda snapshot: alike(snapshot, terms, [], lambda _passage: True))
    assert [passage.id for passage in found] == ["S-001.1"]
