"""`recall`: plain questions."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.helpers import START, talk, write
from vaultmem.api import VaultMemory
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.notes import archive, memories, transcripts
from vaultmem.notes.messages import RESULT, Message
from vaultmem.operations import search
from vaultmem.search.dates import period_in


def ids(hits):
    return [hit.id or hit.path for hit in hits]


def test_an_answer_is_found_by_the_question_before_it(engine, store):
    talk(
        store,
        "Morning",
        "Hello",
        "Nice day",
        "Which database port do you use?",
        "5433, always",
        "Noted",
        "Bye",
        "Bye",
    )
    assert ids(VaultMemory(engine).recall("What is my database port?", 2)) == ["S-001.4", "S-001.5"]


@pytest.mark.parametrize(
    ("question", "text"), [("who handles IT", "IT is Sam's"), ("what is on Tuesday?", "Piano: Tuesday")]
)
def test_words_that_look_like_filler_or_dates_are_still_sought(engine, vault, question, text):
    write(vault, "a.md", text)
    assert ids(VaultMemory(engine).recall(question)) == ["a.md"]


def test_syntax_is_only_text(engine, vault):
    write(vault, "soup.md", "lentil soup")
    assert ids(VaultMemory(engine).recall('soup -lentil (tag: "')) == ["soup.md"]


def test_the_speaker_named_ranks_first(engine, store):
    for number, name in enumerate(["Ines", "小林"]):
        transcripts.append(
            store, transcripts.Origin(name), [Message("user", "I adopted a dog 狗", START, str(number), name)]
        )
    assert ids(VaultMemory(engine).recall("Does Ines have a dog?"))[0] == "S-001.1"
    assert ids(VaultMemory(engine).recall("小林养狗吗"))[0] == "S-002.1"


def test_the_date_named_ranks_first(engine, store):
    for days in (0, 1, 20):
        talk(store, "deploy 部署", source=str(days), time=START - timedelta(days=days))
    assert ids(VaultMemory(engine).recall("the deploy yesterday"))[0] == "S-002.1"
    assert ids(VaultMemory(engine).recall("上个月的部署"))[0] == "S-003.1"
    assert ids(VaultMemory(engine).recall("What did we talk about yesterday?")) == ["S-002.1"]


@pytest.mark.parametrize(
    ("words", "first_day", "days"),
    [
        ("last week", "2026-03-02", 7),
        ("上周三", "2026-03-04", 1),
        ("on friday", "2026-03-06", 1),
        ("三天前", "2026-03-06", 1),
        ("two months ago", "2026-01-01", 31),
        ("in may", "2025-05-01", 31),
        ("去年十二月", "2025-12-01", 31),
        ("2月14号", "2026-02-14", 1),
        ("on 7th july, 2023", "2023-07-07", 1),
        ("last march", "2025-03-01", 31),
        ("last year in january", "2025-01-01", 31),
        ("since february", "2026-02-01", 37),
        ("2024-02", "2024-02-01", 29),
        ("the past 3 days", "2026-03-06", 4),
    ],
)
def test_dates_in_questions(words, first_day, days):
    period = period_in(f"what about {words}?", START)
    assert (period.start.date().isoformat(), (period.end - period.start).days) == (first_day, days)


@pytest.mark.parametrize(
    "words",
    [
        "目前天气接口",
        "线上周报",
        "日本月饼",
        "每周三的会",
        "线下周报",
        "the last day of the trip",
        "you may march on",
        "port 2024",
        "第2300天后",
        "2026-13-45",
        "version 3.11",
    ],
)
def test_what_is_no_date(words):
    assert period_in(words, START) is None


def test_current_before_superseded_and_tool_output_last(engine, store):
    old = memories.add(store, "The staging port is 8080, staging port 8080")
    memories.update(store, old, {"status": "superseded"})
    memories.add(store, "Staging moved to 8081 after the long outage")
    transcripts.append(
        store, transcripts.Origin("t"), [Message(RESULT, "staging port 8080 " * 9, START, "r", "bash")]
    )
    talk(store, "staging is slow")
    found = ids(VaultMemory(engine).recall("staging port 8080"))
    assert found.index("M-002") < found.index("M-001") and found[-1] == "S-001.1"
    assert ids(VaultMemory(engine).recall("staging port 8080", 1, type="memory")) == ["M-002"]


def test_text_in_both_a_transcript_and_an_original_shows_once(engine, store):
    (said,) = talk(store, "the heron nests here")
    only_there = replace(said, role=RESULT, text="heron census: 41", key="other")
    draft = archive.CardDraft("Birds", "Summary", [said, only_there])
    archive.write_batch(store, [draft], source="c", summary="", session="S-001", scope="global", time=START)
    assert ids(VaultMemory(engine).recall("heron")) == ["S-001.1", "C001.2"]


def test_a_session_reaches_only_its_scopes_and_shared_folders(engine, store, vault):
    for scope in ("global", "project:/a", "project:/b", "companion"):
        memories.add(store, "heron", scope=scope)
    for path in ("Shared/a.md", "Shared too/b.md", "Diary.md"):
        write(vault, path, "heron")
    caller = Caller(MODEL, "project:/a", frozenset({"global", "project:/a"}), ("shared\\",))
    assert set(ids(search.recall(engine, caller, "heron").hits)) == {"M-001", "M-002", "Shared/a.md"}


def test_the_snippet_is_the_part_that_matches(engine, vault):
    write(
        vault, "long.md", "ﬁller words here. " * 100 + "The herons nest by the weir. " + "More filler. " * 100
    )
    (hit,) = VaultMemory(engine).recall("where do herons nest")
    assert "The herons nest by the weir." in hit.snippet and len(hit.snippet) < 210
