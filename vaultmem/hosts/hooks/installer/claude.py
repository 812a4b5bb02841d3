"""Where Claude Code keeps its hooks and servers."""

import os
from collections.abc import Iterator
from pathlib import Path

from vaultmem.hosts.hooks.installer.agent import HookInstaller
from vaultmem.hosts.hooks.installer.config_files import ConfigFile
from vaultmem.hosts.hooks.installer.configuration import Configuration
from vaultmem.operations.agents import Finding, Installer
from vaultmem.translation import tr


class ClaudeInstaller(HookInstaller):
    name = "claude"
    home_variable = "CLAUDE_CONFIG_DIR"

    def read_configuration(self) -> Configuration:
        folder = self.home() if os.environ.get(self.home_variable) else Path.home()
        hooks_file = ConfigFile(self.home() / "settings.json")
        return Configuration(hooks_file, ConfigFile(folder / ".claude.json"), "mcpServers")

    def next_step(self) -> str:
        return tr("Next: start Claude Code (restart it if it is running). Its sessions are then recorded.")

    def obstacles(self, configuration: Configuration) -> Iterator[Finding]:
        file = configuration.hooks_file
        if file.values.get("disableAllHooks"):
            text = tr(
                "`{setting}` in {path} turns the memory off.", setting="disableAllHooks", path=file.path
            )
            yield Finding(self.name, text)


INSTALLER: Installer = ClaudeInstaller()
