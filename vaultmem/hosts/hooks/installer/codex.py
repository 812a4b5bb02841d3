"""Where Codex keeps its hooks and servers, and whether it trusts ours."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from vaultmem.errors import StorageError
from vaultmem.hosts.hooks.installer import asking
from vaultmem.hosts.hooks.installer.agent import HookInstaller, python_command
from vaultmem.hosts.hooks.installer.config_files import ConfigFile, Table, TomlFile
from vaultmem.hosts.hooks.installer.configuration import Configuration, is_our_hook
from vaultmem.operations.agents import Finding, Installer
from vaultmem.translation import tr

ANSWER_SECONDS = 30
TRUSTED = ("trusted", "managed")


class CodexInstaller(HookInstaller):
    name = "codex"
    home_variable = "CODEX_HOME"

    def read_configuration(self) -> Configuration:
        hooks_file = ConfigFile(self.home() / "hooks.json")
        return Configuration(hooks_file, TomlFile(self.home() / "config.toml"), "mcp_servers")

    def hook_command(self, vault: Path) -> list[str]:
        """Give the words for the session's shell, in which a bare name needs no quotes on Windows.

        PowerShell would not wait for the Python that has no window.
        """
        if sys.platform == "win32" and shutil.which("vaultmem"):
            return ["vaultmem", "--vault", str(vault)]
        return [sys.executable, *python_command(vault)[1:]]

    def next_step(self) -> str:
        return tr(
            "Next: start Codex (restart it if it is running), and trust vaultmem's hooks when it asks, "
            "or with /hooks. Until then it runs none of them."
        )

    def obstacles(self, configuration: Configuration) -> Iterator[Finding]:
        file = configuration.servers_file
        switches = {
            "mcp_servers.vaultmem.enabled": configuration.server.get("enabled"),
            "features.hooks": file.table("features").get("hooks"),
        }
        turned_off = [setting for setting, value in switches.items() if value is False]
        for setting in turned_off:
            text = tr("`{setting}` in {path} turns the memory off.", setting=setting, path=file.path)
            yield Finding(self.name, text)
        if not turned_off:
            yield from self._examine_trust(configuration)

    def _examine_trust(self, configuration: Configuration) -> Iterator[Finding]:
        hooks = listed_hooks()
        if hooks is None:
            text = tr(
                "Codex could not be asked whether it trusts vaultmem's hooks. Type /hooks in it to see."
            )
            yield Finding(self.name, text, is_problem=False)
            return
        ours = list(filter(is_our_hook, hooks))
        if not ours:
            text = tr(
                "Codex loads no hooks from {path}. Type /hooks in it to see why.",
                path=configuration.hooks_file.path,
            )
            yield Finding(self.name, text)
        elif not all(hook.get("enabled") and hook.get("trustStatus") in TRUSTED for hook in ours):
            text = tr(
                "Codex skips vaultmem's hooks until you trust them and turn them on. Type /hooks in it."
            )
            yield Finding(self.name, text)


def listed_hooks() -> list[Table] | None:
    """Ask Codex for its hooks, since only it can tell which are trusted. Give None if it does not say."""
    program = shutil.which("codex")
    if not program:
        return None
    # With these two on, it would go online for their catalogues.
    command = [program, "app-server", "--disable", "plugins", "--disable", "apps"]
    messages: list[Table] = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": asking.CLIENT}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {}},
    ]
    try:
        return list(asking.ask(command, messages, seconds=ANSWER_SECONDS)["data"][0]["hooks"])
    except (StorageError, OSError, LookupError, TypeError):
        return None


INSTALLER: Installer = CodexInstaller()
