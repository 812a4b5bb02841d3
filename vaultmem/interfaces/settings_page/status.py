"""Whether memory works."""

import re

import msgspec

from vaultmem.interfaces.settings_page.page import Json, Page
from vaultmem.interfaces.status import describe_failure
from vaultmem.interfaces.verdict import verdict
from vaultmem.memory.caller import OWNER
from vaultmem.operations import browsing, settings, status
from vaultmem.translation import tr_stored

_SETTING_KEY = re.compile(r"(?<!config set )\b[a-z]+(?:_[a-z]+)+\b", re.ASCII)


def _with_labels(page: Page, text: str) -> str:
    """Name the settings in a text as the page labels them. A command to type keeps its key."""
    labels = {key: f"“{wording[0]}”" for key, wording in page.words["settings"].items()}
    return _SETTING_KEY.sub(lambda key: labels.get(key[0], key[0]), text)


def health(page: Page, _given: Json) -> Json:
    settings.require_writable(page.vault, OWNER)
    return {"ok": True, "warnings": page.manager.runtime.warnings}


def describe(page: Page, _given: Json) -> Json:
    """Give the status. `sentence`, `notices` and `failure` are in the page's language; the rest suits programs."""
    runtime = page.manager.runtime
    report = status.status(page.vault, OWNER)
    works, sentence = verdict(report)
    if runtime.last_error:  # only the running engine knows of it
        works = False
        sentence = page.words["page"]["not_recording"]
    found: Json = msgspec.to_builtins(report)
    return found | {
        "revision": browsing.revision_mark(page.vault, OWNER),
        "open_sessions": page.manager.open_sessions,
        "worker": runtime.learner.state,
        "last_error": runtime.last_error or report.last_failure,
        "warnings": runtime.warnings,
        "works": works,
        "sentence": _with_labels(page, sentence),
        "notices": [tr_stored(each) for each in (runtime.last_error, *runtime.warnings) if each],
        "failure": _with_labels(page, describe_failure(report)),
    }
