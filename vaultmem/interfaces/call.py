"""A call of a tool or of `/vault`: the vault, who calls, and the live session if there is one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import tr
from vaultmem.values import Record

if TYPE_CHECKING:
    from vaultmem.session.live import LiveSession


@dataclass(frozen=True, slots=True)
class Call:
    vault: OpenVault
    caller: Caller
    live: "LiveSession | None" = None

    @classmethod
    def within(cls, live: "LiveSession", role: str) -> "Call":
        return cls(live.runtime.vault, live.caller_as(role), live)

    @property
    def session(self) -> "LiveSession":
        """Give the live session, or raise an error if the call comes from none."""
        if not self.live:
            raise InputError(tr("That works only inside a running session."))
        return self.live

    def show(self, record: Record) -> Record:
        """Give a record as the model is to see it, and let the session know that it has been shown."""
        return self.live.show(record) if self.live else record
