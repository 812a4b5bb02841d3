"""The settings page's last step of setting up a package, before there is an engine to ask.

`python -m vaultmem.hosts.dsh.choose_vault` reads one JSON request, and prints one JSON answer. A request with no
vault is answered with what there is to choose from.
"""

import json
import sys

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.hosts.dsh.installer import agent
from vaultmem.interfaces import unexpected
from vaultmem.interfaces.settings_page.page import Json, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import importing, settings
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import CHINESE, ENGLISH, speaking, tr


class Request(msgspec.Struct):
    profile: str
    language: str
    vault: str | None = None
    imports: list[str] = []
    """The paths of the offered sources that were ticked."""


def offer() -> Json:
    """List the vaults to choose from, and the other plugins whose data was found."""
    vaults = dict.fromkeys([settings.suggested_vault(), *settings.known_vaults()])
    sources = [
        {"plugin": source.plugin, "path": str(source.path), "importable": source.can_be_imported}
        for source in importing.find_other_plugins(OWNER)
    ]
    return {"vaults": [str(path) for path in vaults], "sources": sources}


def choose(request: Request) -> Json:
    """Set the chosen vault up, import what was ticked, and bind the plugin to it."""
    path = settings.full_path(request.vault or "")
    if not path.exists():
        settings.create_folder(OWNER, path)
    with OpenVault(path) as vault:
        done = settings.init(vault, OWNER, request.language)
        remarks = []
        for source in importing.find_other_plugins(OWNER):
            if source.can_be_imported and str(source.path) in request.imports:
                remarks.append(_import(vault, source))
        agent.install_in(vault, request.profile)
    if not done.is_known_to_obsidian:
        remarks.append(
            tr("In Obsidian, choose “Open folder as vault” and pick {path}, so that links open.", path=path)
        )
    return {"remarks": remarks}


def _import(vault: OpenVault, source: importing.Source) -> str:
    """Import another plugin's data, and say how that went."""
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
            with unexpected.in_plain_words("choosing a vault"):
                answer = offer() if request.vault is None else choose(request)
        except VaultmemError as error:
            answer = {"error": str(error)}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
