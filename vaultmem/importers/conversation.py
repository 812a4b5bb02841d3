"""What the readers of chat logs and exports hand over."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vaultmem.notes.messages import Message


@dataclass(frozen=True, slots=True)
class Conversation:
    name: str
    """Its identity outside the vault. A later import continues the session that has it."""
    messages: list[Message]
    title: str = ""
    former_keys: Mapping[str, str] = field(default_factory=dict)
    """By a message's key, another that an earlier release may have given it."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A conversation, or the rest of a file, that could not be read."""

    reason: str
    """A sentence that names it."""
