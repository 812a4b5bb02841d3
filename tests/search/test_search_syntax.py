"""`search` finds what Obsidian's search finds, and `recall` forgives."""

import re
from urllib.parse import unquote

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import vaultmem
from tests.support.helpers import cases, talk, write
from vaultmem.errors import InputError
from vaultmem.interfaces.cli import cli
from vaultmem.search import patterns, workers

CASES = cases("inside-words")["cases"]

NOTES = {
    "a.md": "# Trip\nrenew passport\nbook the Ferry\n\nhotel near harbour\n\n## Money\nbudget INV20260114\n",
    "b.md": "- [ ] call the bank\n  about fees\n- [x] book ferry\n- [-] hotel\n- passport\n\n```\n- [ ] fake\n# x\n```",
    "c.md": "---\nstage: draft-2\ntags: [y2026]\n---\n订单v2已发出（加急），他看著 running PostgreSQL。M-0031",
    "d 週報.md": "下週的會議\n> - [ ] quoted chore\n\nuseInvoiceExporter.tsx",
}


def names(hits):
    return " ".join(sorted(hit.path[0] for hit in hits))


@pytest.fixture
def notes(vault):
    for path, text in NOTES.items():
        write(vault, path, text)
    with vaultmem.open(vault) as memory:
        yield memory


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["query"])
def test_reported_cases(vault, run, case):
    for each in CASES:
        write(vault, each["note"], each["text"])
    hits = run(case["command"], case["query"], "--json", status=0 if case["found"] else 1)
    assert (case["note"] in [hit["path"] for hit in hits]) == case["found"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("gres", "c"),
        ("nning", "c"),
        ("port", "a b d"),
        ('"port"', ""),
        ("-port", "c"),
        ("InvoiceExporter.ts", "d"),
        ("M-003", ""),
        ("0031", "c"),
        ("会议 file:周报", "d"),
        ("訂單 看着", "c"),
        ("line:(renew passport)", "a"),
        ("line:(renew ferry)", ""),
        ("line:(book -the)", "b"),
        ("line:(runs postgres)", "c"),
        ("-line:(book ferry)", "c d"),
        ("block:(renew ferry)", "a"),
        ("block:(renew hotel)", ""),
        ("block:(bank ferry)", ""),
        ("section:(renew hotel)", "a"),
        ("section:(renew budget)", ""),
        ("section:(bank x)", "b"),
        ("section:(trip line:(near hotel))", "a"),
        ("task:(bank fees)", "b"),
        ("task:passport OR task:fake", ""),
        ("task-todo:ferry", ""),
        ("task-done:ferry task-done:hotel", "b"),
        ('task-todo:""', "b d"),
        ("task:(call OR chore) path:週", "d"),
        ("match-case:Ferry", "a"),
        ("match-case:(ferry book)", "b"),
        ("match-case:(Trip ignore-case:FERRY)", "a"),
        ("match-case:SQL", "c"),
        ("match-case:/sql/", ""),
        (r"/inv\d{8}/", "a"),
        (r"/\bv2\b/", "c"),
        ("/（加急）/", "c"),
        ("/^book/", "a"),
        ("/fe(rry|es)/ -/^# trip/", "b"),
        (r"/(?<twice>o)\k<twice>k the/", "a"),
        ("line:(/pass.*t/ renew)", "a"),
        (r"file:/^[ab]\./", "a b"),
        (r"[stage:/t-\d/] tag:/\d{4}/", "c"),
    ],
)
def test_operators(notes, query, expected):
    assert names(notes.search(query)) == expected


def test_whole_words_come_before_parts(vault, notes):
    write(vault, "HarbourTimetable.md", "Boats leave on the hour.")
    write(vault, "e.md", "Somewhere in a long note on other things is a timetable.")
    assert [hit.path for hit in notes.search("timetable")] == ["e.md", "HarbourTimetable.md"]


@pytest.mark.parametrize("query", ["versicherung", r"/haft\w+/"])
def test_the_snippet_shows_a_part_or_a_regex_match(vault, notes, query):
    write(vault, "e.md", "und so weiter " * 50 + "Haftpflichtversicherung" + " und so fort" * 50)
    assert "Haftpflichtversicherung" in notes.search(query)[0].snippet


def test_a_runaway_regex_ends_with_a_message(vault, notes, monkeypatch):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.1)
    write(vault, "e.md", "a" * 60 + "!")
    with pytest.raises(InputError, match="takes too long"):
        notes.search("/^(a|aa|a?)+$/")


WORDS = st.lists(st.text("abeings1", min_size=1, max_size=7), max_size=4).map(" ".join)


@settings(max_examples=60)
@given(st.lists(WORDS, min_size=3, max_size=3), st.text("abeings1", min_size=2, max_size=4))
def test_whatever_holds_a_part_is_found_and_its_negation_finds_the_rest(vault, texts, part):
    for name, text in zip("xyz", texts, strict=True):
        write(vault, f"{name}.md", text)
    holding = {name for name, text in zip("xyz", texts, strict=True) if part in text}
    with vaultmem.open(vault) as memory:
        found, rest, by_regex = (
            set(names(memory.search(q)).split()) for q in (part, f"-{part}", f"/{part}/")
        )
    assert by_regex == holding <= found and rest == set("xyz") - found


PIECES = st.sampled_from(
    [
        *'()[]-"/\\:*+?{}|^ \n#',
        "OR",
        "line:",
        "block:",
        "task:",
        "match-case:",
        "invoice",
        "INV20260114",
        "inv",
        "C++",
        "會",
        "ß",
        "İ",
        "- [ ] ",
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=8).map("".join)


@settings(max_examples=120)
@given(TEXTS, TEXTS)
def test_no_query_on_any_vault_gives_a_traceback(vault, text, query):
    write(vault, "a.md", f"The PostgreSQL upgrade went well; order INV20260114 shipped.\n{text}")
    for command in ("search", "recall"):
        result = CliRunner().invoke(
            cli, ["--vault", str(vault), command, "--", query], catch_exceptions=False
        )
        assert result.exit_code in (0, 1, 2) and result.output


def test_a_word_that_is_only_near_a_numbered_name_finds_nothing(vault, run):
    write(vault, "a.md", "The PostgreSQL upgrade went well; order INV20260114 shipped.")
    assert "Nothing found" in run("search", "invoice", status=1).stderr


def test_recall_says_how_it_mended_a_typo(notes, run):
    result = run("recall", "where is my pasport")
    assert "Searched for “passport” in place of “pasport”." in result.stderr and "a.md" in result.stdout


def test_a_typo_is_not_mended_to_a_word_from_another_scope(vm, chat):
    vm.remember("I see a psychiatrist on Mondays.", scope="companion")
    assert chat.tool("vault_search", query="psychiatrst") == "Nothing found."


def test_recall_leaves_out_what_is_far_weaker_than_the_best(vault, notes):
    for number in range(30):
        write(vault, f"x{number}.md", "a note")
    write(vault, "e.md", "a note on zebra migration")
    assert names(notes.recall("zebra migration note")) == "e"


def test_an_identifier_in_the_question_finds_its_words(vault, notes):
    write(vault, "e.md", "The harbour timetable has changed.")
    assert notes.recall("harbourTimetable")[0].path == "e.md"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("useInvoiceExporter must not be renamed.", "rename the invoice exporter"),
        ("我對花生過敏", "对花生过敏吗"),
    ],
)
def test_the_prompt_brings_up_identifiers_and_either_form_of_chinese(store, vm, chat, text, message):
    store.configure({"remembered_lines": 0, "catalogue_lines": 0})
    vm.remember(text)
    assert text in chat.say(message).tail


def test_a_printed_link_can_be_read_and_is_the_same_address(notes, run):
    link = re.search(r"obsidian:\S+", run("recall", "会议").stdout)[0]
    assert link == "obsidian://open?vault=我的%20vault&file=d%20週報"
    assert unquote(link) == unquote(notes.recall("会议")[0].uri)


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setattr(workers, "count_for", lambda notes: 2 if notes > 3 else 0)


def test_workers_index_what_one_process_would(engine, store, vault, notes, two_workers):
    talk(store, "the ferry leaves at noon")
    (vault / "broken.md").write_bytes("护照".encode("gbk"))
    assert names(notes.search("ferry")) == "M a b"
    assert engine.index.ask(lambda snapshot: len(snapshot.segments)) == 2
    assert list(engine.index.problems()) == ["broken.md"]
    assert engine.index.catch_up().added == 0


def test_the_notes_of_a_worker_that_cannot_start_are_indexed_all_the_same(notes, two_workers, monkeypatch):
    monkeypatch.setattr("sys.executable", "no such python")
    assert names(notes.search("ferry")) == "a b"
