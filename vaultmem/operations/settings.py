"""Setting a vault up, and changing its settings."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultmem import folder_lists
from vaultmem.companion import persona
from vaultmem.errors import InputError, StorageError
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.notes import setup
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.stale_saves import changed_meanwhile
from vaultmem.operations.vault import OpenVault
from vaultmem.settings import Settings, Value, declared, misspelt_names, read_settings, setting_named
from vaultmem.storage import home, templates
from vaultmem.storage.home import configured_vault as configured_vault
from vaultmem.storage.obsidian import known_vaults as known_vaults
from vaultmem.storage.root import within
from vaultmem.storage.spellings import spelled_here
from vaultmem.translation import LANGUAGES as LANGUAGES
from vaultmem.translation import labelled, language, marked, reason_for, tr
from vaultmem.typed_paths import expanded, unwrapped

wording_in = templates.data
NOTE_FOLDERS = ("shared_folders", "companion_folders")
"""The settings that list folders of the person's own notes."""


class Setup(NamedTuple):
    folder: Path
    is_new: bool
    language: str
    is_known_to_obsidian: bool


def create_folder(caller: Caller, path: Path) -> None:
    """Make the folder of a new vault."""
    caller.require_person()
    try:
        path.mkdir(parents=True)
    except OSError as error:
        raise StorageError(
            tr("The folder {path} cannot be made: {reason}.", path=path, reason=reason_for(error))
        ) from error


def new_vault() -> Path:
    """Give the place that is offered for a new vault."""
    return Path.home() / "Vault"


def suggested_vault() -> Path:
    """Suggest the vault that was last set up, or else one that Obsidian knows, or else a new one."""
    remembered = configured_vault()
    if remembered and remembered.is_dir():
        return remembered
    return next(iter(known_vaults()), new_vault())


def full_path(typed: str) -> Path:
    """Read a folder's path as the person typed it. Refuse a relative one."""
    path = Path(expanded(unwrapped(typed)))
    if not path.is_absolute():
        raise InputError(tr("Give the folder's full path, such as {example}.", example=new_vault()))
    return path


def init(vault: OpenVault, caller: Caller, language: str) -> Setup:
    """Set up the memory folder in a vault, and make that vault the default."""
    caller.require_person()
    home.cancel_move(vault.path)
    store = vault.store
    is_new = setup.set_up(store, language)
    home.choose_as_default(vault.path, vault.root.name)  # only now, so that a failure keeps the old default
    is_known = (vault.path / ".obsidian").is_dir()
    return Setup(vault.path / store.folder(), is_new, store.settings.language, is_known)


def require_writable(vault: OpenVault, _caller: Caller) -> None:
    vault.store.require_writable()


def current(vault: OpenVault, _caller: Caller) -> Settings:
    if not vault.store.single("settings") and (cause := vault.store.why_no_settings()):
        logging.getLogger("vaultmem").warning("%s", cause)
    return vault.store.settings


def changed(vault: OpenVault, _caller: Caller) -> set[str]:
    """Name the settings that the person has set."""
    return set(filter(vault.store.is_set, declared()))


def label_of(name: str) -> str:
    """Give what a setting is called on the settings page, in the person's language."""
    return str(wording_in(language(), "page")["settings"][name][0])


def bad_values(vault: OpenVault, caller: Caller) -> dict[str, str]:
    """Say, by setting, what is wrong with each value in the note that was passed over for the default."""
    caller.require_person()
    note = vault.store.single("settings")
    if not note:
        return {}
    _, problems = read_settings(note.properties)
    return {name: labelled(note.path, problem) for name, problem in problems.items()}


def bad_names(vault: OpenVault, caller: Caller) -> list[str]:
    """Warn of each property in the note that has no effect because a setting's name is misspelt."""
    caller.require_person()
    note = vault.store.single("settings")
    if not note:
        return []
    return [labelled(note.path, problem) for problem in misspelt_names(note.properties)]


def own_folders(vault: OpenVault, caller: Caller) -> list[str]:
    """List the folders at the top of the vault that hold notes of the person's own."""
    caller.require_person()
    ours = vault.store.folder()
    own = [path for path in vault.store.catalog.others_in("") if not (ours and within(path, ours))]
    return sorted({path.partition("/")[0] for path in own if "/" in path})


def entry_warnings(vault: OpenVault, caller: Caller, name: str) -> list[str]:
    """List a warning for each entry of a list of folders that matches nothing.

    Such an entry is kept, since settings are shared between machines and a folder may be made later.
    """
    caller.require_person()
    setting = setting_named(name)
    if setting.schema.get("type") != "array":
        return []
    entries = getattr(vault.store.settings, setting.name)
    if setting.name in NOTE_FOLDERS:
        warnings = [_shared_folder_warning(vault, entry) for entry in entries]
    else:
        warnings = [_directory_warning(entry) for entry in entries]
    return [warning for warning in warnings if warning]


def _directory_warning(entry: str) -> str:
    path = os.path.expanduser(entry.strip().strip('"'))
    if not folder_lists.is_full_path(path):
        return tr(
            "“{entry}” is not a full path, so it will not match. A full path looks like {example}.",
            entry=entry,
            example=Path.home() / "work",
        )
    if os.path.isdir(spelled_here(path)):
        return ""
    if "*" in path:
        return tr("“{entry}” matches nothing: * is not understood. Name the folder itself.", entry=entry)
    if os.path.exists(path):
        return tr("“{entry}” is a file, so it matches nothing. Name the folder that holds it.", entry=entry)
    return tr("“{entry}” does not exist on this computer, so it matches nothing here.", entry=entry)


def _shared_folder_warning(vault: OpenVault, entry: str) -> str:
    reader = Caller(MODEL, GLOBAL, visible=frozenset(), shared_folders=(entry,))
    if any(map(reader.sees_note, vault.store.catalog.others_in(""))):
        return ""
    if folder_lists.is_full_path(entry):
        return tr(
            "“{entry}” shares nothing. Name the folder from the top of the vault, such as Work/Plans.",
            entry=entry,
        )
    return tr("“{entry}” shares nothing: the vault has no notes of yours in such a folder.", entry=entry)


def configure(
    vault: OpenVault,
    caller: Caller,
    values: Mapping[str, object],
    persona_fields: Mapping[str, str] | None = None,
    *,
    seen_values: Mapping[str, object] | None = None,
    seen_fields: Mapping[str, object] | None = None,
) -> dict[str, Value]:
    """Change settings and fields of the persona, all of them or none. A value of None resets a setting.

    `seen_values` and `seen_fields` are what the person was shown. What has changed since is not overwritten.
    """
    caller.require_person()
    names = [setting_named(name).name for name in values]
    names.extend(persona_fields or ())
    with vault.store.change(marked("settings: {names}", names=", ".join(names))):
        _require_unchanged(vault, values, seen_values or {})
        if persona_fields:
            persona.write(vault.store, persona_fields, seen_fields)
        return vault.store.configure(values) if values else {}


def _require_unchanged(vault: OpenVault, values: Mapping[str, object], seen: Mapping[str, object]) -> None:
    """Refuse to replace a value that the person has not seen. Call it inside the change set."""
    shown = {setting_named(name).name: value for name, value in seen.items()}
    for name, value in values.items():
        setting = setting_named(name)
        if setting.name not in shown:
            continue
        wanted = setting.default if value is None else setting.parse(value)
        present = getattr(vault.store.settings, setting.name)
        if present not in (wanted, setting.parse(shown[setting.name])):
            raise changed_meanwhile(label_of(setting.name), {setting.name: present})
