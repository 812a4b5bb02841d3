"""What `recall` knows of the people and topics that a question names."""

from dataclasses import dataclass

from vaultmem.search.forms import forms_of
from vaultmem.search.passage import TEXT
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.terms import required_terms, search_form, terms_of


@dataclass(frozen=True, slots=True)
class Named:
    """A subject that a question names."""

    said: str
    """The name that the question uses."""
    other_names: tuple[str, ...]
    paths: tuple[str, ...]
    """Of the memories that are filed under it."""

    def documents(self, snapshot: Snapshot) -> set[int]:
        """Find what is about the subject, by whichever name."""
        found = set()
        for name in (self.said, *self.other_names):
            found |= _having_name(snapshot, name)
        for path in self.paths:
            found |= snapshot.documents_of(path)
        return found


def _having_name(snapshot: Snapshot, name: str) -> set[int]:
    """Find the documents whose text has every term of a name."""
    having = [set(snapshot.holders(TEXT, term)) for term in required_terms(search_form(name))]
    return set.intersection(*having) if having else set()


def may_name_a_subject(snapshot: Snapshot, text: str) -> bool:
    """Tell whether a text shares a term with a subject's names. If not, the notes need not be opened."""
    known = [segment.subject_terms for segment in snapshot.segments if segment.subject_terms]
    if not known:
        return False
    forms = {form for term in terms_of(search_form(text)) for form in forms_of(term)}
    return any(forms & terms for terms in known)
