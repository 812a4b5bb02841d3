"""What `doctor` says about the plugin's installations."""

import json
from collections.abc import Iterator
from pathlib import Path

from vaultmem.hosts.dsh import install
from vaultmem.maintenance.doctor import Finding
from vaultmem.storage.root import VaultFolder


def examine(root: VaultFolder) -> Iterator[Finding]:
    bound = install.installations(root)
    if not bound:
        yield Finding(
            "plugin", "No DSH profile has the plugin for this vault: vaultmem dsh install", is_problem=False
        )
    for folder, binding in bound.items():
        again = f"run `vaultmem dsh install --profile {folder.name}`."
        if not _is_listed(folder):
            yield Finding("plugin", f"{folder / 'package.json'} no longer lists the plugin; {again}")
        elif not Path(binding.python).exists():
            yield Finding("plugin", f"The plugin in {folder} needs {binding.python}, which is gone; {again}")
        elif not all(map(install.is_current, install.copies(folder))):
            yield Finding("plugin", f"The plugin in {folder} is incomplete or from another version; {again}")
        elif not Path(binding.loaded).exists():
            never = f"DSH has not loaded the plugin in {folder} yet. It needs DSH 0.2.1-rc.2 or later."
            yield Finding("plugin", never, is_problem=False)


def _is_listed(folder: Path) -> bool:
    try:
        return (
            install.PACKAGE in json.loads((folder / "package.json").read_bytes())["dsh"]["profile"]["bundles"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False
