"""Reading a session's log: what its model has in context, and what is new for the vault."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from vaultmem.notes.messages import CALL, REASONING, RESULT, USER, Message
from vaultmem.session import host


@dataclass(frozen=True, slots=True)
class Item:
    key: str = ""
    """Of the host's message, which may hold several of ours."""
    messages: tuple[Message, ...] = ()
    """At full length, even if the host has pruned them since."""
    summary: str = ""
    is_private: bool = False
    """It was not to be recorded, or it summarises something that was not. None of its text may be written."""
    is_evidence: bool = False
    is_restated: bool = False

    @property
    def opens_turn(self) -> bool:
        return any(message.role == USER for message in self.messages)

    @property
    def call_results(self) -> list[Message]:
        """List the results that answer a call. A background report is neither paired with one nor pruned."""
        return [each for each in self.messages if each.role == RESULT and each.name != host.REPORT]

    @property
    def calls_opened(self) -> int:
        """Count its tool calls, less its results."""
        roles = [message.role for message in self.messages]
        return roles.count(CALL) - len(self.call_results)


def recordable(items: Iterable[Item]) -> list[Message]:
    """List the messages of the items that may be written."""
    return [message for item in items if not item.is_private for message in item.messages]


def is_own_summary(summary: str) -> bool:
    return summary.lstrip().startswith("<vaultmem-summary>")


@dataclass(slots=True)
class LogState:
    """What the log has said up to `cursor`."""

    directory: str
    context: dict[int, Item] = field(default_factory=dict)
    cursor: int = 0
    last_key: str = ""
    title: str = ""
    route: host.Routed | None = None
    is_mid_turn: bool = False
    opening_tokens: int = 0
    """The size of the session's first request."""
    last_span_was_private: bool = False
    is_off_record: bool = False
    was_ever_private: bool = False
    has_guests: bool = False

    @property
    def messages_in_context(self) -> list[Message]:
        return recordable(self.context.values())


class Reading(NamedTuple):
    state: LogState
    evidence: list[Message]
    compactions: list[tuple[host.Compacted, list[Item]]]


def read_page(before: LogState, page: host.LogPage, scope_of: Callable[[LogState], str]) -> Reading:
    """Read a page on from `before`, which is left as it is. `scope_of` is empty where nothing is recorded."""
    state = replace(before, context=dict(before.context), cursor=page.end)
    reading = Reading(state, [], [])
    scope = scope_of(state)
    for event in page.events:
        match event:
            case host.Said():
                reading.evidence.extend(_hear(state, event, scope))
            case host.Pruned():
                full = next((place for place, item in state.context.items() if item.key == event.key), -1)
                state.context[event.position] = state.context.pop(full, Item(event.key))
            case host.Compacted():
                span = [state.context.pop(position, Item()) for position in event.positions]
                state.last_span_was_private = any(item.is_private for item in span)
                if not event.is_inherited:
                    reading.compactions.append((event, span))
            case host.Checkpoint():
                state.context[event.position] = Item(event.key, (), event.text, state.last_span_was_private)
            case host.Moved():
                state.directory = event.directory
                scope = scope_of(state)
            case host.Switched():
                state.is_off_record = not event.is_on
                scope = scope_of(state)
            case host.GuestArrived():
                state.has_guests = True
            case host.Titled() if not state.was_ever_private:
                state.title = event.title
            case host.Routed():
                state.route = event
            case host.TurnEnded():
                state.is_mid_turn = False
    return reading


def _hear(state: LogState, said: host.Said, scope: str) -> list[Message]:
    """Put something into the context. Returns what of it belongs in the transcript."""
    # The agent's replies and tool calls repeat what guests say, so they are left out with the guests' own words.
    if state.has_guests and not any(message.role == USER for message in said.messages):
        scope = ""
    messages = tuple(replace(message, scope=scope) for message in said.messages)
    item = Item(
        said.key, messages, is_private=not scope, is_evidence=said.is_evidence, is_restated=said.is_restated
    )
    state.context[said.position] = item
    state.is_mid_turn = True
    state.was_ever_private |= not scope
    state.opening_tokens = state.opening_tokens or said.request_tokens
    if not said.is_evidence or not messages:
        return []
    state.last_key = messages[-1].key
    return [message for message in messages if scope and message.name != REASONING]
