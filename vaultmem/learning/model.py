"""Asking the host's model for JSON, within the daily budget, and naming each way in which that fails."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from vaultmem.errors import VaultmemError
from vaultmem.learning.health import Health
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens, shorten

log = logging.getLogger("vaultmem")

TIMEOUT = "timeout"
CUT_OFF = "cut off"
REASONING_ONLY = "reasoning only"
EMPTY = "empty reply"
BAD_JSON = "bad JSON"
MODEL_ERROR, INTERRUPTED, OVER_BUDGET = "model error", "interrupted", "daily token cap"
TOO_LITTLE = "too little material"

Ending = Literal["stop", "max-tokens", "timeout", "error", "interrupted"]


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    text: str
    provider: str
    model: str
    effort: str
    """Empty for the lowest that the model has. An empty provider and model mean the host's default."""
    max_tokens: int
    timeout_seconds: float


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    ending: Ending = "stop"
    reasoned: bool = False
    tokens: int = 0
    error: str = ""


Model = Callable[[Request], Reply]


class CallFailedError(VaultmemError):
    def __init__(self, failure: str, detail: str = "") -> None:
        super().__init__(f"{failure}: {shorten(detail, 200)}" if detail else failure)
        self.failure = failure


class ModelClient:
    def __init__(self, store: NoteStore, model: Model) -> None:
        self.store = store
        self.health = Health(store.root)
        self._model = model

    @property
    def is_over_budget(self) -> bool:
        return 0 < self.store.settings.daily_tokens <= self.health.read().spent_on(self.store.now())

    def ask(
        self, job: str, session: NoteInfo, system: str, text: str, keys: tuple[str, ...]
    ) -> dict[str, Any]:
        """The reply's JSON object. Unless it is empty, it has one of `keys`."""
        if self.is_over_budget:
            raise CallFailedError(OVER_BUDGET, f"{self.store.settings.daily_tokens:,} tokens are spent")
        settings = self.store.settings
        # By default a conversation goes only to the provider that has seen it already.
        provider = settings.worker_provider or session.text("provider")
        model = settings.worker_model or session.text("model")
        limits = settings.output_tokens, settings.timeout_seconds
        reply = self._model(Request(system, text, provider, model, settings.worker_effort, *limits))
        if settings.debug_log:
            log.info("%s of %s\n--- request\n%s\n--- reply\n%r", job, session.id, text, reply)
        was_read = reply.ending not in ("error", "interrupted")
        tokens = reply.tokens or (estimate_tokens(system + text + reply.text) if was_read else 0)
        try:
            answer = _object_in(reply, keys)
        except CallFailedError as error:
            log.warning("%s of %s failed: %s", job, session.id, error)
            self.health.note_call(self.store.now(), tokens, error.failure, str(error))
            raise
        self.health.note_call(self.store.now(), tokens)
        return answer


def _object_in(reply: Reply, keys: tuple[str, ...]) -> dict[str, Any]:
    if failure := {"timeout": TIMEOUT, "error": MODEL_ERROR, "interrupted": INTERRUPTED}.get(reply.ending):
        raise CallFailedError(failure, reply.error)
    text = re.sub(r"\A\s*<think>.*?(?:</think>|\Z)", "", reply.text, flags=re.DOTALL).strip()
    if not text and (reply.reasoned or reply.text.strip()):
        raise CallFailedError(REASONING_ONLY)
    if reply.ending == "max-tokens":
        raise CallFailedError(CUT_OFF, "the reply reached output_tokens")
    if not text:
        raise CallFailedError(EMPTY)
    try:  # whatever stands around the object, such as a fence, is passed over
        answer: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError) as error:
        raise CallFailedError(BAD_JSON) from error
    if answer and not any(key in answer for key in keys):
        raise CallFailedError(BAD_JSON, "it has none of the keys asked for")
    return answer
