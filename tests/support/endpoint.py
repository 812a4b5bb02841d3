"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.local import citing


def completion(text, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"total_tokens": 1000}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.calls.append((self.headers, body))
        usual = completion(json.dumps(citing(server.answer, body["messages"][-1]["content"])))
        status, reply = server.script.pop(0) if server.script else (200, usual)
        self.send_response(status)
        self.end_headers()
        with suppress(OSError):
            for _ in range(server.empty_lines):
                self.wfile.write(b"\n")
                time.sleep(0.01)
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_arguments):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.script = []
        """The status and body of the next replies. After them, each is `answer`."""
        self.answer = {"memories": []}
        self.empty_lines = 0

    @property
    def sent(self):
        return "\n".join(body["messages"][-1]["content"] for _, body in self.calls)


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
