"""The engine process that the shim starts: `python -m vaultmem.hosts.dsh.server PLUGIN_FOLDER`."""

import gc
import importlib
import logging
import os
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vaultmem import __version__
from vaultmem.errors import InputError, VaultmemError
from vaultmem.hosts.dsh import routes, steps
from vaultmem.hosts.dsh.bridge import Bridge, session_from
from vaultmem.hosts.dsh.events import key_of
from vaultmem.hosts.dsh.installer import plugin
from vaultmem.hosts.dsh.rpc import Peer
from vaultmem.hosts.stdio import take_standard_streams
from vaultmem.interfaces import commands, tools, unexpected
from vaultmem.interfaces.call import Call
from vaultmem.memory.caller import MODEL, OWNER, PERSON
from vaultmem.operations import search
from vaultmem.operations.vault import OpenVault, language_of
from vaultmem.session.live import LiveSession
from vaultmem.session.manager import SessionManager
from vaultmem.session.operations import warm_up
from vaultmem.translation import ENGLISH, speaking, tr

GRACE_SECONDS = 2.0
INDEX_WAIT_SECONDS = 2.0
OBJECTS_BETWEEN_COLLECTIONS = 50_000

Json = dict[str, Any]


class Server:
    """Each `on_` method answers the shim's request of that name."""

    def __init__(self, bridge: Bridge, folder: Path) -> None:
        self._bridge = bridge
        self._warnings = _refresh_shim(folder)
        self._binding = plugin.read_binding(folder)
        self._opened: SessionManager | None = None
        self._lock = threading.Lock()

    @property
    def _manager(self) -> SessionManager:
        """Open the vault on demand, so that one which comes back or has moved needs no restart."""
        with self._lock:
            place = self._binding.present_vault()
            if self._opened and self._opened.runtime.vault.path != place.resolve():
                threading.Thread(target=self._opened.close, daemon=True).start()
                self._opened = None
            if not self._opened:
                vault = OpenVault(place, index_seconds=INDEX_WAIT_SECONDS)
                _log_to(vault.log_file(self._binding.profile))
                bridge = self._bridge
                self._opened = SessionManager(vault, bridge, bridge.ask_model, bridge, bridge.persona_plugins)
                self._opened.start()
                self._opened.runtime.warnings += self._warnings
            return self._opened

    def handle(self, method: str, params: Json) -> object:
        if not (handler := getattr(self, f"on_{method}", None)):
            raise InputError(
                tr("This engine has no “{method}”; run `vaultmem dsh install` again.", method=method)
            )
        # A model is answered in English, and the settings page chooses for itself.
        language = ENGLISH if method in ("tool", "route") else self._language
        with speaking(language), unexpected.in_plain_words(method):
            return handler(**params)

    def _language(self) -> str:
        with suppress(VaultmemError, OSError):
            if self._opened:
                return self._opened.runtime.vault.language
        return self._binding.language

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _conversation(self, session: Json) -> LiveSession:
        return self._manager.conversation(session_from(session), session.get("directory") or "")

    def on_check(self) -> None:
        """Try a search, for `setup`. Compiled libraries load late, and a virus scanner may have taken one."""
        try:
            importlib.import_module("rjieba")
            with OpenVault(self._binding.present_vault()) as vault:
                search.recall(vault, OWNER, "记忆可以使用吗")
        except ImportError as error:
            raise VaultmemError(tr("A library cannot be loaded ({error}).", error=error)) from error

    def on_start(self) -> None:
        """Catch up on the sessions that the last run may have left half recorded, and get ready for a turn."""
        manager = self._manager
        marks = {unquote(mark.name): mark for mark in Path(self._binding.marks).glob("*")}
        for session in self._bridge.stored_sessions() if marks else ():
            if session.id in marks and not manager.record_earlier(session):
                del marks[session.id]
        for mark in marks.values():
            with suppress(OSError):  # held by another program: the next start finds nothing new for it
                mark.unlink()
        warm_up(manager.runtime.vault, "")

    def on_changed(self, session: Json) -> None:
        self._manager.record(self._conversation(session))

    def on_stopping(self, session: Json, page: Json) -> None:
        """Record a page that the shim has sent along, since DSH will answer no more requests."""
        live = self._conversation(session)
        live.record(lambda start: self._bridge.translate_from(live.session, page, start))

    def on_closed(self, session: Json) -> None:
        self.on_changed(session)
        self._manager.release(session["id"])
        self._bridge.release(session["id"])

    def on_prepare(self, session: Json, step: Json, reserved: int = 0) -> Json:
        live = self._conversation(session)
        instructions = live.serve(steps.step_from(step, reserved))
        return steps.answer_with(instructions, _tools_for(live))

    def on_tools(self, session: Json) -> list[str]:
        return _tools_for(self._conversation(session))

    def on_relieve(self, session: Json) -> None:
        self._conversation(session).compactor.compact()

    def on_summarise(self, session: Json, ids: list[str | None], tokens: int) -> str | None:
        return self._conversation(session).summarise(list(map(key_of, ids)), tokens)

    def on_finishing(self, session: Json) -> None:
        self._conversation(session).finish_turn()

    def on_sent(self, session: Json, arrived: bool) -> None:
        if arrived:
            self._conversation(session).note_arrival()

    def on_route(self, route: str, method: str, query: Json, body: str) -> Json:
        return routes.answer(lambda: self._manager, route, method, query, body)

    def on_tool(self, session: Json, name: str, arguments: object = None) -> str:
        return tools.run(Call.within(self._conversation(session), MODEL), name, arguments)

    def on_command(self, session: Json, line: str) -> str:
        return commands.run(Call.within(self._conversation(session), PERSON), line)


def _refresh_shim(folder: Path) -> list[str]:
    """Returns notices. They are seen only if the outdated shim is already running."""
    if not plugin.needs_refresh(folder):
        return []
    binding = plugin.read_binding(folder)
    with speaking(language := language_of(binding.present_vault())):
        try:
            plugin.refresh(folder, language)
        except (VaultmemError, OSError):
            command = f"vaultmem dsh install --profile {binding.profile}"
            return [
                tr(
                    "The plugin is not that of vaultmem {version}; run `{command}`.",
                    version=__version__,
                    command=command,
                )
            ]
        return [
            tr("vaultmem has been updated to {version}. Restart DSH to use all of it.", version=__version__)
        ]


def _log_to(file: Path) -> None:
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        handler = RotatingFileHandler(file, maxBytes=2_000_000, backupCount=1, encoding="utf-8", delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log = logging.getLogger("vaultmem")
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.INFO)


def _tools_for(live: LiveSession) -> list[str]:
    with live.holding_scope():
        return tools.offered(live.runtime.vault, live.scope, live)


def main() -> None:
    peer = Peer(*take_standard_streams())
    # So that indexing in the background does not slow a turn's many short waits.
    sys.setswitchinterval(0.0005)
    # A full collection looks at every note's objects and stops every thread, and finds hardly any garbage.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    server = Server(Bridge(peer), Path(sys.argv[1]))
    peer.serve(server.handle, GRACE_SECONDS)
    closing = threading.Thread(target=server.close, daemon=True)
    closing.start()
    closing.join(0.5)
    os._exit(0)  # a long first index must not keep the process alive; every write is safe to cut short


if __name__ == "__main__":
    main()
