"""A host inside the test's process, for rules that take many turns or many days to show.

Everything but the host's loop is real. Each feature also has a test under `tests/hosts/dsh/runtime`.
"""

import json
import re
from collections import defaultdict, deque

from vaultmem.interfaces import commands, tools
from vaultmem.interfaces.call import Call
from vaultmem.learning.model import Reply
from vaultmem.memory.caller import MODEL, PERSON
from vaultmem.notes.messages import Message
from vaultmem.session.host import (
    Checkpoint,
    Compacted,
    LogPage,
    Moved,
    Said,
    Session,
    TurnEnded,
)
from vaultmem.session.manager import SessionManager
from vaultmem.session.step import Action, HeldSection, Pressure, Step
from vaultmem.text import digest


def messages_in(request_text, tag="new_messages"):
    """The messages that a background request shows."""
    found = re.search(rf"<{tag}>\n(.*?)</{tag}>\n", request_text, re.DOTALL)
    return [json.loads(line) for line in found[1].split("\n") if line] if found else []


def citing(answer, request_text):
    """Give each item that has only a quote the id of the message that holds it, as a good model would."""
    shown = messages_in(request_text) + messages_in(request_text, "recent_messages")

    def cited(item):
        if not isinstance(item, dict) or "quote" not in item:
            return item
        return {"messages": [m["id"] for m in shown if item["quote"] in m["text"]][:1], **item}

    return {
        key: list(map(cited, value)) if isinstance(value, list) else cited(value)
        for key, value in answer.items()
    }


def memory(text, quote, kind="fact", scope="global", **more):
    return {"kind": kind, "scope": scope, "text": text, "quote": quote, **more}


def observation(text, quote, kind="decision"):
    return {"kind": kind, "text": text, "quote": quote}


class LocalHost:
    name = "local"

    def __init__(self, engine):
        self.clock = engine.clock
        self.logs = defaultdict(list)
        self.notices, self.requests, self.answers = [], [], deque()
        self.engine = engine
        self.restart()

    def restart(self):
        self.manager = SessionManager(self.engine, self, self.ask_model)
        self.learner = self.manager.runtime.learner
        self.learner.resume()

    def read_log(self, session, start):
        return LogPage(self.logs[session.id][start:], len(self.logs[session.id]))

    def notify(self, session, text):
        self.notices.append(text)

    def ask_model(self, request):
        self.requests.append(request)
        answer = self.answers.popleft() if self.answers else {}
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(json.dumps(citing(answer, request.text)))

    def wait(self, **interval):
        """Let time pass, and the queue do what has come due."""
        self.clock.advance(**interval)
        for _ in range(100):
            before = len(self.requests)
            self.learner.run_due()
            if len(self.requests) == before:
                break

    def chat(self, name="a", directory="/code/app"):
        return Chat(self, Session(name, directory))


class Chat:
    def __init__(self, host, session):
        self.host, self.session, self.directory = host, session, session.directory
        self.section, self.tail, self.tools = None, "", []
        self.section_key, self.compactions = "", 0
        self.step = {}
        """How full the context is, as the fields of `Pressure`."""

    @property
    def conversation(self):
        return self.host.manager.conversation(self.session, self.directory)

    @property
    def log(self):
        return self.host.logs[self.session.id]

    def add(self, role, text, name=""):
        message = Message(role, text, self.host.clock(), digest(self.session.id, str(len(self.log))), name)
        self.log.append(Said(len(self.log), message.key, (message,)))

    def move(self, directory):
        self.directory = directory
        self.log.append(Moved(directory))

    def hear(self, text):
        """The first half of a turn, after which the model can use tools."""
        self.tail = self._take_step(opens_turn=True, said=text)
        self.tools = tools.offered(self.host.engine, self.conversation.scope, self.conversation)
        self.add("user", text)
        return self

    def run(self, command, output="", *, failed=False):
        """The agent runs a shell command in mid-turn. Returns what it is then told."""
        actions = (Action(json.dumps({"command": command})), Action(output, is_result=True, failed=failed))
        self.add("call", actions[0].text, "bash")
        self.add("result", output, "bash")
        return self._take_step(actions=actions)

    def _take_step(self, **news):
        held = HeldSection(self.section, self.section_key)
        step = Step(**news, compactions=self.compactions, held=held, pressure=Pressure(**self.step))
        instructions = self.conversation.serve(step)
        self.section, self.section_key = instructions.section, instructions.section_key
        return instructions.tail

    def answer(self, text="ok"):
        self.add("assistant", text)
        self.log.append(TurnEnded())
        self.host.manager.record(self.conversation)
        return self

    def say(self, text, reply="ok"):
        return self.hear(text).answer(reply)

    def compact(self, summary):
        """As when the person runs /compact: all that is in the context."""
        self.conversation.catch_up()
        positions, key = tuple(self.conversation.log.context), f"{self.session.id} {len(self.log)}"
        self.log.extend(
            [
                Compacted(key, summary, positions, self.host.clock()),
                Checkpoint(len(self.log) + 1, key, summary),
            ]
        )
        self.compactions += 1
        self.host.manager.record(self.conversation)
        return self

    def learn(self, **answer):
        self.host.answers.append(answer)
        return self.command("learn")

    def tool(self, name, **arguments):
        return tools.run(Call.within(self.conversation, MODEL), name, arguments)

    def command(self, line):
        return commands.run(Call.within(self.conversation, PERSON), line)
