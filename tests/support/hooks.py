"""A stand-in for a session of Claude Code or Codex: it writes that program's transcript, and calls the hooks."""

import json
import uuid
from datetime import UTC, datetime


class HookedChat:
    def __init__(self, serve, agent, folder, directory="/code/app"):
        self.serve, self.agent, self.directory = serve, agent, str(directory)
        self.id = str(uuid.uuid4())
        self.transcript = folder / f"{'rollout-1-' if agent == 'codex' else ''}{self.id}.jsonl"
        if agent == "codex":
            described = {"id": self.id, "cwd": self.directory, "history_mode": "paginated"}
            self.write({"type": "session_meta", "payload": described})

    def write(self, line):
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"timestamp": datetime.now(UTC).isoformat(), **line}), file=file)

    def log(self, role, text):
        key = str(uuid.uuid4())
        if self.agent == "claude":
            self.write({"type": role, "uuid": key, "cwd": self.directory, "message": {"content": text}})
        else:
            item = {"type": "UserMessage" if role == "user" else "AgentMessage", "id": key, "content": text}
            self.write({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})

    def event(self, name, **fields):
        common = {"session_id": self.id, "cwd": self.directory, "transcript_path": str(self.transcript)}
        return {"hook_event_name": name, **common, **fields}

    def hook(self, name, **fields):
        """Give the text that the hook adds for the model."""
        self.output = json.loads(self.serve(self.event(name, **fields)) or "{}")
        return self.output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def hear(self, text):
        added = self.hook("UserPromptSubmit", prompt=text)
        self.log("user", text)
        return added

    def say(self, text, reply="ok"):
        added = self.hear(text)
        self.log("assistant", reply)
        assert self.serve(self.event("Stop")) == ""
        return added

    def run(self, command, output=""):
        response = json.dumps({"stdout": output, "stderr": ""}) if self.agent == "claude" else output
        return self.hook(
            "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=response
        )
