"""What learning needs to know of work on code: where it was done, and what the agent's own commands showed."""

import json
import re
from collections.abc import Sequence

from vaultmem.learning.model import Line
from vaultmem.memory import strength
from vaultmem.notes import places, projects
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import CALL, RESULT, Message
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.checkout import checkout_at

_LOCAL_TOOL = re.compile(
    r"bash|pwsh|powershell|shell|terminal|exec_command|run_code|git|grep|glob|ls|read|read_file",
    re.IGNORECASE,
)
_DOWNLOAD = re.compile(r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b", re.IGNORECASE)


def lines(session: NoteInfo, messages: Sequence[Message]) -> list[Line]:
    """Say on which branch and in which folder the messages were recorded, with a line for each change."""
    checkout = checkout_at(session.text("directory"))
    trunk = checkout.trunk if checkout else ""
    found = []
    last = places.Place()
    for message in messages:
        place = places.of_message(session, message.number)
        if place != last:
            shown = {
                "from": message.id,
                "branch": place.branch,
                "trunk": trunk,
                "directory": place.folder or ".",
            }
            found.append(Line(f"place {message.id}", json.dumps(shown, ensure_ascii=False)))
        last = place
    return found


def commands_may_change(memory: Memory) -> bool:
    """Tell whether a command's output can correct or finish a memory."""
    is_the_users = strength.is_kept(memory) or memory.is_core
    return memory.scope.startswith(projects.PREFIX) and memory.kind in ("fact", "open") and not is_the_users


def is_command_output(message: Message, shown: Sequence[Message]) -> bool:
    """Tell whether a message is what a command showed of this machine, and not a page from elsewhere."""
    if message.role != RESULT or not _LOCAL_TOOL.fullmatch(message.name):
        return False
    calls: list[Message] = []
    for earlier in reversed(shown[: shown.index(message)]):
        if earlier.role == CALL:
            calls.append(earlier)
        elif calls:
            break
    return not any(_DOWNLOAD.search(call.text) for call in calls)
