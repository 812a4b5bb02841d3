"""The one OpenAI-compatible endpoint that the person has named, for agents that lend us no model.

Its address and key are kept in the per-user folder, and nowhere else.
"""

import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from vaultmem.errors import InputError
from vaultmem.learning import chat_completions
from vaultmem.learning.model import NO_MODEL, Model, Reply, Request
from vaultmem.storage import files, home, state
from vaultmem.text import digest
from vaultmem.translation import marked, tr


class Endpoint(msgspec.Struct, frozen=True):
    address: str
    model: str
    key: str = ""

    def __repr__(self) -> str:
        return f"Endpoint(model={self.model!r})"  # so that no log or traceback shows the rest

    @property
    def is_on_this_machine(self) -> bool:
        host = urlsplit(self.address).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def ask(self, request: Request) -> Reply:
        """Send a request to this endpoint's model, whichever model the request names."""
        return chat_completions.ask(
            request, self.address, self.model, self.key, uses_proxy=not self.is_on_this_machine
        )


def model() -> Model | None:
    """Give the endpoint as a model, or None until the person names one."""
    return ask_the_named if named() else None


def ask_the_named(request: Request) -> Reply:
    """Look the endpoint up for each call, so that a running process follows a change or a removal."""
    endpoint = named()
    if endpoint is None:
        return Reply(ending="error", error=marked("the endpoint was removed"), failure=NO_MODEL)
    return endpoint.ask(request)


def _file() -> Path:
    return state.ENDPOINT.in_folder(home.folder())


def named() -> Endpoint | None:
    """Read the endpoint. A damaged file names none."""
    try:
        return msgspec.json.decode(files.read_or_empty(_file()).decode("utf-8-sig"), type=Endpoint)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def address_digest() -> str:
    """Give what tells the named endpoint's address from another, without showing it. Empty if none is named."""
    endpoint = named()
    return digest(endpoint.address) if endpoint else ""


def save(endpoint: Endpoint) -> None:
    """Write the endpoint to a file that only its owner can read, from its first byte on."""
    file = _file()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary = file.with_name(files.temporary_name())
    try:
        temporary.touch(mode=0o600, exist_ok=False)
        temporary.write_bytes(msgspec.json.encode(endpoint))
        files.rename(temporary, file)
    finally:
        files.remove(temporary)


def remove() -> bool:
    """Delete the address and the key. Returns whether there were any."""
    was_there = _file().exists()
    _file().unlink(missing_ok=True)
    return was_there


def parse(address: str, model_name: str, key: str) -> Endpoint:
    """Check what the person typed. No error repeats it, since a key may be in the wrong place."""
    address = address.strip().rstrip("/").removesuffix("/chat/completions")
    if not _is_plain_address(address):
        raise InputError(
            tr("The address must look like https://api.deepseek.com, with no password and no “?” in it.")
        )
    if not model_name.strip():
        raise InputError(tr("The model's name is missing."))
    key = key.strip()
    if not key.isascii() or not key.isprintable() or " " in key:
        raise InputError(tr("The key has a blank or a character that no key has. Copy it again."))
    return Endpoint(address, model_name.strip(), key)


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    has_more = "@" in parts.netloc or any(mark in address for mark in "?# ")
    return parts.scheme in ("http", "https") and has_host and address.isprintable() and not has_more
