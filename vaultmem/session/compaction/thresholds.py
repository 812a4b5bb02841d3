"""When to compact, and how much."""

import math
from collections.abc import Callable, Sequence

from vaultmem.session.log import Item

REFERENCE_WINDOW = 1_000_000
MAX_SCALED_SHARE = 0.6
MIN_SHARE_FREED = 0.05


def share_for(window: int, ratio: float, *, is_chosen: bool, host_threshold: int = 0) -> float:
    """The default ratio suits a million tokens. In a small window it would be less than the prompt itself."""
    if is_chosen or window >= REFERENCE_WINDOW:
        return ratio
    scaled = min(ratio * math.sqrt(REFERENCE_WINDOW / window), MAX_SCALED_SHARE)
    ahead_of_host = 0.8 * host_threshold / window
    return min(scaled, ahead_of_host) if ahead_of_host >= ratio else scaled


def trigger(line: float, floor: int, margin: float, window: int) -> float:
    """`floor` is what the last compaction left, or 0."""
    return max(line, floor + margin * window if floor else 0)


def span_length(
    context: Sequence[tuple[Item, int]],
    keep_turns: int,
    keep_tokens: float,
    is_observed: Callable[[Item], bool],
) -> tuple[int, int]:
    """How many items, each given with its tokens, to compact: to keep the recent turns, and to stop at the
    last observed message as well. A tool call is never parted from its result.
    """
    ends, open_calls = [], 0
    for length, (item, _) in enumerate(context[:-1], 1):
        open_calls += item.calls_opened
        if open_calls <= 0:
            ends.append(length)

    def kept(length: int) -> int:
        return sum(tokens for _, tokens in context[length:])

    turn_starts = [length for length in ends if context[length][0].opens_turn]
    # Whole turns if they fit, else steps. The last step stays whatever its size.
    fitting = [length for length in turn_starts[-keep_turns:] if kept(length) <= keep_tokens]
    last_turn = max(turn_starts, default=0)
    fitting = fitting or [length for length in ends if length >= last_turn and kept(length) <= keep_tokens]
    recent = min(fitting, default=max(ends, default=0))
    unobserved = next((i for i, (item, _) in enumerate(context) if not is_observed(item)), len(context))
    return recent, max((length for length in ends if length <= min(recent, unobserved)), default=0)
