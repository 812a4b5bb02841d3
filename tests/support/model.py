"""A scripted model service on loopback, speaking Anthropic Messages over SSE.

It is also the host's HTTP proxy, and forwards nothing: an attempt to call out lands in `stray`.
"""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    tool: str = ""
    arguments: dict = field(default_factory=dict)
    thinking: str = ""
    stop: str = ""
    status: int = 200
    wait_for: threading.Event | None = None


def call(tool, **arguments):
    return Reply(tool=tool, arguments=arguments)


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or text_of(block.get("content", "")) for block in content)


@dataclass
class Request:
    headers: dict
    body: dict

    @property
    def session(self):
        return self.headers.get("x-deepseek-harness-session-id")

    @property
    def is_compaction(self):
        return "x-deepseek-harness-compact" in self.headers

    @property
    def is_turn(self):
        return bool(self.body.get("tools")) and not self.is_compaction

    @property
    def system(self):
        """The system prompt in force: some models get later versions inside the history."""
        later = filter(None, self.texts("system"))  # one that only adds a tool has no text
        return [text_of(self.body.get("system", "")), *later][-1]

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def everything(self):
        return "\n".join([text_of(self.body.get("system", "")), *self.texts()])

    @property
    def last_user_text(self):
        return self.texts("user")[-1]

    def texts(self, role=None):
        return [
            text_of(message["content"])
            for message in self.body["messages"]
            if role in (None, message["role"])
        ]


def _stream(reply, request):
    used = len(json.dumps(request.body, ensure_ascii=False).encode(errors="replace")) // 4
    usage = {"input_tokens": used, "output_tokens": 0}
    yield {"type": "message_start", "message": {"id": "msg", "role": "assistant", "usage": usage}}
    blocks = []
    if reply.thinking:
        blocks.append(
            ({"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": reply.thinking})
        )
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    if reply.tool:
        start = {"type": "tool_use", "id": f"call_{uuid.uuid4().hex[:8]}", "name": reply.tool, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = reply.stop or ("tool_use" if reply.tool else "end_turn")
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": stop},
        "usage": {"output_tokens": len(reply.text) // 4},
    }
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def refuse(self):
        self.server.model.stray.append(f"{self.command} {self.path}")
        self.send_error(403)

    do_CONNECT = do_GET = refuse

    def do_POST(self):
        if self.path != "/v1/messages":
            self.refuse()
            return
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request({name.lower(): value for name, value in self.headers.items()}, body)
        reply = self.server.model.answer(request)
        if reply.status == 200:
            kind = "text/event-stream"
            content = "".join(
                f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream(reply, request)
            )
        else:
            kind = "application/json"
            content = json.dumps(
                {"type": "error", "error": {"type": "invalid_request_error", "message": reply.text}}
            )
        try:
            self.send_response(reply.status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(content.encode())
        except ConnectionError:
            pass  # the host cancelled the call


class ScriptedModel:
    """Turns get the scripted replies and then "ok". `background` and `summarise` answer the other calls."""

    def __init__(self):
        self.requests, self.stray, self._script = [], [], deque()
        self.background = lambda request: Reply("{}")
        self.summarise = lambda request: Reply("host summary")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def turns(self):
        return [request for request in self.requests if request.is_turn]

    @property
    def background_calls(self):
        return [request for request in self.requests if not request.is_turn and not request.is_compaction]

    def script(self, *replies):
        self._script.extend(Reply(reply) if isinstance(reply, str) else reply for reply in replies)

    def answer(self, request):
        self.requests.append(request)
        if request.is_turn:
            reply = self._script.popleft() if self._script else Reply("ok")
        else:
            reply = (self.summarise if request.is_compaction else self.background)(request)
        if reply.wait_for:
            reply.wait_for.wait(30)
        return reply

    def close(self):
        self._server.shutdown()
        self._server.server_close()
