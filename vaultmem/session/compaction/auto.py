"""Keeping one session under its share of the window: prune, compact, and at last hand over."""

import logging
import time

import msgspec

from vaultmem.session.compaction import summaries, thresholds
from vaultmem.session.host import Compactor, HostError, Measure
from vaultmem.session.hosted import HostedSession
from vaultmem.session.log import Item
from vaultmem.session.state import Compaction
from vaultmem.session.step import Step
from vaultmem.translation import tr

OBSERVE_AHEAD_SHARE = 0.7
OBSERVE_WAIT_SECONDS = 5.0
KEPT_SHARE = 0.3
MAX_FAILURES = 3

log = logging.getLogger("vaultmem")


def _tokens_freed(span: list[tuple[Item, int]]) -> int:
    return sum(tokens for item, tokens in span if not item.summary)


class AutoCompactor:
    def __init__(self, conversation: HostedSession) -> None:
        self._conversation = conversation
        self._store = conversation.store

    @property
    def _host(self) -> Compactor:
        return self._conversation.runtime.require_compactor()

    @property
    def _state(self) -> Compaction:
        return self._conversation.state.compaction

    def _save(self, **changes: int) -> None:
        changed = msgspec.structs.replace(self._state, **changes)
        if changed != self._state:
            with self._conversation.saved.changing() as state:
                state.compaction = changed

    @property
    def has_given_up(self) -> bool:
        return self._state.failures >= MAX_FAILURES

    @property
    def is_stuck(self) -> bool:
        """Tell whether a compaction left the session over its threshold, and another turn has begun since."""
        return self._state.is_stuck

    def threshold_tokens(self, window: int) -> float:
        share = thresholds.share_for(
            window,
            self._store.settings.ratio,
            is_chosen=self._store.is_set("ratio"),
            host_threshold=self._state.host_threshold,
        )
        return window * share

    def _trigger(self, window: int) -> float:
        margin = self._store.settings.floor_margin
        return thresholds.trigger(self.threshold_tokens(window), self._state.floor, margin, window)

    def is_due(self, step: Step) -> bool:
        """Tell whether to compact before a request. It is asked before each, so it only compares numbers."""
        conversation = self._conversation
        pressure = step.pressure
        if not (pressure.window and conversation.runtime.compactor and conversation.is_recorded):
            return False
        self._follow(step)
        if not self._store.settings.auto_compaction or self.has_given_up:
            return False
        trigger = self._trigger(pressure.window)
        if pressure.used >= OBSERVE_AHEAD_SHARE * trigger and conversation.session_id:
            conversation.runtime.learner.observe_ahead(conversation.session_id)
        return pressure.used >= trigger

    def _follow(self, step: Step) -> None:
        """Note what the latest compaction has left, whoever asked for it."""
        pressure = step.pressure
        self._save(host_threshold=pressure.host_threshold)
        if step.compactions != self._state.count:
            floor = pressure.left_by_compaction or pressure.used
            was_left_over = floor >= self.threshold_tokens(pressure.window)
            self._save(count=step.compactions, floor=floor, was_left_over=was_left_over)
        is_new_turn = step.opens_turn and not pressure.follows_compaction
        self._save(is_stuck=self._state.was_left_over and (self.is_stuck or is_new_turn))

    def compact(self) -> None:
        """Prune the session, and compact it if that is not enough. Pruning outside a turn corrupts its log."""
        try:
            self._prune_and_compact()
        except HostError as error:
            log.warning("Compacting %s failed: %s", self._conversation.session.id, error)
            self._save(failures=self._state.failures + 1)
            self._advise(str(error))
            if self.has_given_up:
                notice = tr(
                    "Automatic compaction failed {limit} times, and has stopped for this session.",
                    limit=MAX_FAILURES,
                )
                self._conversation.announce_once("compaction stopped", notice)

    def _prune_and_compact(self) -> None:
        conversation = self._conversation
        conversation.catch_up()  # the full results are known before any is pruned
        measure = self._host.measure(conversation.session)
        if not self._ends_in_unread_result(measure):
            self._host.prune(conversation.session)
            conversation.catch_up()
            measure = self._host.measure(conversation.session)
        elif not self._state.has_waited:
            # The model reads it first. At the next step, pruning may be all that is needed.
            self._save(has_waited=True)
            return
        self._save(has_waited=False)
        if measure.used >= self._trigger(measure.window):
            self._compact_span(measure)

    def _advise(self, reason: str) -> None:
        notice = tr(
            "This session is long, and could not be compacted automatically ({value}). Run /compact.",
            value=reason.rstrip("."),
        )
        self._conversation.announce_once("compact", notice)

    def _items(self, measure: Measure) -> list[tuple[Item, int]]:
        """List what is in the context, each with its tokens."""
        context = self._conversation.log.context
        return [(context.get(position, Item()), tokens) for position, tokens in measure.positions]

    def _ends_in_unread_result(self, measure: Measure) -> bool:
        """Tell whether the host's pruner would cut a result before the model has seen it."""
        for item, _ in reversed(self._items(measure)):
            if any(len(result.text) > self._host.pruned_characters for result in item.call_results):
                return True
            if item.calls_opened > 0 or any(message.is_spoken for message in item.messages):
                return False
        return False

    def _compact_span(self, measure: Measure) -> None:
        conversation = self._conversation
        if not measure.can_compact:
            self._save(failures=MAX_FAILURES)
            conversation.announce_once(
                "compact", tr("This session is long, and this profile has no compactor.")
            )
            return
        items = self._items(measure)
        length = self._choose_span(items, measure.window)
        if _tokens_freed(items[:length]) < thresholds.MIN_SHARE_FREED * measure.used:
            self._save(floor=measure.used)
            self._advise(tr("too little of it is old enough"))
            return
        first, _ = measure.positions[0]
        last, _ = measure.positions[length - 1]
        self._host.compact(conversation.session, first, last)
        self._save(failures=0)

    def _choose_span(self, items: list[tuple[Item, int]], window: int) -> int:
        """Count the items to compact: up to the last observed one, unless that frees under half of what could be."""
        settings = self._store.settings
        session_id = self._conversation.session_id
        learner = self._conversation.runtime.learner
        keep_tokens = KEPT_SHARE * self.threshold_tokens(window)
        deadline = time.monotonic() + OBSERVE_WAIT_SECONDS
        while True:
            coverage = summaries.Coverage(self._store, session_id)
            longest, observed = thresholds.span_length(
                items, settings.keep_turns, keep_tokens, coverage.covers
            )
            if observed and 2 * _tokens_freed(items[:observed]) >= _tokens_freed(items[:longest]):
                return observed
            # A few seconds for the observations are less than the host's summary would take.
            if not settings.fast_compaction or not learner.wait_for(session_id, deadline):
                return longest
