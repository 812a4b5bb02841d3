"""Dropped topics: a "never mind" opens an item, with no model call."""

from collections.abc import Sequence
from datetime import datetime

from vaultmem.memory import cues, lifecycle
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.text import estimate_tokens, shorten

AUTOMATIC = "automatic"
MAX_OPEN = 5
SHORT_TOKENS = estimate_tokens("字" * 20)  # about 45 letters of English


def drops_a_topic(text: str) -> bool:
    is_short = estimate_tokens(text.strip()) <= SHORT_TOKENS
    return is_short and cues.has("dropping", text) and not cues.is_question(text)


def still_open(store: NoteStore, scope: str) -> list[Memory]:
    return [m for m in memories.believed(store, [scope]) if m.is_current and m.dropped_topic]


def subject_of(item: Memory) -> str:
    """Without the wording that we put around it."""
    return item.text.partition("→")[2].rpartition("←")[0] or item.text


def open_item(
    store: NoteStore, text: str, scope: str, links: Sequence[str], origin: str, time: datetime
) -> Memory:
    with store.change("dropped topic"):
        items = still_open(store, scope)
        if same := [item for item in items if item.text == store.clean(text)]:
            return same[0]
        for oldest in items[: max(len(items) + 1 - MAX_OPEN, 0)]:
            lifecycle.make_dormant(store, oldest, f"the oldest of more than {MAX_OPEN} dropped topics")
        extra = {"dropped_topic": True}
        return memories.add(
            store, text, "open", scope=scope, sources=links, origin=origin, time=time, extra=extra
        )


def notice(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """What was being talked about is the last exchange that was not itself a dropping."""
    if not drops_a_topic(message.text):
        return
    spoken = [earlier for earlier in before if earlier.is_spoken]
    last = max((i for i, m in enumerate(spoken) if m.role == USER and not drops_a_topic(m.text)), default=0)
    exchange = spoken[last : last + 2]
    if exchange and any(exchange[0].link in item.sources for item in still_open(store, message.scope)):
        return
    about = " / ".join(shorten(earlier.text, 70) for earlier in exchange) or "…"
    text = store.words["dropped_topic"].format(said=shorten(message.text, 50), about=about)
    links = [message.link, *(earlier.link for earlier in exchange[:1])]
    text = shorten(text, store.settings.memory_characters)
    open_item(store, text, message.scope, links, AUTOMATIC, message.time)
