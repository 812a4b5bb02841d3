"""Whether memory works."""

import msgspec

from vaultmem.interfaces.settings_page import setting_words
from vaultmem.interfaces.settings_page.page import Json, Page
from vaultmem.interfaces.status import describe_failure
from vaultmem.interfaces.verdict import verdict
from vaultmem.memory.caller import OWNER
from vaultmem.operations import browsing, settings, status
from vaultmem.translation import tr_stored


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
    notices = [tr_stored(each) for each in (runtime.last_error, *runtime.warnings) if each]
    found: Json = msgspec.to_builtins(report)
    return found | {
        "revision": browsing.revision_mark(page.vault, OWNER),
        "open_sessions": page.manager.open_sessions,
        "worker": runtime.learner.state,
        "last_error": runtime.last_error or report.last_failure,
        "warnings": runtime.warnings,
        "works": works,
        "sentence": setting_words.with_labels(sentence),
        "notices": [*notices, *setting_words.mistakes(page)],
        "failure": setting_words.with_labels(describe_failure(report)),
    }
