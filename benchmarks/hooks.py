"""What a hook adds to a message and to a tool call. Run: python -m benchmarks.hooks DATA

It times the round trip to a running `vaultmem mcp` process, as Claude Code makes it, and that process's start.
"""

import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

import psutil

from benchmarks import common, speed
from benchmarks.common import report
from tests.support.helpers import talk
from tests.support.hooks import HookedChat
from vaultmem.notes import memories
from vaultmem.notes.setup import set_up
from vaultmem.operations import hook_faults
from vaultmem.operations.vault import OpenVault

TURNS = 60
STARTS = 5
THINKING_SECONDS = 0.1  # between steps; a model takes far longer
TARGET_MILLISECONDS = 50
TARGET_START_SECONDS = 1  # as long as Codex waits


def fill(vault: Path, sentences: list[str], count: int) -> None:
    """Write so many memories, and an earlier session of as many messages."""
    with OpenVault(vault) as engine:
        set_up(engine.store)
        engine.store.configure({"max_facts": count})
        with engine.store.change("benchmark"):
            for number, text in enumerate(sentences[:count]):
                keywords = re.findall(r"[a-z]{4,}|[一-鿿]{2}", " ".join(sentences[number : number + 8]))
                memories.add(engine.store, text[:200], keywords=keywords[:14])
        talk(engine.store, *sentences[count : 2 * count], source="earlier:session")
        engine.wait_for_index()


def start_server(command: list[str]) -> "subprocess.Popen[bytes]":
    pipes = subprocess.PIPE
    return subprocess.Popen([*command, "mcp", "--agent", "claude"], stdin=pipes, stdout=pipes)


def ask(server: "subprocess.Popen[bytes]", method: str, params: Mapping[str, object]) -> Any:
    assert server.stdin and server.stdout
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline())["result"]


def call_hook(server: "subprocess.Popen[bytes]", arguments: Mapping[str, object]) -> str:
    return str(ask(server, "tools/call", {"name": "hook", "arguments": arguments})["content"][0]["text"])


def cpu_seconds(server: "subprocess.Popen[bytes]") -> float:
    used = psutil.Process(server.pid).cpu_times()
    return float(used.user + used.system)


def time_start(command: list[str]) -> tuple[float, float]:
    """Give the seconds until a new server has listed its tools: by the clock, and of CPU."""
    client = {"name": "benchmark", "version": "1"}
    began = time.perf_counter()
    with start_server(command) as server:
        ask(server, "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        assert ask(server, "tools/list", {})["tools"]
        return time.perf_counter() - began, cpu_seconds(server)


def milliseconds(server: "subprocess.Popen[bytes]", step: Callable[[], object]) -> tuple[float, float]:
    """Give a step's time by the clock, and the server's CPU time meanwhile."""
    time.sleep(THINKING_SECONDS)
    cpu_before = cpu_seconds(server)
    clock = speed.seconds(step)
    return 1000 * clock, 1000 * (cpu_seconds(server) - cpu_before)


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--memories", type=int, default=1000)
    options = parser.parse_args()
    corpus = speed.corpus_from(options.data)
    sentences = [text for pair in zip(*corpus.sentences.values(), strict=False) for text in pair]
    with common.scratch_vault() as vault:
        fill(vault, sentences, options.memories)
        command = [sys.executable, "-m", "vaultmem", "--vault", str(vault)]
        clock, cpu = map(median, zip(*(time_start(command) for _ in range(STARTS)), strict=True))
        with start_server(command) as server:
            chat = HookedChat(partial(call_hook, server), "claude", vault.parent)
            event = json.dumps(chat.event("SessionStart")).encode()
            hook = [*command, "hook", "--agent", "claude"]
            start = speed.seconds(lambda: subprocess.run(hook, input=event, capture_output=True, check=True))
            times: dict[str, list[tuple[float, float]]] = defaultdict(list)
            for text, other in zip(sentences[-TURNS:], sentences[-2 * TURNS :], strict=False):
                times["a message"].append(milliseconds(server, partial(chat.hear, text)))
                times["a tool call"].append(milliseconds(server, partial(chat.run, f"grep '{other}'", other)))
                chat.log("assistant", other)
                times["the end of a turn"].append(milliseconds(server, partial(chat.hook, "Stop")))
        fault = hook_faults.last("claude")

    figure = f"{clock:.2f} s, {cpu:.2f} s of CPU"
    report("the server's start, to its list of tools", figure, "1 s of CPU", cpu < TARGET_START_SECONDS)
    report("the start of a session, as a command", f"{start:.1f} s")
    for name, pairs in times.items():
        measured, used = zip(*pairs, strict=True)
        figure = f"median {median(measured):.0f} ms, 95% under {quantiles(measured, n=20)[-1]:.0f} ms"
        figure += f", CPU {mean(used):.0f} ms"  # a mean, since it is counted in ticks of 10 ms
        target = "" if name == "the end of a turn" else f"{TARGET_MILLISECONDS} ms"
        report(f"added to {name}", figure, target, median(measured) <= TARGET_MILLISECONDS)
    report("last fault", str(fault))


if __name__ == "__main__":
    main()
