"""When to compact, and how much."""

import itertools
import math
from collections.abc import Callable, Sequence

from vaultmem.session.log import Item

REFERENCE_WINDOW = 1_000_000
MAX_SCALED_SHARE = 0.6
MIN_SHARE_FREED = 0.05


def share_for(window: int, ratio: float, *, is_chosen: bool, host_threshold: int = 0) -> float:
    """Give the share of a window at which to compact.

    The default ratio suits a million tokens. In a small window it would be less than the prompt itself.
    """
    if is_chosen or window >= REFERENCE_WINDOW:
        return ratio
    scaled = min(ratio * math.sqrt(REFERENCE_WINDOW / window), MAX_SCALED_SHARE)
    ahead_of_host = 0.8 * host_threshold / window
    return min(scaled, ahead_of_host) if ahead_of_host >= ratio else scaled


def trigger(threshold: float, floor: int, margin: float, window: int) -> float:
    """Give the size at which to compact next. `floor` is what the last compaction left, or 0."""
    if not floor:
        return threshold
    return max(threshold, floor + margin * window)


def span_length(
    context: Sequence[tuple[Item, int]],
    keep_turns: int,
    keep_tokens: float,
    is_observed: Callable[[Item], bool],
) -> tuple[int, int]:
    """Count the items, each given with its tokens, that can be compacted.

    The first count keeps the recent turns. The second also stops at the last observed message.
    """
    ends = _possible_ends(context)

    def leaves_little(length: int) -> bool:
        return sum(tokens for _, tokens in context[length:]) <= keep_tokens

    # Whole turns are kept if they fit, and else steps. The last step stays whatever its size.
    turn_starts = [length for length in ends if context[length][0].opens_turn]
    fitting = [length for length in turn_starts[-keep_turns:] if leaves_little(length)]
    if not fitting:
        last_turn = max(turn_starts, default=0)
        fitting = [length for length in ends if length >= last_turn and leaves_little(length)]
    longest = min(fitting) if fitting else max(ends, default=0)

    observed = len(list(itertools.takewhile(is_observed, (item for item, _ in context))))
    observed_ends = [length for length in ends if length <= min(longest, observed)]
    return longest, max(observed_ends, default=0)


def _possible_ends(context: Sequence[tuple[Item, int]]) -> list[int]:
    """List the lengths of a span that part no tool call from its result."""
    ends = []
    open_calls = 0
    for length, (item, _) in enumerate(context[:-1], 1):
        open_calls += item.calls_opened
        if open_calls <= 0:
            ends.append(length)
    return ends
