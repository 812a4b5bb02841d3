"""Putting the plugin into a DSH profile, and keeping it current.

A profile has it in one of two forms. A *copy* is the shim alone, put there by us, with its binding beside it.
A *package* is this whole repository, put there by `dsh plugin add`. Its engine and binding are in the profile's
`vaultmem` folder, since pnpm replaces the package at each upgrade.
"""

import json
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import msgspec

from vaultmem import __version__
from vaultmem.errors import StorageError
from vaultmem.hosts.dsh.installer import profiles
from vaultmem.maintenance.doctor import Finding
from vaultmem.hosts.dsh.installer.profiles import json_bytes, profile_folder
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage import files, home
from vaultmem.storage.processes import NO_WINDOW
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.state import PLUGINS
from vaultmem.text import digest
from vaultmem.translation import ENGLISH, tr

PACKAGE = "dsh-vaultmem"
SHIM = Path(__file__).parents[1] / "hosts/dsh/plugin"
BINDING = "binding.json"
ANSWER_SECONDS = 120  # a virus scanner may first read every library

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
    """For what is said while the vault or the engine cannot be reached."""
    shim: str = ""
    """Where this Python has the shim's files, so that a copy can see that it is outdated."""

    def present_vault(self) -> Path:
        return home.present_place(Path(self.vault))


def read_binding(plugin: Path) -> Binding:
    return msgspec.json.decode((plugin / BINDING).read_bytes(), type=Binding)


def copies(folder: Path) -> tuple[Path, Path]:
    """DSH loads the first. pnpm rebuilds it from the second, and would fail later installs without that."""
    return folder / "node_modules" / PACKAGE, folder / "vendor" / PACKAGE


def _has_package(folder: Path) -> bool:
    return (copies(folder)[0] / "pyproject.toml").exists()


def _package_state(folder: Path) -> Path:
    return folder / "vaultmem"


def _binding_folders(folder: Path) -> tuple[Path, ...]:
    return (_package_state(folder),) if _has_package(folder) else copies(folder)


def binding_of(folder: Path) -> Binding | None:
    for place in _binding_folders(folder):
        with suppress(OSError, msgspec.DecodeError):
            return read_binding(place)
    return None


def installations(root: VaultFolder) -> dict[Path, Binding]:
    """By the profile's folder, those that serve a vault."""
    known = map(Path, home.read_config().get("profiles", ()))
    bindings = {folder: binding_of(folder) for folder in known}
    return {folder: each for folder, each in bindings.items() if each and each.present_vault() == root.path}


def _shim_files() -> dict[str, bytes]:
    contents = {file.name: file.read_bytes() for file in SHIM.iterdir() if file.is_file()}
    manifest = json.loads(contents["package.json"]) | {"version": __version__}
    return contents | {"package.json": json_bytes(manifest)}


def install(profile: str, root: VaultFolder, language: str) -> Path:
    """A package's own engine only binds it. Any other Python brings a copy, so that shim and engine match."""
    folder = profile_folder(profile)
    if not (folder / "package.json").exists():
        profiles.create(profile, folder)
    binding = _new_binding(folder, root, language)
    if _has_package(folder) and Path(sys.prefix).resolve().parent == _package_state(folder).resolve():
        files.replace_file(_package_state(folder) / BINDING, json_bytes(msgspec.to_builtins(binding)))
    else:
        with profiles.editing_manifest(folder) as manifest:
            for copy in copies(folder):
                _write_copy(copy, binding)
            manifest.setdefault("dependencies", {})[PACKAGE] = f"file:./vendor/{PACKAGE}"
            bundles = manifest["dsh"]["profile"]["bundles"]
            if PACKAGE not in bundles:
                bundles.append(PACKAGE)
        _remove(
            _package_state(folder) / BINDING
        )  # else a package that is added later would serve the old vault
    home.update_config(profiles=sorted({*home.read_config().get("profiles", ()), str(folder)}))
    return copies(folder)[0]


def _new_binding(folder: Path, root: VaultFolder, language: str) -> Binding:
    state = PLUGINS.in_folder(home.folder()) / digest(str(folder))
    if folder not in installations(root):
        # Sessions that it served for another vault are not ours to record.
        shutil.rmtree(state, ignore_errors=True)
    served, loaded = state / "served", state / "loaded"
    served.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.remove(loaded)
    return Binding(
        python=sys.executable,
        vault=str(root.path),
        home=str(home.folder()),
        profile=folder.name,
        marks=str(served),
        loaded=str(loaded),
        language=language,
        shim=str(SHIM),
    )


def uninstall(profile: str) -> bool:
    folder = profile_folder(profile)
    if not (folder / "package.json").exists():
        return False
    with profiles.editing_manifest(folder) as manifest:
        bundles = manifest["dsh"]["profile"]["bundles"]
        was_there = manifest.get("dependencies", {}).pop(PACKAGE, None) is not None or PACKAGE in bundles
        bundles[:] = [bundle for bundle in bundles if bundle != PACKAGE]
    for copy in copies(folder):
        _remove(copy)
    _remove(_package_state(folder) / BINDING)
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


def is_current(copy: Path) -> bool:
    return all(files.read_if_present(copy / name) == content for name, content in _shim_files().items())


def needs_refresh(plugin: Path) -> bool:
    """Upgrading vaultmem leaves a copy behind. `plugin` is the folder of a binding."""
    is_copy = (plugin / "package.json").exists()
    return is_copy and not (is_current(plugin) and read_binding(plugin).shim == str(SHIM))


def refresh(copy: Path, language: str) -> None:
    binding = msgspec.structs.replace(read_binding(copy), shim=str(SHIM), language=language)
    # The one that DSH loads is last, since it alone is checked at the next start.
    for each in (*(other for other in copies(copy.parents[1]) if other != copy and other.exists()), copy):
        _write_copy(each, binding)


def _write_copy(folder: Path, binding: Binding) -> None:
    """Files are replaced, not written into: pnpm hard-links the two copies."""
    contents = _shim_files() | {BINDING: json_bytes(msgspec.to_builtins(binding))}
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
    """`dsh plugin add` links to a folder that it is given. Only the link goes, be it a Windows junction."""
    if path.resolve() != path.parent.resolve() / path.name or path.is_file():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)


def check_engine(profile: str) -> None:
    """Start the engine as the shim does, and ask it one thing."""
    plugin = _binding_folders(profile_folder(profile))[0]
    python = read_binding(plugin).python
    command, pipe = (
        [python, "-P", "-X", "utf8", "-m", "vaultmem.hosts.dsh.server", str(plugin)],
        subprocess.PIPE,
    )
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0, creationflags=NO_WINDOW
    ) as engine:
        assert engine.stdin and engine.stdout
        (deadline := threading.Timer(ANSWER_SECONDS, engine.kill)).start()
        try:
            engine.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "check"}\n')
            cause = _failure_in(engine.stdout)
        finally:
            deadline.cancel()
    if cause is not None:
        raise StorageError(tr("The engine did not answer: {cause}", cause=cause or engine.returncode))


def _failure_in(output: IO[bytes]) -> str | None:
    """The error in the engine's answer, or the last thing that it printed if it gave none."""
    line = ""
    for line in (each.decode(errors="replace").strip() for each in output):
        if line.startswith('{"jsonrpc"'):
            error = json.loads(line).get("error")
            return str(error["message"]) if error else None
    return line


def examine(root: VaultFolder) -> Iterator[Finding]:
    bound = installations(root)
    if not bound:
        text = tr("No DSH profile has the plugin for this vault; run `vaultmem setup`.")
        yield Finding("plugin", text, is_problem=False)
    for folder, binding in bound.items():
        if problem := _problem_in(folder, binding):
            yield Finding("plugin", problem)
        elif not Path(binding.loaded).exists():
            never = tr(
                "DSH has not loaded the plugin in {folder} yet. Restart DSH. "
                "It was tried with DSH 0.2.1-rc.2, and needs at least that.",
                folder=folder,
            )
            yield Finding("plugin", never, is_problem=False)


def _problem_in(folder: Path, binding: Binding) -> str:
    again = tr("run `vaultmem dsh install --profile {name}`.", name=folder.name)
    if not profiles.lists(folder, PACKAGE):
        return tr("{folder} no longer lists the plugin; {again}", folder=folder / "package.json", again=again)
    if not Path(binding.python).exists():
        return tr(
            "The plugin in {folder} needs {python}, which is gone; {again}",
            folder=folder,
            python=binding.python,
            again=again,
        )
    if not _has_package(folder) and not all(map(is_current, copies(folder))):
        return tr(
            "The plugin in {folder} is incomplete or from another version. Restart DSH, or {again}",
            folder=folder,
            again=again,
        )
    return ""
