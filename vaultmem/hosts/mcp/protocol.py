"""The part of MCP that a server of tools needs, as JSON-RPC with one message to a line.

The SDK takes over two seconds to import, and Codex waits for one. So the SDK only tests this, as its client.
"""

import itertools
import json
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, NamedTuple, Protocol

from vaultmem import __version__

Json = dict[str, Any]

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""In these, the client introduces itself once, with `initialize`."""
STATELESS_VERSION = "2026-07-28"
"""In this, it does so in each request's `_meta`, and the server sends no requests."""
ROOTS_SECONDS = 5
HOOK = "hook"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "vaultmem", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}

log = logging.getLogger("vaultmem")


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, **data: object) -> None:
        super().__init__(message)
        self.fields: Json = {"code": code, "message": message}
        if data:
            self.fields["data"] = data


class Client(NamedTuple):
    name: str
    roots: list[str]
    """The addresses of the folders that it has open."""
    meta: Json
    """What it says of this call, in its own terms."""


class Service(Protocol):
    def list_tools(self) -> list[Json]: ...
    def call_tool(self, name: str, arguments: Json, client: Client) -> Json: ...
    def warm_up(self) -> None: ...


class Connection:
    def __init__(self, outgoing: IO[bytes], instructions: str, service: Callable[[], Service]) -> None:
        """`service` is first called after the handshake, which therefore waits for none of its imports."""
        self._outgoing = outgoing
        self._instructions = instructions
        self._service = service
        self._sending = threading.Lock()
        self._introduction: Json = {}
        self._roots: list[str] | None = None
        self._numbers = itertools.count(1)
        self._asked: dict[object, Future[object]] = {}
        self._running: dict[object, Future[None]] = {}
        # A hook holds up the user's message, so it does not wait behind a search.
        self._tools = ThreadPoolExecutor(1, "vaultmem tools")
        self._hooks = ThreadPoolExecutor(1, "vaultmem hooks")

    def serve(self, incoming: IO[bytes]) -> None:
        """Answer requests until the input closes, and finish those that were received."""
        for line in filter(bytes.strip, incoming):
            try:
                message = json.loads(line.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                self._send(id=None, error={"code": PARSE_ERROR, "message": "That line is not JSON."})
            else:
                self._receive(_object(message))
        self._hooks.shutdown()
        self._tools.shutdown()

    def _send(self, **message: object) -> None:
        # Half an emoji becomes "?", since a strict client would drop the whole line.
        line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode(errors="replace")
        with self._sending, suppress(OSError):  # a client that has gone closes the input too
            self._outgoing.write(line + b"\n")
            self._outgoing.flush()

    def _receive(self, message: Json) -> None:
        method, number, params = message.get("method"), message.get("id"), _object(message.get("params"))
        has_number = isinstance(number, int | str)
        if isinstance(method, str) and has_number:
            self._start(number, method, params)
        elif isinstance(method, str) and "id" not in message:
            self._take_notice(method, params)
        elif has_number and ("result" in message or "error" in message):
            if answer := self._asked.pop(number, None):
                answer.set_result(message.get("result"))
        elif "error" not in message:
            error = {"code": INVALID_REQUEST, "message": "That is not a JSON-RPC request."}
            self._send(id=number if has_number else None, error=error)

    def _take_notice(self, method: str, params: Json) -> None:
        number = params.get("requestId")
        running = self._running.get(number) if isinstance(number, int | str) else None
        if method == "notifications/roots/list_changed":
            self._roots = None
        elif method == "notifications/cancelled" and running:
            running.cancel()

    def _start(self, number: object, method: str, params: Json) -> None:
        if not method.startswith("tools/"):
            self._answer(number, method, params)
            return
        worker = self._hooks if params.get("name") == HOOK else self._tools
        running = self._running[number] = worker.submit(self._answer, number, method, params)
        running.add_done_callback(lambda _done: self._running.pop(number, None))
        if method == "tools/list":
            worker.submit(lambda: self._service().warm_up())

    def _answer(self, number: object, method: str, params: Json) -> None:
        try:
            self._send(id=number, result=self._result(method, params))
        except ProtocolError as error:
            self._send(id=number, error=error.fields)
        except Exception as error:
            log.exception("%s failed", method)
            self._send(id=number, error={"code": INTERNAL_ERROR, "message": f"vaultmem failed: {error!r}"})

    def _result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            return self._initialize(params)
        meta = _object(params.get("_meta"))
        version = meta.get(_META + "protocolVersion")
        if version is None and method != "server/discover":
            return self._result_after_handshake(method, params)
        if version not in (None, STATELESS_VERSION):
            raise ProtocolError(
                UNSUPPORTED_VERSION, "Unsupported version.", supported=[STATELESS_VERSION], requested=version
            )
        result = self._stateless_result(method, params, meta)
        return {"resultType": "complete", "_meta": {_META + "serverInfo": _SERVER}, **result}

    def _initialize(self, params: Json) -> Json:
        self._introduction = params
        wanted = params.get("protocolVersion")
        return {
            "protocolVersion": wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1],
            "capabilities": _CAPABILITIES,
            "serverInfo": _SERVER,
            "instructions": self._instructions,
        }

    def _result_after_handshake(self, method: str, params: Json) -> Json:
        if method == "ping":
            return {}
        if method == "tools/list":
            return {"tools": self._service().list_tools()}
        if method != "tools/call":
            raise ProtocolError(NO_METHOD, "Method not found")
        if self._roots is None and _wants_roots(params, self._introduction.get("capabilities")):
            self._roots = _addresses(self._ask("roots/list"))
        return self._call_tool(params, self._introduction.get("clientInfo"), self._roots or [])

    def _stateless_result(self, method: str, params: Json, meta: Json) -> Json:
        if method == "server/discover":
            about = {"capabilities": _CAPABILITIES, "instructions": self._instructions}
            return {"supportedVersions": [STATELESS_VERSION], **about, **_NOT_CACHED}
        if method == "tools/list":
            return {"tools": self._service().list_tools(), **_NOT_CACHED}
        if method != "tools/call":
            return self._result_after_handshake(method, params)
        if "inputResponses" not in params and _wants_roots(params, meta.get(_META + "clientCapabilities")):
            return {"resultType": "input_required", "inputRequests": {"roots": {"method": "roots/list"}}}
        roots = _addresses(_object(params.get("inputResponses")).get("roots"))
        return self._call_tool(params, meta.get(_META + "clientInfo"), roots)

    def _call_tool(self, params: Json, client_info: object, roots: list[str]) -> Json:
        name, arguments = params.get("name"), params.get("arguments") or {}
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise ProtocolError(INVALID_PARAMS, "A call needs a tool's name, and its arguments as an object.")
        client = Client(str(_object(client_info).get("name") or ""), roots, _object(params.get("_meta")))
        return self._service().call_tool(name, arguments, client)

    def _ask(self, method: str) -> object:
        """Send the client a request. Give None if it fails or does not answer."""
        number = f"vaultmem-{next(self._numbers)}"
        answer = self._asked[number] = Future[object]()
        self._send(id=number, method=method)
        with suppress(TimeoutError):
            return answer.result(ROOTS_SECONDS)
        return None


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _wants_roots(call: Json, capabilities: object) -> bool:
    """Tell whether to ask for the client's roots before a call. A hook brings its own directory."""
    return call.get("name") != HOOK and _object(capabilities).get("roots") is not None


def _addresses(answer: object) -> list[str]:
    roots = _object(answer).get("roots")
    return [str(_object(root).get("uri", "")) for root in roots] if isinstance(roots, list) else []
