"""Splitting a character card in plain text into the persona's fields, by its labels."""

import re

from vaultmem.companion import persona
from vaultmem.companion.persona import UNPLACED

_LABEL = r"(?P<label>[^:：*【】\[\]]{1,32}?)"
_ORDINAL = "[一二三四五六七八九十]+、"
_REST = r"\s*[:：]?\s*(?P<rest>.*)"
_SPEAKER = re.compile(r"\{\{\w+\}\}|<\w+>|user|you|me|用户|你|我", re.IGNORECASE)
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
        if name == "example_talk" and _is_spoken(line, sections, card):
            opening = None
        name, text = opening or (name, line.rstrip())
        sections.setdefault(name, []).append(text)
    return {name: text for name, lines in sections.items() if (text := "\n".join(lines).strip())}


def _is_spoken(line: str, sections: dict[str, list[str]], card: str) -> bool:
    """Whether a line's label is a speaker: one who is known, or who speaks again."""
    if not (found := _LABELLED_LINE.fullmatch(line.strip())):
        return False
    label = found["label"].strip()
    names = [lines[0].strip() for name, lines in sections.items() if name in persona.NAMES]
    is_known = label in names or bool(_SPEAKER.fullmatch(label))
    return is_known or card.count(f"\n{label}:") + card.count(f"\n{label}：") > 1
