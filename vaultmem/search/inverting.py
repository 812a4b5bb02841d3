"""From notes to the contents of a segment."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from vaultmem.search.passage import FACETS, NAMES, PARTS, TEXT, Passage, facets_of, number_for
from vaultmem.search.segments.writing import SegmentBuilder
from vaultmem.search.terms import identifier_words, index_terms
from vaultmem.translation import marked


def add_passage(builder: SegmentBuilder, passage: Passage, stamp: int) -> None:
    """Add a passage with its terms and numbers. Only a note's first passage has a stamp; the rest have 0."""
    names = "\n".join(passage.names)
    inner = identifier_words(f"{passage.text} {passage.keywords} {names}")
    text = index_terms(passage.text, builder.vocabulary)
    terms = {
        TEXT: text + index_terms(passage.keywords, builder.vocabulary) if passage.keywords else text,
        NAMES: index_terms(names, builder.vocabulary) if names else (),
        PARTS: index_terms(inner) if inner else (),
        FACETS: set(facets_of(passage)),
    }
    numbers = {
        "stamp": stamp,
        "digest": 0 if stamp else number_for(repr(passage)),
        "time": datetime.fromisoformat(passage.time).timestamp(),
        "thread": number_for(passage.thread) if passage.thread else 0,
        "position": min(passage.position, 2**31 - 1),
        "length": len(text),
        "category": passage.category,
    }
    builder.add(passage, terms, numbers)


@dataclass
class Troubles:
    """What went wrong with single notes. One note never costs the whole index."""

    unread: list[str] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)
    """A note's path, and what is wrong with it."""

    def passages_of(self, vault: Path, path: str) -> list[Passage]:
        """List a note's passages, and record what goes wrong. A note that cannot be opened has none."""
        from vaultmem.search import extract  # slow to import, and a process with workers reads no note itself

        try:
            passages = extract.passages_of(vault, path)
        except OSError as error:
            self.unread.append(path)
            if not isinstance(error, FileNotFoundError):
                self.problems.append((path, marked("it cannot be read ({reason})", reason=error.strerror)))
            return []
        except Exception as error:
            problem = marked("it could not be parsed ({name})", name=type(error).__name__)
            passages = [extract.name_only(path)._replace(problem=problem)]
        if passages[0].problem:
            self.problems.append((path, passages[0].problem))
        return passages
