"""Turning a compacted span into cards, without a model call."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from vaultmem.memory.endings import Endings
from vaultmem.notes import archive, forgotten, memories, observations, records, times, transcripts
from vaultmem.notes.archive import CardDraft
from vaultmem.notes.messages import ASSISTANT, CALL, CONTEXT, FORGOTTEN, USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.parts import cleaned
from vaultmem.notes.records import first_source
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.search.question import topic_words
from vaultmem.search.words import chinese_words, spaced_words
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.names import title_from
from vaultmem.text import estimate_tokens, shorten

MAX_CARDS = 40
KEYWORDS = 8
_EXCERPTS = 8
_IDENTIFIER = re.compile(r"(?<![\w./-])[A-Za-z][A-Za-z0-9]*(?:[_./-][A-Za-z0-9]+){1,8}", re.ASCII)


def archive_span(
    store: NoteStore, session_id: str, span: Sequence[Message], *, source: str, summary: str, time: datetime
) -> NoteInfo:
    """Write a span as a batch of cards. `summary` is the host's, if it wrote one."""
    recorded = {message.key: message for message in transcripts.read(store, session_id)}
    if store.catalog.of_type(forgotten.TYPE):
        span, summary = _without_the_forgotten(store, session_id, span, summary, recorded)
    stretches = _stretches(span, store.settings.card_tokens)
    drafts = [_draft(store, session_id, stretch, recorded) for stretch in stretches]
    # As recorded: a directory may have been bound or unbound since.
    scopes = [recorded[message.key].scope for message in span if message.key in recorded] or [span[-1].scope]
    if COMPANION not in scopes and any(message.scope == COMPANION for message in recorded.values()):
        summary = ""  # the host's summary carries on what earlier ones held
    if len(drafts) == 1 and summary:
        drafts = [replace(drafts[0], summary=summary, is_by_host=True)]
        summary = ""
    return archive.write_batch(
        store,
        drafts,
        source=source,
        summary=summary,
        session=session_id,
        scope=COMPANION if COMPANION in scopes else scopes[-1],
        time=time,
        earlier=archive.cards_of(store, [session_id]) if session_id else (),
    )


def _without_the_forgotten(
    store: NoteStore, session_id: str, span: Sequence[Message], summary: str, recorded: dict[str, Message]
) -> tuple[list[Message], str]:
    """Take out of a span and its summary what was forgotten, which the host's log still has.

    In a session that lost something, the summary and the model's reasoning may retell it, so they go too.
    """
    head = store.find(session_id)
    began = times.created(head)
    is_affected = head.flag("has_forgotten")
    gone = forgotten.message_keys(store) | {m.key for m in recorded.values() if m.role == FORGOTTEN}
    kept = []
    for message in span:
        if message.key in gone:
            kept.append(replace(message, role=FORGOTTEN, text=store.words["forgotten"], name=""))
        elif message.key in recorded and store.words["forgotten"] in recorded[message.key].text:
            kept.append(replace(message, text=recorded[message.key].text))
        elif message.key in recorded or not (is_affected and message.role == CONTEXT):
            said_at = message.time if message.is_spoken else began
            kept.append(replace(message, text=forgotten.scrub(store, message.text, said_at)))
    is_safe = not is_affected and not gone & {message.key for message in span}
    kept = kept or [replace(span[0], role=FORGOTTEN, text=store.words["forgotten"])]
    return kept, forgotten.scrub(store, summary, began) if is_safe else ""


def _stretches(span: Sequence[Message], tokens: int) -> Iterator[list[Message]]:
    """Cut a span into one stretch for each card: where the user speaks, or in a long turn, the assistant."""
    sizes = [0 if message.is_own_output else min(estimate_tokens(message.text), tokens) for message in span]
    tokens = max(tokens, sum(sizes) // MAX_CARDS)
    stretch: list[Message] = []
    size = 0
    for message, cost in zip(span, sizes, strict=True):
        is_overlong = message.role in (ASSISTANT, CALL) and size >= 3 * tokens
        if (message.role == USER and size >= tokens) or is_overlong:
            yield stretch
            stretch, size = [], 0
        stretch.append(message)
        size += cost
    yield stretch


def _draft(
    store: NoteStore, session_id: str, stretch: list[Message], recorded: dict[str, Message]
) -> CardDraft:
    in_transcript = [recorded[message.key] for message in stretch if message.key in recorded]
    cited = {message.id for message in in_transcript}
    standing = Endings(store).standing(observations.of_session(store, session_id))
    observed = [o for o in standing if first_source(store, o) in cited]
    spoken = [cleaned(store, m) for m in stretch if m.is_spoken and m.text.strip()]
    pending = (memory for memory in memories.everything(store) if memory.is_pending)
    left = [memory for memory in pending if cited.intersection(records.source_ids(store, memory))]
    still_open = [memory.text for memory in left]
    open_ids = {memory.id for memory in left}
    keywords = _keywords(spoken)
    points = [each.text for each in observed if each.kind != observations.FINISHED]
    if not points:
        points = _excerpts(store, spoken or stretch)
    unfinished = [each.text for each in observed if each.kind == "unfinished" and each.to_do not in open_ids]
    return CardDraft(
        title=_title(observed, spoken, keywords) or f"{stretch[0].time:%Y-%m-%d %H:%M}",
        summary="\n".join(f"- {point}" for point in points),
        original=stretch,
        keywords=keywords,
        unfinished=list(dict.fromkeys(unfinished + still_open)),
        sources=list(dict.fromkeys(message.link for message in in_transcript[:1] + in_transcript[-1:])),
    )


def _title(observed: Sequence[Observation], spoken: Sequence[Message], keywords: Sequence[str]) -> str:
    """Name a card by its first decision, or else by whichever opening has most of its keywords."""
    decisions = [each.text for each in observed if each.kind == "decision"]
    if decisions:
        return title_from(decisions[0])
    texts = [each.text for each in observed] + [message.text for message in spoken if message.role == USER]
    titles = [title_from(text) for text in texts or [message.text for message in spoken]]
    return max(titles, key=lambda title: sum(word.lower() in title.lower() for word in keywords), default="")


def _excerpts(store: NoteStore, messages: Sequence[Message]) -> list[str]:
    """Quote some of what was asked, and the last answer, for a stretch of which nothing was observed."""
    asked = [message for message in messages[:-1] if message.role == USER]
    step = max(1, math.ceil(len(asked) / _EXCERPTS))
    chosen = [*asked[::step], messages[-1]]
    return [f"{store.words['roles'][m.role]}: {shorten(cleaned(store, m).text, 200)}" for m in chosen]


def _keywords(spoken: Sequence[Message]) -> list[str]:
    """Pick the words that the most messages use. An identifier counts double."""
    counts: Counter[str] = Counter()
    for message in spoken:
        text = message.text[:5000]
        counts.update(dict.fromkeys((name for name in _IDENTIFIER.findall(text) if 5 < len(name) < 50), 2))
        words = spaced_words(_IDENTIFIER.sub(" ", text), 4)
        words += [
            word for word in chinese_words(text, "n.*|vn") if len(word) > 1 and topic_words(word) == word
        ]
        counts.update(dict.fromkeys(words, 1))
    return [word for word, _ in counts.most_common(KEYWORDS)]
