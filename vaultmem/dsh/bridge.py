"""DSH as the agent layer's host: each method is one instruction to the shim."""

from typing import Any

from vaultmem.agent.host import LogPage, Session
from vaultmem.dsh.events import Translator
from vaultmem.dsh.rpc import Peer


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

    def notify(self, session: Session, text: str) -> None:
        self._peer.notify("notify", id=session.id, text=text)
