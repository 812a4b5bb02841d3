"""Taking out of a reply the marks that a service's own page shows as something else."""

import json
import re
from contextlib import suppress

_DEEPSEEK_CITATION = re.compile(r"\[citation:\d+\]")

# A mark is its kind and its values, between U+E200 and U+E201. A reply that was cut off may end inside one.
_CHATGPT_MARK = re.compile("\ue200([^\ue200\ue201]*)\ue201|\ue200([^\ue200\ue201\n]*)\\Z")
_CHATGPT_SEPARATOR = "\ue202"
_CHATGPT_LONE_MARK = re.compile("[\ue200-\ue206]")
_CHATGPT_OLD_CITATION = re.compile(
    r"【\d+(?::\d+)?†[^【】\n]*】|(?:&#8203;|\u200b)?:contentReference\[oaicite:\d+\]\{index=\d+\}(?:&#8203;|\u200b)?"
)

_PLACEHOLDER = r"This block is not supported[^\n`]*"
_CLAUDE_PLACEHOLDER = re.compile(
    rf"^(?:```\s*{_PLACEHOLDER}\s*```|{_PLACEHOLDER})[ \t]*(?:\n+|\Z)", re.MULTILINE
)


def as_deepseek_shows(text: str) -> str:
    return _DEEPSEEK_CITATION.sub("", text)


def as_claude_shows(text: str) -> str:
    """Remove the placeholder that stands for a tool's block."""
    shown = _CLAUDE_PLACEHOLDER.sub("", text)
    return text if shown == text else shown.strip()


def as_chatgpt_shows(text: str) -> str:
    text = _CHATGPT_MARK.sub(_words_of_mark, text)
    text = _CHATGPT_LONE_MARK.sub("", text)
    return _CHATGPT_OLD_CITATION.sub("", text)


def _words_of_mark(mark: re.Match[str]) -> str:
    """Give what a mark adds to its sentence. Citations, pictures and lists of links add nothing."""
    kind, *values = (mark[1] or mark[2] or "").split(_CHATGPT_SEPARATOR)
    if values and kind.endswith("entity"):
        return _name_of_entity(values[0])
    if values and kind == "url":
        return _link(words=values[0], address=values[-1])
    return ""


def _name_of_entity(described: str) -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(described):
            case [_, str(name), *_]:
                return name
    return ""


def _link(words: str, address: str) -> str:
    is_web_address = address.startswith(("http://", "https://"))  # else it names a search result
    if is_web_address and address != words:
        return f"{words} ({address})".strip()
    return words
