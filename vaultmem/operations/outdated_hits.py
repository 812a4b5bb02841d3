"""Finding the hits that retell what has since been corrected or finished. The notes tell this, not the index."""

from datetime import datetime

from vaultmem.memory.endings import RUN_OUT, Endings
from vaultmem.memory.retelling import Ending, Telling
from vaultmem.notes import observations
from vaultmem.notes.memories import DONE, SUPERSEDED
from vaultmem.notes.store import NoteStore
from vaultmem.search.passage import Passage
from vaultmem.values import PARTLY_OUTDATED


def with_statuses(store: NoteStore, passages: list[Passage]) -> list[Passage]:
    """Give each passage the status of the ended belief that it retells."""
    endings = Endings(store)
    marked = []
    for passage in passages:
        ending = _ending_of(store, endings, passage)
        if not ending or ending.status == RUN_OUT:  # it was true, and has its date
            marked.append(passage)
        elif ending.status == SUPERSEDED and _states_more(endings, passage, ending):
            marked.append(passage._replace(status=PARTLY_OUTDATED))
        else:
            marked.append(passage._replace(status=ending.status))
    return marked


def _states_more(endings: Endings, passage: Passage, ending: Ending) -> bool:
    """Tell whether a message is also the source of a belief that stands."""
    return any(memory.id != ending.successor for memory in endings.believed_from([passage.id]))


def _ending_of(store: NoteStore, endings: Endings, passage: Passage) -> Ending | None:
    time = datetime.fromisoformat(passage.time)
    match passage.type:
        case "observation" | "reflection":
            found = observations.in_note(store, passage.path, passage.id)
            return endings.of_observation(found) if found else None
        case "message" | "original":
            return endings.of_message(passage.id, passage.text, time, passage.scope)
        case "session":
            session = store.catalog.at(passage.path)
            return endings.of_summary(session) if session else None
        case "card":
            ending = endings.of_text(Telling(passage.text, time, passage.scope))
            return ending if ending and ending.status != DONE else None
    return None
