"""The people and topics, and all that is known of one."""

import msgspec

from vaultmem.interfaces.settings_page.memories import editable_rows
from vaultmem.interfaces.settings_page.page import Json, Page, parsed
from vaultmem.memory.caller import OWNER
from vaultmem.operations import browsing


class _Asked(msgspec.Struct):
    name: str = ""
    companion: bool = False


def describe(page: Page, given: Json) -> Json:
    """List the subjects. With a `name`, give that subject and its memories instead."""
    asked = parsed(given, _Asked)
    if not asked.name:
        found = browsing.list_subjects(page.vault, OWNER, companion=asked.companion)
        return {"subjects": msgspec.to_builtins(found)}
    known = browsing.read_subject(page.vault, OWNER, asked.name, companion=asked.companion)
    return {
        "subject": msgspec.to_builtins(known.subject),
        "holding": editable_rows(page, known.holding),
        "timeline": editable_rows(page, known.timeline),
    }
