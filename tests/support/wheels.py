"""Wheels of vaultmem's dependencies, packed from the installed ones, so that installers need no network."""

import tomllib
import zipfile
from email import message_from_string
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.helpers import PROJECT


def _needed(requirements, extras=("",)):
    for requirement in map(Requirement, requirements or ()):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in extras):
            yield canonicalize_name(requirement.name)
            yield from _needed(distribution(requirement.name).requires, ("", *requirement.extras))


def pack_wheels(folder):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = project["project"]["dependencies"] + project["build-system"]["requires"]
    for name in set(_needed(requirements)):
        _pack(name, folder)


def _pack(name, folder):
    installed = distribution(name)
    tag = message_from_string(installed.read_text("WHEEL")).get_all("Tag")[-1]
    wheel_name = f"{name.replace('-', '_')}-{installed.version}-{tag}.whl"
    # Scripts and bytecode were made by the installer.
    kept = [file for file in installed.files if ".." not in file.parts and "__pycache__" not in file.parts]
    with zipfile.ZipFile(folder / wheel_name, "w") as wheel:
        for file in kept:
            if file.name == "RECORD":
                wheel.writestr(str(file), "".join(f"{each},{_hash(each)},\n" for each in kept))
            else:
                wheel.write(file.locate(), str(file))


def _hash(file):
    return f"{file.hash.mode}={file.hash.value}" if file.hash else ""
