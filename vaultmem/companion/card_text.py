"""Splitting a character card in plain text into the persona's fields, by its labels."""

import re

from vaultmem.companion import persona
from vaultmem.companion.persona import UNPLACED

_MAX_UNKNOWN_LABEL_BYTES = 18  # six Chinese characters, or about three English words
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
    """Give the field of the section that a line starts, and the text that the line holds. None if it starts none."""
    heading = _as_heading(line)
    found = heading or _LABELLED_LINE.fullmatch(line)
    if not found:
        return None
    name = persona.field_labelled(found["label"])
    if name:
        return name, found["rest"]
    if heading or _looks_like_a_label(found):
        return UNPLACED, line
    return None


def _as_heading(line: str) -> re.Match[str] | None:
    for pattern in _HEADINGS:
        found = pattern.fullmatch(line)
        if found:
            return found
    return None


def _looks_like_a_label(line: re.Match[str]) -> bool:
    """Tell a label from a bullet, a bare short line, a web address or a sentence with a colon."""
    if line["bullet"] or not line["rest"]:
        return False
    is_web_address = line["rest"].startswith("//")
    return not is_web_address and len(line["label"].encode()) <= _MAX_UNKNOWN_LABEL_BYTES


def split(card: str) -> dict[str, str]:
    """Give the text by field. What has no field is under `unplaced`."""
    sections: dict[str, list[str]] = {}
    name = UNPLACED
    for line in card.splitlines():
        opening = _opening(line.strip())
        continues_talk = name == "example_talk" and _is_spoken(line, sections, card)
        if opening and not continues_talk:
            name, text = opening
        else:
            text = line.rstrip()
        sections.setdefault(name, []).append(text)
    texts = {name: "\n".join(lines).strip() for name, lines in sections.items()}
    return {name: text for name, text in texts.items() if text}


def _is_spoken(line: str, sections: dict[str, list[str]], card: str) -> bool:
    """Tell whether a line's label is a speaker: one who is known, or who speaks again."""
    found = _LABELLED_LINE.fullmatch(line.strip())
    if not found:
        return False
    label = found["label"].strip()
    names = [lines[0].strip() for name, lines in sections.items() if name in persona.NAMES]
    if label in names or _SPEAKER.fullmatch(label):
        return True
    lines_spoken = card.count(f"\n{label}:") + card.count(f"\n{label}：")
    return lines_spoken > 1
