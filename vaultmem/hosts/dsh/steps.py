"""A step as the shim words it, and the answer that it expects. Shims of every release use these names."""

from typing import Any

import msgspec

from vaultmem.hosts.dsh.events import actions_in
from vaultmem.session.live import Instructions
from vaultmem.session.step import HeldSection, Pressure, Step

HOST_HEADROOM_TOKENS = 65_536  # what DSH keeps free by default, besides the reply

Json = dict[str, Any]


class _Reported(msgspec.Struct):
    opens_turn: bool = False
    said: str = ""
    actions: list[Json] = []
    section: str | None = None
    section_key: str = msgspec.field(default="", name="occasion")
    arrived: bool | None = None
    appends_sections: bool = False
    missed: int = 0
    may_compact: bool = msgspec.field(default=False, name="may_relieve")
    follows_compaction: bool = msgspec.field(default=False, name="follows_relief")
    compactions: int = 0
    left_by_compaction: int = 0
    used: int = 0
    window: int = 0
    model_window: int = 0


def step_from(described: Json, reserved: int) -> Step:
    """Translate a step. `reserved` is the room that DSH keeps for the reply."""
    reported = msgspec.convert(described, _Reported)
    return Step(
        opens_turn=reported.opens_turn,
        said=reported.said,
        actions=actions_in(reported.actions),
        compactions=reported.compactions,
        missed=reported.missed,
        held=HeldSection(reported.section, reported.section_key, reported.arrived, reported.appends_sections),
        pressure=Pressure(
            used=reported.used,
            window=reported.window,
            model_window=reported.model_window,
            left_by_compaction=reported.left_by_compaction,
            host_threshold=reported.window - reserved - HOST_HEADROOM_TOKENS,
            may_compact=reported.may_compact,
            follows_compaction=reported.follows_compaction,
        ),
    )


def answer_with(instructions: Instructions, tools: list[str]) -> Json:
    """Word a step's instructions, and the tools to offer, for the shim."""
    return {
        "section": instructions.section,
        "tail": instructions.tail,
        "occasion": instructions.section_key,
        "needs_relief": instructions.needs_compaction,
        "needs_finishing": instructions.needs_finishing,
        "tools": tools,
    }
