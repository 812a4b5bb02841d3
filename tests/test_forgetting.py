"""Forgetting, and going off the record."""

import zlib
from contextlib import suppress

import pytest

from tests.support.helpers import chat_file, chat_line, contents, write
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
def test_catching_up_does_not_bring_it_back(host, chat, run, vault, engine, target):
    chat.hear(f"I am hiding in {SECRET} until June").tool(
        "vault_remember", text=f"The user is in {SECRET} now."
    )
    chat.add("result", "x" * 3000 + SECRET, "search")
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
