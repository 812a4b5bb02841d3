"""Filling the persona from a character card, and saying what was left out."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from vaultmem.companion import card_json, card_text, macros, persona
from vaultmem.companion.card_json import Card
from vaultmem.companion.persona import LIMITS, MAX_CARD_CHARACTERS, UNPLACED
from vaultmem.errors import InputError
from vaultmem.naming import some_of
from vaultmem.notes.store import NoteStore
from vaultmem.translation import listed, tr

PARTS_NAMED = 20
_FENCED = re.compile(r"\s*```\w*\r?\n(?P<card>.*)\n```\s*", re.DOTALL)  # as a chat hands a card out


class Adopted(NamedTuple):
    """What a card did to the persona's fields."""

    filled: list[str]
    replaced: list[str]
    """Those of the filled that held another text."""
    cleared: list[str]
    notices: list[str]
    """What was left out, for the person."""


def adopt(store: NoteStore, text: str, seen: Mapping[str, object] | None = None) -> Adopted:
    """Write a card's fields; those that it does not have stay as they are. For `seen`, see `persona.write`."""
    card = _read(text.lstrip("\ufeff"))
    if not any(card.texts.values()):
        raise InputError(tr("The character card is empty."))
    _expand_macros(store, card)
    cut = _fit_to_limits(card)
    notices = _notices(card, cut)
    if UNPLACED in card.texts:
        notices.append(_add_earlier_unplaced(store, card))
    before = persona.write(store, card.texts, seen)
    filled = [name for name in LIMITS if card.texts.get(name)]
    replaced = [name for name in filled if before[name] not in ("", card.texts[name])]
    cleared = [name for name in LIMITS if before[name] and card.texts.get(name) == ""]
    return Adopted(filled, replaced, cleared, notices)


def _add_earlier_unplaced(store: NoteStore, card: Card) -> str:
    """Put what the note has kept so far before the card's own leftovers. Gives a notice of how much is kept."""
    earlier = persona.unplaced(store)
    whole = card.texts.pop(UNPLACED)
    room = min(MAX_CARD_CHARACTERS, persona.MAX_UNPLACED_CHARACTERS - len(earlier) - len("\n\n"))
    added = _start_of(whole, max(room, 0))
    if added not in earlier:
        card.texts[UNPLACED] = f"{earlier}\n\n{added}"
    if added == whole:
        return tr("Text that had no field is kept at the end of the persona note.")
    return tr(
        "Of what had no field, the first {limit:,} characters are kept at the end of the persona note.",
        limit=len(added),
    )


def _read(text: str) -> Card:
    fenced = _FENCED.fullmatch(text)
    if fenced:
        text = fenced["card"]
    is_json = card_json.is_json(text)
    limit = card_json.MAX_CHARACTERS if is_json else MAX_CARD_CHARACTERS
    if len(text) > limit:
        raise InputError(tr("A character card can have at most {limit:,} characters.", limit=limit))
    return card_json.read(text) if is_json else Card(card_text.split(text))


def _expand_macros(store: NoteStore, card: Card) -> None:
    words = store.words["persona"]
    character = card.nickname or _name_for(store, card, "name") or words["placeholder"]
    user = _name_for(store, card, "address") or words["user"]
    for name, text in card.texts.items():
        expanded = macros.expand(text, character=character[: LIMITS["name"]], user=user)
        # Credentials are hidden before anything is cut, which could leave half a key unrecognised.
        card.texts[name] = store.clean(expanded).strip()


def _name_for(store: NoteStore, card: Card, field: str) -> str:
    """Give the name that the card has in a field, or else the one that the persona has."""
    for text in (card.texts.get(field, ""), persona.read(store)[field]):
        name = _name_in(text, LIMITS[field])
        if name and not macros.left_in(name):
            return name
    return ""


def _fit_to_limits(card: Card) -> list[str]:
    """Move to `unplaced` what a field has no room for. Gives those fields."""
    cut = []
    leftovers = []
    for name, limit in LIMITS.items():
        text = card.texts.get(name, "")
        kept = _name_in(text, limit) if name in persona.NAMES else _start_of(text, limit)
        if kept == text:
            continue
        cut.append(name)
        rest = text[len(kept) :].strip()
        leftovers.append(f"{name}: {rest}")
        if kept:
            card.texts[name] = kept
        else:
            del card.texts[name]
    if leftovers:  # first, since they matter more than a greeting
        card.texts[UNPLACED] = "\n\n".join([*leftovers, card.texts.get(UNPLACED, "")]).strip()
    return cut


def _name_in(text: str, limit: int) -> str:
    """Give the first line, or nothing if that is too long: half a name is none."""
    line = text.partition("\n")[0]
    return line if len(line) <= limit else ""


def _start_of(text: str, limit: int) -> str:
    """Give as much as fits, up to the end of a line or sentence if one is near."""
    if len(text) <= limit:
        return text
    last_stop = max(text.rfind(mark, limit // 2, limit) for mark in "\n.。")
    if last_stop < 0:
        return text[:limit]
    return text[: last_stop + 1]


def _notices(card: Card, cut: list[str]) -> list[str]:
    """List what the person should know about how a card was read. `cut` has the fields that were too long."""
    notices = []
    if card.later_version:
        notices.append(
            tr("The card is of version {version}, and was read as version 3.", version=card.later_version)
        )
    if card.left_out:
        notices.append(
            tr("Left out of the persona: {parts}.", parts=some_of(card.left_out, most=PARTS_NAMED))
        )
    if cut:
        fields = listed(persona.label_of(name).lower() for name in cut)
        notices.append(
            tr("Too long for its field, so the agent is not given all of it: {fields}.", fields=fields)
        )
    given = "\n".join(text for name, text in card.texts.items() if name != UNPLACED)
    unknown = macros.left_in(given)
    if unknown:
        notices.append(
            tr(
                "These macros are not known, and stay as they are: {macros}.",
                macros=some_of(unknown, most=PARTS_NAMED),
            )
        )
    return notices
