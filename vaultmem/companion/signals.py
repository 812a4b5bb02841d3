"""What a message seems to say, by word lists. It holds only until the model has read the message."""

from vaultmem.memory import word_lists


def is_despair(text: str) -> bool:
    return word_lists.has("despair", text) or word_lists.has(
        "despair", text[-word_lists.LOOKED_AT_CHARACTERS :]
    )


def is_distress(text: str) -> bool:
    return any(word_lists.clause_is("distress", clause) for clause in word_lists.clauses(text))


def asks_to_stop(text: str) -> bool:
    return any(
        word_lists.clause_is("declining", clause) for clause in word_lists.clauses(text)
    ) and not is_despair(text)


def declined_subject(text: str) -> str:
    """What a request to stop names, if it names anything."""
    matches = filter(None, (word_lists.clause_is("declining", clause) for clause in word_lists.clauses(text)))
    named = (group for match in matches for group in match.groups() if group)
    return next((group for group in named if not word_lists.is_wholly("pointing", group)), "")


def drops_a_topic(text: str) -> bool:
    """A request to stop, or a "never mind" that is all that the message says."""
    said = [
        clause
        for clause in word_lists.clauses(text)
        if not (word_lists.is_wholly("openers", clause) or word_lists.is_wholly("closers", clause))
    ]
    lets_go = bool(said) and all(word_lists.clause_is("letting_go", clause) for clause in said)
    return (lets_go and not word_lists.is_question(text)) or asks_to_stop(text)
