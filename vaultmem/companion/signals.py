"""What a message seems to say, by word lists. It holds only until the model has read the message."""

from vaultmem.memory import word_lists


def is_despair(text: str) -> bool:
    """Tell whether a message sounds in despair. Of a long one, the start and the end are looked at."""
    end = text[-word_lists.LOOKED_AT_CHARACTERS :]
    return word_lists.has("despair", text) or word_lists.has("despair", end)


def is_distress(text: str) -> bool:
    """Tell whether any clause of a message says that the user feels low."""
    return any(word_lists.clause_is("distress", clause) for clause in word_lists.clauses(text))


def asks_to_stop(text: str) -> bool:
    """Tell whether a message asks to leave a subject. Words of despair are never taken for that."""
    declines = any(word_lists.clause_is("declining", clause) for clause in word_lists.clauses(text))
    return declines and not is_despair(text)


def declined_subject(text: str) -> str:
    """Give what a request to stop names. A word such as "that" names nothing."""
    for clause in word_lists.clauses(text):
        request = word_lists.clause_is("declining", clause)
        if not request:
            continue
        for named in request.groups():
            if named and not word_lists.is_wholly("pointing", named):
                return named
    return ""


def names_a_subject_to_leave(text: str) -> bool:
    """Tell whether a message asks outright to leave a named subject, other than despair itself."""
    named = declined_subject(text)
    return bool(named) and not is_despair(named) and not word_lists.has("crisis", named)


def drops_a_topic(text: str) -> bool:
    """Tell whether a message asks to stop, or says "never mind" and nothing else."""
    return _only_lets_go(text) or asks_to_stop(text)


def _only_lets_go(text: str) -> bool:
    said = [clause for clause in word_lists.clauses(text) if not _is_filler(clause)]
    if not said or word_lists.is_question(text):
        return False
    return all(word_lists.clause_is("letting_go", clause) for clause in said)


def _is_filler(clause: str) -> bool:
    return word_lists.is_wholly("openers", clause) or word_lists.is_wholly("closers", clause)
