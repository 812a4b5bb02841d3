"""DSH as the session layer's host: each method is one instruction to the shim."""

from typing import Any

import msgspec

from vaultmem.hosts.dsh.events import HANDOVER_NOTE, Translator
from vaultmem.hosts.dsh.rpc import Peer
from vaultmem.learning import model
from vaultmem.learning.model import Ending, Reply, Request
from vaultmem.learning.provider_errors import CONTENT_REFUSAL, MISSING_MODEL
from vaultmem.session.host import HostError, LogPage, Measure, Session, Successor
from vaultmem.translation import tr

PERSONA_PLUGINS = ("whale-pal", "persona-framework")
COMPACTION_SECONDS = 1800
_EFFORTS = ("off", "none", "minimal", "low", "medium", "high")
_ENDINGS: dict[str, Ending] = {"max-tokens": "max-tokens", "error": "error", "aborted": "interrupted"}
_FAILURES = {
    **dict.fromkeys(("QUOTA", "ACCOUNT_QUOTA"), model.NO_BALANCE),
    **dict.fromkeys(("AUTH", "INVALID_CREDENTIAL", "MISSING_CREDENTIAL"), model.BAD_KEY),
    "ACCOUNT_SIGN_IN_REQUIRED": model.BAD_KEY,
    "CONTENT_REFUSED": model.REFUSED,
    **dict.fromkeys(("SERVER", "TRANSPORT", "TIMEOUT", "HTTP_408"), model.OUTAGE),
    **dict.fromkeys(("NO_ADAPTER", "UNSUPPORTED_REASONING_EFFORT", "HTTP_404"), model.NO_MODEL),
    "RATE_LIMIT": model.RATE_LIMIT,
}


def _failure_of(failure: dict[str, Any]) -> str:
    if CONTENT_REFUSAL.search(failure.get("message", "")):
        return model.REFUSED
    if failure.get("status") == 404 or MISSING_MODEL.search(failure.get("message", "")):
        return model.NO_MODEL
    unknown = model.OUTAGE if failure.get("status", 0) >= 500 else model.MODEL_ERROR
    return _FAILURES.get(failure.get("code", ""), unknown)


def _lowest(offered: list[str]) -> str:
    """Pick the least reasoning effort that a model offers. One that we do not know comes last."""
    known = [effort for effort in _EFFORTS if effort in offered]
    return next(iter(known + offered), "")


def session_from(described: dict[str, Any]) -> Session:
    return Session(
        id=described["id"],
        directory=described.get("startDirectory") or "",
        is_subagent=bool(described.get("isSubagent")),
        is_side_chat=bool(described.get("isSideChat")),
        parent=described.get("parent") or "",
        has_guests=bool(described.get("hasGuests")),
    )


class Bridge:
    name = "dsh"
    pruned_characters = 8192

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._translators: dict[str, Translator] = {}

    def translate_from(self, session: Session, page: dict[str, Any], start: int) -> LogPage:
        """Translate a page of the log from `start` on. A page with a gap gives nothing."""
        events = [event for event in page["events"] if event["seq"] >= start]
        end = start + len(events)
        if [event["seq"] for event in events] != list(range(start, end)):
            return LogPage([], start)
        translator = self._translators.setdefault(session.id, Translator(session))
        return LogPage(translator.translate(events, page["inherited"]), end)

    def release(self, session_id: str) -> None:
        self._translators.pop(session_id, None)

    def read_log(self, session: Session, start: int) -> LogPage:
        return self.translate_from(session, self._peer.call("readLog", id=session.id, start=start), start)

    def stored_sessions(self) -> list[Session]:
        return [session_from(described) for described in self._peer.call("listSessions", 120)]

    def persona_plugins(self) -> list[str]:
        """List the active plugins that bring a persona. Nothing marks one, so they are known by name."""
        active = self._peer.call("listPlugins")
        return [name for name in active if any(known in name for known in PERSONA_PLUGINS)]

    def ask_model(self, request: Request) -> Reply:
        try:
            route = self._peer.call("describeModel", provider=request.provider, model=request.model)
            effort = _lowest(route.pop("efforts"))
            options = {"system": request.system, "maxTokens": request.max_tokens, **route}
            if request.effort or effort:
                options["reasoningEffort"] = request.effort or effort
            timeout = request.timeout_seconds
            answer = self._peer.call(
                "askModel", timeout + 10, text=request.text, timeoutMs=round(timeout * 1000), **options
            )
        except HostError as error:
            return Reply(
                ending="interrupted" if self._peer.has_ended else "error",
                error=str(error),
                failure=model.NO_MODEL,
            )
        reason, usage = answer["reason"], answer["usage"]
        tokens = sum(usage.get(name, 0) for name in ("inputTokens", "cacheReadTokens", "outputTokens"))
        ending = _ENDINGS.get(reason["kind"], "stop")
        failure = reason.get("failure", {})
        message = failure.get("message", "")
        if answer["timedOut"] and ending != "stop":
            ending = "timeout"
            message = f"no reply in {timeout:g} s"
        reasoning = answer.get("reasoningCharacters", 0)  # shims of the first release do not count them
        return Reply(
            answer["text"], ending, answer["reasoned"], tokens, message, _failure_of(failure), reasoning
        )

    def notify(self, session: Session, text: str) -> None:
        self._peer.notify("notify", id=session.id, text=text)

    def measure(self, session: Session) -> Measure:
        return msgspec.convert(self._peer.call("measure", id=session.id), Measure)

    def prune(self, session: Session) -> None:
        self._peer.call("prune", id=session.id)

    def compact(self, session: Session, first: int, last: int) -> None:
        self._peer.call("compact", COMPACTION_SECONDS, id=session.id, first=first, last=last)

    def open_successor(self, session: Session, title: str) -> Successor:
        try:
            created = self._peer.call("createSession", like=session.id)
        except HostError as error:
            raise HostError(tr("DSH refused to open a new session: {error}", error=error)) from error
        if not created:
            raise HostError(tr("This profile has no service that opens sessions."))
        shortfalls = []
        if created["lacksWorkspace"]:
            shortfalls.append(tr("The old session is in no workspace, so the new one is not either."))

        def attempt(method: str, failure: str, **params: str) -> bool:
            try:
                self._peer.call(method, id=created["id"], like=session.id, **params)
            except HostError as error:
                shortfalls.append(f"{failure} ({error}).")
                return False
            return True

        is_copied = attempt(
            "setPermissions", tr("Its permissions could not be copied, so it is to be read-only")
        )
        is_safe = is_copied or attempt(
            "setPermissions", tr("It could not be made read-only"), preset="read-only"
        )
        attempt("copyDirectory", tr("It could not be moved to the current directory"))
        attempt("copyModel", tr("It has the default model"))
        attempt("setTitle", tr("It has no title"), title=title)
        return Successor(created["id"], tuple(shortfalls), is_safe)

    def deliver(self, session_id: str, note: str) -> None:
        self._peer.call("deliver", id=session_id, text=note, kind=HANDOVER_NOTE)

    def stop(self, session: Session) -> None:
        self._peer.notify("stop", id=session.id)
