"""Wheels of vaultmem's dependencies, packed from the installed ones, so that installers need no network."""

import tomllib
import zipfile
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
    for name in set(_needed([*project["project"]["dependencies"], *project["build-system"]["requires"]])):
        installed = distribution(name)
        tag = [line for line in installed.read_text("WHEEL").splitlines() if line.startswith("Tag: ")][-1][5:]
        kept = [file for file in installed.files if not {"..", "__pycache__"} & set(file.parts)]
        with zipfile.ZipFile(
            folder / f"{name.replace('-', '_')}-{installed.version}-{tag}.whl", "w"
        ) as wheel:
            for file in kept:
                if file.name == "RECORD":
                    wheel.writestr(str(file), "".join(f"{each},{_hash(each)},\n" for each in kept))
                else:
                    wheel.write(file.locate(), str(file))


def _hash(file):
    return f"{file.hash.mode}={file.hash.value}" if file.hash else ""
