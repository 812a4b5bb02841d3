"""Tools for the portrait, the persona, tact and the workflow."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Arguments, Tool
from vaultmem.operations import companion, settings

ProfileField = Literal[
    "who",
    "unresolved",
    "lately",
    "name",
    "self_name",
    "address",
    "portrait_turns",
    "portrait_minutes",
    "who_minutes",
]


class ProfileArguments(Arguments):
    action: Literal["read", "write", "recompute"] = "read"
    field: ProfileField | None = None
    text: str | int | None = None
    reason: Annotated[str, Meta(description="Needed for name, self_name, address")] = ""


def profile(call: Call, given: ProfileArguments) -> str:
    if given.action == "recompute":
        counts = call.session.recompute_portrait()
        return render.recomputed(counts, companion.read_portrait(call.vault, call.caller))
    has_text = given.text not in (None, "")
    if given.action == "write" or (given.field and has_text):
        return _write_profile(call, given)
    return _read_profile(call)


def _write_profile(call: Call, given: ProfileArguments) -> str:
    if not given.field or given.text is None:
        raise InputError("Say which field to write, and its text. An empty text clears it.")
    companion.write_profile(call.vault, call.caller, given.field, str(given.text), given.reason)
    return f"{given.field} is written."


def _read_profile(call: Call) -> str:
    chosen = settings.current(call.vault, call.caller)
    parts = []
    if chosen.portrait:
        parts.append(render.portrait(companion.read_portrait(call.vault, call.caller)))
        parts.append(", ".join(f"{name} {getattr(chosen, name):g}" for name in companion.CADENCES))
    relation = render.relation(*companion.read_relation(call.vault, call.caller))
    if relation:
        parts.append(relation)
    return "\n".join(parts) or "Nothing yet."


class CheckArguments(Arguments):
    draft: str
    intent: Annotated[
        str, Meta(description="chat, comfort, advise, disagree, warn (they need to hear it) or safety")
    ] = ""
    topic: str = ""


def check(call: Call, given: CheckArguments) -> str:
    return str(companion.check(call.vault, call.caller, given.draft, given.intent, given.topic))


class ProgressArguments(Arguments):
    action: Literal["show", "begin", "confirm", "rework", "abandon"] = "show"
    text: Annotated[str, Meta(description="Task or reason")] = ""
    stage: int = 0


def progress(call: Call, given: ProgressArguments) -> str:
    text = f"{max(given.stage, 0)} {given.text}" if given.action == "rework" else given.text
    caveat = "Only the user's own words confirm a stage. " if given.action == "confirm" else ""
    return caveat + render.progress(companion.progress(call.vault, call.caller, given.action, text))


PROFILE = Tool(
    "vault_profile",
    "Your portrait of the user and its last changes. Write a part of it, its cadence, or (when asked) your "
    "name or a form of address.",
    ProfileArguments,
    profile,
    needs_recording=True,
    is_on=lambda settings, _scope: settings.portrait or settings.persona,
    is_needed=lambda live: live.is_personal,
)
CHECK = Tool(
    "vault_check",
    "Before saying something weighty: say, soften, warn_then_say, hold or stop.",
    CheckArguments,
    check,
    needs_recording=True,
    is_on=companion.has_tact,
)
PROGRESS = Tool(
    "vault_progress",
    "Six-stage workflow, only if the user asks.",
    ProgressArguments,
    progress,
    needs_recording=True,
    is_on=lambda settings, _scope: settings.workflow,
)
