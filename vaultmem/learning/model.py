"""Asking the host's model for JSON, within the daily budget, and naming each way in which that fails."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from vaultmem.errors import StorageError, VaultmemError
from vaultmem.forgetting import followed
from vaultmem.learning import health
from vaultmem.learning.health import Spending
from vaultmem.learning.replies import Answer, answer_in
from vaultmem.notes import memory_time, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import digest, estimate_tokens, one_line, shorten
from vaultmem.translation import labelled, marked, tr, tr_stored, with_aside

log = logging.getLogger("vaultmem.calls")
log.addHandler(
    logging.NullHandler()
)  # with no log file, Python would print each failure into the progress bar

TIMEOUT = marked("timeout")
CUT_OFF = marked("cut off")
REASONING_ONLY = marked("reasoning only")
EMPTY = marked("empty reply")
BAD_JSON = marked("bad JSON")
MODEL_ERROR = marked("model error")
INTERRUPTED = marked("interrupted")
OVER_BUDGET = marked("daily token cap")
TOO_LITTLE = marked("too little material")

REFUSED = marked("refused for its content")
NO_BALANCE = marked("empty balance")
BAD_KEY = marked("bad key")
RATE_LIMIT = marked("rate limit")
OUTAGE = marked("outage")
NO_MODEL = marked("no such model")
MODEL_GONE = marked("the session's model is gone")
PROVIDER_FAILURES = (NO_BALANCE, BAD_KEY, RATE_LIMIT, OUTAGE, NO_MODEL)
NOT_THE_TEXTS_FAULT = (*PROVIDER_FAILURES, INTERRUPTED, OVER_BUDGET, MODEL_GONE)

AGENTS = ("claude", "codex")
"""The hosts that lend us no model."""

REASONING_TOKENS = 24_000
REASONING_TIME_FACTOR = 4
PROBE_TOKENS = 200
MAX_PROBES = 60

# Some providers drop the opening tag. One inside the JSON is on a line with more.
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)|\A.*^</think>", re.DOTALL | re.MULTILINE)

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


def name_for_people(failure: str) -> str:
    """Say what a kind of failure is. Its own name is stored and given to programs, and some are jargon."""
    names = {
        BAD_JSON: tr("the model's answer could not be read"),
        REASONING_ONLY: tr("the model reasoned and gave no answer"),
        CUT_OFF: tr("the model's answer was cut off"),
        MODEL_ERROR: tr("the provider reported an error"),
    }
    return names.get(failure) or tr_stored(failure)


class CallFailedError(VaultmemError):
    def __init__(self, failure: str, detail: str = "") -> None:
        if detail:
            short_detail = shorten(detail, 200)
            super().__init__(labelled(name_for_people(failure), tr_stored(short_detail)))
            self.stored = f"{failure}: {short_detail}"
        else:
            super().__init__(name_for_people(failure))
            self.stored = failure
        self.failure = failure
        self.detail = detail


class ForgottenMeanwhileError(CallFailedError):
    """The reply was thrown away. The request must be made anew from the notes, and not sent again as it was."""

    def __init__(self) -> None:
        super().__init__(INTERRUPTED, marked("something was forgotten while the model answered"))


class Line(NamedTuple):
    """One thing that a request shows."""

    id: str
    text: str
    version: str = ""
    """For what can be reworded, so that it is tried again then."""


def memory_line(memory: Memory, *, dated: bool = False) -> Line:
    said = f", {memory.last_mentioned:%Y-%m-%d}" if dated or memory.is_from_history else ""
    time = memory_time.in_words(memory.schedule, "en", is_task=memory.can_be_finished)
    facts = f"{memory.public_kind}, {memory.status}{said}" + (f", {time}" if time else "")
    return Line(
        memory.id,
        f"{memory.id} ({facts}): {one_line(memory.text)}",
        digest(memory.text),
    )


def is_refused(memory: Memory, refused: Mapping[str, str]) -> bool:
    """Tell whether the provider has refused a memory in its present wording."""
    return memory.id in refused and refused[memory.id] == digest(memory.text)


class ModelClient:
    def __init__(self, store: NoteStore, model: Model, *, has_one_route: bool = False) -> None:
        self.store = store
        self._has_one_route = has_one_route
        """The model is the endpoint, which has no other provider or model to fall back on."""
        self._model = model
        self._reasoning_models: set[Route] = set()
        self._substituted_on: dict[Route, date] = {}
        """A model that is gone is not asked for again that day, as long as its substitute answers."""
        self._without_model: dict[str, tuple[Route, str]] = {}
        """The sessions whose model is gone, each with the worker settings under which that was found."""

    @property
    def sessions_without_model(self) -> set[str]:
        """The ids of the sessions whose model is gone. Other worker settings give each another chance."""
        chosen = self._chosen_models()
        return {name for name, then in self._without_model.copy().items() if then == chosen}

    @property
    def choice(self) -> str:
        return health.model_choice(self.store.settings, of_endpoint=self._has_one_route)

    def _chosen_models(self) -> tuple[Route, str]:
        return self._configured_route(), self.store.settings.agents_provider

    def _configured_route(self) -> Route:
        return Route(self.store.settings.worker_provider, self.store.settings.worker_model)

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
        """Ask for an answer with these keys, sending each part under its tag.

        Lines that the provider refuses are found, noted and left out.
        """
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
            if error.failure != REFUSED:
                raise
            found = self._refused_among(session, [line for lines in sent.values() for line in lines])
            if not found:
                raise
        with health.REFUSALS.changing(self.store.root) as refusals:
            refusals.refused |= {line.id: line.version for line in found}
        return self.ask(job, session, system, parts, keys)

    def _refused_among(self, session: NoteInfo | None, lines: list[Line]) -> list[Line]:
        """Find the refused lines by halving. One counts only if refused by itself: a refusal may be a fluke."""
        if self._is_probe_refused(session, []):
            return []  # it refuses anything
        found: list[Line] = []
        groups = [lines]
        for _ in range(MAX_PROBES):
            if not groups:
                break
            group = groups.pop()
            if not self._is_probe_refused(session, group):
                continue
            if len(group) == 1:
                found += group
            else:
                half = len(group) // 2
                groups += [group[half:], group[:half]]
        return found

    def _is_probe_refused(self, session: NoteInfo | None, lines: list[Line]) -> bool:
        text = "\n".join(line.text for line in lines) or "."
        try:
            self._call("probe", session, self.store.words["prompt"]["probe"], text, ())
        except CallFailedError as error:
            if error.failure in NOT_THE_TEXTS_FAULT:
                raise
            return error.failure == REFUSED
        return False

    def _call(
        self, job: str, session: NoteInfo | None, system: str, text: str, keys: tuple[str, ...]
    ) -> Answer:
        """Send a request to the session's model or, if that is gone, to its provider with the default model.

        Unless the settings name another, a conversation goes only to the provider that has seen it already.
        """
        if self._has_one_route:
            return self._send(job, session, Route("", ""), system, text, keys)
        wanted = self._route_for(session)
        configured = self._configured_route()
        if not session or wanted == configured:
            return self._send(job, session, wanted, system, text, keys)

        today = self.store.now().date()
        substitute = Route(wanted.provider, self._worker_model_at(wanted.provider))
        is_substituted = self._substituted_on.get(wanted) == today
        self._without_model.pop(session.id, None)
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
        self._without_model[session.id] = self._chosen_models()
        raise CallFailedError(MODEL_GONE, with_aside("/".join(wanted), cause))

    def _route_for(self, session: NoteInfo | None) -> Route:
        settings = self.store.settings
        if session is None:
            return self._configured_route()
        if transcripts.host_of(session) in AGENTS:  # the provider that their notes name is not this host's
            provider = settings.agents_provider or settings.worker_provider
            return Route(provider, self._worker_model_at(provider))
        return Route(
            settings.worker_provider or session.text("provider"),
            settings.worker_model or session.text("model"),
        )

    def _worker_model_at(self, provider: str) -> str:
        """Give the model that the settings name, unless they name it for another provider."""
        settings = self.store.settings
        return settings.worker_model if settings.worker_provider in ("", provider) else ""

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
        tokens, seconds = self._limits(route, is_probe=not keys)
        request = Request(system, text, *route, settings.worker_effort, tokens, seconds)
        forgotten_before = followed.latest(self.store)
        choice = self.choice
        reply = self._model(request)
        if self._forgotten_now() != forgotten_before:
            # Any part of the reply may repeat what was forgotten, so none is kept. The work stays due.
            health.note_spent(self.store.root, self.store.now(), _cost(request, reply))
            raise ForgottenMeanwhileError
        if reply.reasoned:
            self._reasoning_models.add(route)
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
                is_to_endpoint=self._has_one_route,
                choice=choice,
            )
            raise
        health.note_call(
            self.store.root,
            self.store.now(),
            _cost(request, reply),
            is_to_endpoint=self._has_one_route,
            choice=choice,
        )
        return answer

    def _forgotten_now(self) -> str:
        """Give a digest of all that is forgotten, once a forgetting that is under way has ended."""
        with suppress(StorageError), self.store.writer.locked():
            self.store.catalog.catch_up()
        return followed.latest(self.store)

    def _limits(self, route: Route, *, is_probe: bool) -> tuple[int, float]:
        """Give the tokens and the seconds that a reply may take. Reasoning counts against both."""
        settings = self.store.settings
        if is_probe:
            return PROBE_TOKENS, settings.timeout_seconds
        is_asked_to_reason = settings.worker_effort.lower() not in ("", "off", "none")
        if is_asked_to_reason or route in self._reasoning_models:  # some reason without being asked to
            return settings.output_tokens + REASONING_TOKENS, settings.timeout_seconds * REASONING_TIME_FACTOR
        return settings.output_tokens, settings.timeout_seconds


def _cost(request: Request, reply: Reply) -> int:
    """Count a call's tokens, by estimate if they were not all reported. One that was turned away cost none."""
    if reply.tokens and reply.ending in ("stop", "max-tokens"):
        return reply.tokens
    written = estimate_tokens(reply.text) + reply.reasoning_characters // 2
    if reply.ending == "error" and reply.failure != MODEL_ERROR and not written:
        return reply.tokens
    if reply.ending == "max-tokens":
        written = request.max_tokens
    return max(reply.tokens, estimate_tokens(request.system + request.text) + written)


def _answer_of(reply: Reply, keys: tuple[str, ...]) -> Answer:
    """Take the answer from a reply, or raise `CallFailedError` with what is wrong with it."""
    failure = {"timeout": TIMEOUT, "error": reply.failure, "interrupted": INTERRUPTED}.get(reply.ending)
    if failure:
        raise CallFailedError(failure, reply.error)
    if not keys:
        return {}
    text = _THINKING.sub("", reply.text).strip()
    if not text and (reply.reasoned or reply.text.strip()):
        raise CallFailedError(REASONING_ONLY)
    if reply.ending == "max-tokens":
        raise CallFailedError(CUT_OFF, marked("the reply reached output_tokens"))
    if not text:
        raise CallFailedError(EMPTY)
    answer = answer_in(text, keys)
    if answer is None:
        raise CallFailedError(BAD_JSON)
    return answer
