"""Working out which stored messages lose all or part of their text."""

import re
from collections import defaultdict

from vaultmem.forgetting.plan import Plan
from vaultmem.notes.messages import FORGOTTEN, Message
from vaultmem.notes.parts import fragments_in, messages_in
from vaultmem.notes.phrases import Span
from vaultmem.notes.registry import NOTE_TYPES, rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

_KEY = re.compile(r"%%m\S+ \S+ \S+ (\S+)")
_ID = re.compile(r"[A-Z]-?\d+(?:\.\d+)?|[or]\w{11}")


def find_messages(store: NoteStore, plan: Plan) -> set[str]:
    """Enter the messages in the plan. Return the ids of the runs whose files may hold anything at all.

    Parsing is slow, so only those are parsed.
    """
    losing_messages = {name.partition(".")[0] for name in plan.gone}
    suspects = set()
    for owner, parts in _runs(store).items():
        if owner in losing_messages or _may_hold_something(store, plan, parts):
            suspects.add(owner)
            for message in messages_in(store, parts):
                _look_at(store, plan, message, parts)
    return suspects


def names_what_goes(plan: Plan, text: str) -> bool:
    """Tell whether a text has the id of something that goes."""
    return not plan.gone.isdisjoint(_ID.findall(text))


def _runs(store: NoteStore) -> dict[str, list[NoteInfo]]:
    """Give the parts of each transcript and original, by the id of its session or card."""
    runs: defaultdict[str, list[NoteInfo]] = defaultdict(list)
    for rules in NOTE_TYPES.values():
        if rules.holds_messages:
            for part in store.readable(rules.name):
                runs[part.id or part.of].append(part)
    return runs


def _may_hold_something(store: NoteStore, plan: Plan, parts: list[NoteInfo]) -> bool:
    content = "\n".join(store.writer.peek(part.path) for part in parts)
    if rules_for(parts[0]).copies_messages and not plan.keys.isdisjoint(_KEY.findall(content)):
        return True
    body = content[content.find("\n---") :]
    may_have_own_output = "%%own" in content or "vault" in body
    if may_have_own_output and names_what_goes(plan, content):
        return True
    return plan.phrases.may_be_in(content)


def _look_at(store: NoteStore, plan: Plan, message: Message, parts: list[NoteInfo]) -> None:
    spans = plan.phrases.spans(message.text)
    # Our own tools quote records in snippets, which no phrase would match whole.
    if message.is_own_output and (spans or names_what_goes(plan, message.text)):
        plan.keys.add(message.key or message.id)
    if message.role == FORGOTTEN:
        return
    if spans or plan.removes_whole(message):
        plan.messages.append(message)
    if spans:
        pieces = [
            each for part in parts for each in fragments_in(store, part) if each.number == message.number
        ]
        _share_out(plan, spans, pieces)


def _share_out(plan: Plan, spans: list[Span], pieces: list[Message]) -> None:
    """Give each piece of a message the spans, counted from its own start."""
    offset = 0
    for piece in pieces:
        plan.cuts[piece.path, piece.block] = [(start - offset, end - offset) for start, end in spans]
        offset += len(piece.text)
