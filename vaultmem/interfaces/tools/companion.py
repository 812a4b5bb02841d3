"""Tools for the portrait, the persona, tact and the workflow."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.companion import modes, persona, portrait, reports, tact, workflow
from vaultmem.errors import InputError
from vaultmem.interfaces.tools.tool import Arguments, Tool, is_recorded
from vaultmem.notes import transcripts
from vaultmem.session.conversation import Conversation

_CADENCES = ("portrait_turns", "portrait_minutes", "who_minutes")


class ProfileArguments(Arguments):
    action: Literal["read", "write", "recompute"] = "read"
    field: (
        Literal[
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
        | None
    ) = None
    text: str | int = ""
    reason: Annotated[str, Meta(description="Needed for name, self_name, address")] = ""


def profile(conversation: Conversation, given: ProfileArguments) -> str:
    store, scope, text = conversation.store, conversation.scope, str(given.text)
    if given.action == "recompute":
        return recompute(conversation)
    if given.action == "read" and not (given.field and text):
        conversation.recorder.catch_up()
        cadence = ", ".join(f"{name} {getattr(store.settings, name):g}" for name in _CADENCES)
        parts = [reports.of_portrait(store, scope), cadence] if store.settings.portrait else []
        return (
            "\n".join(
                filter(None, [*parts, reports.of_relation(store, scope), reports.of_voice(store, scope)])
            )
            or "Nothing yet."
        )
    sources = conversation.evidence_for_a_write()
    if given.field in _CADENCES:
        store.configure({given.field: text})
    elif given.field in persona.NAMES and store.settings.persona:
        persona.rename(store, given.field, text, given.reason, sources, scope)
    elif store.settings.portrait and (
        name := portrait.parts_in(store.settings, scope).get(given.field or "")
    ):
        portrait.write(store, name, text, portrait.MODEL, sources)
    else:
        raise InputError(
            f"{given.field} cannot be written in this session."
            if given.field
            else "Say which field to write."
        )
    return f"{given.field} is written."


def recompute(conversation: Conversation) -> str:
    conversation.recorder.catch_up()
    counts = conversation.runtime.learner.portray_now(conversation.recorder.session_id)
    dropped = (
        f" {counts['dropped']} of the model's claims had no evidence, or came too soon."
        if counts["dropped"]
        else ""
    )
    outcome = "The portrait has changed." if counts["portrait"] else "The portrait stays as it is."
    return f"{outcome}{dropped}\n{reports.of_portrait(conversation.store, conversation.scope)}"


class CheckArguments(Arguments):
    draft: str
    intent: Annotated[
        str, Meta(description="chat, comfort, advise, disagree, warn (they need to hear it) or safety")
    ] = ""
    topic: str = ""


def check(conversation: Conversation, given: CheckArguments) -> str:
    conversation.recorder.catch_up()
    talk = transcripts.latest(conversation.store, conversation.recorder.session_id, 60)
    return str(
        tact.check(conversation.store, conversation.scope, given.draft, given.intent, given.topic, talk)
    )


class ProgressArguments(Arguments):
    action: Literal["show", "begin", "confirm", "rework", "abandon"] = "show"
    text: Annotated[str, Meta(description="The task, or a reason")] = ""
    stage: int = 0


def progress(conversation: Conversation, given: ProgressArguments) -> str:
    store, sources = conversation.store, conversation.evidence_for_a_write()
    session = store.find(conversation.recorder.session_id)
    if given.action == "begin":
        workflow.begin(store, session, given.text, sources)
    elif given.action == "rework":
        workflow.rework(store, session, given.stage, given.text, sources)
    elif given.action == "abandon":
        workflow.abandon(store, session, given.text, sources)
    # The user's own message is what confirms, when it is recorded. The model's word changes nothing.
    caveat = "Only the user's own words confirm a stage. " if given.action == "confirm" else ""
    return caveat + workflow.report(store, session)


def _has_profile(conversation: Conversation) -> bool:
    return is_recorded(conversation) and (
        conversation.store.settings.portrait or conversation.store.settings.persona
    )


def _has_tact(conversation: Conversation) -> bool:
    settings = conversation.store.settings
    return is_recorded(conversation) and settings.tact and modes.is_personal(settings, conversation.scope)


PROFILE = Tool(
    "vault_profile",
    "Your portrait of the user and its last changes. Write a part of it, its cadence, or (when asked) your "
    "name or a form of address.",
    ProfileArguments,
    profile,
    _has_profile,
)
CHECK = Tool(
    "vault_check",
    "Before saying something weighty: say, soften, warn_then_say, hold or stop.",
    CheckArguments,
    check,
    _has_tact,
)
PROGRESS = Tool(
    "vault_progress",
    "Six-stage workflow, only if the user asks for it: "
    "break down, fill gaps, self-check, cross-check, connect, deliver.",
    ProgressArguments,
    progress,
    lambda conversation: is_recorded(conversation) and conversation.store.settings.workflow,
)
