"""What each door costs after five years, against a tenth of that. Run: python -m benchmarks.five_years DATA

Figures are CPU time, with that of the threads which follow a write. It needs Linux or macOS.
"""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import common, used_vault
from tests.support.hooks import HookedChat
from tests.support.local import LocalHost, memory
from vaultmem.hosts.dsh import routes
from vaultmem.hosts.mcp.protocol import HOOK, Client
from vaultmem.hosts.mcp.service import VaultService
from vaultmem.operations.vault import OpenVault

SESSIONS = {"tenth": 200, "five years": 2000}
ROUNDS = 7
SETTLING_SECONDS = 0.15
MOST_GROWTH = 1.5
MOST_AGAINST_SEARCH = 2

Step = tuple[str, Callable[[], object]]
Costs = dict[str, list[float]]


def fact(number: int) -> str:
    """Make a sentence that no earlier run has used."""
    return f"用户的第{number}台测试机叫 box{time.time_ns() % 10**8}，放在机房的东侧。"


def commands(number: int, message: str) -> dict[str, list[str]]:
    return {
        "remember": ["remember", fact(number)],
        "search, after that write": ["search", "机房"],
        # Ledger entries retell no belief, so the index alone answers. Messages may, which the notes tell.
        "search": ["search", "painting", "--type", "ledger"],
        "search, with marks on what has ended": ["search", "painting", "--type", "message"],
        "recall": ["recall", message],
        "read": ["read", f"M-{100 + number}"],
        "status": ["status"],
        "context": ["context", message],
        "hook, a session's start": ["hook", "--agent", "claude"],
    }


def session_start(vault: Path) -> bytes:
    """Make what Claude Code gives its first hook. The other commands do not read it."""
    chat = HookedChat(None, "claude", vault.parent, used_vault.project_folder(vault, 0))
    return json.dumps(chat.event("SessionStart", source="startup")).encode()


def command_seconds(vault: Path, arguments: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = subprocess.run(
        [str(Path(sys.executable).with_name("vaultmem")), "--vault", str(vault), *arguments],
        cwd=used_vault.project_folder(vault, 0),
        check=True,
        input=session_start(vault),
        stdout=subprocess.PIPE,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert finished.stdout, arguments  # a hook that fails still exits with 0
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_commands(vaults: list[Path], messages: list[str]) -> list[Costs]:
    """Run each command on both vaults by turns, so that a noisy machine slows them alike."""
    costs: list[Costs] = [defaultdict(list) for _ in vaults]
    for number, message in enumerate(messages):
        for name, arguments in commands(number, message).items():
            for vault, found in zip(vaults, costs, strict=True):
                found[name].append(command_seconds(vault, arguments))
    return costs


def call_tool(service: VaultService, name: str, **arguments: object) -> str:
    result = service.call_tool(name, arguments, Client("benchmark", [], {}))
    assert not result["isError"], result
    return str(result["content"][0]["text"])


def mcp_steps(vault: Path, directory: str, messages: list[str]) -> Iterator[Step]:
    with closing(VaultService(vault, directory, "")) as service:
        call = partial(call_tool, service)
        for number, message in enumerate(messages):
            yield "MCP vault_context, in full", partial(call, "vault_context", message=message, full=True)
            yield "MCP vault_remember", partial(call, "vault_remember", text=fact(number))
            yield "MCP vault_context, again", partial(call, "vault_context", message=messages[number - 1])
            yield "MCP vault_search", partial(call, "vault_search", query=message)
            yield "MCP vault_read", partial(call, "vault_read", id=f"M-{101 + 3 * number}")
            yield "MCP vault_ledger", partial(call, "vault_ledger", text=fact(number), kind="observation")


def hook_steps(vault: Path, directory: str, messages: list[str]) -> Iterator[Step]:
    with closing(VaultService(vault, directory, "claude")) as service:
        chat = HookedChat(lambda event: call_tool(service, HOOK, **event), "claude", vault.parent, directory)
        for message in messages:
            yield "hook, a message", partial(chat.hear, message)
            yield "hook, a tool call", partial(chat.run, f"grep '{message}'", "no match")
            chat.log("assistant", "ok")
            yield "hook, the end of a turn", partial(chat.hook, "Stop")


def turn_steps(vault: Path, directory: str, messages: list[str]) -> Iterator[Step]:
    with OpenVault(vault) as opened:
        opened.watch()
        host = LocalHost(opened)
        for number, message in enumerate(messages):
            chat = host.chat(fact(number), directory)
            said = fact(number)
            claim = memory(said, said, keywords=["机房", "服务器"], importance="useful", about=["工作"])
            yield "turn, a session's first", partial(chat.say, message + said)
            yield "saving a learning call", partial(chat.learn, memories=[claim], summary=message)
            yield "turn, after that call", partial(chat.say, messages[number - 1])
            yield "turn, with nothing new", partial(chat.say, messages[number - 2])
            yield "a round of upkeep", host.learner.run_upkeep


def route_steps(vault: Path, _directory: str, messages: list[str]) -> Iterator[Step]:
    with OpenVault(vault) as opened:
        opened.watch()
        host = LocalHost(opened)

        def ask(route: str, body: dict[str, Any] | None = None, **query: str) -> None:
            found = routes.answer(
                lambda: host.manager, route, "POST" if body else "GET", query, json.dumps(body)
            )
            assert found["status"] == 200, found

        for number, message in enumerate(messages):
            revision = {"id": "M-101", "action": "keywords", "text": fact(number)}
            yield "route revise", partial(ask, "revise", revision)
            for route in ("status", "settings", "memories", "subjects", "recent"):
                yield f"route {route}", partial(ask, route)
            yield "route memories, searching", partial(ask, "memories", query=message)


SERVERS = {"mcp": mcp_steps, "hooks": hook_steps, "turns": turn_steps, "routes": route_steps}


def wait_until_idle() -> None:
    """Wait for the threads that a step has woken: the watcher, the index and upkeep."""
    while True:
        before = time.process_time()
        time.sleep(SETTLING_SECONDS)
        if time.process_time() - before < SETTLING_SECONDS / 10:
            return


def measure_server(name: str, vault: Path, messages: list[str]) -> Costs:
    costs: Costs = defaultdict(list)
    for label, step in SERVERS[name](vault, str(used_vault.project_folder(vault, 0)), messages):
        began = time.process_time()
        step()
        wait_until_idle()
        costs[label].append(time.process_time() - began)
    return costs


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Keep one vault's objects from slowing the other's garbage collection."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def usual(costs: list[float]) -> float:
    """Give the median without the first round, which fills the caches."""
    return median(costs[1:])


def compare(name: str, cost: float, base: float, limit: float) -> None:
    figure = f"{cost / base:.2f} x ({cost * 1000:,.0f} ms / {base * 1000:,.0f} ms)"
    common.report(name, figure, f"{limit:g} x", cost <= limit * base)


def report_growth(small: Costs, large: Costs) -> None:
    for name in small:
        compare(name, usual(large[name]), usual(small[name]), MOST_GROWTH)


def run(folder: Path, data: Path, parts: list[str]) -> None:
    os.environ["VAULTMEM_HOME"] = str(folder / "home")
    vaults = [folder / name / "vault" for name in SESSIONS]
    for vault, sessions in zip(vaults, SESSIONS.values(), strict=True):
        if not vault.exists():
            vault.mkdir(parents=True)
            in_new_process(used_vault.build, vault, data, sessions)
    cases = json.loads((data / "year.json").read_bytes())["messages"]
    messages = [case["message"] for case in cases[:: len(cases) // ROUNDS]]

    print("Five years / a tenth", flush=True)
    for name in parts:
        if name in SERVERS:
            report_growth(*(in_new_process(measure_server, name, vault, messages) for vault in vaults))
    if "commands" in parts:
        small, large = measure_commands(vaults, messages)
        report_growth(small, large)
        search = usual(small.pop("search"))
        for name, costs in small.items():
            compare(f"{name} / search, at a tenth", usual(costs), search, MOST_AGAINST_SEARCH)


def main() -> None:
    parts = [*SERVERS, "commands"]
    parser = common.arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--folder", type=Path, help="keep the two vaults here, and use them again")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run((given.folder or Path(scratch)).resolve(), given.data, given.only)


if __name__ == "__main__":
    main()
