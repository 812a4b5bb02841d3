"""Putting the plugin into a DSH profile, and keeping it current.

A profile has it in one of two forms. A *copy* is the shim alone, put there by us, with its binding beside it.
A *package* is this whole repository, put there by `dsh plugin add`. Its engine and binding are in the profile's
`vaultmem` folder, since pnpm replaces the package at each upgrade.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from vaultmem import __version__
from vaultmem.hosts.dsh.installer import profiles
from vaultmem.hosts.dsh.installer.profiles import json_bytes, profile_folder
from vaultmem.storage import files, home
from vaultmem.storage.state import PLUGINS
from vaultmem.text import digest
from vaultmem.translation import ENGLISH

PACKAGE = "dsh-vaultmem"
SHIM = Path(__file__).parents[1] / "plugin"
BINDING = "binding.json"

# With these in place, a copy finishes an interrupted update by itself.
_WRITTEN_FIRST = ("python.js", "refresh.js", BINDING, "index.js")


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
    """The language of what is said while the vault or the engine cannot be reached."""
    shim: str = ""
    """Where this Python has the shim's files, so that a copy can see that it is outdated."""

    def present_vault(self) -> Path:
        """Give the vault that it serves now, which is another one after a move."""
        return home.present_place(Path(self.vault))

    def as_json(self) -> bytes:
        return json_bytes(msgspec.to_builtins(self))


def read_binding(plugin: Path) -> Binding:
    return msgspec.json.decode((plugin / BINDING).read_bytes(), type=Binding)


def copies(folder: Path) -> tuple[Path, Path]:
    """Give the folders of a profile's two copies.

    DSH loads the first. pnpm rebuilds it from the second, and would fail later installs without that.
    """
    return folder / "node_modules" / PACKAGE, folder / "vendor" / PACKAGE


def has_package(folder: Path) -> bool:
    """Tell whether a profile has the plugin as a package."""
    return (copies(folder)[0] / "pyproject.toml").exists()


def _package_state(folder: Path) -> Path:
    """Give the folder of a package's engine and binding."""
    return folder / "vaultmem"


def binding_folders(folder: Path) -> tuple[Path, ...]:
    """List the folders in which a profile's binding is kept."""
    return (_package_state(folder),) if has_package(folder) else copies(folder)


def binding_of(folder: Path) -> Binding | None:
    """Read a profile's binding, if it has one that can be read."""
    for place in binding_folders(folder):
        with suppress(OSError, msgspec.DecodeError):
            return read_binding(place)
    return None


def installations(vault: Path) -> dict[Path, Binding]:
    """List the bindings that serve a vault, by their profile's folder."""
    found = {}
    for known in _known_profiles():
        binding = binding_of(Path(known))
        if binding and binding.present_vault() == vault:
            found[Path(known)] = binding
    return found


def _known_profiles() -> list[str]:
    """List the folders of the profiles in which the plugin was installed."""
    return list(home.read_config().get("profiles", ()))


def _shim_files() -> dict[str, bytes]:
    """Give the files of a copy by name, except its binding."""
    contents = {file.name: file.read_bytes() for file in SHIM.iterdir() if file.is_file()}
    manifest = json.loads(contents["package.json"]) | {"version": __version__}
    return contents | {"package.json": json_bytes(manifest)}


def install(profile: str, vault: Path, language: str) -> Path:
    """Install the plugin in a profile, and give the folder from which DSH loads it.

    A package's own engine only binds the package. Any other Python brings a copy, so that shim and engine match.
    """
    folder = profile_folder(profile)
    if not (folder / "package.json").exists():
        profiles.create(profile, folder)
    binding = _new_binding(folder, vault, language)
    if _is_engine_of_package(folder):
        files.replace_file(_package_state(folder) / BINDING, binding.as_json())
    else:
        _install_copy(folder, binding)
    home.update_config(profiles=sorted({*_known_profiles(), str(folder)}))
    return copies(folder)[0]


def _is_engine_of_package(folder: Path) -> bool:
    """Tell whether this Python is the one that a profile's package set up for itself."""
    return has_package(folder) and Path(sys.prefix).resolve().parent == _package_state(folder).resolve()


def _install_copy(folder: Path, binding: Binding) -> None:
    with profiles.editing_manifest(folder) as manifest:
        for copy in copies(folder):
            _write_copy(copy, binding)
        dependencies = manifest.setdefault("dependencies", {})
        dependencies[PACKAGE] = f"file:./vendor/{PACKAGE}"
        bundles = manifest["dsh"]["profile"]["bundles"]
        if PACKAGE not in bundles:
            bundles.append(PACKAGE)
    # A package that is added later would otherwise serve the old vault.
    _remove(_package_state(folder) / BINDING)


def _new_binding(folder: Path, vault: Path, language: str) -> Binding:
    state = PLUGINS.in_folder(home.folder()) / digest(str(folder))
    if folder not in installations(vault):
        # Sessions that it served for another vault are not ours to record.
        shutil.rmtree(state, ignore_errors=True)
    served = state / "served"
    loaded = state / "loaded"
    served.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.remove(loaded)
    return Binding(
        python=sys.executable,
        vault=str(vault),
        home=str(home.folder()),
        profile=folder.name,
        marks=str(served),
        loaded=str(loaded),
        language=language,
        shim=str(SHIM),
    )


def uninstall(profile: str) -> bool:
    """Take the plugin out of a profile, and tell whether it was there."""
    folder = profile_folder(profile)
    if not (folder / "package.json").exists():
        return False
    with profiles.editing_manifest(folder) as manifest:
        bundles = manifest["dsh"]["profile"]["bundles"]
        dependency = manifest.get("dependencies", {}).pop(PACKAGE, None)
        was_there = dependency is not None or PACKAGE in bundles
        bundles[:] = [bundle for bundle in bundles if bundle != PACKAGE]
    for copy in copies(folder):
        _remove(copy)
    _remove(_package_state(folder) / BINDING)
    others = [known for known in _known_profiles() if known != str(folder)]
    home.update_config(profiles=others)
    return was_there


def is_current(copy: Path) -> bool:
    """Tell whether a copy has this version's files."""
    return all(files.read_if_present(copy / name) == content for name, content in _shim_files().items())


def needs_refresh(plugin: Path) -> bool:
    """Tell whether a binding's folder is a copy that an upgrade of vaultmem has left behind."""
    is_copy = (plugin / "package.json").exists()
    return is_copy and not (is_current(plugin) and read_binding(plugin).shim == str(SHIM))


def refresh(copy: Path, language: str) -> None:
    """Bring a profile's copies up to this version."""
    binding = msgspec.structs.replace(read_binding(copy), shim=str(SHIM), language=language)
    # The one that DSH loads is last, since it alone is checked at the next start.
    for other in copies(copy.parents[1]):
        if other != copy and other.exists():
            _write_copy(other, binding)
    _write_copy(copy, binding)


def _write_copy(folder: Path, binding: Binding) -> None:
    """Write the shim and its binding. Files are replaced, not written into: pnpm hard-links the copies."""
    contents = _shim_files() | {BINDING: binding.as_json()}
    if folder.is_symlink() or (folder / "pyproject.toml").exists():
        _remove(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name in dict.fromkeys((*_WRITTEN_FIRST, *contents)):
        if files.read_if_present(folder / name) != contents[name]:
            files.replace_file(folder / name, contents[name])
    for stale in folder.iterdir():
        if stale.name not in contents and stale.is_file() and not stale.name.startswith("."):
            files.remove(stale)


def _remove(path: Path) -> None:
    """Remove a file or a folder. Of a link or a Windows junction, as `dsh plugin add` makes, only the link goes."""
    is_link = path.resolve() != path.parent.resolve() / path.name
    if is_link or path.is_file():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)
