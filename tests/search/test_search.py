"""`search`: Obsidian's syntax on awkward but ordinary notes."""

import json
import unicodedata
from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vaultmem
from tests.support.helpers import PROJECT, START, replace_in, talk, write
from vaultmem.api import VaultMemory
from vaultmem.errors import InputError
from vaultmem.notes import memories

CASES = PROJECT / "tests/search_cases"


def paths(hits):
    return {unicodedata.normalize("NFC", hit.path) for hit in hits}


@pytest.fixture
def cases():
    with vaultmem.open(CASES / "vault") as memory:
        yield memory


def test_the_awkward_cases(cases):
    for case in json.loads((CASES / "cases.json").read_bytes()):
        found = paths(cases.search(case["query"], 100))
        assert found >= {unicodedata.normalize("NFC", path) for path in case["expect"]}, case
        assert not found & set(case["reject"]), case


NOTES = {
    "a.md": "Running `print(x)` in std::vector gives E=mc2, see https://example.com/a?b=1 "
    "and C:\\Users\\mo. ラーメン 🐳",
    "b.md": "---\nrating: 4\nstatus: inactive\nlink: '[[Kiln]]'\ndue:\ntags: old, Style/Two\n---\n"
    "He runs --force. 한국어를 Straße",
    "c.md": "---\nrating: 12\nStatus: [Active, waiting]\ndue: 2026-05-01\n---\n"
    "vector std print x \\#escaped $a #math$ 见 #项目。",
    "sub/Vector notes.md": "don’t  forget\nthe ﬁle; ﾗｰﾒﾝ C++17 Acme™ GPUs iPhone15 D 盘 <!-- #hidden -->",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("run", "a b"),
        ('"running"', "a"),
        ("print(x)", "a"),
        ("std::vector", "a"),
        ("https://example.com/a?b=1", "a"),
        ("C:\\Users\\mo", "a"),
        ("--force", "b"),
        ("ラーメン", "a V"),
        ("국어", "b"),
        ("🐳", "a"),
        ("STRASSE", "b"),
        ("“don't forget the file”", "V"),
        ("c++", "V"),
        ("acme gpu iphone D盘 forget?", "V"),
        ("[rating:-5] OR [rating:2]", ""),
        ("[rating:> 3] [rating:4]", "b"),
        ("vector -(print std)", "V"),
        ('vector -"std print"', "a V"),
        ("-vector", "b"),
        ("(run OR forget) -force", "a V"),
        ("content:notes", ""),
        ("file:(vector OR b.md)", "b V"),
        ("PATH：sub\\vec", "V"),
        ("[rating]", "b c"),
        ("[rating:>5]", "c"),
        ("[due:<2026-06]", "c"),
        ("[due:null]", "b"),
        ("[status:active]", "c"),
        ("[status:inactive OR waiting]", "b c"),
        ('[status:"wait"]', ""),
        ("[link:[[Kiln]]]", "b"),
        ("tag:style tag:old", "b"),
        ("tag:项目", "c"),
        ("tag:escaped OR tag:hidden", ""),
    ],
)
def test_more_of_each_kind(vault, query, expected):
    for path, text in NOTES.items():
        write(vault, path, text)
    with vaultmem.open(vault) as memory:
        assert {hit.title[0] for hit in memory.search(query)} == set(expected.split())


@settings(max_examples=40)
@given(
    st.lists(st.text("数据迁移の한 ，", max_size=12), min_size=4, max_size=4),
    st.text("数据迁移の한", min_size=1, max_size=4),
)
def test_a_run_is_found_exactly_where_it_occurs(engine, vault, texts, run):
    for number, text in enumerate(texts):
        write(vault, f"{number}.md", text + " " * len(repr(texts)))
    engine.index.erase()
    found = paths(VaultMemory(engine).search(run, type="note"))
    assert found == {f"{number}.md" for number, text in enumerate(texts) if run in text}


PIECES = [
    "(",
    ")",
    "-",
    '"',
    "[",
    "]",
    ":",
    " ",
    "OR",
    "tag:",
    "path:",
    "[stage:",
    "/",
    "\\",
    "soup",
    "猫",
    "<",
    "\ud800",
    "'s",
    "line:",
    "task-todo:",
    "match-case:",
    "/so.p/",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=10).map("".join))
def test_any_string_gives_hits_or_a_clear_message(cases, text):
    for ask in (cases.search, cases.recall):
        with suppress(InputError):
            assert isinstance(ask(text), list)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("title:soup", "write file:"),
        ("/so(p/", "not a valid regex"),
        ("/((a{999}){999}){999}/", "repeats or nests too much"),
        ('"open', "never closed"),
        ("a OR", "both sides"),
        ("(" * 500 + "a", "nested at most"),
        ("a " * 1_000_000, "at most 2,000"),
    ],
    ids=range(7),
)
def test_what_is_not_supported_is_refused_by_name(cases, query, named):
    with pytest.raises(InputError, match=named):
        cases.search(query)


def test_titles_and_aliases_rank_first(engine, vault):
    write(vault, "Often.md", "heron " * 30)
    write(vault, "Heron.md", "a bird " * 200)
    write(vault, "Alias.md", "---\naliases: [Grey herons]\n---\n")
    assert VaultMemory(engine).search("heron")[-1].path == "Often.md"


def test_excluded_and_oversized_files(engine, vault):
    for path in ("Old/a.md", "b draft.md", "kept.md"):
        write(vault, path, "heron")
    write(vault, "Huge log.md", "heron " * 1_000_000)
    write(vault, ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["old/", "/DRAFT/", "/(/"]}))
    assert paths(VaultMemory(engine).search("heron")) == {"kept.md"} and paths(
        VaultMemory(engine).search("huge")
    ) == {"Huge log.md"}
    assert "over 5 MB" in engine.index.problems()["Huge log.md"]


def test_type_role_and_dates(store, run):
    talk(store, "heron early", "heron answer")
    talk(store, "heron late", time=START + timedelta(days=3))
    memories.add(store, "heron memory")

    def found(*options):
        return {hit["id"] for hit in run("search", "heron", "--json", *options)}

    assert found("--type", "memory") == {"M-001"}
    assert found("--role", "user") == {"S-001.1", "S-001.3"}
    assert found("--since", "2026-03-11") == {"S-001.3"}
    assert found("--until", "2026/03/09", "--role", "assistant") == {"S-001.2"}


def test_with_no_hits_a_spelling_or_recall_is_suggested(run, vault):
    write(vault, "a.md", "The happiest sourdough")
    assert "Did you mean: sourdough happiest" in run("search", "sourdoguh", "happiest", status=1).stderr
    assert "vaultmem recall" in run("search", "sourdough zebra", status=1).stderr
    assert run("search", "-zebra", "--json")[0]["path"] == "a.md"


def test_what_the_person_adds_to_our_notes_is_found(engine, store, vault, run):
    session = vault / talk(store, "alpha " + "filler " * 9000 + "omega")[0].path
    memory = vault / memories.add(store, "Uses pnpm.").note.path
    replace_in(session, "first: 1", "first: 1\ntags: [trip]")
    replace_in(memory, "origin:", "project: Zephyr\norigin:")
    memory.rename(memory.with_name("M-001 Tooling.md"))
    for query, expected in [
        ("tag:trip alpha omega", "S-001.1"),
        ("zephyr tooling", "M-001"),
        ("S-001", "S-001"),
    ]:
        assert [hit["id"] for hit in run("search", query, "--json")] == [expected]
    assert [hit["id"] for hit in run("list", "session", "--json")] == ["S-001"]


@pytest.mark.parametrize("query", ["try", "date", '"out of office"'])
def test_the_snippet_shows_the_match(engine, vault, query):
    write(vault, "a.md", "trip data out. " * 40 + "She tried dates out\nof office. " + "End. " * 60)
    assert "tried dates out of office" in VaultMemory(engine).search(query)[0].snippet
