"""Judging whether an imported chat may reach work sessions. In any doubt it stays private."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from vaultmem.learning import health, pieces
from vaultmem.learning.later_changes import topic_terms
from vaultmem.learning.pieces import Piece
from vaultmem.memory import session_scope, subjects
from vaultmem.memory.session_scope import AWAITS_JUDGING
from vaultmem.notes import transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

KEY = "personal"
CHANCE_CHARACTERS = 2  # two Chinese sentences often share one pair of characters

_PROSE = ("text", "title", "summary")
_NAMES = ("keywords", "about", "aliases")


def is_wanted(session: NoteInfo, piece: Piece) -> bool:
    return session.flag(AWAITS_JUDGING) and piece.scope == COMPANION


def settle(
    store: NoteStore, session: NoteInfo, piece: Piece, answer: Mapping[str, Any], shown: Sequence[Memory]
) -> None:
    """Act on the verdict on a piece.

    One personal piece keeps it private for good. It is shared only when its last piece has passed too.
    """
    session = store.find(session.id)
    if not is_wanted(session, piece):  # the person has chosen a scope meanwhile
        return
    is_plain = answer.get(KEY) is False and not (answer.get("moods") or answer.get("dropped"))
    if not is_plain or not _was_wholly_shown(store, session, piece) or _borrows(store, piece, answer, shown):
        with store.change("learn") as change:
            change.edit(session.path, {AWAITS_JUDGING: None})
    elif piece.end.done >= transcripts.last_number(store, session.id):
        session_scope.move(store, [session.id], GLOBAL, only_private=True)


def _was_wholly_shown(store: NoteStore, session: NoteInfo, piece: Piece) -> bool:
    """Tell whether the model has seen every word of the chat up to the end of this piece."""
    refused = health.refused(store.root)
    if piece.excerpted or any(message.id in refused for message in piece.messages):
        return False
    return not (pieces.set_aside(session) or pieces.set_aside(session, "refused"))


def _terms(text: str) -> frozenset[str]:
    return topic_terms(re.sub(r"(?i)\buser\b|用户", " ", text))


def _said(piece: Piece) -> frozenset[str]:
    return frozenset(_terms("\n".join(message.text for message in piece.messages)))


def _items(answer: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for given in answer.values():
        yield from (
            item for item in (given if isinstance(given, list) else [given]) if isinstance(item, dict)
        )


def _private_texts(store: NoteStore, shown: Iterable[Memory]) -> list[str]:
    """List what the model may have been shown that work sessions do not know."""
    private = [memory for memory in shown if memory.scope == COMPANION]
    names = {name for subject in subjects.seen_from(store, COMPANION) for name in subject.names}
    names -= {name for subject in subjects.seen_from(store, GLOBAL) for name in subject.names}
    return [*(memory.text for memory in private), *names]


def _borrows(store: NoteStore, piece: Piece, answer: Mapping[str, Any], shown: Sequence[Memory]) -> bool:
    """Tell whether an answer bears on a private memory, or has words of one that the chat does not have."""
    private_ids = {memory.id for memory in shown if memory.scope == COMPANION}
    items = list(_items(answer))
    if any(str(item.get("id", "")).strip().upper() in private_ids for item in items):
        return True
    written = _terms("\n".join(str(item.get(key, "")) for item in items for key in _PROSE)) - _said(piece)
    for text in _private_texts(store, shown):
        borrowed = written & _terms(text)
        if borrowed and (borrowed == _terms(text) or len("".join(borrowed)) > CHANCE_CHARACTERS):
            return True
    return False


def without_private_names(
    store: NoteStore, piece: Piece, answer: Mapping[str, Any], shown: Sequence[Memory]
) -> dict[str, Any]:
    """Take out the keywords, subjects and aliases that may come from private memories, not from the chat."""
    private = _terms("\n".join(_private_texts(store, shown))) - _said(piece)

    def cleaned(item: object) -> object:
        if not isinstance(item, dict):
            return item
        result = dict(item)
        for key in result.keys() & _NAMES:
            names = item[key] if isinstance(item[key], list) else [item[key]]
            result[key] = [name for name in names if not _terms(str(name)) & private]
        return result

    return {
        key: [cleaned(item) for item in given] if isinstance(given, list) else cleaned(given)
        for key, given in answer.items()
    }
