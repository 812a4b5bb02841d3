"""What was learned and dropped lately, and what the last turn was given."""

import msgspec

from vaultmem.interfaces.settings_page.memories import row
from vaultmem.interfaces.settings_page.page import Json, Page, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import browsing
from vaultmem.translation import tr_stored

LISTED = 10


class _Asked(msgspec.Struct):
    companion: bool = False


def describe(page: Page, given: Json) -> Json:
    companion = parsed(given, _Asked).companion
    learned = [
        each._asdict() | {"memory": row(each.memory), "time": each.time.isoformat()}
        for each in browsing.learned_lately(page.vault, OWNER, LISTED, companion=companion)
    ]
    dropped = [
        msgspec.to_builtins(each) | {"why": tr_stored(each.reason), "place": browsing.scope_name(each.scope)}
        for each in browsing.dropped_lately(page.vault, OWNER, LISTED, companion=companion)
    ]
    return {"learned": learned, "dropped": dropped, "turn": _last_turn(page, companion=companion)}


def _last_turn(page: Page, *, companion: bool) -> Json | None:
    """List the memories and the quotations that the last turn was given."""
    turn = page.manager.runtime.last_turn
    if not turn:
        return None
    if not browsing.is_shown(turn.scope, companion=companion):
        return {"hidden": True}
    given = browsing.among(page.vault, OWNER, turn.given, companion=companion)
    quotations = turn.quotations_to_show(page.vault)
    return {
        "time": turn.time.isoformat(),
        "place": browsing.scope_name(turn.scope),
        "matched": [row(each) for each in given if each.id in turn.matched],
        "standing": [row(each) for each in given if each.id not in turn.matched],
        "quotations": [
            each.text for each in quotations if browsing.is_shown(each.scope, companion=companion)
        ],
    }
