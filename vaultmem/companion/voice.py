"""Samples of how the user talks, chosen by code."""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import partial

from vaultmem.companion import moods, signals, topics
from vaultmem.memory import scopes, word_lists
from vaultmem.notes import memories, transcripts
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.store import NoteStore

SAMPLES, CANDIDATES = 5, 40
BANDS = (range(10, 31), range(31, 71), range(71, 161))
TOTAL_CHARACTERS = 260
LOOKED_AT_MESSAGES = 300
QUOTATION_BYTES = 24

_CODE = re.compile(r"[`{}\\<>=|]|://|\w\(|\w/\w+[/.]|^\s*[/$#]|\(redacted|\n[ \t]")


def _quotes_the_agent(text: str, replies: Sequence[str]) -> bool:
    whole = text.encode(errors="replace")
    stretches = [whole[start : start + QUOTATION_BYTES] for start in range(len(whole) - QUOTATION_BYTES + 1)]
    said = "\n".join(replies).encode(errors="replace")
    return word_lists.has("quoting", text) or any(stretch in said for stretch in stretches)


def choose(talk: Sequence[Message], is_fit: Callable[[Message], bool] = bool) -> list[Message]:
    """The newest of each length band by turns. The two newest messages are the conversation, not a sample."""
    usable: dict[str, Message] = {}
    for index, message in enumerate(talk[:-2]):
        text = message.text.strip()
        if message.role == USER and any(len(text) in band for band in BANDS):
            replies = [m.text for m in talk[max(index - 4, 0) : index] if m.role == ASSISTANT]
            if not (_CODE.search(text) or word_lists.is_question(text) or _quotes_the_agent(text, replies)):
                usable[text] = message
    fit = (text for text in reversed(usable) if is_fit(usable[text]))
    newest = list(itertools.islice(fit, CANDIDATES))
    banded = [[text for text in newest if len(text) in band] for band in BANDS]
    chosen = list(filter(None, itertools.chain(*itertools.zip_longest(*banded))))[:SAMPLES]
    while sum(map(len, chosen)) > TOTAL_CHARACTERS:
        chosen.remove(max(chosen, key=len))
    return [usable[text] for text in chosen]


def samples(store: NoteStore, scope: str) -> list[Message]:
    settings = store.settings
    if not settings.voice or not scopes.is_personal(settings, scope):
        return []
    is_drawn_on = partial(scopes.drawn_on, settings, scope)
    known, dropped = moods.noted(store, scope), topics.still_open(store, scope)
    cited = {link for item in memories.everything(store) if item.is_dropped_topic for link in item.sources}

    def is_light(message: Message) -> bool:
        """What hurt is not shown again each day as a specimen."""
        is_dropped = message.link in cited or any(topics.is_about(item, message.text) for item in dropped)
        return (
            moods.of(message, known) == moods.FINE
            and not is_dropped
            and not signals.drops_a_topic(message.text)
        )

    return choose(transcripts.recent_talk(store, is_drawn_on, LOOKED_AT_MESSAGES), is_light)
