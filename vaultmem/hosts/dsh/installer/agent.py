"""Installing the plugin in DSH."""

from pathlib import Path

from vaultmem.hosts.dsh.installer import plugin, profiles
from vaultmem.hosts.dsh.installer.profiles import DESKTOP as DESKTOP
from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault


def found_profiles(caller: Caller) -> dict[str, Path | None]:
    """Each of DSH's profiles, with the vault that it serves."""
    caller.require_person()
    bindings = {name: plugin.binding_of(profiles.profile_folder(name)) for name in profiles.existing()}
    return {name: binding.present_vault() if binding else None for name, binding in bindings.items()}


def install_plugin(vault: OpenVault, caller: Caller, profile: str) -> Path:
    caller.require_person()
    vault.store.require_writable()
    return plugin.install(profile, vault.root, vault.language)


def uninstall_plugin(caller: Caller, profile: str) -> bool:
    caller.require_person()
    return plugin.uninstall(profile)


def check_engine(caller: Caller, profile: str) -> None:
    caller.require_person()
    plugin.check_engine(profile)
