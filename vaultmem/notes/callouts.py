"""A callout with a block id: the unit that one link can land on.

> [!quote] Title %%facts that must not depend on wording%%
> Markdown

^block-id
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_QUOTE = re.compile(r"^(?P<quote>(?:>.*+\n)++)(?:\s*+\^(?P<block>[A-Za-z0-9-]+)[ \t]*$)?", re.MULTILINE)
_HEADER = re.compile(r"> ?\[!(?P<style>\w+)\](?P<fold>[+-]?)(?P<rest>.*)")
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)


class Callout(NamedTuple):
    style: str
    title: str
    facts: list[str]
    markdown: str
    block: str
    is_folded: bool = False

    def render(self) -> str:
        fold = "-" if self.is_folded else ""
        header = f"[!{self.style}]{fold} {self.title} %%{' '.join(self.facts)}%%"
        lines = [header, *self.markdown.split("\n")]
        return "".join(f"> {line}\n" if line else ">\n" for line in lines) + f"\n^{self.block}\n"


def find_callouts(body: str) -> Iterator[tuple[Callout, slice]]:
    """Find each callout and its place. `block` is empty where the person has parted one from its id."""
    for found in _QUOTE.finditer(body):
        first_line, _, rest = found["quote"].partition("\n")
        if header := _HEADER.match(first_line):
            title, _, comment = header["rest"].partition("%%")
            facts = comment.rpartition("%%")[0].replace("%%", " ") or comment
            markdown = _QUOTE_MARK.sub("", rest).removesuffix("\n")
            style = header["style"].lower()
            is_folded = header["fold"] == "-"
            callout = Callout(style, title.strip(), facts.split(), markdown, found["block"] or "", is_folded)
            yield callout, slice(*found.span())


def followed_by(body: str, blocks: str) -> str:
    return body.rstrip("\n") + "\n\n" + blocks if body.strip() else blocks
