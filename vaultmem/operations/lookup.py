"""Searching from inside a session: within its reach, and without waiting for a long indexing."""

from dataclasses import replace

from vaultmem.interfaces import render
from vaultmem.notes import transcripts
from vaultmem.search.filters import Filters
from vaultmem.session.conversation import Conversation
from vaultmem.storage import ids
from vaultmem.text import shorten
from vaultmem.values import Hit

INDEX_WAIT_SECONDS = 2.0
NEIGHBOUR_CHARACTERS = 200
_TOOL_MESSAGES_SKIPPED = 40


def find(
    conversation: Conversation,
    question: str,
    filters: Filters,
    limit: int = 10,
    offset: int = 0,
    *,
    around: int = 0,
    with_links: bool = False,
) -> str:
    """With no question, the newest that pass the filters."""
    engine, filters = conversation.engine, replace(filters, reach=conversation.reach)
    conversation.recorder.catch_up()
    is_current = engine.wait_for_index(INDEX_WAIT_SECONDS)
    # Tool output moves to the end of any ranking, so a page is not a slice of a longer one.
    if question.strip():
        earlier = engine.recall(question, offset, filters, allow_stale=True) if offset else []
        hits = [
            hit
            for hit in engine.recall(question, offset + limit, filters, allow_stale=True)
            if hit not in earlier
        ]
        has_more = len(hits) == limit
    else:
        hits = engine.newest(filters, limit + 1, offset, allow_stale=True)
        has_more = len(hits) > limit
    lines = []
    for hit in hits[:limit]:
        before, after = _neighbours(conversation, hit, around)
        lines += [*before, render.hit_line(hit), *([f"  {hit.uri}"] if with_links else []), *after]
    if has_more and not with_links:
        lines.append(f"[For more, repeat with offset {offset + limit}]")
    unfinished = [] if is_current else ["[The vault is still being indexed, so some notes were not searched]"]
    return "\n".join([*(lines or ["Nothing found."]), *unfinished])


def _neighbours(conversation: Conversation, hit: Hit, count: int) -> tuple[list[str], list[str]]:
    found = ids.numbered(hit.id or "")
    if not (count and found and found.message and hit.type == "message"):
        return [], []
    span = count + _TOOL_MESSAGES_SKIPPED
    nearby = transcripts.read(
        conversation.store, found.note, max(found.message - span, 1), found.message + span
    )
    lines = {
        message.number: f"  {message.id} ({message.role}): {shorten(message.text, NEIGHBOUR_CHARACTERS)}"
        for message in nearby
        if message.is_spoken and message.scope in conversation.reach.scopes
    }
    before = [line for number, line in lines.items() if number < found.message]
    return before[-count:], [line for number, line in lines.items() if number > found.message][:count]
