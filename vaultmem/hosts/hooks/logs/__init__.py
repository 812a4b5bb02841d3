"""Reading the transcripts of Claude Code and Codex as the session layer's events.

Neither format is stable, so a line that is not understood is skipped.
"""

from vaultmem.hosts.hooks.logs.reading import read_log, session_of, yields_nothing
from vaultmem.hosts.hooks.logs.translator import switch_in

__all__ = ["read_log", "session_of", "switch_in", "yields_nothing"]
