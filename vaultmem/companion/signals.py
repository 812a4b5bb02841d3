"""What a message seems to say, by word lists. It holds only until the model has read the message."""

from vaultmem.memory import cues


def is_despair(text: str) -> bool:
    return cues.has("despair", text) or cues.has("despair", text[-cues.LOOKED_AT_CHARACTERS :])


def is_distress(text: str) -> bool:
    return any(cues.clause_is("distress", clause) for clause in cues.clauses(text))


def asks_to_stop(text: str) -> bool:
    return any(cues.clause_is("declining", clause) for clause in cues.clauses(text)) and not is_despair(text)


def declined_subject(text: str) -> str:
    """What a request to stop names, if it names anything."""
    matches = filter(None, (cues.clause_is("declining", clause) for clause in cues.clauses(text)))
    named = (group for match in matches for group in match.groups() if group)
    return next((group for group in named if not cues.is_wholly("pointing", group)), "")


def drops_a_topic(text: str) -> bool:
    """A request to stop, or a "never mind" that is all that the message says."""
    said = [
        clause
        for clause in cues.clauses(text)
        if not (cues.is_wholly("openers", clause) or cues.is_wholly("closers", clause))
    ]
    lets_go = bool(said) and all(cues.clause_is("letting_go", clause) for clause in said)
    return (lets_go and not cues.is_question(text)) or asks_to_stop(text)
