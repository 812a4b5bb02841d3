"""Our own reasons for a memory's status: written in the vault's language, and English to the code."""

from functools import cache, lru_cache

from vaultmem.translation import catalog, marked, recognise, speaking, tr_stored

CORRECTED = marked("corrected")
UPDATED = marked("updated")
FINISHED = marked("finished")

# Notes are recognised by the Chinese of these, so a released one is never reworded.
OURS = (
    CORRECTED,
    UPDATED,
    FINISHED,
    "the correction was undone",
    "called off, or over",
    "in a companion session",
    "its last day has passed",
    "faded over {count} sessions without a mention",
    "the weakest past the cap of {cap} ({group})",
    "an unkept promise after {days} days",
    "a dropped topic that has not come up again",
    "the oldest of more than {limit} dropped topics",
    "the user came back to it",
    "the model named the subject",
    "it was no dropped topic",
    "it was despair, and no dropped topic",
    "another memory says the same",
    "overtaken by a later memory",
    "shared with work sessions",
    "changed in the team file",
    "removed from the team file",
)


def as_written(reason: str, language: str) -> str:
    """Give a reason as a note is to hold it. One in the person's or the model's words stays as it is."""
    ours = recognise(reason, OURS)
    if ours is None:
        return reason
    with speaking(language):
        return str(tr_stored(ours))


@lru_cache(maxsize=1024)
def as_read(written: str) -> str:
    """Give the English of one of our reasons, whichever language the note has it in."""
    if written.isascii():
        return written
    found = recognise(written, _by_chinese())
    if found is None:
        return written
    values = {name: _english_terms().get(value, value) for name, value in found.values.items()}
    return _by_chinese()[found.template].format(**values)


@cache
def _by_chinese() -> dict[str, str]:
    return {catalog()["stored"][template]: template for template in OURS}


@cache
def _english_terms() -> dict[str, str]:
    """Give the English of each Chinese term. Of two with one translation, the first counts."""
    terms = reversed(catalog("terms").items())
    return {chinese: english for english, chinese in terms if isinstance(chinese, str)}
