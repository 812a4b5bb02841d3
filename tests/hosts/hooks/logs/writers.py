"""Small transcripts in the shape that each program writes."""

import itertools
import json
from datetime import UTC, datetime, timedelta

_numbers = itertools.count()


class Writer:
    def __init__(self, path, directory):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.directory = str(directory)

    def write(self, **fields):
        time = datetime(2024, 3, 9, tzinfo=UTC) + timedelta(seconds=next(_numbers))
        self.raw(json.dumps({"timestamp": f"{time:%Y-%m-%dT%H:%M:%S}.000Z", **fields}).encode() + b"\n")

    def raw(self, content):
        with self.path.open("ab") as file:
            file.write(content)

    def turn(self, text, reply="ok"):
        self.user(text)
        self.reply(reply)
        return self


class Claude(Writer):
    agent = "claude"
    shell = "Bash"

    def __init__(self, home, name="one", directory="/code/app"):
        super().__init__(home / ".claude" / "projects" / "app" / f"{name}.jsonl", directory)

    def line(self, kind, **fields):
        self.write(type=kind, uuid=f"u{next(_numbers)}", cwd=self.directory, **fields)

    def user(self, content, **fields):
        self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text):
        self.line(
            "assistant", message={"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        )

    def call(self, name):
        self.line(
            "assistant", message={"content": [{"type": "tool_use", "id": name, "name": name, "input": {}}]}
        )

    def result(self, name, text, **fields):
        self.user([{"type": "tool_result", "tool_use_id": name, "content": text, **fields}])

    def fail(self, output):
        self.call("Bash")
        self.result("Bash", f"Exit code 2\n{output}", is_error=True)

    def recall(self, output):
        self.call("mcp__vaultmem__vault_search")
        self.result("mcp__vaultmem__vault_search", [{"type": "text", "text": output}])

    def inject(self, text):
        self.line("attachment", attachment={"type": "hook_additional_context", "content": [text]})
        self.user(text, isMeta=True)

    def compact(self, summary):
        self.line("system", subtype="compact_boundary")
        self.user(summary, isCompactSummary=True)

    def move(self, directory):
        self.directory = str(directory)


class Codex(Writer):
    agent = "codex"
    shell = "exec_command"

    def __init__(self, home, name="one", directory="/code/app", **description):
        super().__init__(home / ".codex" / "sessions" / "2024" / f"rollout-{name}.jsonl", directory)
        described = {"id": name, "cwd": self.directory, "history_mode": "paginated", **description}
        self.write(type="session_meta", payload=described)

    def event(self, kind, **fields):
        self.write(type="event_msg", payload={"type": kind, **fields})

    def item(self, kind, **fields):
        self.event("item_completed", item={"type": kind, "id": "item-1", **fields})

    def user(self, text):
        self.inject(text)  # as the model saw it
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        self.event("task_complete")

    def fail(self, output):
        self.item("CommandExecution", command=["bash", "-lc", "make"], aggregated_output=output, exit_code=2)

    def recall(self, output):
        result = {"content": [{"type": "text", "text": output}]}
        self.item("McpToolCall", server="vaultmem", tool="vault_search", arguments={}, result=result)

    def inject(self, text):
        content = [{"type": "input_text", "text": text}]
        self.write(type="response_item", payload={"type": "message", "role": "user", "content": content})

    def compact(self, summary):
        self.write(type="compacted", payload={"message": summary})

    def move(self, directory):
        self.write(type="turn_context", payload={"cwd": str(directory)})
