"""The macros of character cards, such as `{{char}}`, as versions 2 and 3 of their specification define them."""

import re

_CHARACTER = re.compile(r"\{\{\s*char\s*\}\}|<bot>|<char>", re.IGNORECASE)
_USER = re.compile(r"\{\{\s*user\s*\}\}|<user>", re.IGNORECASE)
_WITH_ARGUMENT = re.compile(
    r"\{\{(?P<name>//|(?:comment|hidden_key|pick|random|reverse|roll):++)(?P<argument>[^{}]*+)\}\}",
    re.IGNORECASE,
)
_ANY = re.compile(r"\{\{[^{}]{1,60}\}\}")


def expand(text: str, *, character: str, user: str) -> str:
    """Replace the macros that are known. Any other stays as it is."""
    text = _CHARACTER.sub(lambda _macro: character, text)
    text = _USER.sub(lambda _macro: user, text)
    return _WITH_ARGUMENT.sub(_value_of, text)


def _value_of(macro: re.Match[str]) -> str:
    """Give the text that replaces a macro with an argument.

    What is left to chance gets its first outcome, since a changing prompt would lose the provider's cache.
    """
    argument = macro["argument"]
    match macro["name"].rstrip(":").lower():
        case "pick" | "random":
            first = re.split(r"::|(?<!\\),", argument)[0]
            return first.replace("\\,", ",").strip()
        case "roll":
            return "1"
        case "reverse":
            return argument[::-1]
    return ""  # a comment


def left_in(text: str) -> list[str]:
    """List the macros that a text still has, each once."""
    return list(dict.fromkeys(_ANY.findall(text)))
