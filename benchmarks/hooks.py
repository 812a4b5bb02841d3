"""What a hook adds to a message and to a tool call. Run: python -m benchmarks.hooks DATA

It times the round trip to a running `vaultmem mcp` process, as Claude Code makes it.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks import common, speed
from benchmarks.common import report
from tests.support.helpers import talk
from tests.support.hooks import HookedChat
from vaultmem.notes import memories
from vaultmem.notes.setup import set_up
from vaultmem.operations import hook_faults
from vaultmem.operations.vault import OpenVault

TURNS = 60
THINKING_SECONDS = 0.1  # between steps; a model takes far longer
TARGET_MILLISECONDS = 50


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


def call_hook(server: "subprocess.Popen[bytes]", arguments: Mapping[str, object]) -> str:
    assert server.stdin and server.stdout
    params = {"name": "hook", "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    return str(json.loads(server.stdout.readline())["result"]["content"][0]["text"])


def milliseconds(step: Callable[[], object]) -> float:
    time.sleep(THINKING_SECONDS)
    return 1000 * speed.seconds(step)


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--memories", type=int, default=1000)
    options = parser.parse_args()
    corpus = speed.corpus_from(options.data)
    sentences = [text for pair in zip(*corpus.sentences.values(), strict=False) for text in pair]
    with common.scratch_vault() as vault:
        fill(vault, sentences, options.memories)
        command = [sys.executable, "-m", "vaultmem", "--vault", str(vault)]
        pipes = subprocess.PIPE
        with subprocess.Popen([*command, "mcp", "--agent", "claude"], stdin=pipes, stdout=pipes) as server:
            chat = HookedChat(partial(call_hook, server), "claude", vault.parent)
            event = json.dumps(chat.event("SessionStart")).encode()
            hook = [*command, "hook", "--agent", "claude"]
            start = speed.seconds(lambda: subprocess.run(hook, input=event, stdout=pipes, check=True))
            times: dict[str, list[float]] = {"a message": [], "a tool call": [], "the end of a turn": []}
            for text, other in zip(sentences[-TURNS:], sentences[-2 * TURNS :], strict=False):
                times["a message"].append(milliseconds(partial(chat.hear, text)))
                times["a tool call"].append(milliseconds(partial(chat.run, f"grep '{other}'", other)))
                chat.log("assistant", other)
                times["the end of a turn"].append(milliseconds(partial(chat.hook, "Stop")))
        fault = hook_faults.last("claude")

    report("the start of a session, as a command", f"{start:.1f} s")
    for name, measured in times.items():
        figure = f"median {median(measured):.0f} ms, 95% under {quantiles(measured, n=20)[-1]:.0f} ms"
        target = "" if name == "the end of a turn" else f"{TARGET_MILLISECONDS} ms"
        report(f"added to {name}", figure, target, median(measured) <= TARGET_MILLISECONDS)
    report("last fault", str(fault))


if __name__ == "__main__":
    main()
