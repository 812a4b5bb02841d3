"""What every request of the page has: the vault, and wording in the page's language."""

from typing import Any, TypeVar

import msgspec

from vaultmem.errors import InputError
from vaultmem.operations import settings
from vaultmem.session.manager import SessionManager
from vaultmem.translation import tr

Json = dict[str, Any]
Shape = TypeVar("Shape")


class Page:
    def __init__(self, manager: SessionManager, language: str) -> None:
        self.manager = manager
        self.vault = manager.runtime.vault
        self.language = language
        self.words = settings.wording_in(language, "page")


def parsed(given: Json, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(tr("The request was not understood: {problem}.", problem=error)) from error
