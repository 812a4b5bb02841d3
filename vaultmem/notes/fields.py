"""Bodies made of free text: a lead, then a `##` section for each named field, then links."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from vaultmem.storage import templates
from vaultmem.storage.inert import from_markdown, to_markdown
from vaultmem.storage.links import WIKILINK, as_wikilinks
from vaultmem.storage.markdown import lines_outside_fences, split_sections
from vaultmem.translation import ENGLISH, labelled, language
from vaultmem.translation import LANGUAGES as LANGUAGES

LEAD = ""

HeadingReader = Callable[[str], tuple[str, str]]
"""Gives the field that a heading opens, or "" if none, and any text of that field that the heading holds."""

_EMBED = re.compile(r"!\[\[[^\[\]]*#\^[\w-]+(?:\|[^\[\]]*)?\]\]")
_TAG = r"#(?![0-9]+(?!\S))[\w/-]++"
# We put any text with a tag or a heading in a fence, so these are the person's or a linter's.
_ADDED_TAGS = re.compile(rf"(?:^|(?<=[.!?。！？])) *+{_TAG}(?: ++{_TAG})*+ *$|^ *{_TAG}(?: ++{_TAG})*+ +")
_ADDED_TITLE = re.compile(r"# +[MLCB]-?[0-9]+\b.*")


@cache
def _keys_by_heading() -> dict[str, str]:
    return {
        heading.casefold(): key
        for each in LANGUAGES
        for key, heading in templates.wording(each)["fields"].items()
    }


def exact_heading(heading: str) -> tuple[str, str]:
    """Read a heading as we write it."""
    return _keys_by_heading().get(heading.casefold(), ""), ""


@cache
def _link_labels() -> set[str]:
    labels = (templates.wording(each)["links"].values() for each in LANGUAGES)
    return {""}.union(*labels)


def _is_our_link(line: str) -> bool:
    line = as_wikilinks(line)
    if line.startswith(("← ", "→ ")) and line.endswith("]]"):
        return WIKILINK.sub("", line[2:]).strip(" …·") in _link_labels()
    return bool(_EMBED.fullmatch(line))


def without_links(markdown: str) -> str:
    """Drop the embeds and arrows that we put around a text. Inside a fence they are the text's own."""
    lines = lines_outside_fences(markdown)
    return "\n".join(line for line, is_live in lines if not (is_live and _is_our_link(line.strip())))


def only_links(markdown: str) -> str:
    """Keep only the embeds and arrows that we put around a text."""
    lines = lines_outside_fences(markdown)
    return "\n\n".join(line for line, is_live in lines if is_live and _is_our_link(line)) + "\n"


def read_text(body: str) -> str:
    """Read the text of a body. Tags around it and a title above it are for Obsidian, and no part of it."""
    markdown = without_links(body)
    if "#" in markdown:
        lines = lines_outside_fences(markdown)
        kept = (
            _ADDED_TAGS.sub("", line) if is_live else line
            for line, is_live in lines
            if not (is_live and _ADDED_TITLE.fullmatch(line))
        )
        markdown = "\n".join(kept)
    return from_markdown(markdown)


def read_fields(body: str, read_heading: HeadingReader = exact_heading) -> dict[str, str]:
    """Read the text of each field. A heading of the person's own stays part of the field above it."""
    sources = {LEAD: ""}
    key = LEAD
    for heading, source in split_sections(body):
        known, opening = read_heading(heading)
        key = known or key
        text = opening + "\n" + source.partition("\n")[2] if known else source
        sources[key] = sources.get(key, "") + text
    return {key: read_text(source) for key, source in sources.items()}


def shown(name: str, text: str) -> str:
    """Put a field's name before its text: in English the key, which a model writes back, or else the heading."""
    label = name if language() == ENGLISH else templates.wording(language())["fields"][name]
    return labelled(label, text)


def named_fields(body: str) -> list[str]:
    """List the texts of the fields that have a heading."""
    return [text for key, text in read_fields(body).items() if key != LEAD]


def replace_fields(
    body: str,
    changes: Mapping[str, str],
    headings: Mapping[str, str],
    read_heading: HeadingReader = exact_heading,
) -> str:
    """Replace or add these fields' sections, and leave the others as they are."""
    remaining = dict(changes)

    def section(key: str) -> str:
        text = remaining.pop(key)
        return f"## {headings[key]}\n\n" + (f"{to_markdown(text)}\n\n" if text else "")

    result = ""
    replaced = False
    for heading, source in split_sections(body):
        if key := read_heading(heading)[0]:
            replaced = key in changes
        if key in remaining:
            result += section(key)
        elif not replaced:  # else it was read as part of the field that is being replaced
            result += source
    for key in list(remaining):
        result = (result.rstrip("\n") + "\n\n").lstrip("\n") + section(key)
    return result.rstrip("\n") + "\n"
