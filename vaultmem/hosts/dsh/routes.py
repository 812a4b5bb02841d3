"""The settings page's routes, under `/api/vaultmem/`. The host checks login and origin before they are reached."""

import json
from collections.abc import Callable

from vaultmem.errors import InputError, NotFoundError, StaleSaveError, VaultmemError
from vaultmem.interfaces import unexpected
from vaultmem.interfaces.settings_page import forgetting, form, memories, recent, status, subjects
from vaultmem.interfaces.settings_page.page import Json, Page
from vaultmem.operations.companion import MAX_CARD_CHARACTERS
from vaultmem.session.manager import SessionManager
from vaultmem.translation import ENGLISH, LANGUAGES, speaking, tr

MAX_BODY_CHARACTERS = 200_000
ROUTES: dict[str, dict[str, Callable[[Page, Json], Json]]] = {
    "health": {"GET": status.health},
    "status": {"GET": status.describe},
    "settings": {"GET": form.describe, "POST": form.save},
    "card": {"POST": form.split_card},
    "move": {"POST": form.move},
    "memories": {"GET": memories.browse},
    "subjects": {"GET": subjects.describe},
    "revise": {"POST": memories.revise},
    "undo": {"POST": memories.undo},
    "forget": {"POST": forgetting.forget},
    "recent": {"GET": recent.describe},
}


def answer(
    open_manager: Callable[[], SessionManager], route: str, method: str, query: Json, body: str
) -> Json:
    """Serve one request of the page, and give the HTTP status and the body."""
    language = query["language"] if query.get("language") in LANGUAGES else ENGLISH
    with speaking(language):
        try:
            limit = MAX_CARD_CHARACTERS if route == "card" else MAX_BODY_CHARACTERS
            given = _object_in(body, limit) if method == "POST" else query
            with unexpected.in_plain_words(route):
                result = ROUTES[route][method](Page(open_manager(), language), given)
        except StaleSaveError as error:
            return {"status": 409, "body": {"ok": False, "error": str(error), "now": error.now}}
        except VaultmemError as error:
            return {"status": _status_for(error), "body": {"ok": False, "error": str(error)}}
    return {"status": 400 if "errors" in result else 200, "body": result}


def _status_for(error: VaultmemError) -> int:
    if isinstance(error, InputError):
        return 400
    if isinstance(error, NotFoundError):
        return 404
    return 503


def _object_in(body: str, limit: int) -> Json:
    """Parse a request's body, which must be a JSON object of at most `limit` characters."""
    try:
        given = json.loads(body) if len(body) <= limit else None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError(tr("The request must be a JSON object of at most {most:,} characters.", most=limit))
    return given
