"""JSON-RPC 2.0 in both directions, one message to a line."""

import itertools
import json
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any

from vaultmem.errors import VaultmemError
from vaultmem.interfaces import unexpected
from vaultmem.session.host import HostError
from vaultmem.translation import marked, tr, tr_stored

log = logging.getLogger("vaultmem")

_REFUSED = -32000
_INTERNAL = -32603
_GONE = marked("DSH has stopped.")


class Peer:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Any]] = {}
        self._handlers: set[threading.Thread] = set()
        self.has_ended = False

    def _send(self, **message: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"  # ASCII, so lone surrogates survive
        with self._lock, suppress(OSError, ValueError):  # a closed pipe is noticed by `serve`
            self._outgoing.write(line)
            self._outgoing.flush()

    def notify(self, method: str, **params: object) -> None:
        self._send(method=method, params=params)

    def call(self, method: str, timeout: float = 30, /, **params: object) -> Any:
        number = next(self._numbers)
        answer: Future[Any] = Future()
        self._waiting[number] = answer
        try:
            if self.has_ended:
                raise HostError(tr_stored(_GONE))
            self._send(id=number, method=method, params=params)
            return answer.result(timeout)
        except TimeoutError as error:
            raise HostError(tr("DSH did not answer in {timeout:g} s.", timeout=timeout)) from error
        finally:
            self._waiting.pop(number, None)

    def serve(self, handle: Callable[[str, dict[str, Any]], object], grace_seconds: float) -> None:
        """Answer requests until the input closes. Each request has a thread, since a handler may call the host back."""
        for line in self._incoming:
            try:
                message = json.loads(line)
            except ValueError:  # the host died in mid-line
                continue
            if "method" in message:
                thread = threading.Thread(target=self._answer, args=(handle, message), daemon=True)
                self._handlers.add(thread)
                thread.start()
            elif answer := self._waiting.pop(message.get("id"), None):
                if "error" in message:
                    answer.set_exception(HostError(message["error"]["message"]))
                else:
                    answer.set_result(message.get("result"))
        self.has_ended = True
        for answer in list(self._waiting.values()):
            answer.set_exception(HostError(tr_stored(_GONE)))
        deadline = time.monotonic() + grace_seconds
        for thread in list(self._handlers):
            thread.join(max(deadline - time.monotonic(), 0))

    def _answer(self, handle: Callable[[str, dict[str, Any]], object], request: dict[str, Any]) -> None:
        reply: dict[str, object]
        try:
            reply = {"result": handle(request["method"], request.get("params", {}))}
        except VaultmemError as error:
            reply = {"error": {"code": _REFUSED, "message": str(error)}}
        except Exception:
            log.exception("%s failed", request["method"])
            reply = {"error": {"code": _INTERNAL, "message": unexpected.apology()}}
        if "id" in request:
            self._send(id=request["id"], **reply)
        self._handlers.discard(threading.current_thread())
