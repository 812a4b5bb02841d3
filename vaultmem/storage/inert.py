"""Writing any text into a note so that it does nothing in Obsidian and reads back exactly.

A fence is not enough. Templater runs `<% %>` inside fences, and Dataview evaluates a fence whose text
starts with `=` or `$=`. Those, and characters that editors rewrite, become `⟦HEX⟧`.
"""

import re

_FRAGILE = "⟦\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff"
_NEEDS_ESCAPE = re.compile(f"[{_FRAGILE}]|(?<=<)%")
_DATAVIEW_PREFIX = re.compile(r"\A(\s*)([=$])")
_ESCAPE = re.compile("⟦(10[0-9A-F]{4}|[0-9A-F]{1,5})⟧")
_ACTIVE = re.compile(
    rf"""[{_FRAGILE}`<\[\]^\\|\t]
    | %% | :: | ~~ | == | &\#?\w{{1,40}}; | \$[^$]*+\$ | obsidian:
    | \#\S | ^[ *+\-\d.)]{{0,40}}[\#>=$]        # tags, and headings or quotes even inside a list
    | ^[ ] | [ ]$ | [ ]{{4}} | ^[-_*][-_* ]*+$  # indented code, rules, and blanks that editors trim
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_FENCED = re.compile(r"(`{3,}+)text\n(.*)\n\1", re.DOTALL)


def _code_of(character: str) -> str:
    return f"⟦{ord(character):X}⟧"


def escaped(text: str) -> str:
    """Replace fragile characters and Templater's opening with their codes."""
    return _NEEDS_ESCAPE.sub(lambda match: _code_of(match[0]), text)


def to_markdown(text: str) -> str:
    """Write a text so that it does nothing: plain prose as it is, and anything else in a fence."""
    is_trimmed = text == text.strip()
    if text and is_trimmed and not _ACTIVE.search(text):
        return text
    content = _DATAVIEW_PREFIX.sub(lambda match: match[1] + _code_of(match[2]), escaped(text))
    longest_run = max(map(len, re.findall("`+", content)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{content}\n{fence}"


def from_markdown(markdown: str) -> str:
    """Read back what `to_markdown` wrote. What a person typed instead is taken as it stands."""
    markdown = markdown.strip()
    fenced = _FENCED.fullmatch(markdown)
    if not fenced or fenced[1] in fenced[2]:
        return markdown
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), fenced[2])


def to_label(text: str) -> str:
    """Make a single line with nothing active in it, for titles. Unlike `to_markdown` it drops characters."""
    harmless = re.sub(rf"[{_FRAGILE}`<>\[\]^\\|#$=~&·]|%(?=%)|:(?=[:/])", " ", text)
    return " ".join(harmless.split())
