"""Asking the host's model for JSON, within the daily budget, and naming each way in which that fails."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from vaultmem.errors import VaultmemError
from vaultmem.learning import health
from vaultmem.learning.health import Spending
from vaultmem.learning.replies import Answer, answer_in
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import digest, estimate_tokens, one_line, shorten
from vaultmem.translation import labelled, marked, tr_stored, with_aside

log = logging.getLogger("vaultmem")

TIMEOUT = marked("timeout")
CUT_OFF = marked("cut off")
REASONING_ONLY = marked("reasoning only")
EMPTY = marked("empty reply")
BAD_JSON = marked("bad JSON")
MODEL_ERROR, INTERRUPTED, OVER_BUDGET = (
    marked("model error"),
    marked("interrupted"),
    marked("daily token cap"),
)
TOO_LITTLE = marked("too little material")

REFUSED = marked("refused for its content")
NO_BALANCE, BAD_KEY, RATE_LIMIT, OUTAGE, NO_MODEL = (
    marked("empty balance"),
    marked("bad key"),
    marked("rate limit"),
    marked("outage"),
    marked("no such model"),
)
MODEL_GONE = marked("the session's model is gone")
PROVIDER_FAILURES = (NO_BALANCE, BAD_KEY, RATE_LIMIT, OUTAGE, NO_MODEL)
NOT_THE_TEXTS_FAULT = (*PROVIDER_FAILURES, INTERRUPTED, OVER_BUDGET, MODEL_GONE)

REASONING_TOKENS = 24_000
REASONING_TIME_FACTOR = 4
PROBE_TOKENS = 200
MAX_PROBES = 60

Ending = Literal["stop", "max-tokens", "timeout", "error", "interrupted"]


class Route(NamedTuple):
    """A provider and one of its models. Either may be empty, for the host's default."""

    provider: str
    model: str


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
    failure: str = MODEL_ERROR
    """With the ending `error`: what the host made of it."""
    reasoning_characters: int = 0


Model = Callable[[Request], Reply]


class CallFailedError(VaultmemError):
    def __init__(self, failure: str, detail: str = "") -> None:
        super().__init__(
            labelled(tr_stored(failure), tr_stored(shorten(detail, 200))) if detail else tr_stored(failure)
        )
        self.stored = f"{failure}: {shorten(detail, 200)}" if detail else failure
        self.failure = failure
        self.detail = detail


class Line(NamedTuple):
    """One thing that a request shows."""

    id: str
    text: str
    version: str = ""
    """For what can be reworded, so that it is tried again then."""


def memory_line(memory: Memory, *, dated: bool = False) -> Line:
    said = f", {memory.last_mentioned:%Y-%m-%d}" if dated or memory.is_from_history else ""
    return Line(
        memory.id,
        f"{memory.id} ({memory.public_kind}, {memory.status}{said}): {one_line(memory.text)}",
        digest(memory.text),
    )


def is_refused(memory: Memory, refused: Mapping[str, str]) -> bool:
    return memory.id in refused and refused[memory.id] == digest(memory.text)


class ModelClient:
    def __init__(self, store: NoteStore, model: Model) -> None:
        self.store = store
        self._model = model
        self._reasoning_models: set[Route] = set()
        self._substituted_on: dict[Route, date] = {}
        """A model that is gone is not asked for again that day, as long as its substitute answers."""
        self.sessions_without_model: set[str] = set()

    @property
    def is_over_budget(self) -> bool:
        return self._is_at_cap(health.SPENDING.read_or_default(self.store.root))

    def _is_at_cap(self, spending: Spending) -> bool:
        return 0 < self.store.settings.daily_tokens <= spending.spent_on(self.store.now())

    def ask(
        self,
        job: str,
        session: NoteInfo | None,
        system: str,
        parts: Mapping[str, Sequence[Line]],
        keys: tuple[str, ...],
    ) -> Answer:
        """Each part is sent under its tag. Lines that the provider refuses are found, noted and left out."""
        refused = health.refused(self.store.root)
        sent = {
            tag: [line for line in lines if refused.get(line.id) != line.version]
            for tag, lines in parts.items()
        }
        if not any(sent.values()) or sent.get("new_messages") == []:
            return {}
        text = self.store.render("prompts/input.md", parts=sent)
        try:
            return self._call(job, session, system, text, keys)
        except CallFailedError as error:
            lines = [line for each in sent.values() for line in each]
            if error.failure != REFUSED or not (found := self._refused_among(session, lines)):
                raise
        with health.REFUSALS.changing(self.store.root) as refusals:
            refusals.refused |= {line.id: line.version for line in found}
        return self.ask(job, session, system, parts, keys)

    def _refused_among(self, session: NoteInfo | None, lines: list[Line]) -> list[Line]:
        """By halving. A line counts only if it is refused by itself, since a refusal may be a fluke."""

        def is_refused_alone(group: list[Line]) -> bool:
            try:
                text = "\n".join(line.text for line in group) or "."
                self._call("probe", session, self.store.words["prompt"]["probe"], text, ())
            except CallFailedError as error:
                if error.failure in NOT_THE_TEXTS_FAULT:
                    raise
                return error.failure == REFUSED
            return False

        found: list[Line] = []
        groups = [] if is_refused_alone([]) else [lines]
        for _ in range(MAX_PROBES):
            if groups and is_refused_alone(group := groups.pop()):
                half = len(group) // 2
                groups += [group[half:], group[:half]] if half else []
                found += [] if half else group
        return found

    def _call(
        self, job: str, session: NoteInfo | None, system: str, text: str, keys: tuple[str, ...]
    ) -> Answer:
        """Send a request to the session's model or, if that is gone, to its provider with the default model.

        Unless the settings name another, a conversation goes only to the provider that has seen it already.
        """
        settings = self.store.settings
        used = Route(session.text("provider"), session.text("model")) if session else Route("", "")
        wanted = Route(settings.worker_provider or used.provider, settings.worker_model or used.model)
        configured = Route(settings.worker_provider, settings.worker_model)
        if not session or wanted == configured:
            return self._send(job, session, wanted, system, text, keys)

        today = self.store.now().date()
        substitute = Route(wanted.provider, settings.worker_model)
        is_substituted = self._substituted_on.get(wanted) == today
        self.sessions_without_model.discard(session.id)
        cause = ""
        if not is_substituted:
            try:
                return self._send(job, session, wanted, system, text, keys)
            except CallFailedError as error:
                if error.failure != NO_MODEL:
                    raise
                cause = error.detail
        if substitute != wanted:
            self._substituted_on[wanted] = today
            try:
                return self._send(job, session, substitute, system, text, keys)
            except CallFailedError as error:
                # A provider that is new to the default model's name may call that any bad request.
                if error.failure != NO_MODEL and (is_substituted or error.failure != MODEL_ERROR):
                    raise
            self._substituted_on.pop(wanted, None)
        self.sessions_without_model.add(session.id)
        raise CallFailedError(MODEL_GONE, with_aside("/".join(wanted), cause))

    def _send(
        self, job: str, session: NoteInfo | None, route: Route, system: str, text: str, keys: tuple[str, ...]
    ) -> Answer:
        """Send one request. With no keys, all that matters is whether it is taken."""
        settings = self.store.settings
        # Not `read_or_default`: a call that could not be counted would escape the daily cap.
        if self._is_at_cap(health.SPENDING.read(self.store.root)):
            raise CallFailedError(
                OVER_BUDGET, marked("{tokens} tokens are spent", tokens=f"{settings.daily_tokens:,}")
            )
        tokens, seconds = settings.output_tokens if keys else PROBE_TOKENS, settings.timeout_seconds
        # Reasoning counts against the reply's limit. Some models reason without being asked to.
        if keys and (
            settings.worker_effort.lower() not in ("", "off", "none") or route in self._reasoning_models
        ):
            tokens, seconds = tokens + REASONING_TOKENS, seconds * REASONING_TIME_FACTOR
        request = Request(system, text, *route, settings.worker_effort, tokens, seconds)
        reply = self._model(request)
        self._reasoning_models |= {route} if reply.reasoned else set()
        if settings.debug_log:
            log.info("%s of %s\n--- request\n%s\n--- reply\n%r", job, session and session.id, text, reply)
        try:
            answer = _answer_of(reply, keys)
        except CallFailedError as error:
            log.warning("%s of %s failed: %s", job, session and session.id, error)
            waiting_for = error.failure if error.failure in PROVIDER_FAILURES else ""
            health.note_call(
                self.store.root,
                self.store.now(),
                _cost(request, reply),
                error.failure,
                error.stored,
                waiting_for,
            )
            raise
        health.note_call(self.store.root, self.store.now(), _cost(request, reply))
        return answer


def _cost(request: Request, reply: Reply) -> int:
    """Estimated if it was not reported, or only in part. A request that was turned away cost nothing."""
    if reply.tokens and reply.ending in ("stop", "max-tokens"):
        return reply.tokens
    written = estimate_tokens(reply.text) + reply.reasoning_characters // 2
    if reply.ending == "error" and reply.failure != MODEL_ERROR and not written:
        return reply.tokens
    written = request.max_tokens if reply.ending == "max-tokens" else written
    return max(reply.tokens, estimate_tokens(request.system + request.text) + written)


def _answer_of(reply: Reply, keys: tuple[str, ...]) -> Answer:
    if failure := {"timeout": TIMEOUT, "error": reply.failure, "interrupted": INTERRUPTED}.get(reply.ending):
        raise CallFailedError(failure, reply.error)
    if not keys:
        return {}
    # Some providers drop the opening tag. One inside the JSON is on a line with more.
    text = re.sub(
        r"\A\s*<think>.*?(?:</think>|\Z)|\A.*^</think>", "", reply.text, flags=re.DOTALL | re.MULTILINE
    ).strip()
    if not text and (reply.reasoned or reply.text.strip()):
        raise CallFailedError(REASONING_ONLY)
    if reply.ending == "max-tokens":
        raise CallFailedError(CUT_OFF, marked("the reply reached output_tokens"))
    if not text:
        raise CallFailedError(EMPTY)
    if (answer := answer_in(text, keys)) is None:
        raise CallFailedError(BAD_JSON)
    return answer
