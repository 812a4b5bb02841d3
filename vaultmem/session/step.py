"""One step of a session: what a host says before it sends the model a request, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Action:
    """A call of a tool that is not ours, with its arguments as JSON, or the result of one."""

    text: str
    is_result: bool = False
    failed: bool = False


@dataclass(frozen=True, slots=True)
class HeldSection:
    """What a host has of our section. It may have dropped one that came too late."""

    text: str | None = None
    """None before the first request, and empty if that request went out without it."""
    key: str = ""
    """The key that came with it."""
    arrived: bool | None = None
    """Whether the system prompt really holds it, if that is known."""
    is_appended: bool = False
    """The host sends a changed section after the old one, which stays until a compaction."""


@dataclass(frozen=True, slots=True)
class Pressure:
    """How full the model's context is, in tokens. What the host does not know is 0."""

    used: int = 0
    window: int = 0
    model_window: int = 0
    """Known before the first request, unlike `window`."""
    left_by_compaction: int = 0
    host_threshold: int = 0
    """Where the host would compact by itself."""
    may_compact: bool = False
    """The host can wait for a compaction before this request."""
    follows_compaction: bool = False
    """It has just waited for one, and asks about the same request again."""


@dataclass(frozen=True, slots=True)
class Limit:
    """How much text a host takes at one step."""

    size: int
    is_in_bytes: bool = False
    """Of UTF-8. Else it is in characters as JavaScript counts them."""

    def measure(self, text: str) -> int:
        if self.is_in_bytes:
            return len(text.encode("utf-8", "replace"))
        return len(text.encode("utf-16-le", "replace")) // 2

    def holds(self, text: str) -> bool:
        return self.measure(text) <= self.size

    def less(self, text: str) -> "Limit":
        return Limit(self.size - self.measure(text), self.is_in_bytes)

    def for_section(self, leaves_room_for_tail: bool) -> "Limit":
        return Limit(self.size * 3 // 4, self.is_in_bytes) if leaves_room_for_tail else self


@dataclass(frozen=True, slots=True)
class Step:
    opens_turn: bool = False
    said: str = ""
    """What the person has typed since the last step."""
    actions: tuple[Action, ...] = ()
    """What the agent has done since the last step."""
    compactions: int = 0
    """How many times the session has been compacted."""
    missed: int = 0
    """How many steps went ahead without our answer."""
    held: HeldSection | None = None
    """None if the host cannot say. It is then taken to have whatever it was last sent."""
    pressure: Pressure = Pressure()
    limit: Limit | None = None
    """Given by a host that adds section and tail to the conversation as one message, and cannot replace it."""


@dataclass(frozen=True, slots=True)
class Preparation:
    section: str | None = None
    """A new section for the system prompt. None if the last one still stands."""
    tail: str = ""
    """A message to add to the request."""
    section_key: str = ""
    """For the host to send back in `HeldSection.key`."""
    in_section: Mapping[str, str] = field(default_factory=dict)
    """Why each id is in the new section."""
    at_tail: Mapping[str, str] = field(default_factory=dict)
    """Why each id was brought up by this step."""
    withdrawn: tuple[str, ...] = ()
    """The memories that the model was given, and that its provider has refused since."""
    quotations: tuple[str, ...] = ()
    """The lines of the section and the tail that are from earlier sessions, or from the person's notes."""
