"""The lines, blocks, sections and tasks of a text, as Obsidian's operators of those names see them."""

import re
from itertools import pairwise

from vaultmem.storage.markdown import block_tokens

_CHECKBOX = re.compile(r"\[(.)\](?:\s|$)")
_LEAVES = ("inline", "fence", "code_block", "html_block")


def units_of(text: str, unit: str) -> list[str]:
    """Split a text into the units that an operator such as `line:` or `task-done:` names."""
    match unit:
        case "line":
            return text.split("\n")
        case "block":
            return [token.content for token in block_tokens(text) if token.type in _LEAVES]
        case "section":
            return _sections(text)
        case "task-done":
            return [task for is_done, task in _tasks(text) if is_done]
        case "task-todo":
            return [task for is_done, task in _tasks(text) if not is_done]
        case _:
            return [task for _, task in _tasks(text)]


def _sections(text: str) -> list[str]:
    """Split a text before each heading."""
    lines = text.split("\n")
    starts = [token.map[0] for token in block_tokens(text) if token.type == "heading_open" and token.map]
    bounds = pairwise([0, *starts, len(lines)])
    return ["\n".join(lines[start:end]) for start, end in bounds if end > start]


def _tasks(text: str) -> list[tuple[bool, str]]:
    """List each task, after whether it is done. Any mark in the box counts as done."""
    if not _CHECKBOX.search(text):
        return []
    tokens = block_tokens(text)
    tasks = []
    for item, first in zip(tokens, tokens[2:], strict=False):  # a paragraph opens between the two
        if item.type != "list_item_open" or first.type != "inline":
            continue
        if box := _CHECKBOX.match(first.content):
            tasks.append((box[1] != " ", first.content[box.end() :]))
    return tasks
