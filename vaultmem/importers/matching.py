"""Finding the messages of an import that a transcript has already. A new format may number them anew."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from vaultmem.notes.messages import FORGOTTEN, Message
from vaultmem.notes.store import NoteStore


def already_recorded(store: NoteStore, messages: Sequence[Message], recorded: Sequence[Message]) -> set[str]:
    """Give the keys of the messages that are recorded. Each recorded message stands for only one.

    It is the same if its key and time are, or if one of the two is and its text fits.
    """
    if not recorded:
        return set()
    keys_and_times = {(each.key, each.time) for each in recorded}
    exact = {(message.key, message.time) for message in messages} & keys_and_times
    found = {key for key, _ in exact}
    unclaimed = [each for each in recorded if (each.key, each.time) not in exact]

    for shared in (attrgetter("time"), attrgetter("key")):
        groups: defaultdict[object, list[Message]] = defaultdict(list)
        for each in unclaimed:
            groups[shared(each)].append(each)
        for message in messages:
            if message.key not in found and _claim(store, groups[shared(message)], message):
                found.add(message.key)
        unclaimed = list(chain.from_iterable(groups.values()))
    return found


def _claim(store: NoteStore, candidates: list[Message], message: Message) -> bool:
    """Remove the first recorded message that could be this one. Tell whether there was any."""
    for candidate in candidates:
        if _could_be(store, candidate, message):
            candidates.remove(candidate)
            return True
    return False


def _could_be(store: NoteStore, recorded: Message, message: Message) -> bool:
    """Tell whether a recorded message could be this one.

    Text that was forgotten or edited cannot be compared. It counts as the same, so that it does not come back.
    """
    if recorded.role == FORGOTTEN:
        return True
    if recorded.role != message.role:
        return False
    was_changed = recorded.is_edited or store.words["forgotten"] in recorded.text
    return was_changed or recorded.text == store.clean(message.text)
