"""Setting a vault up, and changing its settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultmem.companion import persona
from vaultmem.errors import StorageError
from vaultmem.memory.caller import Caller
from vaultmem.messages import LANGUAGES as LANGUAGES
from vaultmem.notes import setup
from vaultmem.operations.vault import OpenVault
from vaultmem.settings import Settings, Value, declared, setting_named
from vaultmem.storage import home, templates
from vaultmem.storage.home import configured_vault as configured_vault
from vaultmem.storage.obsidian import known_vaults as known_vaults

wording_in = templates.data


class Setup(NamedTuple):
    folder: Path
    is_new: bool
    language: str
    is_known_to_obsidian: bool


def create_folder(caller: Caller, path: Path) -> None:
    caller.require_person()
    try:
        path.mkdir(parents=True)
    except OSError as error:
        raise StorageError(f"The folder {path} cannot be made: {error.strerror}.") from error


def init(vault: OpenVault, caller: Caller, language: str) -> Setup:
    caller.require_person()
    home.choose_as_default(vault.path, vault.root.name)
    store, is_new = vault.store, setup.set_up(vault.store, language)
    is_known = (vault.path / ".obsidian").is_dir()
    return Setup(vault.path / store.folder(), is_new, store.settings.language, is_known)


def require_writable(vault: OpenVault, _caller: Caller) -> None:
    vault.store.require_writable()


def current(vault: OpenVault, _caller: Caller) -> Settings:
    return vault.store.settings


def changed(vault: OpenVault, _caller: Caller) -> set[str]:
    """The names of the settings that the person has set."""
    return set(filter(vault.store.is_set, declared()))


def configure(
    vault: OpenVault,
    caller: Caller,
    values: Mapping[str, object],
    persona_fields: Mapping[str, str] | None = None,
) -> dict[str, Value]:
    """All of these or none. None resets a setting."""
    caller.require_person()
    names = [*(setting_named(name).name for name in values), *(persona_fields or ())]
    with vault.store.change("settings: " + ", ".join(names)):
        if persona_fields:
            persona.write(vault.store, persona_fields)
        return vault.store.configure(values)
