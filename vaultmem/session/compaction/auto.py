"""Keeping one session under its share of the window: prune, compact, and at last hand over."""

import logging
import time

from vaultmem.notes.messages import RESULT
from vaultmem.session.compaction import summaries, thresholds
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Compactor, HostError, Measure, Step
from vaultmem.session.log import Item
from vaultmem.translation import tr

OBSERVE_AHEAD_SHARE = 0.7
OBSERVE_WAIT_SECONDS = 5.0
KEPT_SHARE = 0.3
PRUNED_CHARACTERS = 8192
MAX_FAILURES = 3

log = logging.getLogger("vaultmem")


def _tokens_freed(span: list[tuple[Item, int]]) -> int:
    return sum(tokens for item, tokens in span if not item.summary)


class AutoCompactor:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._store = conversation.store
        self._floor = 0
        self._compactions = 0
        self._failures = 0
        self._has_waited = False
        self._was_left_over = False
        self.is_stuck = False
        """A compaction left the session over the line, and another turn has begun since."""

    @property
    def _host(self) -> Compactor:
        return self._conversation.runtime.require_compactor()

    @property
    def has_given_up(self) -> bool:
        return self._failures >= MAX_FAILURES

    def threshold_tokens(self, window: int) -> float:
        ratio, is_chosen = self._store.settings.ratio, self._store.is_set("ratio")
        by_host = self._conversation.step.host_threshold
        return window * thresholds.share_for(window, ratio, is_chosen=is_chosen, host_threshold=by_host)

    def _trigger(self, window: int) -> float:
        margin = self._store.settings.floor_margin
        return thresholds.trigger(self.threshold_tokens(window), self._floor, margin, window)

    def is_due(self, step: Step) -> bool:
        """Called before every request, so it only compares numbers."""
        conversation = self._conversation
        if not (step.window and conversation.runtime.compactor and conversation.is_recorded):
            return False
        if step.compactions != self._compactions:
            self._compactions, self._floor = step.compactions, step.left_by_compaction or step.used
            self._was_left_over = self._floor >= self.threshold_tokens(step.window)
        is_new_turn = step.opens_turn and not step.follows_relief
        self.is_stuck = self._was_left_over and (self.is_stuck or is_new_turn)
        if not self._store.settings.auto_compaction or self.has_given_up:
            return False
        if step.used >= OBSERVE_AHEAD_SHARE * self._trigger(step.window) and conversation.recorder.session_id:
            conversation.runtime.learner.observe_ahead(conversation.recorder.session_id)
        return step.used >= self._trigger(step.window)

    def compact(self) -> None:
        """Only inside a turn: pruning an idle session corrupts its log."""
        conversation, session = self._conversation, self._conversation.session
        try:
            conversation.recorder.catch_up()  # the full results are known before any is pruned
            measure = self._host.measure(session)
            if not self._ends_in_unread_result(measure):
                self._host.prune(session)
                conversation.recorder.catch_up()
                measure = self._host.measure(session)
            elif not self._has_waited:  # the model reads it first; pruning may be all that is needed then
                self._has_waited = True
                return
            self._has_waited = False
            if measure.used >= self._trigger(measure.window):
                self._compact_span(measure)
        except HostError as error:
            log.warning("Compacting %s failed: %s", session.id, error)
            self._failures += 1
            self._advise(str(error))
            if self.has_given_up:
                text = tr(
                    "Automatic compaction failed {limit} times, and has stopped for this session.",
                    limit=MAX_FAILURES,
                )
                conversation.announce_once("compaction stopped", text)

    def _advise(self, reason: str) -> None:
        text = tr(
            "This session is long, and could not be compacted automatically ({value}). Run /compact.",
            value=reason.rstrip("."),
        )
        self._conversation.announce_once("compact", text)

    def _items(self, measure: Measure) -> list[tuple[Item, int]]:
        context = self._conversation.recorder.state.context
        return [(context.get(position, Item()), tokens) for position, tokens in measure.positions]

    def _ends_in_unread_result(self, measure: Measure) -> bool:
        """The host's pruner would cut it before the model has seen it."""
        for item, _ in reversed(self._items(measure)):
            for message in item.messages:
                if message.role == RESULT and len(message.text) > PRUNED_CHARACTERS:
                    return True
                if message.is_spoken or item.calls_opened > 0:
                    return False
        return False

    def _compact_span(self, measure: Measure) -> None:
        conversation = self._conversation
        if not measure.can_compact:
            self._failures = MAX_FAILURES
            conversation.announce_once(
                "compact", tr("This session is long, and this profile has no compactor.")
            )
            return
        items = self._items(measure)
        length = self._choose_span(items, measure.window)
        if _tokens_freed(items[:length]) < thresholds.MIN_SHARE_FREED * measure.used:
            self._floor = measure.used
            self._advise(tr("too little of it is old enough"))
            return
        self._host.compact(conversation.session, measure.positions[0][0], measure.positions[length - 1][0])
        self._failures = 0

    def _choose_span(self, items: list[tuple[Item, int]], window: int) -> int:
        """Up to the last observed message, unless that frees less than half of what could be freed."""
        conversation, deadline = self._conversation, time.monotonic() + OBSERVE_WAIT_SECONDS
        session_id, learner = conversation.recorder.session_id, conversation.runtime.learner
        keep_turns = self._store.settings.keep_turns
        while True:
            coverage = summaries.Coverage(self._store, session_id)
            keep_tokens = KEPT_SHARE * self.threshold_tokens(window)
            recent, observed = thresholds.span_length(items, keep_turns, keep_tokens, coverage.covers)
            if observed and 2 * _tokens_freed(items[:observed]) >= _tokens_freed(items[:recent]):
                return observed
            # A few seconds for the observations are less than the host's summary would take.
            if not self._store.settings.fast_compaction or not learner.wait_for(session_id, deadline):
                return recent
