"""Samples of how the user talks, chosen by code."""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import partial

from vaultmem.companion import moods, signals, stretches, topics
from vaultmem.memory import scopes, word_lists
from vaultmem.notes import memories, transcripts
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.store import NoteStore

SAMPLES = 5
CANDIDATES = 40
BANDS = (range(10, 31), range(31, 71), range(71, 161))
TOTAL_CHARACTERS = 260
LOOKED_AT_MESSAGES = 300
QUOTATION_BYTES = 24
_QUOTABLE_MESSAGES = 4

_CODE = re.compile(r"[`{}\\<>=|]|://|\w\(|\w/\w+[/.]|^\s*[/$#]|\(redacted|\n[ \t]")


def _quotes_the_agent(text: str, before: Sequence[Message]) -> bool:
    """Tell whether a text says that it quotes, or repeats a stretch of the replies before it."""
    if word_lists.has("quoting", text):
        return True
    replies = "\n".join(message.text for message in before if message.role == ASSISTANT)
    said = replies.encode(errors="replace")
    whole = text.encode(errors="replace")
    starts = range(len(whole) - QUOTATION_BYTES + 1)
    return any(whole[start : start + QUOTATION_BYTES] in said for start in starts)


def _usable_messages(talk: Sequence[Message]) -> dict[str, Message]:
    """Collect, by text, the user's own statements in prose. The two newest messages are too fresh for a sample."""
    usable = {}
    for index, message in enumerate(talk[:-2]):
        text = message.text.strip()
        if message.role != USER or not any(len(text) in band for band in BANDS):
            continue
        if _CODE.search(text) or word_lists.is_question(text):
            continue
        before = talk[max(index - _QUOTABLE_MESSAGES, 0) : index]
        if not _quotes_the_agent(text, before):
            usable[text] = message
    return usable


def _by_turns(texts: Sequence[str]) -> list[str]:
    """Order texts so that the bands of length take turns."""
    banded = []
    for band in BANDS:
        banded.append([text for text in texts if len(text) in band])
    ordered: list[str] = []
    for turn in itertools.zip_longest(*banded):
        ordered.extend(text for text in turn if text)
    return ordered


def choose(talk: Sequence[Message], is_fit: Callable[[Message], bool] = bool) -> list[Message]:
    """Choose samples from a conversation: the newest of each band of length, by turns."""
    usable = _usable_messages(talk)
    fit = (text for text in reversed(usable) if is_fit(usable[text]))
    newest = list(itertools.islice(fit, CANDIDATES))
    chosen = _by_turns(newest)[:SAMPLES]
    while sum(map(len, chosen)) > TOTAL_CHARACTERS:
        longest = max(chosen, key=len)
        chosen.remove(longest)
    return [usable[text] for text in chosen]


def samples(store: NoteStore, scope: str) -> list[Message]:
    """Choose the samples for a scope. What hurt is left out, since a sample is shown again each day."""
    settings = store.settings
    if not settings.voice or not scopes.is_personal(settings, scope):
        return []
    known_moods = moods.noted(store, scope)
    dropped = topics.still_open(store, scope)
    cited_by_dropped: set[str] = set()
    for memory in memories.everything(store):
        if memory.is_dropped_topic:
            cited_by_dropped.update(memory.sources)

    def is_light(message: Message) -> bool:
        if message.link in cited_by_dropped or signals.drops_a_topic(message.text):
            return False
        if any(topics.is_about(topic, message.text) for topic in dropped):
            return False
        return moods.of(message, known_moods) == moods.FINE

    is_drawn_on = partial(scopes.drawn_on, settings, scope)
    talk = transcripts.recent_talk(store, is_drawn_on, LOOKED_AT_MESSAGES)
    apart = stretches.set_apart(talk, known_moods) | stretches.summed_up_as_fiction(store, talk)
    return choose(talk, lambda message: message.link not in apart and is_light(message))
