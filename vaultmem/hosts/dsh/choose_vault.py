"""The settings page's last step of setting up a package, before there is an engine to ask.

`python -m vaultmem.hosts.dsh.choose_vault` reads one JSON request, and prints one JSON answer. A request with no
vault is answered with what there is to choose from.
"""

import json
import sys

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.interfaces.settings_page.page import Json, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import importing, installing, settings
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import CHINESE, ENGLISH, speaking, tr


class Request(msgspec.Struct):
    profile: str
    language: str
    vault: str | None = None
    imports: list[str] = []
    """The paths of the offered sources that were ticked."""


def offer() -> Json:
    suggested = settings.suggested_vault()
    return {
        "vaults": [str(path) for path in dict.fromkeys([suggested, *settings.known_vaults()])],
        "sources": [
            {"plugin": source.plugin, "path": str(source.path), "importable": source.can_be_imported}
            for source in importing.find_other_plugins(OWNER)
        ],
    }


def choose(request: Request) -> Json:
    path = settings.full_path(request.vault or "")
    if not path.exists():
        settings.create_folder(OWNER, path)
    with OpenVault(path) as vault:
        done = settings.init(vault, OWNER, request.language)
        remarks = [
            _import(vault, source)
            for source in importing.find_other_plugins(OWNER)
            if source.can_be_imported and str(source.path) in request.imports
        ]
        installing.install_plugin(vault, OWNER, request.profile)
    if not done.is_known_to_obsidian:
        remarks.append(
            tr("In Obsidian, choose “Open folder as vault” and pick {path}, so that links open.", path=path)
        )
    return {"remarks": remarks}


def _import(vault: OpenVault, source: importing.Source) -> str:
    try:
        importing.import_other_plugin(vault, OWNER, source)
    except VaultmemError as error:
        return tr("{plugin}'s data was not imported. {cause}", plugin=source.plugin, cause=error)
    return tr("{plugin}'s data was imported.", plugin=source.plugin)


def main() -> None:
    given = json.load(sys.stdin.buffer)
    language = CHINESE if given.get("language") == CHINESE else ENGLISH
    with speaking(language):
        try:
            request = parsed(given | {"language": language}, Request)
            answer = offer() if request.vault is None else choose(request)
        except (VaultmemError, OSError) as error:
            answer = {"error": str(error)}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
