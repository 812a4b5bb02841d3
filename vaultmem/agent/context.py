"""What a session's model has in its context, position by position, as far as the log has been read."""

from dataclasses import dataclass

from vaultmem.records.messages import CALL, RESULT, USER, Message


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

    @property
    def opens_turn(self) -> bool:
        return any(message.role == USER for message in self.messages)

    @property
    def calls_opened(self) -> int:
        return sum((message.role == CALL) - (message.role == RESULT) for message in self.messages)


Context = dict[int, Item]
