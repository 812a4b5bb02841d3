"""The engine process that the shim starts: `python -m vaultmem.hosts.dsh.server PLUGIN_FOLDER`."""

import dataclasses
import logging
import os
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from vaultmem.errors import InputError
from vaultmem.hosts.dsh import install, routes
from vaultmem.hosts.dsh.bridge import Bridge, session_from
from vaultmem.hosts.dsh.events import key_of
from vaultmem.hosts.dsh.rpc import Peer
from vaultmem.interfaces import commands, tools
from vaultmem.operations.vault import OpenVault
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Step
from vaultmem.session.manager import SessionManager
from vaultmem.storage import home

GRACE_SECONDS = 2.0
HOST_HEADROOM_TOKENS = 65_536  # what DSH keeps free by default, besides the reply

Json = dict[str, Any]


class Server:
    """Each `on_` method answers the shim's request of that name."""

    def __init__(self, bridge: Bridge, plugin: Path) -> None:
        self._bridge = bridge
        self._plugin = plugin
        self._binding = install.read_binding(plugin)
        self._opened: SessionManager | None = None
        self._lock = threading.Lock()

    @property
    def _service(self) -> SessionManager:
        """Opened on demand, so that a vault which comes back or has moved is picked up without a restart."""
        with self._lock:
            vault = home.present_place(Path(self._binding.vault))
            if self._opened and self._opened.runtime.engine.root.path != vault.resolve():
                threading.Thread(target=self._opened.close, daemon=True).start()
                self._opened = None
            if not self._opened:
                engine = OpenVault(vault)
                _log_to(engine.root.state / "logs" / f"{self._binding.profile}.log")
                self._opened = SessionManager(engine, self._bridge)
                self._opened.start()
                self._opened.runtime.warnings += install.problems_in(self._plugin)
            return self._opened

    def handle(self, method: str, params: Json) -> object:
        if not (handler := getattr(self, f"on_{method}", None)):
            raise InputError(f"This engine has no “{method}”; run `vaultmem dsh install` again.")
        return handler(**params)

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _conversation(self, session: Json) -> Conversation:
        return self._service.conversation(session_from(session), session.get("directory") or "")

    def on_start(self) -> None:
        """Catch up on the sessions that the last run may have left half recorded."""
        service = self._service
        marks = {unquote(mark.name): mark for mark in Path(self._binding.marks).glob("*")}
        for session in self._bridge.stored_sessions() if marks else ():
            if session.id in marks and not service.record_earlier(session):
                del marks[session.id]
        for mark in marks.values():
            mark.unlink(missing_ok=True)

    def on_changed(self, session: Json) -> None:
        self._service.record(self._conversation(session))

    def on_stopping(self, session: Json, page: Json) -> None:
        recorder = self._conversation(session).recorder
        recorder.take(lambda start: self._bridge.translate_from(session_from(session), page, start))

    def on_closed(self, session: Json) -> None:
        self.on_changed(session)
        self._service.release(session["id"])
        self._bridge.release(session["id"])

    def on_prepare(self, session: Json, step: Json, reserved: int = 0) -> Json:
        step["host_threshold"] = step["window"] - reserved - HOST_HEADROOM_TOKENS
        prepared = self._service.prepare(self._conversation(session), msgspec.convert(step, Step))
        return dataclasses.asdict(prepared)

    def on_relieve(self, session: Json) -> None:
        self._conversation(session).pressure.compact()

    def on_summarise(self, session: Json, ids: list[str | None], tokens: int) -> str | None:
        return self._service.summarise(self._conversation(session), list(map(key_of, ids)), tokens)

    def on_finishing(self, session: Json) -> None:
        self._service.finish_turn(self._conversation(session))

    def on_sent(self, session: Json, arrived: bool) -> None:
        self._service.note_arrival(self._conversation(session), arrived)

    def on_route(self, route: str, method: str, query: Json, body: str) -> Json:
        return routes.answer(lambda: self._service, route, method, query, body)

    def on_tool(self, session: Json, name: str, arguments: object = None) -> str:
        return tools.call(self._conversation(session), name, arguments)

    def on_command(self, session: Json, line: str) -> str:
        return commands.run(self._conversation(session), line)


def _log_to(file: Path) -> None:
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        handler = RotatingFileHandler(file, maxBytes=2_000_000, backupCount=1, encoding="utf-8", delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log = logging.getLogger("vaultmem")
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.INFO)


def main() -> None:
    peer = Peer(sys.stdin.buffer, sys.stdout.buffer)
    sys.stdout = sys.stderr  # a stray print must not reach the protocol
    # So that indexing in the background does not slow a turn's many short waits.
    sys.setswitchinterval(0.0005)
    server = Server(Bridge(peer), Path(sys.argv[1]))
    peer.serve(server.handle, GRACE_SECONDS)
    closing = threading.Thread(target=server.close, daemon=True)
    closing.start()
    closing.join(0.5)
    os._exit(0)  # a long first index must not keep the process alive; every write is safe to cut short


if __name__ == "__main__":
    main()
