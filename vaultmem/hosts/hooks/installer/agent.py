"""The part of `setup` and `doctor` that Claude Code and Codex share."""

import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from vaultmem.errors import StorageError, VaultmemError
from vaultmem.hosts.hooks.entries import hook_entries
from vaultmem.hosts.hooks.installer import asking
from vaultmem.hosts.hooks.installer.config_files import Table
from vaultmem.hosts.hooks.installer.configuration import Configuration
from vaultmem.memory.caller import OWNER
from vaultmem.operations import hook_faults, settings
from vaultmem.operations.agents import TITLES, Dialogue, Finding, Installation
from vaultmem.operations.vault import OpenVault
from vaultmem.session.hooked import UnknownLogFormatError
from vaultmem.storage import home
from vaultmem.translation import tr
from vaultmem.typed_paths import expanded

PROFILE = "user"  # we install only in the configuration that holds for all projects
ANSWER_SECONDS = 120  # a virus scanner may first read every library
RECENT = timedelta(days=7)


def python_command(vault: Path) -> list[str]:
    """Give the words that start this vaultmem on a vault, with no shell and whatever the PATH is."""
    python = Path(sys.executable)
    windowless = python.with_name("pythonw.exe")
    if sys.platform == "win32" and windowless.exists():
        python = windowless
    # Without -P, a folder named vaultmem in the person's project would be run instead.
    return [str(python), "-P", "-m", "vaultmem", "--vault", str(vault)]


class HookInstaller(ABC):
    name: str
    home_variable: str
    """The environment variable that moves the program's own folder."""

    @property
    def title(self) -> str:
        return TITLES[self.name]

    @abstractmethod
    def read_configuration(self) -> Configuration:
        """Read the program's files, or refuse them."""

    @abstractmethod
    def next_step(self) -> str:
        """Say what the person must do before it works."""

    @abstractmethod
    def obstacles(self, configuration: Configuration) -> Iterator[Finding]:
        """List what keeps the program from running hooks that are installed."""

    def hook_command(self, vault: Path) -> list[str]:
        return python_command(vault)

    def home(self) -> Path:
        return Path(expanded(os.environ.get(self.home_variable) or f"~/.{self.name}")).absolute()

    def detect(self) -> dict[str, Path | None]:
        if not self.home().is_dir():
            return {}
        return {PROFILE: self.read_configuration().present_vault()}

    def install(self, vault: OpenVault, dialogue: Dialogue, *, switch_by_default: bool) -> Installation:
        settings.require_writable(vault, OWNER)
        served = self.read_configuration().present_vault()
        if served and served != vault.path:
            dialogue.say(tr("{agent} uses another vault, {path}.", agent=self.title, path=served))
            if not dialogue.agrees(tr("Switch it to this one?"), default=switch_by_default):
                dialogue.say(tr("It keeps that vault."))
                return Installation([], is_complete=True)

        configuration = self.read_configuration()  # the program may have written while the person thought
        configuration.set_server(self._server_entry(vault.path))
        configuration.set_hooks(hook_entries(self.name, self.hook_command(vault.path)))
        configuration.servers_file.save()  # first, since the hooks call the server
        configuration.hooks_file.save()
        self._note_installed(vault.path)
        dialogue.say(
            tr(
                "Installed in {agent}: hooks in {hooks}, and the MCP server in {servers}.",
                agent=self.title,
                hooks=configuration.hooks_file.path,
                servers=configuration.servers_file.path,
            )
        )
        return Installation([PROFILE], is_complete=True)

    def _server_entry(self, vault: Path) -> Table:
        program, *arguments = python_command(vault)
        # Codex passes a server almost none of its own environment.
        variables = {"VAULTMEM_HOME": str(home.folder())}
        if os.environ.get(self.home_variable):
            variables[self.home_variable] = str(self.home())
        return {"command": program, "args": [*arguments, "mcp", "--agent", self.name], "env": variables}

    def _note_installed(self, vault: Path | None) -> None:
        """Keep the vault that it was set up for, so that `doctor` notices when the entries are lost."""
        installed = home.read_config().get("agents", {}) | {self.name: vault and str(vault)}
        home.update_config(agents=installed)

    def _was_installed_for(self, vault: Path) -> bool:
        noted = home.read_config().get("agents", {}).get(self.name)
        return bool(noted) and home.present_place(Path(noted)) == vault

    def verify(self, profile: str, dialogue: Dialogue) -> None:
        _check_server(self.read_configuration())
        dialogue.say(tr("The MCP server answers."))
        dialogue.say(self.next_step())

    def remove(self, profile: str) -> bool:
        configuration = self.read_configuration()
        was_there = bool(configuration.server or configuration.our_events())
        configuration.set_hooks({})
        configuration.set_server(None)
        configuration.hooks_file.save()
        configuration.servers_file.save()
        self._note_installed(None)
        return was_there

    def examine(self, vault: OpenVault) -> Iterator[Finding]:
        is_expected = self._was_installed_for(vault.path)
        try:
            configuration = self.read_configuration()
            if is_expected or configuration.present_vault() == vault.path:
                yield from self._examine_installation(vault, configuration)
        except VaultmemError as error:
            if is_expected:  # else the file is no business of ours
                yield Finding(self.name, str(error))

    def _examine_installation(self, vault: OpenVault, configuration: Configuration) -> Iterator[Finding]:
        if problem := self._problem_in(configuration, vault.path):
            again = tr("Run `vaultmem setup --agent {name}`.", name=self.name)
            yield Finding(self.name, f"{problem} {again}")
            return
        findings = [*self.obstacles(configuration), *self._recent_fault(vault)]
        yield from findings
        if not findings:
            text = tr("{agent} has the hooks, and the MCP server answers.", agent=self.title)
            yield Finding(self.name, text, is_problem=False)

    def _recent_fault(self, vault: OpenVault) -> Iterator[Finding]:
        fault = hook_faults.last(self.name)
        if not fault or vault.clock() - datetime.fromisoformat(fault.time) > RECENT:
            return
        if fault.kind == UnknownLogFormatError.__name__:
            text = tr(
                "Nothing could be recorded of a session in {agent} at {time}. "
                "Its transcripts may have changed their form; upgrade vaultmem, then run `vaultmem import {name}`.",
                agent=self.title,
                time=fault.time,
                name=self.name,
            )
        else:
            text = tr(
                "A hook in {agent} failed at {time} ({cause}), and has not worked since. See {log}",
                agent=self.title,
                time=fault.time,
                cause=f"{fault.event} {fault.kind}".strip(),
                log=vault.log_file(self.name),
            )
        yield Finding(self.name, text)

    def _problem_in(self, configuration: Configuration, vault: Path) -> str:
        """Say what is wrong that installing again would mend. The text is empty if nothing is."""
        if configuration.present_vault() != vault:
            return tr(
                "{path} no longer has the MCP server for this vault.", path=configuration.servers_file.path
            )
        if hook_entries(self.name, self.hook_command(vault)).keys() - configuration.our_events():
            return tr("{path} lacks some of vaultmem's hooks.", path=configuration.hooks_file.path)
        program = configuration.server_command()[0]
        if not shutil.which(program):
            return tr(
                "{agent} starts vaultmem with {program}, which is gone.", agent=self.title, program=program
            )
        try:
            _check_server(configuration)
        except StorageError as error:
            return str(error)
        return ""

    def ask_for_catch_up(self, vault: OpenVault, session_ids: Sequence[str]) -> int:
        return 0  # no process of theirs can be asked, and `vaultmem import` reads their logs


def _check_server(configuration: Configuration) -> None:
    """Start the server as the program does, and raise an error unless it lists its tools."""
    introduction = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": asking.CLIENT}
    messages: list[Table] = [
        {"id": 1, "method": "initialize", "params": introduction},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    variables = {name: str(value) for name, value in configuration.server.get("env", {}).items()}
    try:
        asking.ask(configuration.server_command(), messages, seconds=ANSWER_SECONDS, variables=variables)
    except (StorageError, OSError) as error:
        raise StorageError(tr("The MCP server did not answer ({cause}).", cause=error)) from error
