"""The causes of change sets that code decides by. A cause's code is the template that `marked` was given."""

from vaultmem.translation import Marked, marked, recognise

SETUP = "init"
RECORDING = "record"

PAGES = "pages"
KEYWORDS = "keywords"
FADING = "fading"
TIDYING_MARKS = marked("note what tidying has reviewed")
TO_DOS = marked("keep unfinished work as to-dos")
UPKEEP = (PAGES, KEYWORDS, FADING, TIDYING_MARKS, TO_DOS)
"""What vaultmem does to a note by itself. It is nobody's edit, so it does not stand in the way of an undo."""

LEARNING = (marked("learn from {id}"), marked("consolidate {id}"))
TIDYING = marked("tidy a subject")

UNDO = marked("undo {number}")
UNDO_FOR_NOTE = marked("undo {number} for {id}")
UNDO_IN_PART = marked("undo {number} in part")
UNDOS = (UNDO, UNDO_FOR_NOTE, UNDO_IN_PART)
UNDO_RUN = marked("undo learning from history")


def code_and_values(cause: str) -> tuple[str, dict[str, str]]:
    """Take a cause apart for storing. One without values is its own code."""
    if isinstance(cause, Marked):
        return cause.template, dict(cause.values)
    return cause, {}


def read_old_sentence(sentence: str) -> tuple[str, dict[str, str]]:
    """Find the code and values of a cause that an earlier release stored as a sentence."""
    return code_and_values(recognise(sentence, (*LEARNING, *UNDOS)) or sentence)
