"""The real Claude Code and Codex, headless, against a scripted model on loopback.

They inherit nothing from the environment, so they cannot see a developer's own login or settings.
"""

import json
import os
import subprocess
import threading
import uuid
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from tests.support.helpers import write

TURN_SECONDS = 120


@dataclass
class Reply:
    """One answer of the model: a text, or a tool call."""

    text: str = ""
    tool: str = ""
    arguments: dict = field(default_factory=dict)
    namespace: str = ""
    input_tokens: int = 10
    meanwhile: Callable[[], object] = lambda: None
    """What happens while the program waits for this answer."""


def anthropic_events(reply):
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply.text}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    ending = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(reply):
    unique = uuid.uuid4().hex
    if reply.tool:
        item = {"type": "function_call", "call_id": f"call_{unique}", "name": reply.tool}
        item["arguments"] = json.dumps(reply.arguments)
        if reply.namespace:
            item["namespace"] = reply.namespace
    else:
        item = {"type": "message", "id": f"msg_{unique}", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": reply.text}]
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1, "total_tokens": reply.input_tokens + 1}
    return [
        {"type": "response.created", "response": {"id": f"resp_{unique}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{unique}", "usage": usage}},
    ]


class ScriptedModel(ThreadingHTTPServer):
    """Gives its replies in order, and keeps each request as text. As a proxy, it refuses everything."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []
        self.replies_to = lambda _request: self.replies
        """Chooses the script, where a subagent runs beside the main agent."""
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = {"/v1/messages": anthropic_events, "/v1/responses": openai_events}.get(
            self.path.split("?")[0]
        )
        if not events:
            self.send_error(404)
            return
        request = json.dumps(body, ensure_ascii=False)
        self.server.requests.append(request)
        replies = self.server.replies_to(request)
        reply = replies.pop(0) if replies else Reply("Done.")
        reply.meanwhile()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(reply):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_arguments):
        pass


def native_program(pattern):
    """Find a program that npm put in $AGENTS_FOLDER. Tests are skipped without it, except in CI."""
    folder = os.environ.get("AGENTS_FOLDER")
    found = list(Path(folder, "node_modules").glob(pattern)) if folder else []
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"$AGENTS_FOLDER has no {pattern}")
    return min(found, key=lambda path: len(str(path)))


class Pipes:
    """Lines of JSON to and from a running program."""

    def __init__(self, process):
        self.process = process

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def until(self, key, value):
        """Read on to the first line in which a key has a value."""
        return next(line for line in map(json.loads, self.process.stdout) if line.get(key) == value)


class Agent:
    """One program, in the test's scratch home."""

    def __init__(self, model, folder):
        self.program = native_program(self.pattern)
        self.model = model
        self.project = folder / "billing"
        self.temporary = folder / "tmp"
        for each in (self.project, self.temporary, Path.home()):
            each.mkdir(mode=0o700, exist_ok=True)

    def environment(self):
        return {
            "PATH": f"{self.program.parent}:/usr/bin:/bin",
            "HOME": str(Path.home()),
            "VAULTMEM_HOME": os.environ["VAULTMEM_HOME"],
            "LANG": "C.UTF-8",
            **dict.fromkeys(["TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"], str(self.temporary)),
            **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"], self.model.url),
            "NO_PROXY": "127.0.0.1",
        }

    def say(self, text, *replies, resume=False):
        """Run one turn, and give the requests that the model got."""
        self.model.replies = list(replies)
        self.model.requests = []
        done = subprocess.run(
            [self.program, *self.arguments(resume)],
            input=text,
            env=self.environment(),
            cwd=self.project,
            capture_output=True,
            encoding="utf-8",
            timeout=TURN_SECONDS,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return self.model.requests

    @contextmanager
    def running(self, *arguments):
        """Keep the program running, as an editor does."""
        with subprocess.Popen(
            [self.program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.environment(),
            cwd=self.project,
            encoding="utf-8",
        ) as process:
            watchdog = threading.Timer(TURN_SECONDS, process.kill)
            watchdog.start()
            try:
                yield Pipes(process)
            finally:
                process.communicate()
                watchdog.cancel()

    def processes(self):
        """List the command lines of what still runs with this test's per-user folder."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process.environ().get("VAULTMEM_HOME") == os.environ["VAULTMEM_HOME"]
                if is_ours and process.pid != os.getpid():
                    found.append(process.cmdline())
        return found


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    pattern = "@anthropic-ai/claude-code-*/claude"

    def environment(self):
        return super().environment() | {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def arguments(self, resume):
        allowed = "--allowedTools=Bash,Agent,mcp__vaultmem"
        return ["-p", "--permission-mode=dontAsk", allowed, *["--continue"] * resume]

    def say_and_add(self, text, addition):
        """Run one turn, and type a second message while the model works. Give the model's requests."""
        streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        with self.running(*self.arguments(resume=False), *streams) as pipes:

            def send(content):
                pipes.send({"type": "user", "message": {"role": "user", "content": content}})

            self.model.replies = [replace(self.shell("true"), meanwhile=lambda: send(addition))]
            send(text)
            pipes.until("type", "result")
        return self.model.requests

    def allow_our_tools(self):
        """Its arguments do that."""

    def shell(self, command):
        return Reply(tool="Bash", arguments={"command": command})

    def offers(self, tool, request):
        """Look for the tool's full name, since Claude Code sends a definition only when the model asks."""
        return f"mcp__vaultmem__{tool}" in request

    def use(self, tool, **arguments):
        return Reply(tool=f"mcp__vaultmem__{tool}", arguments=arguments)

    def delegate(self, task):
        return Reply(tool="Agent", arguments={"description": "Look", "prompt": task})

    def last_before_compaction(self, text):
        return Reply(text)

    def compact(self):
        self.say("/compact", Reply("A summary."), resume=True)
        return self.say("Go on.", resume=True)


class Codex(Agent):
    name = "codex"
    title = "Codex"
    pattern = "@openai/codex-*/vendor/*/bin/codex"

    def __init__(self, model, folder):
        super().__init__(model, folder)
        settings = f"""\
model = "scripted"
model_provider = "scripted"
model_providers.scripted = {{ name = "scripted", base_url = "{model.url}/v1", env_key = "SCRIPTED_KEY" }}
check_for_update_on_startup = false
web_search = "disabled"
# Its one second would make every test a timed one. benchmarks/hooks.py times the server's start.
mcp_optional_startup_grace_ms = 60_000
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }}
"""
        self.settings = write(Path.home(), ".codex/config.toml", settings)

    def environment(self):
        return super().environment() | {"SCRIPTED_KEY": "made-up"}

    def arguments(self, resume):
        # The only hooks in the scratch home are the test's own.
        trust = "--dangerously-bypass-hook-trust"
        return ["exec", "--skip-git-repo-check", trust, *["resume", "--last"] * resume, "-"]

    def say_and_add(self, text, addition):
        """Do as in Claude Code. `codex exec` cannot, so this is through the server that editors use."""
        with self.running("app-server") as pipes:

            def ask(method, **params):
                pipes.send({"id": method, "method": method, "params": params})
                return pipes.until("id", method)["result"]

            is_asked, is_added = threading.Event(), threading.Event()

            def wait_for_addition():
                is_asked.set()
                is_added.wait(TURN_SECONDS)

            self.model.replies = [replace(self.shell("true"), meanwhile=wait_for_addition)]
            ask("initialize", clientInfo={"name": "test", "version": "1"})
            pipes.send({"method": "initialized"})
            thread = ask("thread/start", cwd=str(self.project))["thread"]["id"]
            turn = ask("turn/start", threadId=thread, input=[{"type": "text", "text": text}])["turn"]["id"]
            assert is_asked.wait(TURN_SECONDS)
            ask(
                "turn/steer", threadId=thread, expectedTurnId=turn, input=[{"type": "text", "text": addition}]
            )
            is_added.set()
            pipes.until("method", "turn/completed")
        return self.model.requests

    def allow_our_tools(self):
        """Approve them in advance, since nobody is there to ask. Our server is the last table."""
        with self.settings.open("a", encoding="utf-8") as settings:
            print('default_tools_approval_mode = "approve"', file=settings)

    def shell(self, command):
        return Reply(tool="exec_command", arguments={"cmd": command})

    def offers(self, tool, request):
        namespaces = json.loads(request)["tools"]
        return any(each["name"] == tool for namespace in namespaces for each in namespace.get("tools", []))

    def use(self, tool, **arguments):
        return Reply(tool=tool, arguments=arguments, namespace="mcp__vaultmem")

    def delegate(self, task):
        return Reply(tool="spawn_agent", arguments={"message": task}, namespace="multi_agent_v1")

    def last_before_compaction(self, text):
        """Fill the context, since `codex exec` has no command that compacts."""
        return Reply(text, input_tokens=900_000)

    def compact(self):
        return self.say("Go on.", Reply("A summary."), resume=True)
