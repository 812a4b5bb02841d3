"""How the background calls have been going. Kept per user, so that every process of a vault shares one budget."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import msgspec

from vaultmem.reports import Dropped
from vaultmem.storage import state
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.saved import Saved

RECENT_CALLS = 50
RECENT_DROPS = 200


class Spending(msgspec.Struct):
    day: str = ""
    tokens_that_day: int = 0
    tokens: int = 0

    def spent_on(self, now: datetime) -> int:
        return self.tokens_that_day if self.day == now.date().isoformat() else 0


class Calls(msgspec.Struct):
    recent: list[str] = []
    """The failure of each recent call; empty for a success."""
    last_success: datetime | None = None
    last_failure: str = ""
    waiting_for: str = ""
    last_was_to_endpoint: bool = False

    @property
    def is_failing(self) -> bool:
        return any(self.recent[-1:])

    @property
    def commonest_failure(self) -> str:
        failures = Counter(failure for failure in self.recent if failure)
        return max(failures, key=failures.__getitem__, default="")


class Attempts(msgspec.Struct):
    attempts: dict[str, int] = {}
    """The failures in a row that the text may have caused, by the name of the work."""


class Refusals(msgspec.Struct):
    refused: dict[str, str] = {}
    """The version of each line that the provider will not take, by id."""


class DroppedClaims(msgspec.Struct):
    dropped: int = 0
    last_dropped: list[Dropped] = []


SPENDING = Saved(state.SPENDING, Spending, earlier=state.OLD_HEALTH)
CALLS = Saved(state.CALLS, Calls, earlier=state.OLD_HEALTH)
ATTEMPTS = Saved(state.ATTEMPTS, Attempts, earlier=state.OLD_HEALTH)
REFUSALS = Saved(state.REFUSALS, Refusals, earlier=state.OLD_HEALTH)
DROPPED_CLAIMS = Saved(state.DROPPED_CLAIMS, DroppedClaims, earlier=state.OLD_HEALTH)


def refused(root: VaultFolder) -> dict[str, str]:
    """Give the version of each line that the provider will not take, by id."""
    return REFUSALS.read_or_default(root).refused


def note_spent(root: VaultFolder, now: datetime, tokens: int) -> None:
    """Count tokens towards the daily cap and the total."""
    with SPENDING.changing(root) as spending:
        spending.tokens_that_day = spending.spent_on(now) + tokens
        spending.day = now.date().isoformat()
        spending.tokens += tokens


def note_call(
    root: VaultFolder,
    now: datetime,
    tokens: int,
    failure: str = "",
    description: str = "",
    waiting_for: str = "",
    *,
    is_to_endpoint: bool = False,
) -> None:
    """Count a call's tokens, and keep how it ended."""
    note_spent(root, now, tokens)
    with CALLS.changing(root) as calls:
        calls.recent = [*calls.recent, failure][-RECENT_CALLS:]
        calls.waiting_for = waiting_for
        calls.last_was_to_endpoint = is_to_endpoint
        if failure:
            calls.last_failure = f"{now:%Y-%m-%d %H:%M} {description}"
        else:
            calls.last_success = now


def note_dropped(root: VaultFolder, dropped: Sequence[Dropped]) -> None:
    if not dropped:
        return
    with DROPPED_CLAIMS.changing(root) as claims:
        claims.dropped += len(dropped)
        claims.last_dropped = [*claims.last_dropped, *dropped][-RECENT_DROPS:]
