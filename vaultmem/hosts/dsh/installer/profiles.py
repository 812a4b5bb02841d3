"""DSH's profiles, as files. Neither Node nor pnpm is needed to change one."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vaultmem.errors import InputError, StorageError
from vaultmem.naming import fields_of
from vaultmem.storage import files
from vaultmem.text import shorten
from vaultmem.translation import sentences, tr

DESKTOP = "desktop"
WEB = "web"
LOCK_SECONDS = 5

# The profiles that DSH makes on first use, and the bundles that it gives each.
_STANDARD_PROFILES = {
    "acp": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-acp-app"],
    "headless": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"],
    "sdk": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app"],
    "web": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"],
}


def dsh_home() -> Path:
    chosen = os.environ.get("DSH_HOME", "").strip() or "~/.dsh"
    return Path(os.path.expanduser(chosen)).absolute()


def existing() -> list[str]:
    """List the names of the profiles that DSH has."""
    return sorted(manifest.parent.name for manifest in dsh_home().glob("profiles/*/package.json"))


def profile_folder(profile: str) -> Path:
    if profile in ("", ".", "..", "node_modules") or "/" in profile or "\\" in profile:
        raise InputError(tr("“{profile}” is not a profile's name.", profile=profile))
    return dsh_home() / "profiles" / profile


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def create(profile: str, folder: Path) -> None:
    """Make one of the standard profiles, as DSH would on first use."""
    if profile == DESKTOP:
        raise InputError(
            tr(
                "There is no desktop profile in {parent}; start the DSH app once, then quit it.",
                parent=folder.parent,
            )
        )
    if profile not in _STANDARD_PROFILES:
        present = [found.name for found in folder.parent.glob("*/")]
        known = ", ".join(sorted({*_STANDARD_PROFILES, *present}))
        raise InputError(
            tr(
                "DSH has no profile called “{profile}” in {parent}; it has {known}.",
                profile=profile,
                parent=folder.parent,
                known=known,
            )
        )
    manifest = {
        "name": f"dsh-profile-{profile}",
        "private": True,
        "dependencies": {},
        "dsh": {"profile": {"bundles": _STANDARD_PROFILES[profile]}},
    }
    contents = {
        "cordis.patch.yml": b"[]\n",
        "pnpm-workspace.yaml": b"packages: [.]\nnodeLinker: hoisted\nautoInstallPeers: false\n",
        "package.json": json_bytes(manifest),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        if not (folder / name).exists():
            files.replace_file(folder / name, content)


def _read_manifest(file: Path) -> dict[str, Any]:
    """Read a profile's package.json. If a later DSH lists its plugins elsewhere, say what is there instead."""
    refusal = tr("{file} is not JSON with a list at dsh.profile.bundles; nothing was changed.", file=file)
    try:
        manifest = json.loads(file.read_bytes())
    except ValueError as error:
        raise InputError(refusal) from error
    found = manifest
    place = file.name
    for key in ("dsh", "profile", "bundles"):
        if not isinstance(found, dict) or key not in found:
            break
        found = found[key]
        place = key
    if place == "bundles" and isinstance(found, list):
        return dict(manifest)
    holds = tr(
        "“{place}” holds {found}. If you have just updated DSH, update vaultmem too.",
        place=place,
        found=fields_of(found) or shorten(json.dumps(found, ensure_ascii=False), 60),
    )
    raise InputError(sentences([refusal, holds]))


@contextmanager
def editing_manifest(folder: Path) -> Iterator[dict[str, Any]]:
    """Give a profile's package.json to be changed, under DSH's lock, and write it if it was."""
    file = folder / "package.json"
    with _holding(folder / "package.json.lock"):
        manifest = _read_manifest(file)
        before = json_bytes(manifest)
        yield manifest
        if json_bytes(manifest) != before:
            files.replace_file(file, json_bytes(manifest))


@contextmanager
def _holding(lock: Path) -> Iterator[None]:
    """Hold a lock in DSH's own way: a file made exclusively, with the writer's process id in it."""
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            files.write_new(lock, f"{os.getpid()}\n".encode())
            break
        except FileExistsError as error:
            if time.monotonic() > deadline:
                raise StorageError(
                    tr("DSH is changing this profile; if it is not running, delete {lock}.", lock=lock)
                ) from error
            time.sleep(0.1)
    try:
        yield
    finally:
        files.remove(lock)


def lists(folder: Path, bundle: str) -> bool:
    """Tell whether a profile loads a bundle."""
    try:
        return bundle in json.loads((folder / "package.json").read_bytes())["dsh"]["profile"]["bundles"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
