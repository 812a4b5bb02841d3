"""Samples of how the user talks, chosen by code."""

import itertools
import re
from collections.abc import Sequence
from functools import partial

from vaultmem.memory import cues, scopes
from vaultmem.notes import transcripts
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.store import NoteStore

SAMPLES = 5
BANDS = (range(10, 31), range(31, 71), range(71, 161))
TOTAL_CHARACTERS = 260
LOOKED_AT_MESSAGES = 300
QUOTATION_BYTES = 24

_CODE = re.compile(r"[`{}\\<>=|]|://|\w\(|\w/\w+[/.]|^\s*[/$#]|\(redacted|\n[ \t]")


def _quotes_the_agent(text: str, replies: Sequence[str]) -> bool:
    whole = text.encode(errors="replace")
    stretches = [whole[start : start + QUOTATION_BYTES] for start in range(len(whole) - QUOTATION_BYTES + 1)]
    said = "\n".join(replies).encode(errors="replace")
    return cues.has("quoting", text) or any(stretch in said for stretch in stretches)


def choose(talk: Sequence[Message]) -> list[str]:
    """The newest of each length band by turns. The two newest messages are the conversation, not a sample."""
    usable = []
    for index, message in enumerate(talk[:-2]):
        text = message.text.strip()
        if message.role == USER and any(len(text) in band for band in BANDS):
            replies = [m.text for m in talk[max(index - 4, 0) : index] if m.role == ASSISTANT]
            if not (_CODE.search(text) or cues.is_question(text) or _quotes_the_agent(text, replies)):
                usable.append(text)
    banded = [[text for text in dict.fromkeys(reversed(usable)) if len(text) in band] for band in BANDS]
    chosen = list(filter(None, itertools.chain(*itertools.zip_longest(*banded))))[:SAMPLES]
    while sum(map(len, chosen)) > TOTAL_CHARACTERS:
        chosen.remove(max(chosen, key=len))
    return chosen


def samples(store: NoteStore, scope: str) -> list[str]:
    settings = store.settings
    if not settings.voice or not scopes.is_personal(settings, scope):
        return []
    is_drawn_on = partial(scopes.drawn_on, settings, scope)
    return choose(transcripts.recent_talk(store, is_drawn_on, LOOKED_AT_MESSAGES))
