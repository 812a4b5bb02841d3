"""Dropped topics: subjects that the person wants left alone. The word lists open one, and the model confirms it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from vaultmem.companion import moods, signals
from vaultmem.memory import lifecycle, strength, word_lists
from vaultmem.notes import memories, records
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
LASTS = timedelta(days=30)
HINT_LASTS = timedelta(days=3)
"""For a "never mind", which is less sure than a request to stop."""
_MAX_KEYWORDS = 12
_LOOKED_AT_CHARACTERS = 300
_OLD_WORDING = re.compile("→(?P<subject>.*?)(?: / .*)?←.*“(?P<reply>.*)”", re.DOTALL)
_PREFIX_OF_KIN = re.compile(r"^我(?=.)|^([爸妈哥姐弟妹爷奶])(?=\1$)")  # 我妈 and 妈妈 are both 妈


def subject_words(text: str) -> list[str]:
    """List the words that may name a text's subject, nouns first."""
    text = word_lists.pattern("incidental").sub(" ", fold(text))
    nouns = chinese_words(text, "n.*|vn|j")
    verbs = [word for word in chinese_words(text, "v") if len(word) > 1]
    plain = [_PREFIX_OF_KIN.sub("", word) for word in [*nouns, *verbs]]
    words = [word for word in plain if topic_words(word).strip()]
    words.extend(spaced_words(text, 2))
    return list(dict.fromkeys(words))


def mentions(text: str, words: Sequence[str]) -> bool:
    """Tell whether a text has any one of the words, whole."""
    present = set(terms_of(search_form(text)))
    for word in words:
        terms = required_terms(search_form(word))
        if terms and present.issuperset(terms):
            return True
    return False


def is_about(topic: Memory, text: str) -> bool:
    """Tell whether a text touches on a dropped topic."""
    old = _OLD_WORDING.search(topic.text) if topic.awaits_rewording else None
    if old:  # the first release opened many by mistake, so the reply that it quotes is judged again
        return signals.drops_a_topic(old["reply"]) and mentions(text, subject_words(old["subject"]))
    return mentions(text, topic.keywords or subject_words(topic.text))


def _current(store: NoteStore, scope: str) -> list[Memory]:
    believed = memories.believed(store, [scope])
    return [memory for memory in believed if memory.is_current and memory.is_dropped_topic]


def still_open(store: NoteStore, scope: str) -> list[Memory]:
    """List a scope's dropped topics that have not expired."""
    return [topic for topic in _current(store, scope) if not topic.has_expired(store.now())]


def unjudged(store: NoteStore, scope: str) -> list[Memory]:
    """List a scope's dropped topics that the model has not confirmed yet."""
    return [topic for topic in _current(store, scope) if topic.is_provisional]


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
    is_guess: bool = False,
) -> Memory:
    """Open a dropped topic, or give the one that says the same. With no `lasts`, it stays for good."""
    checked = store.checked(subject, tr("A subject"), 200).rstrip(".。")
    text = store.words["guessed_topic" if is_guess else "dropped_topic"].format(subject=checked)
    with store.change("dropped topic"):
        open_topics = still_open(store, scope)
        for topic in open_topics:
            if topic.text == text and topic.origin == origin:
                return topic
        _make_room_for_one(store, open_topics)

        duration: Values = {"expires": (time + lasts).date()} if lasts else {"kept": True}
        extra: Values = {"dropped_topic": True, **duration}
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


def was_asked_for(
    store: NoteStore, links: Sequence[str], subject: str = "", keywords: Sequence[str] = ()
) -> bool:
    """Tell whether the first message cited asks outright to leave a named subject.

    Where the model has taken it for such a request, it is enough that it names the model's `subject` or
    `keywords`, and is not itself about despair.
    """
    if not links:
        return False
    said = records.read(store, records.cited_id(store, links[0], ""), with_sources=False)
    if signals.names_a_subject_to_leave(said.text):
        return True
    mood = moods.noted(store, said.scope).get(said.id)
    is_despair = mood.kind == moods.DESPAIR if mood else signals.is_despair(said.text)
    if is_despair or word_lists.has("crisis", subject):
        return False
    names = [name for name in (*subject_words(subject), *keywords) if not word_lists.has("crisis", name)]
    return mentions(said.text, [name for name in names if not word_lists.is_wholly("pointing", name)])


def _make_room_for_one(store: NoteStore, open_topics: Sequence[Memory]) -> None:
    """Make the oldest topics dormant, so that one more fits. Those that stay for good do not count."""
    fading = [topic for topic in open_topics if not strength.is_kept(topic)]
    surplus = max(len(fading) + 1 - MAX_OPEN, 0)
    reason = marked("the oldest of more than {limit} dropped topics", limit=MAX_OPEN)
    for oldest in fading[:surplus]:
        lifecycle.make_dormant(store, oldest, reason)


def notice(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Open the topic that the user's message drops, or close those that it comes back to."""
    if signals.names_a_subject_to_leave(message.text):
        _open_for(store, message, before)
    elif signals.is_despair(message.text):
        return
    elif not signals.drops_a_topic(message.text):
        _close_returned_to(store, message)
    elif not moods.last_despair(store, message.scope, message.time):
        _open_for(store, message, before)


def _open_for(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Open a topic for the subject that a message names, or else for that of the last message to have one."""
    spoken = [each for each in reversed(before) if each.is_spoken and not signals.drops_a_topic(each.text)]
    from_the_user = [each for each in spoken if each.role == USER][:2]
    is_named = signals.names_a_subject_to_leave(message.text)
    if any(signals.is_despair(each.text) for each in from_the_user):
        if not is_named:
            return
        spoken, from_the_user = [], []  # words of despair are not cited

    named = signals.declined_subject(message.text)
    words = subject_words(named)
    links = [message.link]
    for earlier in [*from_the_user, *spoken[:1]]:
        earlier_words = subject_words(earlier.text[:_LOOKED_AT_CHARACTERS])
        if earlier_words:
            words = words or earlier_words
            links.append(earlier.link)
            break
    if not words:
        return
    is_cited_already = any(links[-1] in topic.sources for topic in still_open(store, message.scope))
    if is_cited_already and not named:
        return

    subject = store.words["comma"].join(words[:NAMED_WORDS])
    keywords = words[:_MAX_KEYWORDS]
    lasts = LASTS if signals.asks_to_stop(message.text) else HINT_LASTS
    open_item(
        store,
        subject,
        keywords,
        message.scope,
        links,
        message.time,
        origin=memories.AUTOMATIC,
        lasts=lasts,
        is_guess=not is_named,
    )


def _close_returned_to(store: NoteStore, message: Message) -> None:
    """Close the topics that a message comes back to, except those that were dropped for good."""
    if word_lists.has("refusing", message.text):
        return  # it may be another refusal, which is left for the model to judge
    for topic in still_open(store, message.scope):
        if not strength.is_kept(topic) and is_about(topic, message.text):
            lifecycle.close(store, topic, marked("the user came back to it"), [message.link], message.time)
