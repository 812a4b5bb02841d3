"""Splitting a character card in plain text into the persona's fields, by its labels."""

import re

from vaultmem.companion import persona
from vaultmem.companion.persona import UNPLACED

_LABEL = r"(?P<label>[^:：*【】\[\]]{1,32}?)"
_ORDINAL = "[一二三四五六七八九十]+、"
_REST = r"\s*[:：]?\s*(?P<rest>.*)"
_HEADINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:#+ *)?[【\[]{_LABEL}[】\]]{_REST}",
        rf"(?:#+ *)?\*\*{_LABEL}[:：]?\*\*{_REST}",
        rf"(?:#+ *(?:{_ORDINAL}|\d+[.、] *)?|{_ORDINAL}){_LABEL}\s*(?:[:：]\s*|$)(?P<rest>.*)",
    )
]
_LABELLED_LINE = re.compile(
    rf"(?P<bullet>[-*•] +|\d+[.、)] *)?\**{_LABEL}\**\s*(?:[:：]\**\s*|$)(?P<rest>.*)"
)


def _opening(line: str) -> tuple[str, str] | None:
    """If the line starts a section: its field, and the text that it already holds."""
    heading = next(filter(None, (pattern.fullmatch(line) for pattern in _HEADINGS)), None)
    found = heading or _LABELLED_LINE.fullmatch(line)
    if not found:
        return None
    if name := persona.field_labelled(found["label"]):
        return name, found["rest"]
    # A bullet, a sentence with a colon or a bare short line belongs to the section that it is in.
    is_bullet = found.groupdict().get("bullet")
    is_label = found["rest"] and not is_bullet and len(found["label"].encode()) <= 18
    return (UNPLACED, line) if heading or (is_label and not found["rest"].startswith("//")) else None


def split(card: str) -> dict[str, str]:
    """Give the text by field. What has no field is under `unplaced`."""
    sections: dict[str, list[str]] = {}
    name = UNPLACED
    for line in card.splitlines():
        opening = _opening(line.strip())
        is_a_speakers_line = (
            name == "example_talk" and opening == (UNPLACED, line.strip()) and _has_label(line)
        )
        name, text = opening if opening and not is_a_speakers_line else (name, line.rstrip())
        sections.setdefault(name, []).append(text)
    return {name: text for name, lines in sections.items() if (text := "\n".join(lines).strip())}


def _has_label(line: str) -> bool:
    """Whether it is a label with text after it, and not a heading."""
    found = _LABELLED_LINE.fullmatch(line.strip())
    return bool(found and found["rest"]) and not line.lstrip().startswith("#")
