"""Taking out of a reply the marks that a service's own page shows as something else."""

import re

import json_repair

_DEEPSEEK_CITATION = re.compile(r"\[citation:\d+\]")

# A mark is its kind and its values, between U+E200 and U+E201. A reply that was cut off may end inside one.
_CHATGPT_MARK = re.compile("\ue200([^\ue200\ue201]*)\ue201|\ue200([^\ue200\ue201\n]*)\\Z")
_CHATGPT_SEPARATOR = "\ue202"
_MAX_ENTITY_CHARACTERS = 500
_CHATGPT_LONE_MARK = re.compile("[\ue200-\ue206]")
_CHATGPT_OLD_CITATION = re.compile(
    r"【\d+(?::\d+)?†[^【】\n]*】|(?:&#8203;|\u200b)?:contentReference\[oaicite:\d+\]\{index=\d+\}(?:&#8203;|\u200b)?"
)

# It stands in a fence or on a line of its own. A reply may begin a sentence with the same words.
_CLAUDE_PLACEHOLDER = re.compile(
    r"^(?:```\s*This block is not supported[^\n`]*\s*```"
    r"|This block is not supported(?: on your current device yet)?[.…]*)[ \t]*(?:\n+|\Z)",
    re.MULTILINE,
)


def as_deepseek_shows(text: str) -> str:
    """Remove the citation marks."""
    return _DEEPSEEK_CITATION.sub("", text)


def as_claude_shows(text: str) -> str:
    """Remove the placeholder that stands for a tool's block."""
    shown = _CLAUDE_PLACEHOLDER.sub("", text)
    return text if shown == text else shown.strip()


def as_chatgpt_shows(text: str) -> str:
    """Replace marks by the words that they stand for, and remove citations."""
    text = _CHATGPT_MARK.sub(_words_of_mark, text)
    text = _CHATGPT_LONE_MARK.sub("", text)
    return _CHATGPT_OLD_CITATION.sub("", text)


def _words_of_mark(mark: re.Match[str]) -> str:
    """Give what a mark adds to its sentence. Citations, pictures and lists of links add nothing."""
    kind, *values = (mark[1] or mark[2] or "").split(_CHATGPT_SEPARATOR)
    if values and kind.endswith("entity"):
        return _name_of_entity(values[0])
    if values and kind in ("url", "link_title", "video"):
        return _link(words=values[0], address=values[-1])
    return ""


def _name_of_entity(described: str) -> str:
    match json_repair.loads(described[:_MAX_ENTITY_CHARACTERS]):  # a model wrote it
        case [_, str(name), *_]:
            return name
    return ""


def _link(words: str, address: str) -> str:
    is_web_address = address.startswith(("http://", "https://"))  # else it names a search result
    if is_web_address and address != words:
        return f"{words} ({address})".strip()
    return words
