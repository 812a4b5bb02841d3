"""How the background calls have been going. Kept per user, so that every process of a vault shares one budget."""

from collections import Counter
from collections.abc import Container, Sequence
from datetime import datetime

import msgspec

from vaultmem.reports import Dropped
from vaultmem.settings import Settings
from vaultmem.storage import home, state
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.saved import Saved
from vaultmem.text import digest

RECENT_CALLS = 50
RECENT_DROPS = 200
OUTDATED = "outdated"
"""Stands for a failure with an earlier choice of model. It is counted, and blamed for nothing."""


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
    failed_with: str = ""
    """The choice of model with which the last failure came."""

    def drop_failures_unless_with(self, choices: Container[str]) -> None:
        """Drop the failures if they came with a choice of model that has been changed since."""
        if self.failed_with and self.failed_with not in choices:
            self.recent = [failure and OUTDATED for failure in self.recent]
            self.last_failure = self.waiting_for = self.failed_with = ""

    @property
    def is_failing(self) -> bool:
        return bool(self.recent) and self.recent[-1] not in ("", OUTDATED)

    @property
    def commonest_failure(self) -> str:
        failures = Counter(failure for failure in self.recent if failure not in ("", OUTDATED))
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


def model_choice(settings: Settings, *, of_endpoint: bool) -> str:
    """Give a digest that changes when the person chooses another model or other limits for it."""
    model = [
        settings.worker_provider,
        settings.worker_model,
        settings.worker_effort,
        settings.agents_provider,
    ]
    if of_endpoint:
        model = [_endpoint_saved_at()]
    return digest(repr([model, settings.output_tokens, settings.timeout_seconds]))


def _endpoint_saved_at() -> str:
    """Tell one naming of the endpoint from the next. Each follows a call that worked, even with the same key."""
    try:
        return str(state.ENDPOINT.in_folder(home.folder()).stat().st_mtime_ns)
    except OSError:
        return ""


def calls_with_present_choices(root: VaultFolder, settings: Settings) -> Calls:
    """Read how the calls have gone, without the failures of a model that is no longer chosen."""
    calls = CALLS.read_or_default(root)
    choices = [model_choice(settings, of_endpoint=False), model_choice(settings, of_endpoint=True)]
    calls.drop_failures_unless_with(choices)
    return calls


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
    choice: str = "",
) -> None:
    """Count a call's tokens, and keep how it ended."""
    note_spent(root, now, tokens)
    with CALLS.changing(root) as calls:
        if is_to_endpoint == calls.last_was_to_endpoint:
            calls.drop_failures_unless_with([choice])
        calls.recent = [*calls.recent, failure][-RECENT_CALLS:]
        calls.waiting_for = waiting_for
        calls.last_was_to_endpoint = is_to_endpoint
        if failure:
            calls.last_failure = f"{now:%Y-%m-%d %H:%M} {description}"
            calls.failed_with = choice
        else:
            calls.last_success = now


def note_dropped(root: VaultFolder, dropped: Sequence[Dropped]) -> None:
    if not dropped:
        return
    with DROPPED_CLAIMS.changing(root) as claims:
        claims.dropped += len(dropped)
        claims.last_dropped = [*claims.last_dropped, *dropped][-RECENT_DROPS:]
