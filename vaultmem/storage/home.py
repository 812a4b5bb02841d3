"""What is kept per user, outside every vault."""

import json
import os
from pathlib import Path
from typing import Any

from vaultmem.errors import InputError
from vaultmem.storage import files, state
from vaultmem.text import digest
from vaultmem.translation import tr
from vaultmem.typed_paths import expanded


def folder() -> Path:
    """Give the per-user folder: `$VAULTMEM_HOME`, or else the system's place for state."""
    if chosen := os.environ.get("VAULTMEM_HOME"):
        return Path(expanded(chosen)).absolute()
    from platformdirs import user_state_path

    return user_state_path("vaultmem", appauthor=False)


def read_state(file: Path) -> dict[str, Any]:
    """Read a JSON object that can be thrown away. A missing or damaged file reads as empty."""
    try:
        content = json.loads(files.read_or_empty(file))
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def write_state(file: Path, content: dict[str, Any]) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.replace_file(file, json.dumps(content, indent=1).encode())


def read_config() -> dict[str, Any]:
    return read_state(state.CONFIG.in_folder(folder()))


def update_config(**values: object) -> None:
    write_state(state.CONFIG.in_folder(folder()), read_config() | values)


def _moves_except_from(vault: Path) -> dict[str, str]:
    return {old: new for old, new in read_config().get("moved", {}).items() if old != str(vault)}


def note_move(old: Path, new: Path) -> None:
    """Record that a vault has moved. This one write switches the command line and every plugin."""
    changes: dict[str, object] = {"moved": _moves_except_from(new) | {str(old): str(new)}}
    was_default = read_config().get("vault", str(old)) == str(old)
    if was_default:
        changes["vault"] = str(new)
    update_config(**changes)


def cancel_move(vault: Path) -> None:
    """Let a vault be written again whose memory once moved away."""
    update_config(moved=_moves_except_from(vault))


def choose_as_default(vault: Path, name: str) -> None:
    names = read_config().get("names", {}) | {str(vault): name}
    update_config(vault=str(vault), names=names)


def machine() -> str:
    """Give the name of this per-user folder. It is derived, so that it survives the loss of that folder."""
    if known := read_config().get("machine"):
        return str(known)
    import platform
    import uuid

    name = "m" + digest(platform.node(), str(uuid.getnode()), str(folder()))
    update_config(machine=name)
    return name


def present_place(vault: Path) -> Path:
    """Follow a vault's moves to where it is now."""
    moved = dict(read_config().get("moved", {}))
    place = str(vault)
    while place in moved:
        place = moved.pop(place)
    return Path(place)


def earlier_places(vault: Path) -> list[Path]:
    """List the places from which a vault has moved here."""
    return [Path(old) for old in read_config().get("moved", {}) if present_place(Path(old)) == vault]


def configured_vault(given: str | os.PathLike[str] | None = None) -> Path | None:
    """Give the vault that was named, else `$VAULTMEM_VAULT`, else the one that `init` last set up."""
    chosen = given or os.environ.get("VAULTMEM_VAULT") or read_config().get("vault")
    return Path(chosen) if chosen else None


def choose_vault(given: str | os.PathLike[str] | None = None) -> Path:
    """Give the configured vault, or say how to set one up."""
    if vault := configured_vault(given):
        return vault
    raise InputError(
        tr("No vault is set up yet; run `vaultmem setup` or `vaultmem init`, or name one with --vault.")
    )
