"""Fast compaction: answering the host's request for a summary from the observations, with no model call."""

import logging
import re
from collections.abc import Sequence

from vaultmem.learning import pieces
from vaultmem.memory.endings import Endings
from vaultmem.notes import observations, transcripts
from vaultmem.notes.messages import ANSWER, CONTEXT, REASONING, USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import first_source
from vaultmem.notes.store import NoteStore
from vaultmem.session.log import Item, is_own_summary
from vaultmem.text import estimate_tokens, within_budget

MAX_SHARE_OF_SPAN = 0.6
FRAME_TOKENS = 220  # the host's framing and ours

_CARRIED = re.compile(r"\A\s*<vaultmem-summary>\n[^\n]*\n<carried>\n(.*)\n</carried>", re.DOTALL)

log = logging.getLogger("vaultmem")


class Coverage:
    """Which of a session's messages have been observed."""

    def __init__(self, store: NoteStore, session_id: str) -> None:
        self._session = store.find(session_id) if session_id else None
        self.recorded = {message.key: message for message in transcripts.read(store, session_id)}

    def covers(self, item: Item) -> bool:
        """Tell whether a fast summary can stand for an item."""
        if item.summary:
            return True
        return not item.is_private and all(self._is_observed(message) for message in item.messages)

    def _is_observed(self, message: Message) -> bool:
        recorded = self.recorded.get(message.key)
        if not recorded:
            return message.role == CONTEXT  # which is carried over as it is
        if not pieces.is_learnable(recorded):
            return True
        return self._session is not None and pieces.is_learned(self._session, recorded.number)


def _carried(span: Sequence[Item]) -> str:
    """Gather what no observation stands for: an earlier summary by the host, and notes put into the context."""
    carried: list[str] = []
    for item in span:
        if is_own_summary(item.summary):
            carried += _CARRIED.findall(item.summary)
        elif item.summary:
            carried.append(item.summary)
        for message in item.messages:
            if message.role == CONTEXT and message.name not in (ANSWER, REASONING):
                carried = [_without_note(text, message.text) for text in carried]
                if not item.is_restated:
                    carried.append(message.text)
    return "\n\n".join(dict.fromkeys(filter(None, carried)))


def _without_note(carried: str, note: str) -> str:
    """Take out the earlier copy of a note that has been sent again."""
    rest = f"\n\n{carried}\n\n".replace(f"\n\n{note}\n\n", "\n\n")
    return rest.removeprefix("\n\n").removesuffix("\n\n")


def _observations_of(
    store: NoteStore, span: Sequence[Item], coverage: Coverage, found: Sequence[Observation]
) -> list[Observation]:
    """Pick the observations that were made of a span's messages."""
    keys = {message.key for item in span for message in item.messages}
    message_ids = {message.id for key, message in coverage.recorded.items() if key in keys}
    return [each for each in found if first_source(store, each) in message_ids]


def _older(
    span: Sequence[Item], found: Sequence[Observation], own: Sequence[Observation]
) -> list[Observation]:
    """List what goes in while there is room: reflections, then what earlier fast summaries held, newest first."""
    scopes = {each.scope for each in own}
    earlier_summaries = "".join(item.summary for item in span if is_own_summary(item.summary))
    older = [each for each in reversed(found) if each.is_reflection and each.scope in scopes]
    for each in reversed(found):
        if each.id in earlier_summaries and each not in own and each not in older:
            older.append(each)
    return older


def fast_summary(
    store: NoteStore, session_id: str, span: Sequence[Item], span_tokens: int, is_turn_cut: bool
) -> str | None:
    """Summarise a span by its observations, if they cover all of it and are clearly smaller than it.

    A turn is cut if no message of the user's is left after the span. The last is then given word for word.
    """
    coverage = Coverage(store, session_id)
    if not all(coverage.covers(item) for item in span):
        log.info("The host summarises %s: not all of the span has been observed.", session_id)
        return None
    found = Endings(store).standing(observations.of_session(store, session_id))
    own = _observations_of(store, span, coverage, found)
    carried = _carried(span)
    asked = []
    if is_turn_cut:
        asked = [message for message in coverage.recorded.values() if message.role == USER][-1:]

    room = min(store.settings.summary_tokens, int(MAX_SHARE_OF_SPAN * span_tokens)) - FRAME_TOKENS
    room -= estimate_tokens(carried + "".join(message.text for message in asked))
    room -= sum(estimate_tokens(each.line) + 1 for each in own)
    if not own or room < 0:
        log.info(
            "The host summarises %s: %d observations, with %d tokens to spare.", session_id, len(own), room
        )
        return None

    older = _older(span, found, own)
    fitting = len(within_budget((f"- {each.line}" for each in older), room))
    chosen_ids = {each.id for each in own + older[:fitting]}
    chosen = [each for each in found if each.id in chosen_ids]
    return store.render(
        "prompts/summary.md",
        carried=carried,
        asked=asked,
        reflections=[each.line_in(store.settings.language) for each in chosen if each.is_reflection],
        observations=[each.line_in(store.settings.language) for each in chosen if not each.is_reflection],
        left_out=len(older) - fitting,
    )
