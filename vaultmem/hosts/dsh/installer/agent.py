"""DSH's part of `setup` and `doctor`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from vaultmem.errors import VaultmemError
from vaultmem.hosts.dsh.installer import checks, plugin, profiles
from vaultmem.memory.caller import OWNER
from vaultmem.operations import settings
from vaultmem.operations.agents import Dialogue, Finding, Installation, Installer
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import tr


class DshInstaller:
    def home(self) -> Path:
        return profiles.dsh_home()

    def detect(self) -> dict[str, Path | None]:
        served: dict[str, Path | None] = {}
        for profile in profiles.existing():
            binding = plugin.binding_of(profiles.profile_folder(profile))
            served[profile] = binding.present_vault() if binding else None
        return served

    def install(self, vault: OpenVault, dialogue: Dialogue, *, switch_by_default: bool) -> Installation:
        found = self.detect()
        if not found:
            dialogue.say(
                tr("DSH has no profile yet. If you use the desktop app, start it once and run this again.")
            )
            found = {profiles.WEB: None}

        wanted = []
        for profile, served in found.items():
            is_free = served is None or served == vault.path
            if is_free or _agrees_to_switch(dialogue, profile, served, default=switch_by_default):
                wanted.append(profile)

        installed = []
        for profile in wanted:
            if _try_to_install(vault, profile, dialogue):
                installed.append(profile)
        return Installation(installed, is_complete=installed == wanted)

    def verify(self, profile: str, dialogue: Dialogue) -> None:
        checks.check_engine(profile)
        dialogue.say(tr("The engine answers."))
        dialogue.say(next_step())

    def remove(self, profile: str) -> bool:
        return plugin.uninstall(profile)

    def examine(self, vault: OpenVault) -> Iterator[Finding]:
        return checks.examine(vault.path)

    def ask_for_catch_up(self, vault: OpenVault, session_ids: Sequence[str]) -> int:
        """Mark each session as the shim would, so that each profile's next start reads its log again."""
        for binding in plugin.installations(vault.path).values():
            for session_id in session_ids:
                Path(binding.marks, quote(session_id, safe="")).touch()
        return len(session_ids)


INSTALLER: Installer = DshInstaller()


def install_in(vault: OpenVault, profile: str) -> Path:
    """Install the plugin in one profile, and give the folder from which DSH loads it."""
    settings.require_writable(vault, OWNER)
    return plugin.install(profile, vault.path, vault.language)


def may_change(profile: str, dialogue: Dialogue) -> bool:
    """Tell whether a profile may be changed now. The desktop app must be quit first."""
    if profile != profiles.DESKTOP:
        return True
    request = tr("Quit the DSH desktop app first: it must not be running while its profile changes.")
    return dialogue.has_done(request, tr("Has it been quit?"))


def next_step() -> str:
    return tr("Next: start DSH (restart it if it is running) and type /vault status")


def _agrees_to_switch(dialogue: Dialogue, profile: str, served: Path | None, *, default: bool) -> bool:
    dialogue.say(tr("DSH's {profile} profile uses another vault, {path}.", profile=profile, path=served))
    if dialogue.agrees(tr("Switch it to this one?"), default=default):
        return True
    dialogue.say(tr("It keeps that vault."))
    return False


def _try_to_install(vault: OpenVault, profile: str, dialogue: Dialogue) -> bool:
    """Install in one profile, and tell whether that worked. A broken profile does not stop the others."""
    if not may_change(profile, dialogue):
        dialogue.warn(tr("The desktop app was left out. Quit it, and run this again."))
        return False
    try:
        install_in(vault, profile)
    except (VaultmemError, OSError) as error:
        dialogue.warn(str(error))
        return False
    dialogue.say(tr("Installed the plugin in DSH's {profile} profile.", profile=profile))
    return True
