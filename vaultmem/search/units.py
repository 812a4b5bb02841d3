"""The lines, blocks, sections and tasks of a text, as Obsidian's operators of those names see them."""

import re
from itertools import pairwise

from vaultmem.storage.markdown import block_tokens

_CHECKBOX = re.compile(r"\[(.)\](?:\s|$)")
_LEAVES = ("inline", "fence", "code_block", "html_block")


def units_of(text: str, unit: str) -> list[str]:
    if unit == "line":
        return text.split("\n")
    if unit == "block":
        return [token.content for token in block_tokens(text) if token.type in _LEAVES]
    if unit == "section":
        lines = text.split("\n")
        starts = [token.map[0] for token in block_tokens(text) if token.type == "heading_open" and token.map]
        return [
            "\n".join(lines[start:end]) for start, end in pairwise([0, *starts, len(lines)]) if end > start
        ]
    return [
        task for is_done, task in _tasks(text) if unit in ("task", "task-done" if is_done else "task-todo")
    ]


def _tasks(text: str) -> list[tuple[bool, str]]:
    """Any mark in the box counts as done."""
    tokens = block_tokens(text) if _CHECKBOX.search(text) else []
    return [
        (box[1] != " ", first.content[box.end() :])
        for item, first in zip(tokens, tokens[2:], strict=False)
        if item.type == "list_item_open"
        and first.type == "inline"
        and (box := _CHECKBOX.match(first.content))
    ]
