"""Dropped topics: subjects that the person has put down. A cue opens one at once, and the model confirms it later."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from vaultmem.companion import moods, signals
from vaultmem.memory import lifecycle, strength, word_lists
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.search.question import topic_words
from vaultmem.search.terms import required_terms, search_form, terms_of
from vaultmem.search.words import chinese_words, spaced_words
from vaultmem.storage.parsing import Values
from vaultmem.text import fold
from vaultmem.translation import marked, tr

MAX_OPEN = 5
NAMED_WORDS = 3
HINT_LASTS, LASTS = timedelta(days=3), timedelta(days=30)
_OLD_WORDING = re.compile("→(.*?)(?: / .*)?←.*“(.*)”", re.DOTALL)


def subject_words(text: str) -> list[str]:
    """Nouns first."""
    text = word_lists.pattern("incidental").sub(" ", fold(text))
    nouns, verbs = (
        chinese_words(text, "n.*|vn|j"),
        [word for word in chinese_words(text, "v") if len(word) > 1],
    )
    # 我妈 and 妈妈 are both 妈.
    plain = (re.sub(r"^我(?=.)|^([爸妈哥姐弟妹爷奶])(?=\1$)", "", word) for word in [*nouns, *verbs])
    return list(
        dict.fromkeys([*(word for word in plain if topic_words(word).strip()), *spaced_words(text, 2)])
    )


def mentions(text: str, words: Sequence[str]) -> bool:
    """One of them, whole."""
    present = set(terms_of(search_form(text)))
    return any((terms := required_terms(search_form(word))) and present.issuperset(terms) for word in words)


def is_about(item: Memory, text: str) -> bool:
    if item.awaits_rewording and (old := _OLD_WORDING.search(item.text)):
        return signals.drops_a_topic(old[2]) and mentions(text, subject_words(old[1]))
    return mentions(text, item.keywords or subject_words(item.text))


def _current(store: NoteStore, scope: str) -> list[Memory]:
    return [m for m in memories.believed(store, [scope]) if m.is_current and m.is_dropped_topic]


def still_open(store: NoteStore, scope: str) -> list[Memory]:
    return [item for item in _current(store, scope) if not item.has_expired(store.now())]


def unjudged(store: NoteStore, scope: str) -> list[Memory]:
    return [item for item in _current(store, scope) if item.is_provisional]


def open_item(
    store: NoteStore,
    subject: str,
    keywords: Sequence[str],
    scope: str,
    links: Sequence[str],
    time: datetime,
    *,
    origin: str = memories.LEARNED,
    lasts: timedelta | None = LASTS,
) -> Memory:
    text = store.words["dropped_topic"].format(
        subject=store.checked(subject, tr("A subject"), 200).rstrip(".。")
    )
    with store.change("dropped topic"):
        items = still_open(store, scope)
        if same := [item for item in items if item.text == text and item.origin == origin]:
            return same[0]
        fading = [item for item in items if not strength.is_kept(item)]
        for oldest in fading[: max(len(fading) + 1 - MAX_OPEN, 0)]:
            lifecycle.make_dormant(
                store, oldest, marked("the oldest of more than {limit} dropped topics", limit=MAX_OPEN)
            )
        extra: Values = {
            "dropped_topic": True,
            **({"expires": (time + lasts).date()} if lasts else {"kept": True}),
        }
        keywords = keywords or subject_words(subject)[: memories.MAX_KEYWORDS]
        return memories.add(
            store,
            text,
            "open",
            scope=scope,
            keywords=keywords,
            sources=links,
            origin=origin,
            time=time,
            extra=extra,
        )


def notice(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    if signals.is_despair(message.text):
        return
    if not signals.drops_a_topic(message.text):
        _close_returned_to(store, message)
    elif not moods.last_despair(store, message.scope, message.time):
        _open_for(store, message, before)


def _open_for(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """The subject is the one that the message names, or else that of the last message to have one."""
    named = signals.declined_subject(message.text)
    spoken = [m for m in reversed(before) if m.is_spoken and not signals.drops_a_topic(m.text)]
    own = [m for m in spoken if m.role == USER][:2]
    if any(signals.is_despair(each.text) for each in own):
        return
    about = next((each for each in [*own, *spoken[:1]] if subject_words(each.text[:300])), None)
    words = subject_words(named) or subject_words(about.text[:300] if about else "")
    links = [message.link, *([about.link] if about else [])]
    if not words or (
        not named and any(links[-1] in item.sources for item in still_open(store, message.scope))
    ):
        return
    subject = store.words["comma"].join(words[:NAMED_WORDS])
    lasts = LASTS if signals.asks_to_stop(message.text) else HINT_LASTS
    open_item(
        store, subject, words[:12], message.scope, links, message.time, origin=memories.AUTOMATIC, lasts=lasts
    )


def _close_returned_to(store: NoteStore, message: Message) -> None:
    """One that was asked for good stays. Where the message may be another refusal, the model is left to judge."""
    for item in [] if word_lists.has("refusing", message.text) else still_open(store, message.scope):
        if not strength.is_kept(item) and is_about(item, message.text):
            lifecycle.close(store, item, marked("the user came back to it"), [message.link], message.time)
