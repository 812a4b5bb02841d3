"""The engine as DSH starts it: a real process, spoken to over its standard streams. The test plays the shim."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.helpers import wait_for
from vaultmem.errors import VaultmemError
from vaultmem.hosts.dsh.rpc import Peer
from vaultmem.storage import files
from vaultmem.storage.processes import NO_WINDOW

SECONDS = 120


class Shim:
    def __init__(self, process, directory):
        self.process, self.events = process, []
        self.peer = Peer(process.stdout, process.stdin)
        self.session = {"id": "one", "startDirectory": directory, "directory": directory}

    def answer(self, method, params):
        if method == "readLog":
            return {"events": self.events[params["start"] :], "inherited": 0}
        if method == "describeModel":  # left waiting: any line of input would end the hang that is tested for
            self.process.wait()
        return []  # no plugins, and no earlier sessions

    def call(self, method, **params):
        return self.peer.call(method, SECONDS, **params)

    def tool(self, name, **arguments):
        return self.call("tool", session=self.session, name=name, arguments=arguments)

    def hear(self, text):
        number = len(self.events)
        data = {"id": str(number), "source": {"kind": "user"}, "content": [{"type": "text", "text": text}]}
        self.events.append({"type": "user/message", "seq": number, "time": 1.8e12, "data": data})
        self.call("changed", session=self.session)


@pytest.fixture
def shim(vm, run, tmp_path):
    vm.remember("用户对花生过敏")
    run("dsh", "install", "--profile", "sdk")
    folder = next((tmp_path / "dsh-home").rglob("binding.json")).parent
    command = [sys.executable, "-P", "-X", "utf8", "-m", "vaultmem.hosts.dsh.server", folder]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, creationflags=NO_WINDOW) as process:
        with ThreadPoolExecutor(1) as thread:
            started = Shim(process, str(tmp_path))
            thread.submit(started.peer.serve, started.answer, 0)
            try:
                started.call("start")
                yield started
            finally:
                process.kill()
        with suppress(OSError):  # a late answer may still be in the buffer of the broken pipe
            process.stdin.close()


def test_the_first_search_is_answered(shim):
    """It imports numpy while another thread waits for input, which can hang on Windows."""
    assert wait_for(lambda: "花生过敏" in shim.tool("vault_search", query="對什麼過敏"), SECONDS)


def test_a_turn_is_recorded_and_given_its_memories(shim, run):
    shim.hear("晚饭吃什么 🍜")
    step = {"opens_turn": True, "said": "晚饭吃什么 🍜", "occasion": "", "window": 1_000_000}
    assert "花生过敏" in shim.call("prepare", session=shim.session, step=step)["section"]
    assert run("read", "S-001.1", "--json")["text"] == "晚饭吃什么 🍜"


def test_a_command_forgets_what_the_running_engine_has_searched(shim, run, engine):
    shim.hear("the code is zebra9417")
    shim.hear("what was it?")  # the message being answered is no hit
    assert wait_for(lambda: "S-001.1" in shim.tool("vault_search", query="zebra9417"), SECONDS)
    assert "Forgotten.\n" in run("forget", "zebra9417", "--yes").stdout
    assert not [file for file in engine.root.state.glob("index-*/*") if b"zebra9417" in _content(file)]
    assert wait_for(lambda: "花生过敏" in shim.tool("vault_search", query="花生"), SECONDS)


def test_an_unexpected_error_in_a_command_is_logged_and_told_in_plain_words(shim, engine):
    with pytest.raises(VaultmemError, match=r"^Something went wrong inside vaultmem"):
        shim.call("command", session=shim.session, line=None)
    assert "AttributeError" in engine.log_file("sdk").read_text(encoding="utf-8")


def test_it_ends_when_its_input_does(shim):
    shim.process.stdin.close()
    assert shim.process.wait(SECONDS) == 0


def _content(file):
    return files.read_if_present(file) or b""  # the engine may be merging
