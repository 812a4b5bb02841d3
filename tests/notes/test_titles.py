"""A session's title and summary, and what else its transcript opens with."""

import pytest

from tests.support.bases import properties_of
from tests.support.helpers import contents, replace_in, write
from tests.support.links import broken_links
from tests.support.local import LocalHost, memory, observation
from tests.support.machines import Pair
from vaultmem.forgetting import execution
from vaultmem.maintenance import undo_log
from vaultmem.memory.endings import Endings
from vaultmem.notes import memories, observations, page_upkeep
from vaultmem.session.host import Titled
from vaultmem.storage.links import stem

DESCRIBED = {"title": "Moving to Zanzibar", "summary": "Planned the move to Zanzibar."}


def name(store):
    return stem(store.find("S-001").path)


def holding(folder, word):
    return [path for path, content in contents(folder).items() if word in path or word.encode() in content]


def test_a_title_renames_the_transcript_and_its_observations_and_breaks_no_link(chat, store, vault):
    chat.say("Carry on").say("I like islands.").learn(
        memories=[memory("Likes islands.", "like islands")],
        observations=[observation("An island.", "like islands")],
    )
    chat.compact("Islands.")
    chat.say("Book the ferry.").learn(session=DESCRIBED, memories=[memory("Takes the ferry.", "the ferry")])
    assert name(store) == "S-001 Moving to Zanzibar"
    assert stem(observations.notes_of(store, "S-001")[0].path) == "Moving to Zanzibar (S-001)"
    assert broken_links(vault) == [] and holding(vault, "S-001 Carry on") == []
    opening = list(properties_of((vault / store.find("S-001").path).read_bytes()))
    assert opening[:3] == ["summary", "observations", "project"]


def test_the_title_is_given_once_and_the_summary_keeps_up(chat, store, host):
    chat.say("Carry on").learn(session=DESCRIBED)
    chat.say("Now the visa.").learn(session={"title": "Visas", "summary": "Planned the move, and the visa."})
    assert "title: Moving to Zanzibar\nsummary: Planned the move to Zanzibar." in host.requests[-1].text
    assert (name(store), store.find("S-001").text("summary")) == (
        "S-001 Moving to Zanzibar",
        "Planned the move, and the visa.",
    )


def test_a_name_that_the_person_chose_stays(chat, store, vault, engine):
    chat.say("Carry on")
    file = vault / store.find("S-001").path
    file.rename(file.with_name("S-001 Mine.md"))
    engine.root.announce([""])
    chat.learn(session=DESCRIBED)
    assert (name(store), store.find("S-001").text("summary")) == ("S-001 Mine", DESCRIBED["summary"])


def test_the_hosts_title_stays(chat, store):
    chat.log.append(Titled("Travel plans"))
    chat.say("Carry on").learn(session=DESCRIBED)
    assert name(store) == "S-001 Travel plans"


@pytest.mark.parametrize(
    "link", ["[[S-001 Carry on#^m1]]", "[it](Memory/Sessions/2026-03/S-001%20Carry%20on.md)"]
)
def test_a_transcript_that_the_persons_own_note_links_to_keeps_its_name(chat, store, vault, engine, link):
    chat.say("Carry on")
    write(vault, "Diary.md", f"See {link}")
    engine.root.announce([""])
    chat.learn(session=DESCRIBED)
    assert name(store) == "S-001 Carry on"


@pytest.mark.parametrize(
    "given", ["Zanzibar", 7, [], {"title": ["a"], "summary": None}, {"title": "...", "summary": "..."}]
)
def test_a_malformed_description_costs_nothing_else(chat, store, given):
    chat.say("I like islands.").learn(session=given, memories=[memory("Likes islands.", "like islands")])
    assert (name(store), store.find("S-001").text("summary")) == ("S-001 I like islands", "")
    assert len(memories.everything(store)) == 1


def test_a_description_is_redacted_and_inert(chat, store, vault):
    key = "sk-" + "a1B2c3D4" * 4
    chat.say("Carry on").learn(session={"title": f"../Key {key}", "summary": f"[[Elsewhere]] <% x %>\n{key}"})
    assert holding(vault, "a1B2c3D4") == [] and broken_links(vault) == []
    assert name(store).startswith("S-001 Key") and "<%" not in store.find("S-001").text("summary")


@pytest.mark.parametrize("target", ["S-001.3", "M-001", "the spice island", "Zanzibar"])
def test_forgetting_clears_the_title_the_summary_and_the_names(chat, store, vault, engine, target):
    chat.say("Carry on").say(
        "After long thought, I am moving to the spice island with all my books in May."
    ).say("Use pnpm.").learn(
        session=DESCRIBED,
        memories=[memory("Moves to the spice island.", "spice island"), memory("Uses pnpm.", "Use pnpm")],
        observations=[
            observation("Zanzibar it is, the spice island.", "spice island"),
            observation("Use pnpm.", "Use pnpm"),
        ],
    )
    chat.say("Thanks").learn(session={"summary": "Settled on Zanzibar."})
    execution.forget(store, engine.index, target)
    assert holding(vault, "Zanzibar") == holding(engine.root.state / "journal", "Zanzibar") == []
    assert store.find("S-001").items("decisions") == ["Use pnpm."] and broken_links(vault) == []


def test_what_is_forgotten_while_the_model_reads_is_not_written_into_a_title(
    chat, store, vault, engine, host
):
    def answer(_request):
        execution.forget(store, engine.index, "Zanzibar")
        return {"session": DESCRIBED}

    host.answers.append(answer)
    chat.say("Carry on").say("I am moving to Zanzibar.").command("learn")
    assert holding(vault, "Zanzibar") == []


def test_what_is_said_after_turning_private_stays_out_of_the_overview(chat, store, vault, den, host):
    chat.say("Fix the build").learn()
    chat.move(den)
    chat.say("I am moving away.").learn(
        session=DESCRIBED, observations=[observation("Zanzibar.", "moving away")]
    )
    assert "Zanzibar" not in (vault / store.find("S-001").path).read_text(encoding="utf-8")
    assert "session_so_far" not in host.requests[-1].system + host.requests[-1].text


def test_a_private_title_does_not_reach_the_model_at_work(friend, host, vault):
    friend.say("I am moving away.").learn(session=DESCRIBED)
    friend.move("/code/app")
    friend.say("Use pnpm.").learn(observations=[observation("Use pnpm.", "Use pnpm")])
    work = host.chat("work").hear("hello")
    told = [work.tool("vault_search", query=query) for query in ("pnpm", "moving planned")]
    assert "pnpm" in str(told) and "Zanzibar" not in str(told) + work.section


def test_search_finds_a_title_and_recall_is_not_crowded_by_it_or_by_pages(chat, vm):
    chat.say("Is Zanzibar far?").learn(
        session=DESCRIBED, observations=[observation("Take the ferry.", "Zanzibar")]
    )
    assert [hit.id for hit in vm.search("moving")] == ["S-001"]
    assert {hit.type for hit in vm.recall("moving to Zanzibar")} == {"message"}
    assert [hit.type for hit in vm.search("ferry")] == ["observation"]
    assert vm.search("lessons") == []


def test_undo_looks_past_a_renaming(chat, store, vault):
    chat.say("Carry on").say("I like islands.").learn(memories=[memory("Likes islands.", "like islands")])
    chat.command("pin M-001")
    chat.say("Book the ferry.").learn(session=DESCRIBED)
    undo_log.undo(store, "M-001")
    assert not memories.get(store, "M-001").pinned and broken_links(vault) == []
    undo_log.undo(store, "M-001")
    assert memories.everything(store) == [] and name(store) == "S-001 Moving to Zanzibar"


def test_the_lists_follow_an_undo_and_the_persons_edits(chat, store, vault, engine):
    chat.say("Use pnpm.").learn(observations=[observation("Use pnpm.", "Use pnpm")])
    chat.say("Use vite.").learn(observations=[observation("Use vite.", "Use vite")])
    undo_log.undo(store)
    assert store.find("S-001").items("decisions") == ["Use pnpm."]
    replace_in(vault / observations.notes_of(store, "S-001")[0].path, "> Use pnpm.", "> Use yarn.")
    engine.root.announce([""])
    page_upkeep.keep_up(store, Endings(store))
    assert store.find("S-001").items("decisions") == ["Use yarn."]


@pytest.fixture
def pair(tmp_path):
    """Both machines have a session that the first has yet to learn from."""
    pair = Pair(tmp_path)
    with pair.a.running():
        LocalHost(pair.a.engine).chat().say("Carry on with all that we planned").say("Off to Zanzibar.").say(
            "Use pnpm."
        )
    pair.sync()
    return pair


def give_a_title(machine):
    with machine.running():
        host = LocalHost(machine.engine)
        host.answers.append({"session": DESCRIBED, "observations": [observation("Use pnpm.", "Use pnpm")]})
        host.learner.learn_now("S-001")


def test_a_title_from_one_machine_is_no_conflict_and_the_other_writes_nothing(pair):
    give_a_title(pair.a)
    pair.sync()
    before = contents(pair.b.vault)
    with pair.b.running():
        page_upkeep.keep_up(pair.b.engine.store)
        assert name(pair.b.engine.store) == "S-001 Moving to Zanzibar"
    assert contents(pair.b.vault) == before and pair.b.problems() == []


def test_a_title_goes_if_the_other_machine_was_forgetting_meanwhile(pair):
    give_a_title(pair.a)
    with pair.b.running():
        execution.forget(pair.b.engine.store, pair.b.engine.index, "Zanzibar")
    pair.sync()
    with pair.a.running():
        pair.a.engine.store.merge_conflicts()
    assert holding(pair.a.vault, "Zanzibar") == [] and broken_links(pair.a.vault) == []
