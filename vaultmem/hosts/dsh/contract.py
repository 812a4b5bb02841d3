"""Writes what the shim must know before Python has started: `python -m vaultmem.hosts.dsh.contract`."""

import json
from pathlib import Path

from vaultmem.hosts.dsh import events, routes
from vaultmem.interfaces import commands, tools

FILE = Path(__file__).parent / "plugin/contract.json"


def contract() -> str:
    methods = {route: list(handlers) for route, handlers in routes.ROUTES.items()}
    verbs = list(commands.VERBS)
    parts = {"tools": tools.definitions(), "events": events.WANTED, "verbs": verbs, "routes": methods}
    return json.dumps(parts) + "\n"


if __name__ == "__main__":
    FILE.write_text(contract(), encoding="utf-8", newline="\n")
