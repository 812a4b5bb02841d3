"""Forgetting, and going off the record."""

import zlib
from contextlib import suppress
from datetime import datetime, timedelta

import pytest

from tests.support.helpers import chat_file, chat_line, contents, talk, write
from tests.support.links import broken_links
from tests.support.local import memory, observation
from vaultmem.api import VaultMemory
from vaultmem.errors import InputError
from vaultmem.notes import memories
from vaultmem.session.host import Switched

SECRET = "Zanzibar"


def holders(folder, secret=SECRET):
    """Files that have it in their name or content, also in the index's compressed fields."""
    found = []
    for path, content in contents(folder).items():
        texts = [path.encode(), content]
        for start in (
            i for i in range(len(content)) if path.endswith(".seg") and content[i : i + 2] == b"\x78\x5e"
        ):
            with suppress(zlib.error):
                texts.append(zlib.decompressobj().decompress(content[start : start + 5000]))
        found += [path] * any(secret.lower().encode() in text.lower() for text in texts)
    return found


@pytest.fixture
def confided(host, chat, store, engine):
    """A secret that has spread to every kind of note."""
    store.configure({"debug_log": True})
    write(store.root.state, "logs/web.log", SECRET)
    chat.hear(f"I am hiding in {SECRET} until June")
    chat.add("call", f'{{"query": "flights to {SECRET}"}}', "search")
    chat.add("result", "x" * 3000 + f" {SECRET.upper()} 420 EUR", "search")
    chat.answer(f"{SECRET} is lovely.").learn(
        memories=[memory(f"The user is in {SECRET} until June.", "I am hiding")],
        observations=[observation(f"Staying in {SECRET}.", "I am hiding")],
    )
    chat.say("I also keep bees", "Nice.").learn(memories=[memory("Keeps bees.", "keep bees")])
    chat.say("and so on")
    host.answers.append(
        {"portrait": [{"kind": "who", "text": f"A traveller, now in {SECRET}.", "quote": "I am hiding"}]}
    )
    chat.command("portrait recompute")
    chat.compact(f"The user is in {SECRET}, and keeps bees.").say("more bees").compact(f"Still in {SECRET}.")
    chat.command("archive rollback B001")
    other = host.chat("b").hear("where am I?")
    other.add("result", other.tool("vault_read", id="M-001"), "vault_read")
    other.answer("Far away.")
    VaultMemory(engine).search("bees")
    store.catalog.save()
    return chat


@pytest.mark.parametrize("target", ["M-001", "S-001.1", SECRET.lower()])
def test_it_goes_from_everywhere_and_the_rest_stays(confided, run, vault, tmp_path, target, engine):
    before = contents(vault)
    assert "M-001" in run("forget", target, status=2).stdout and contents(vault) == before

    assert "git history" in run("forget", target, "--yes").stdout

    assert run("search", "bees", "--type", "memory", "--json")[0]["id"] == "M-002"
    assert holders(tmp_path) == [] and broken_links(vault) == []
    assert "was forgotten" in run("read", "M-001", status=1).stderr
    assert run("read", "M-002", "--json")["sources"][0]["text"] == "I also keep bees"
    assert "cannot be undone" in run("undo", status=2).stderr
    run("doctor")


def test_a_text_leaves_a_marker_and_the_persons_own_notes_alone(confided, run, vault):
    write(vault, "Diary.md", SECRET)
    assert (
        "Still in these, which are your own notes or need it to work: Diary.md\n"
        in run("forget", SECRET, "--yes").stdout
    )
    assert run("read", "S-001.1", "--json")["text"] == "I am hiding in (forgotten) until June"
    assert holders(vault) == ["Diary.md"]


@pytest.mark.parametrize("target", ["M-001", SECRET])
def test_catching_up_does_not_bring_it_back(host, chat, run, vault, engine, clock, target):
    clock.now = datetime.now().astimezone() - timedelta(minutes=1)  # the command runs on the real clock
    chat.hear(f"I am hiding in {SECRET} until June").tool(
        "vault_remember", text=f"The user is in {SECRET} now."
    )
    chat.add("result", "x" * 3000 + f" {SECRET}", "search")
    chat.answer().say("bees")
    chat.add("assistant", f"Not yet recorded: the user is in {SECRET} now.")

    run("forget", target, "--yes")
    engine.root.announce([""])
    host.restart()
    chat.compact(f"The user is in {SECRET}.")

    assert holders(vault) == [] and "bees" in run("archive", "original", "B001").stdout


def test_work_in_flight_does_not_bring_it_back(host, chat, run, vault):
    def forget_meanwhile(_request):
        run("forget", SECRET, "--yes")
        return {
            "memories": [memory(f"In {SECRET}.", "I am hiding")],
            "observations": [observation(SECRET, "until June")],
        }

    host.answers.append(forget_meanwhile)
    chat.say(f"I am hiding in {SECRET} until June").command("learn")
    assert holders(vault) == []


def test_a_stretch_off_the_record_stays_out_of_compactions_too(host, chat, vault, store):
    chat.say("before")
    chat.log.append(Switched(is_on=False))
    with pytest.raises(InputError, match="not being recorded"):
        chat.say(f"hiding in {SECRET}").tool("vault_remember", text=SECRET)
    chat.log.append(Switched(is_on=True))
    chat.say("after").compact(f"In {SECRET}.")
    host.restart()
    chat.say("later").compact(f"Still in {SECRET}.")
    assert holders(vault) == [] and not memories.everything(store)
    assert all(word in chat.command("archive original B001") for word in ("before", "after"))


def test_lifting_an_exclusion_does_not_record_what_was_said_under_it(host, chat, vault, store):
    store.configure({"excluded_directories": ["/code"]})
    chat.say(f"hiding in {SECRET}")
    store.configure({"excluded_directories": None})
    host.restart()
    chat.say("in the open").compact(f"In {SECRET}.")
    assert holders(vault) == [] and "in the open" in chat.command("archive original B001")


def test_what_only_the_journal_still_has_is_forgotten_too(engine, run, tmp_path):
    run(
        "import",
        "chat",
        chat_file(tmp_path / "vaultmem-home", chat_line("hi"), chat_line(f"{SECRET} is\nmy hideout")),
    )
    (tmp_path / "vaultmem-home/chat.jsonl").unlink()
    run("undo")
    run("forget", f"{SECRET} is my hideout", "--yes", status=1)
    assert holders(tmp_path) == []


def test_a_common_word_spoils_neither_structure_nor_longer_words(chat, run, store):
    run("persona", "boundaries", "No boundaries crossed.")
    run("remember", "Planning the annual trip")
    chat.say("Ann made a decision").learn(observations=[observation("Chosen.", "made a decision")])
    for word in ("boundaries", "Ann", "decision"):
        run("forget", word, "--yes")
    assert run("persona", "boundaries").stdout == "No (forgotten) crossed.\n"
    assert run("read", "M-001", "--json")["text"] == "Planning the annual trip"
    assert run("read", run("list", "observation", "--json")[0]["id"], "--json")["kind"] == "decision"


ADDRESS = "The user lives at 14 Quokka Street."


@pytest.fixture
def three_things(chat, vm):
    said = "I live at 14 Quokka Street, I am allergic to peanuts, and I like short replies"
    found = [
        memory(ADDRESS, "I live at"),
        memory("Allergic to peanuts.", "allergic"),
        memory("Likes it short.", "short replies"),
    ]
    chat.say(said).learn(memories=found)
    chat.say("no peanuts, remember").learn(repeated=[{"id": "M-002", "quote": "no peanuts"}])
    chat.hear("where is the parcel").run("track", "Delivered to 14 Quokka St, front door")
    vm.ledger_add("Booked a cleaner for Quokka Street")
    chat.answer()


def test_a_record_with_other_evidence_loses_only_that_source(three_things, vm, run):
    done = vm.forget("M-001")
    assert done.thinned == ("M-002",) and [source.id for source in vm.read("M-002").sources] == ["S-001.3"]
    run("doctor")


def test_the_preview_sets_apart_what_was_not_named(three_things, vm):
    assert vm.forget("M-001", preview=True).besides == (
        ("M-003", "Likes it short.", "it rests only on S-001.1"),
    )


def test_it_shows_where_the_words_remain_and_can_take_those_too(three_things, vm, run, vault):
    assert {"S-001.7", "L-001"} <= {each.place for each in vm.forget("M-001", preview=True).leftovers}
    run("forget", "M-001", "--with-words", "--yes")
    assert "quokka" not in str(contents(vault)).lower() and vm.read("M-002")


@pytest.mark.parametrize(
    ("target", "text", "left"),
    [
        ("Martin", "Martin's dry martini", "(forgotten)'s dry martini"),
        ("4821", "PIN 4821, Order 1948213", "PIN (forgotten), Order 1948213"),
        ("14 Quokka Street", "at **14 Quokka** Street.", "at **(forgotten)."),
        ("14 Quokka Street", r'{"a": "x\n14 Quokka\nStreet"}', r'{"a": "x\n(forgotten)"}'),
        ("张三", r"to \u5f20\u4e09 and 张三", "to (forgotten) and (forgotten)"),
        ("Zoe Muller", "ask Zoë Müller now", "ask (forgotten) now"),
        ("Martin", "word " * 8000 + "Martin left", "word " * 8000 + "(forgotten) left"),
        ("Martin Lee", "word " * 5998 + "a Martin Lee left", "word " * 5998 + "a (forgotten) left"),
    ],
    ids=range(8),
)
def test_a_text_goes_as_a_whole_word_however_it_is_spelled(store, vm, target, text, left):
    talk(store, text)
    assert "«" in vm.forget(target, preview=True).messages_cut[0][1]
    vm.forget(target)
    assert vm.read("S-001.1").text == left


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("Martin", "He likes a dry martini"),
        ("194821", "Order 1948213 has shipped"),
        ("Martin Lee", "They all drove for many long hours down to old StMartin yesterday"),
    ],
)
def test_a_title_that_has_the_text_only_inside_a_word_stays(store, vm, target, text):
    talk(store, text)
    vm.remember(text)
    before = store.catalog.paths()
    assert not vm.forget(target).renamed and set(before) <= set(store.catalog.paths())


@pytest.mark.parametrize(
    ("target", "title"),
    [("Martin Lee", "a long walk with Martin…"), ("db.internal/keys", "Host DB internal keys")],
)
def test_a_title_that_has_the_text_cut_or_cleaned_goes(vm, vault, target, title):
    file = vault / vm.remember("He walks a lot").path
    file.rename(file.with_name(f"M-001 {title}.md"))
    vm.forget(target)
    assert vm.read("M-001").path.endswith("/M-001.md")


def test_the_index_is_cleared_only_where_it_held_the_text(store, vm, engine):
    talk(store, "an unrelated heron", source="test:one")
    vm.search("heron")
    untouched = set(engine.root.state.glob("index-*/*.seg"))
    talk(store, "the code is zebra9417", source="test:two")
    vm.search("zebra9417")
    vm.forget("zebra9417")
    assert untouched <= set(engine.root.state.glob("index-*/*.seg")) and "zebra9417" not in str(
        contents(engine.root.state)
    )


def test_doctor_finds_and_removes_a_password_that_was_stored(store, vm, run, vault):
    store.configure({"redact_credentials": False})
    talk(store, "DB_PASSWORD=Xk39fLq02z", "I used Xk39fLq02z")
    vm.remember("The database password is Xk39fLq02z")
    store.configure({"redact_credentials": None})
    assert "--redact" in run("doctor", status=2).stdout
    run("doctor", "--fix", "--redact")
    assert "Xk39fLq02z" not in str(contents(vault)) and "database password" in run("read", "M-001").stdout


def test_a_dropped_claim_loses_its_text_too(chat, vm, engine):
    claim = memory("Is moving to an island.", "words that nobody said")
    chat.say(f"I am moving to {SECRET}").learn(memories=[claim])
    assert vm.status().last_dropped
    vm.forget(SECRET)
    assert vm.status().last_dropped == ()
    assert holders(engine.root.state, "an island") == []
