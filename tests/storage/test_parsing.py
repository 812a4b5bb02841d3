"""Frontmatter, inert text, names, ids and links."""

import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.strategies import awkward_text
from vaultmem.errors import InputError, StorageError
from vaultmem.storage import ids, links
from vaultmem.storage.inert import from_markdown, to_markdown
from vaultmem.storage.markdown import inline_tags
from vaultmem.storage.names import note_name
from vaultmem.storage.parsing import edit_note, parse_note, render_note


def test_scalars_are_read_as_obsidian_shows_them():
    note = parse_note(
        "---\ncountry: NO\nat: 12:30\nzip: 0123\nday: 2026-02-30\n2024: x\ncontent:\n---\n  body\n"
    )
    expected = {
        "country": "NO",
        "at": "12:30",
        "zip": "0123",
        "day": "2026-02-30",
        "2024": "x",
        "content": None,
    }
    assert (note.properties, note.body) == (expected, "  body\n")


@pytest.mark.parametrize("block", ["just prose", "a: 1\na: 2", "a: b: c", "a: " + "[" * 50_000, "- a list"])
def test_broken_frontmatter_loses_no_text_and_is_not_edited(block):
    text = f"---\n{block}\n---\nbody"
    note = parse_note(text)
    assert note.problem and note.body == text
    with pytest.raises(StorageError):
        edit_note(text, {"a": "1"})


def test_an_edit_keeps_every_other_line():
    kept = "\n# about status\nstatus: active\n"
    before = f"---\n# mine\ntags:\n  - a\n  - b\n{kept}note: |\n  x\nempty:\nn: 1.10\n---\nbody"
    after = edit_note(before, {"tags": ["c"], "note": None, "empty": True, "new": "089"})
    assert after == f'---\n# mine\ntags: [c]\n{kept}empty: true\nn: 1.10\nnew: "089"\n---\nbody'


def test_json_frontmatter_can_be_edited():
    edited = edit_note('---\n{"a": "1", "b": "x"}\n---\n', {"a": "2"})
    assert parse_note(edited).properties == {"a": "2", "b": "x"}


@given(st.text(), st.lists(st.text(min_size=1), max_size=3))
def test_properties_read_back_in_any_yaml_version(text, items):
    rendered = render_note({"text": text, "items": items}, "")
    assert parse_note(rendered).properties == {"text": text, "items": items}
    assert yaml.safe_load(rendered[4:-4]) == {"text": text, "items": items}
    assert "<%" not in rendered


@given(awkward_text)
def test_any_text_reads_back_exactly_and_is_inert(text):
    markdown = to_markdown(text)
    assert from_markdown(markdown) == text
    assert "<%" not in markdown and "\r" not in markdown
    tokens = MarkdownIt().parse(markdown)
    if tokens[0].type == "fence":
        assert len(tokens) == 1 and not tokens[0].content.lstrip().startswith(("=", "$="))
    else:
        kinds = {child.type for token in tokens for child in [token, *(token.children or ())]}
        assert not kinds & {
            "fence",
            "code_block",
            "code_inline",
            "html_block",
            "html_inline",
            "image",
            "link_open",
        }
        assert "heading_open" not in kinds and not inline_tags(markdown)
        assert not re.search(r"\[\[|%%|\^|::", markdown)


@pytest.mark.parametrize(
    "prose", ["Keep it short.", "回复要简短，50% 就好。", "Two lines,\n\n- and a **list** for $5 & C#"]
)
def test_plain_prose_stays_prose(prose):
    assert to_markdown(prose) == prose


@given(awkward_text)
def test_names_are_legal_everywhere(text):
    name = note_name("M-001", text)
    assert not re.search(r'[<>:"/\\|?*#^\[\]%.\x00-\x1f]', name) and not name.endswith(" ")
    assert len(name.encode()) < 150


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("m3", "M-003"),
        ("Ｍ－００３", "M-003"),
        (" c-32 ", "C032"),
        ("s14.012", "S-014.12"),
        ("L-1234", "L-1234"),
    ],
)
def test_ids_are_read_leniently(typed, meant):
    assert ids.canonical(typed) == meant


@pytest.mark.parametrize("typed", ["", "3", "M-", "M-3.1", "X-003", "M-003x", "M-" + "9" * 5000])
def test_a_near_id_is_refused(typed):
    with pytest.raises(InputError):
        ids.canonical(typed)


def test_links_resolve_by_obsidians_order():
    paths = ["deep/er/Note.md", "a/Note.md", "here/note.md"]
    assert links.resolve("NOTE", "here/x.md", paths) == "here/note.md"
    assert links.resolve("Note", "elsewhere/x.md", paths) == "a/Note.md"
    assert links.resolve("Note", "here/x.md", [*paths, "Note.md"]) == "Note.md"
    assert links.resolve("ote", "x.md", paths) is None
