"""What the person's own notes have to say about a message."""

import logging
from typing import NamedTuple

from vaultmem.companion import topics
from vaultmem.errors import VaultmemError
from vaultmem.search import excerpts
from vaultmem.search.excerpts import Excerpt
from vaultmem.search.extract import passages_of
from vaultmem.search.segments.reading import Snapshot
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt.index_wait import IndexWait
from vaultmem.storage.root import within
from vaultmem.text import digest, inline, shorten

HEADING_CHARACTERS = 80

log = logging.getLogger("vaultmem")


class Quote(NamedTuple):
    key: str
    """Stands for its words, so that a copy is not given again and an edited passage is."""
    place: str
    line: str


def matching(conversation: Conversation, message: str, wait: IndexWait) -> list[Quote]:
    """Quote the passages that clearly bear on a message, from the folders that the session may read."""
    caller = conversation.caller
    if not caller.readable_folders:
        return []
    terms = excerpts.telling_terms(message)
    if len(terms) < excerpts.MIN_WORDS:
        return []
    memory_folder = conversation.store.folder()

    def may_read(path: str) -> bool:
        is_ours = bool(memory_folder) and within(path, memory_folder)
        return caller.sees_note(path) and not is_ours

    def search(snapshot: Snapshot) -> list[Excerpt]:
        found = excerpts.bearing_on(snapshot, terms, may_read)
        return [excerpt for excerpt in found if _is_still_there(conversation, excerpt)]

    try:
        found = wait.ask(search)
    except (TimeoutError, VaultmemError) as error:
        log.info("The user's notes were not searched: %r", error)
        return []
    dropped = conversation.in_scope.dropped_topics
    quotes = map(_quote, found)
    return [quote for quote in quotes if not any(topics.is_about(topic, quote.line) for topic in dropped)]


def _is_still_there(conversation: Conversation, excerpt: Excerpt) -> bool:
    """Check an excerpt against its file, since the index may be a moment behind an edit or a move."""
    try:
        note = passages_of(conversation.vault.path, excerpt.path)[0]
    except OSError:
        return False
    return excerpt in excerpts.excerpts_of(note)


def _quote(excerpt: Excerpt) -> Quote:
    heading = shorten(excerpt.heading, HEADING_CHARACTERS)
    place = f"{excerpt.path} › {heading}" if heading else excerpt.path
    return Quote(f"note:{digest(excerpt.text)}", place, inline(f"{place}: “{excerpt.text}”"))
