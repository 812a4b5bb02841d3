"""Putting the shim into a DSH profile, by working on the profile's files. Neither Node nor pnpm is needed."""

import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from vaultmem import __version__
from vaultmem.errors import InputError, StorageError
from vaultmem.maintenance.doctor import Finding
from vaultmem.messages import ENGLISH, tr
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage import files, home
from vaultmem.storage.root import VaultFolder
from vaultmem.text import digest

PACKAGE = "dsh-vaultmem"
DESKTOP = "desktop"
SHIM = Path(__file__).parents[1] / "hosts/dsh/plugin"
LOCK_SECONDS = 5

# The profiles that DSH makes on first use, and the bundles that it gives each.
_STANDARD_PROFILES = {
    "acp": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-acp-app"],
    "headless": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"],
    "sdk": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app"],
    "web": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"],
}


class Binding(msgspec.Struct, frozen=True):
    """What ties one installed copy to a Python and a vault."""

    python: str
    vault: str
    home: str
    profile: str
    marks: str
    """A folder in which the shim marks each session that it serves, for catching up after a crash."""
    loaded: str
    """A file that the shim writes when the host loads it."""
    language: str = ENGLISH
    """For what is said while the vault or the engine cannot be reached."""

    def present_vault(self) -> Path:
        return home.present_place(Path(self.vault))


def read_binding(plugin: Path) -> Binding:
    return msgspec.json.decode((plugin / "binding.json").read_bytes(), type=Binding)


def dsh_home() -> Path:
    return Path(os.path.expanduser(os.environ.get("DSH_HOME", "").strip() or "~/.dsh")).absolute()


def installations(root: VaultFolder) -> dict[Path, Binding]:
    """By the profile's folder, those that serve a vault."""
    found = {}
    for folder in map(Path, home.read_config().get("profiles", ())):
        for copy in copies(folder):
            with suppress(OSError, msgspec.DecodeError):
                if (binding := read_binding(copy)).present_vault() == root.path:
                    found[folder] = binding
    return found


def profile_folder(profile: str) -> Path:
    if profile in ("", ".", "..", "node_modules") or "/" in profile or "\\" in profile:
        raise InputError(tr("“{profile}” is not a profile's name.", profile=profile))
    return dsh_home() / "profiles" / profile


def _json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def _shim_files() -> dict[str, bytes]:
    contents = {file.name: file.read_bytes() for file in SHIM.iterdir() if file.is_file()}
    manifest = json.loads(contents["package.json"]) | {"version": __version__}
    return contents | {"package.json": _json(manifest)}


def copies(folder: Path) -> tuple[Path, Path]:
    """DSH loads the first. pnpm rebuilds it from the second, and would fail later installs without that."""
    return folder / "node_modules" / PACKAGE, folder / "vendor" / PACKAGE


def install(profile: str, root: VaultFolder, language: str) -> Path:
    folder = profile_folder(profile)
    if not (folder / "package.json").exists():
        _create_profile(profile, folder)
    state = home.folder() / "plugins" / digest(str(folder))
    if folder not in installations(root):
        # Sessions that it served for another vault are not ours to record.
        shutil.rmtree(state, ignore_errors=True)
    served, loaded = state / "served", state / "loaded"
    served.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.remove(loaded)
    binding = Binding(
        sys.executable, str(root.path), str(home.folder()), profile, str(served), str(loaded), language
    )
    contents = _shim_files() | {"binding.json": _json(msgspec.to_builtins(binding))}
    with _editing_manifest(folder) as manifest:
        for copy in copies(folder):
            _replace_folder(copy, contents)
        manifest.setdefault("dependencies", {})[PACKAGE] = f"file:./vendor/{PACKAGE}"
        bundles = manifest["dsh"]["profile"]["bundles"]
        if PACKAGE not in bundles:
            bundles.append(PACKAGE)
    home.update_config(profiles=sorted({*home.read_config().get("profiles", ()), str(folder)}))
    return copies(folder)[0]


def uninstall(profile: str) -> bool:
    folder = profile_folder(profile)
    if not (folder / "package.json").exists():
        return False
    with _editing_manifest(folder) as manifest:
        bundles = manifest["dsh"]["profile"]["bundles"]
        was_there = manifest.get("dependencies", {}).pop(PACKAGE, None) is not None or PACKAGE in bundles
        bundles[:] = [bundle for bundle in bundles if bundle != PACKAGE]
    for copy in copies(folder):
        _remove_folder(copy)
    others = [known for known in home.read_config().get("profiles", ()) if known != str(folder)]
    home.update_config(profiles=others)
    return was_there


def ask_for_catch_up(store: NoteStore) -> int:
    """Mark every recorded session as the shim would, so that each profile's next start reads its log again."""
    sources = [session.text("source") for session in transcripts.sessions(store)]
    names = [quote(source.removeprefix("dsh:"), safe="") for source in sources if source.startswith("dsh:")]
    for binding in installations(store.root).values():
        for name in names:
            Path(binding.marks, name).touch()
    return len(names)


def is_current(plugin: Path) -> bool:
    """The shim is a copy, so upgrading the package leaves it behind."""
    return all(files.read_if_present(plugin / name) == content for name, content in _shim_files().items())


def problems_in(plugin: Path) -> list[str]:
    if is_current(plugin):
        return []
    command = f"vaultmem dsh install --profile {read_binding(plugin).profile}"
    return [
        tr(
            "The plugin is not that of vaultmem {version}; run `{command}`.",
            version=__version__,
            command=command,
        )
    ]


def _create_profile(profile: str, folder: Path) -> None:
    if profile == DESKTOP:
        raise InputError(
            tr(
                "There is no desktop profile in {parent}; start the DSH app once, then quit it.",
                parent=folder.parent,
            )
        )
    if profile not in _STANDARD_PROFILES:
        known = ", ".join(sorted({*_STANDARD_PROFILES, *(found.name for found in folder.parent.glob("*/"))}))
        raise InputError(
            tr(
                "DSH has no profile called “{profile}” in {parent}; it has {known}.",
                profile=profile,
                parent=folder.parent,
                known=known,
            )
        )
    manifest = {"name": f"dsh-profile-{profile}", "private": True, "dependencies": {}}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {
        "cordis.patch.yml": b"[]\n",
        "pnpm-workspace.yaml": b"packages: [.]\nnodeLinker: hoisted\nautoInstallPeers: false\n",
        "package.json": _json(manifest | {"dsh": {"profile": {"bundles": _STANDARD_PROFILES[profile]}}}),
    }.items():
        if not (folder / name).exists():
            files.replace_file(folder / name, content)


@contextmanager
def _editing_manifest(folder: Path) -> Iterator[dict[str, Any]]:
    file = folder / "package.json"
    with _holding(folder / "package.json.lock"):
        try:
            manifest = json.loads(file.read_bytes())
            if not isinstance(manifest["dsh"]["profile"]["bundles"], list):
                raise TypeError("bundles is not a list")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                tr("{file} is not JSON with a list at dsh.profile.bundles; nothing was changed.", file=file)
            ) from error
        before = _json(manifest)
        yield manifest
        if _json(manifest) != before:
            files.replace_file(file, _json(manifest))


@contextmanager
def _holding(lock: Path) -> Iterator[None]:
    """DSH's own convention: a file made exclusively, holding the writer's process id."""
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


def _replace_folder(folder: Path, contents: dict[str, bytes]) -> None:
    """Files are replaced, not written into: pnpm hard-links the two copies."""
    if folder.is_symlink():
        folder.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        files.replace_file(folder / name, content)
    for stale in folder.iterdir():
        if stale.name not in contents and stale.is_file():
            files.remove(stale)


def _remove_folder(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


def examine(root: VaultFolder) -> Iterator[Finding]:
    bound = installations(root)
    if not bound:
        text = tr("No DSH profile has the plugin for this vault: vaultmem dsh install --profile web")
        yield Finding("plugin", text, is_problem=False)
    for folder, binding in bound.items():
        again = tr("run `vaultmem dsh install --profile {name}`.", name=folder.name)
        if not _is_listed(folder):
            yield Finding(
                "plugin",
                tr(
                    "{folder} no longer lists the plugin; {again}",
                    folder=folder / "package.json",
                    again=again,
                ),
            )
        elif not Path(binding.python).exists():
            yield Finding(
                "plugin",
                tr(
                    "The plugin in {folder} needs {python}, which is gone; {again}",
                    folder=folder,
                    python=binding.python,
                    again=again,
                ),
            )
        elif not all(map(is_current, copies(folder))):
            yield Finding(
                "plugin",
                tr(
                    "The plugin in {folder} is incomplete or from another version; {again}",
                    folder=folder,
                    again=again,
                ),
            )
        elif not Path(binding.loaded).exists():
            never = tr(
                "DSH has not loaded the plugin in {folder} yet. It needs DSH 0.2.1-rc.2 or later.",
                folder=folder,
            )
            yield Finding("plugin", never, is_problem=False)


def _is_listed(folder: Path) -> bool:
    try:
        return PACKAGE in json.loads((folder / "package.json").read_bytes())["dsh"]["profile"]["bundles"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
