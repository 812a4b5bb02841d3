"""Our entries in one program's configuration: the MCP server and the hooks."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vaultmem.hosts.hooks.entries import SERVER, TOOL
from vaultmem.hosts.hooks.installer.config_files import ConfigFile, Table
from vaultmem.storage import home
from vaultmem.translation import tr

_OUR_COMMAND = re.compile(r"vaultmem(?:\.exe)?\W+(?:--vault\b.*\W)?hook\W+--agent\b", re.IGNORECASE)


def is_our_hook(hook: Table) -> bool:
    """Tell whether a hook is one that some version of vaultmem installed."""
    if hook.get("server") == SERVER:
        return hook.get("tool") == TOOL
    return bool(_OUR_COMMAND.search(json.dumps([hook.get("command"), hook.get("args")])))


@dataclass(frozen=True, slots=True)
class Configuration:
    hooks_file: ConfigFile
    servers_file: ConfigFile
    servers_table: str

    @property
    def server(self) -> Table:
        """Give our server's entry, which is empty if there is none."""
        return self.servers_file.table(self.servers_table, SERVER)

    def server_command(self) -> list[str]:
        arguments = self.server.get("args")
        words = [self.server.get("command", ""), *(arguments if isinstance(arguments, list) else ())]
        return list(map(str, words))

    def named_vault(self) -> Path | None:
        """Give the vault that `setup` wrote into the server's entry. One that was added by hand has none."""
        words = self.server_command()
        if "--agent" not in words or "--vault" not in words[:-1]:
            return None
        return Path(words[words.index("--vault") + 1])

    def present_vault(self) -> Path | None:
        """Give the vault that is served now, which is another one after a move."""
        named = self.named_vault()
        return named and home.present_place(named)

    def our_events(self) -> set[str]:
        """List the events for which a hook of ours is installed."""
        events = self.hooks_file.table("hooks")
        return {event for event in events if any(map(_has_our_hook, self._groups(event)))}

    def set_server(self, entry: Table | None) -> None:
        """Write our server's entry, or remove it. What the person added to it stays."""
        if entry is not None:
            variables = self.servers_file.table(self.servers_table, SERVER, "env") | entry["env"]
            entry = self.server | entry | {"env": variables}
        self.servers_file.put(self.servers_table, SERVER, entry)

    def set_hooks(self, entries: Table) -> None:
        """Make these our hooks, by event, in place of those that we had."""
        for event in [*entries, *sorted(self.our_events() - entries.keys())]:
            groups = _with_ours(self._groups(event), entries.get(event, []))
            self.hooks_file.put("hooks", event, groups or None)

    def _groups(self, event: str) -> list[Any]:
        groups = self.hooks_file.table("hooks").get(event, [])
        if not isinstance(groups, list):
            raise self.hooks_file.refusal(tr("“{name}” has an unexpected form", name=event))
        return groups


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and is_our_hook(hook)


def _has_our_hook(group: object) -> bool:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(hooks, list) and any(map(_is_ours, hooks))


def _with_ours(groups: list[Any], ours: list[Table]) -> list[Any]:
    """Put our groups where our earlier ones stood, or else last. Codex trusts a hook by its position."""
    waiting = list(ours)
    merged = []
    for group in groups:
        if not _has_our_hook(group):
            merged.append(group)
        elif theirs := [hook for hook in group["hooks"] if not _is_ours(hook)]:
            merged.append(group | {"hooks": theirs})
        elif waiting:
            merged.append(waiting.pop(0))
    return merged + waiting
