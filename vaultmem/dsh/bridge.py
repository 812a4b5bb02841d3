"""DSH as the agent layer's host: each method is one instruction to the shim."""

from typing import Any

from vaultmem.agent.host import HostError, LogPage, Session
from vaultmem.dsh.events import Translator
from vaultmem.dsh.rpc import Peer
from vaultmem.learning.model import Ending, Reply, Request

_EFFORTS = ("off", "none", "minimal", "low", "medium", "high")
_ENDINGS: dict[str, Ending] = {"max-tokens": "max-tokens", "error": "error", "aborted": "interrupted"}


def session_from(described: dict[str, Any]) -> Session:
    return Session(described["id"], described.get("startDirectory") or "", bool(described.get("isSubagent")))


class Bridge:
    name = "dsh"

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._translators: dict[str, Translator] = {}

    def translate_from(self, session: Session, page: dict[str, Any], start: int) -> LogPage:
        """Nothing, if the page has a gap after `start`."""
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
        """Oldest first."""
        return [session_from(described) for described in self._peer.call("listSessions", 120)]

    def ask_model(self, request: Request) -> Reply:
        try:
            route = self._peer.call("describeModel", provider=request.provider, model=request.model)
            efforts = route.pop("efforts")
            lowest = next((effort for effort in _EFFORTS if effort in efforts), efforts[0] if efforts else "")
            options = {"system": request.system, "maxTokens": request.max_tokens, **route}
            options |= {"reasoningEffort": effort} if (effort := request.effort or lowest) else {}
            timeout = request.timeout_seconds
            answer = self._peer.call(
                "askModel", timeout + 10, text=request.text, timeoutMs=round(timeout * 1000), **options
            )
        except HostError as error:
            return Reply(ending="interrupted" if self._peer.has_ended else "error", error=str(error))
        reason, usage = answer["reason"], answer["usage"]
        tokens = sum(usage.get(name, 0) for name in ("inputTokens", "cacheReadTokens", "outputTokens"))
        ending = _ENDINGS.get(reason["kind"], "stop")
        if answer["timedOut"] and ending != "stop":
            return Reply(ending="timeout", tokens=tokens, error=f"no reply in {timeout:g} s")
        return Reply(
            answer["text"], ending, answer["reasoned"], tokens, reason.get("failure", {}).get("message", "")
        )

    def notify(self, session: Session, text: str) -> None:
        self._peer.notify("notify", id=session.id, text=text)
