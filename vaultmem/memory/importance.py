"""Judging how much a memory matters. Only the person's own words can make one core."""

import re

from vaultmem.errors import InputError, VaultmemError
from vaultmem.notes import memories, records
from vaultmem.notes.memories import CORE, IMPORTANCES, USEFUL, Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.parsing import Values
from vaultmem.text import fold, shorten
from vaultmem.translation import listed, tr

SHARE_OF_WORDS = 0.25
"""How much of a memory's wording a message must have, to be taken for what an agent wrote it from."""
FEWEST_WORDS = 2
"""One shared word is only the same topic."""

_MEMORY_ID = re.compile(r"(?<![a-z0-9])m-?[0-9]+")


def parse(text: str) -> str:
    """Read an importance that someone asks for, in either language."""
    level = memories.importance_named(text.rstrip("。.！!"))
    if not level:
        raise InputError(
            tr(
                "A memory's importance is one of {levels}, not “{text}”.",
                levels=listed(IMPORTANCES),
                text=shorten(text, 40),
            )
        )
    return level


def as_chosen(level: str) -> Values:
    """Make the properties for an importance that the person has chosen. No model changes it afterwards."""
    return {"importance": level, "model_importance": None}


def as_judged(claimed: str, *, may_be_core: bool) -> Values:
    """Make the properties for an importance that a model has given. Anything else that it says gives none."""
    level = memories.importance_named(claimed)
    if level == CORE and not may_be_core:
        level = USEFUL
    return {"importance": level, "model_importance": level} if level else {}


def rests_on_the_person(store: NoteStore, memory: Memory) -> bool:
    """Tell whether a memory is in the person's own words, or was taken from them."""
    if memory.is_written_by_the_person:
        return True
    message = _first_source(store, memory)
    if memory.is_from_a_teammate or not message or message.role != USER:
        return False
    # Learning has checked its quotation. An agent's write cites the user's last message, whatever that said.
    return memory.origin == memories.LEARNED or speaks_of(message.text, memory)


def speaks_of(said: str, memory: Memory) -> bool:
    """Tell whether a message names a memory's id, or has a good part of its words."""
    terms = _terms(memory.text)
    said_terms = _terms(said)
    needed = max(SHARE_OF_WORDS * len(terms), min(FEWEST_WORDS, len(terms)), 1)
    names_it = memory.id in map(ids.canonical, filter(ids.numbered, _MEMORY_ID.findall(fold(said))))
    return names_it or len(terms & said_terms) >= needed


def says_the_change(said: str, old: Memory, new: Memory) -> bool:
    """Tell whether a message has a good part of the words that a correction adds."""
    added = _terms(new.text) - _terms(old.text)
    said_terms = _terms(said)
    return bool(said) and len(added & said_terms) >= SHARE_OF_WORDS * len(added)


def _terms(text: str) -> set[str]:
    from vaultmem.memory.relevance import (
        topic_terms,
    )  # slow to import, and the person's commands do without it

    return set(topic_terms(text))


def _first_source(store: NoteStore, memory: Memory) -> Message | None:
    cited = records.source_ids(store, memory)[:1]
    message_id = ids.numbered(cited[0]) if cited else None
    if not message_id or message_id.message is None:
        return None
    try:
        return records.read_message(store, message_id)
    except VaultmemError:
        return None
