"""The settings page's routes, under `/api/vaultmem/`. The host checks login and origin before they are reached."""

import json
from collections.abc import Callable
from typing import Any

from vaultmem.errors import InputError, VaultmemError
from vaultmem.interfaces.settings_page import SettingsPage
from vaultmem.session.manager import SessionManager

Json = dict[str, Any]

MAX_BODY_CHARACTERS = 200_000
ROUTES: dict[str, dict[str, Callable[[SettingsPage, Json], Json]]] = {
    "health": {"GET": SettingsPage.health},
    "status": {"GET": SettingsPage.status},
    "settings": {"GET": SettingsPage.form, "POST": SettingsPage.save},
    "card": {"POST": SettingsPage.split_card},
    "move": {"POST": SettingsPage.move},
    "memories": {"GET": SettingsPage.memories},
}


def answer(
    open_manager: Callable[[], SessionManager], route: str, method: str, query: Json, body: str
) -> Json:
    try:
        given = _object_in(body) if method == "POST" else query
        result = ROUTES[route][method](SettingsPage(open_manager(), query.get("language", "")), given)
    except VaultmemError as error:
        status = 400 if isinstance(error, InputError) else 503
        return {"status": status, "body": {"ok": False, "error": str(error)}}
    return {"status": 400 if "errors" in result else 200, "body": result}


def _object_in(body: str) -> Json:
    try:
        given = json.loads(body) if len(body) <= MAX_BODY_CHARACTERS else None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError(f"The request must be a JSON object of at most {MAX_BODY_CHARACTERS:,} characters.")
    return given
