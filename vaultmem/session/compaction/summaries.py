"""Fast compaction: answering the host's request for a summary from the observations, with no model call."""

import logging
import re
from collections.abc import Sequence

from vaultmem.learning import pieces
from vaultmem.notes import observations, transcripts
from vaultmem.notes.messages import ANSWER, CONTEXT, REASONING, USER, Message
from vaultmem.notes.records import first_source
from vaultmem.notes.store import NoteStore
from vaultmem.session.log import Item, is_own_summary
from vaultmem.text import estimate_tokens, within_budget

MAX_SHARE_OF_SPAN = 0.6
FRAME_TOKENS = 220  # the host's framing and ours

HANDOVER_NOTE = "vaultmem-handover"
# Context that the host or we restate after a compaction, or that has no lasting content.
_RESTATED = (
    ANSWER,
    REASONING,
    "action-cards",
    "cua-activity",
    "plugin-reference",
    "runtime-context",
    "subagent-user-message",
    "system",
    "time-context",
    "todo-reminder",
    "vaultmem",
    "working-directory",
)
_CARRIED = re.compile(r"\A\s*<vaultmem-summary>\n[^\n]*\n<carried>\n(.*)\n</carried>", re.DOTALL)

log = logging.getLogger("vaultmem")


class Coverage:
    """Which of a session's messages have been observed."""

    def __init__(self, store: NoteStore, session_id: str) -> None:
        self._session = store.find(session_id) if session_id else None
        self.recorded = {message.key: message for message in transcripts.read(store, session_id)}

    def covers(self, item: Item) -> bool:
        return bool(item.summary) or (not item.is_private and all(map(self._is_observed, item.messages)))

    def _is_observed(self, message: Message) -> bool:
        if found := self.recorded.get(message.key):
            is_learned = self._session is not None and pieces.is_learned(self._session, found.number)
            return is_learned or not pieces.is_learnable(found)
        return message.role == CONTEXT  # which is carried over as it is


def _carried(span: Sequence[Item]) -> list[str]:
    """What no observation stands for: an earlier summary by the host, and notes put into the context."""
    carried = []
    for item in span:
        if is_own_summary(item.summary):
            carried += _CARRIED.findall(item.summary)
        elif item.summary:
            carried.append(item.summary)
        carried += [m.text for m in item.messages if m.role == CONTEXT and m.name not in _RESTATED]
    return list(dict.fromkeys(carried))


def fast_summary(
    store: NoteStore, session_id: str, span: Sequence[Item], span_tokens: int, is_turn_cut: bool
) -> str | None:
    """None unless the observations cover the whole span and are clearly smaller than it.

    `is_turn_cut`: no message of the user's is left after the span, so the last is given word for word.
    """
    coverage = Coverage(store, session_id)
    if not all(map(coverage.covers, span)):
        log.info("The host summarises %s: not all of the span has been observed.", session_id)
        return None
    recorded = coverage.recorded
    in_span = {recorded[m.key].id for item in span for m in item.messages if m.key in recorded}
    found = observations.of_session(store, session_id)
    own = [each for each in found if first_source(store, each) in in_span]
    carried = "\n\n".join(_carried(span))
    budget = min(store.settings.summary_tokens, int(MAX_SHARE_OF_SPAN * span_tokens)) - FRAME_TOKENS
    asked = [message for message in recorded.values() if message.role == USER and is_turn_cut][-1:]
    verbatim = estimate_tokens(carried + "".join(message.text for message in asked))
    room = budget - verbatim - sum(estimate_tokens(each.line) + 1 for each in own)
    if not own or room < 0:
        log.info(
            "The host summarises %s: %d observations, with %d tokens to spare.", session_id, len(own), room
        )
        return None
    # What earlier fast summaries held goes on while there is room: reflections first, then the newest.
    earlier_text = "".join(item.summary for item in span if is_own_summary(item.summary))
    scopes = {each.scope for each in own}
    newest_first = found[::-1]
    optional = [each for each in newest_first if each.is_reflection and each.scope in scopes]
    optional += [each for each in newest_first if each.id in earlier_text and each not in (*own, *optional)]
    kept = optional[: len(within_budget((f"- {each.line}" for each in optional), room))]
    chosen = {each.id for each in (*own, *kept)}
    return store.render(
        "prompts/summary.md",
        carried=carried,
        asked=asked,
        reflections=[each.line for each in found if each.id in chosen and each.is_reflection],
        observations=[each.line for each in found if each.id in chosen and not each.is_reflection],
        left_out=len(optional) - len(kept),
    )
