"""The page's routes undo exactly what was just done, and never overwrite what changed meanwhile."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.helpers import contents
from vaultmem.memory import fading
from vaultmem.notes import memories
from vaultmem.operations import undoing

PORT = "The staging database is on port 5432."
NO_TIME = {"date": None, "repeat": None, "lunar": None, "until": None}


@pytest.fixture
def ask(ask, store):
    memories.add(store, PORT, keywords=["staging"])
    return ask


@pytest.fixture
def revise(ask):
    def answer(action, status=200, **more):
        return ask("revise", {"id": "M-001", "action": action, **more}, status)

    return answer


def add_by_hand(store, addition):
    path = memories.get(store, "M-001").note.path
    file = store.root.disk_path / path
    file.write_text(file.read_text("utf-8").replace(f"\n{PORT}", f"\n{PORT}{addition}"), "utf-8")
    return path


def test_a_save_that_wrote_nothing_has_no_change_to_undo(revise):
    assert revise("keywords", text="staging,")["change"] is None


def test_what_another_thread_writes_is_not_noted_as_this_request(engine):
    with undoing.noting_change(engine) as written, ThreadPoolExecutor() as pool:
        pool.submit(memories.add, engine.store, PORT).result()
    assert written.change is None


@pytest.mark.parametrize(
    ("action", "text"), [("correct", "It is on 6543."), ("close", ""), ("about", "Staging"), ("unshare", "")]
)
def test_an_undo_can_be_undone_again_and_again(ask, revise, vault, action, text):
    before = contents(vault / "Memory/Memories")
    change = revise(action, text=text)["change"]
    after = contents(vault / "Memory/Memories")
    for expected in (before, after, before, after):
        change = ask("undo", {"change": change})["change"]
        assert contents(vault / "Memory/Memories") == expected


def test_undoing_an_undo_brings_the_subject_back(ask, revise):
    undone = ask("undo", {"change": revise("about", text="Staging")["change"]})
    ask("undo", {"change": undone["change"]})
    assert [each["name"] for each in ask("subjects")["subjects"]] == ["Staging"]


def test_an_undo_names_what_went_and_what_came_back(ask, revise):
    undone = ask("undo", revise("correct", text="It is on 6543."))
    assert (undone["removed"], undone["restored"]) == (["It is on 6543."], [PORT])


def test_the_same_undo_sent_twice_acts_once(ask, revise, vault):
    done = {"change": revise("pin")["change"]}
    ask("undo", done)
    before = contents(vault)
    assert ask("undo", done, 503)["error"] and contents(vault) == before


def test_an_undo_keeps_a_sentence_that_was_added_by_hand(ask, revise, store):
    done = revise("pin")
    add_by_hand(store, " Ask Lin first.")
    ask("undo", {"change": done["change"]}, 503)
    assert "Ask Lin" in memories.get(store, "M-001").text


def test_an_overtaken_undo_is_refused_without_paths_or_numbers(ask, revise):
    done = revise("pin")
    revise("importance", text="core")
    assert ask("undo", {"change": done["change"]}, 503)["error"] == (
        "Nothing was undone: this has been changed again since, and that change would be lost."
    )


@pytest.mark.parametrize(
    ("language", "time", "words"),
    [
        ("en", {"repeat": "weekly"}, "“Repeats” needs a “Day”"),
        ("zh", {"date": "2027-03-01", "until": "2027-02-01"}, "“有效期至”早于“日期”"),
    ],
)
def test_a_refused_time_names_the_forms_labels(ask, language, time, words):
    refused = ask("revise", {"id": "M-001", "action": "time", "time": time}, 400, language=language)
    assert words in refused["error"]


def test_a_subjects_memories_name_their_earlier_versions(ask, revise):
    revise("about", text="Staging")
    revise("correct", text="It is on port 6543.")
    assert [each["earlier"] for each in ask("subjects", name="Staging")["holding"]] == [["M-001"]]


def test_a_retired_memory_is_used_again(ask, revise):
    revise("close")
    assert revise("reopen")["change"]
    assert [each["text"] for each in ask("memories")["memories"]] == [PORT]
    assert revise("reopen")["change"] is None


def test_a_memory_that_ran_out_does_not_end_again_once_reopened(revise, store):
    revise("time", time={"until": "2020-01-01"})
    fading.sweep(store)
    assert not memories.get(store, "M-001").is_current
    revise("reopen")
    fading.sweep(store)
    assert memories.get(store, "M-001").is_current


def test_a_replaced_memory_cannot_be_reopened(revise):
    revise("correct", text="It is on 6543.")
    assert "M-002" in revise("reopen", 400)["error"]


def test_the_command_line_reopens_a_memory(store, run):
    memories.add(store, PORT)
    run("close", "M-001")
    assert run("reopen", "M-001", "--json")["status"] == "active"


def test_the_slash_command_reopens_a_memory(store, chat):
    memories.add(store, PORT)
    chat.command("close m1")
    assert not memories.get(store, "M-001").is_current
    assert "M-001" in chat.command("reopen m1")
    assert memories.get(store, "M-001").is_current


def test_the_python_api_reopens_a_memory(vm):
    assert vm.finish(vm.remember(PORT).id).status == "done"
    assert vm.reopen("M-001").status == "active"


@pytest.mark.parametrize("addition", [" Ask Lin first.", "\n\nAsk Lin first."])
def test_a_correction_does_not_lose_a_sentence_added_by_hand(revise, store, vault, addition):
    add_by_hand(store, addition)
    before = contents(vault)
    refusal = revise("correct", 409, text="It is on 6543.", was={"text": PORT})
    assert "Ask Lin first." in refusal["now"]["text"] and contents(vault) == before
    assert revise("correct", text="It is on 6543.", was=refusal["now"])["change"]


@pytest.mark.parametrize(
    ("action", "theirs", "ours", "was"),
    [
        ("keywords", {"text": "psql"}, {"text": "db"}, {"keywords": ["staging"]}),
        ("about", {"text": "Lin"}, {"text": "Staging"}, {"about": []}),
        ("time", {"time": {"date": "2099-01-01"}}, {"time": {"date": "2099-02-02"}}, NO_TIME),
    ],
)
def test_a_save_from_an_old_value_is_refused(revise, vault, action, theirs, ours, was):
    revise(action, **theirs, was=was)
    before = contents(vault)
    refusal = revise(action, 409, **ours, was=was)
    assert contents(vault) == before
    assert revise(action, **ours, was=refusal["now"])["change"]


def test_a_change_of_another_field_does_not_stand_in_the_way(revise):
    revise("keywords", text="psql")
    assert revise("correct", text="It is on 6543.", was={"text": PORT})["change"]


def test_the_status_marks_an_edit_by_hand(ask, host, store):
    mark = ask("status")["revision"]
    assert ask("status")["revision"] == mark
    path = add_by_hand(store, " Ask Lin first.")
    host.manager.runtime.vault.store.root.announce([path])  # as the watcher does
    assert ask("status")["revision"] != mark


def test_a_listed_memory_names_all_its_earlier_versions(ask, revise):
    revise("correct", text="It is on 6543.")
    ask("revise", {"id": "M-002", "action": "correct", "text": "It is on 7654."})
    assert ask("memories")["memories"][0]["earlier"] == ["M-002", "M-001"]
