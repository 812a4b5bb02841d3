"""Persona, modes, portrait, relation, ledger and workflow, from the chat."""

import os

from vaultmem.companion import character_card, modes, persona, portrait, reports, workflow
from vaultmem.errors import InputError
from vaultmem.interfaces.commands.verb import Verb, split_id
from vaultmem.interfaces.tools import companion as tools
from vaultmem.notes import ledger
from vaultmem.session.conversation import Conversation


def _directory(conversation: Conversation, given: str) -> str:
    conversation.recorder.catch_up()  # what was said so far keeps the scope that it was said in
    return (
        os.path.join(conversation.directory, os.path.expanduser(given)) if given else conversation.directory
    )


def bind(conversation: Conversation, directory: str) -> str:
    return f"Sessions in {modes.bind(conversation.store, _directory(conversation, directory))} are in companion mode."


def unbind(conversation: Conversation, directory: str) -> str:
    modes.unbind(conversation.store, directory := _directory(conversation, directory))
    return f"Sessions in {directory} are in assistant mode. What was said in companion mode stays there."


def mode(conversation: Conversation, _rest: str) -> str:
    settings = conversation.store.settings
    bound = ", ".join(settings.bound_directories) or "none"
    return (
        f"{modes.mode_in(settings, conversation.directory)} mode in {conversation.directory}. Bound: {bound}"
    )


def show_persona(conversation: Conversation, rest: str) -> str:
    name, text = split_id(rest or "show")
    if name == "card":
        character_card.adopt(conversation.store, text)
    elif name != "show":
        persona.write(conversation.store, {persona.field_named(name): text})
    return reports.of_persona(conversation.store)


def show_portrait(conversation: Conversation, rest: str) -> str:
    store, (part, text) = conversation.store, split_id(rest or "show")
    if part == "recompute":
        return tools.recompute(conversation)
    if part != "show":
        portrait.write(
            store,
            portrait.parts_in(store.settings, conversation.scope).get(part, part),
            text,
            portrait.PERSON,
        )
    return reports.of_portrait(store, conversation.scope)


def show_relation(conversation: Conversation, _rest: str) -> str:
    conversation.recorder.catch_up()
    parts = (
        report(conversation.store, conversation.scope) for report in (reports.of_relation, reports.of_voice)
    )
    return "\n".join(filter(None, parts)) or "These apply in companion sessions; see /vault mode."


def check(conversation: Conversation, draft: str) -> str:
    return tools.check(conversation, tools.CheckArguments(draft))


def keep_ledger(conversation: Conversation, rest: str) -> str:
    store, (action, others) = conversation.store, split_id(rest or "status")
    if action == "status":
        return ledger.describe_loose_ends(store, conversation.reach.scopes)
    if action == "add":
        return f"Recorded as {ledger.add(store, others, scope=conversation.scope).id}."
    if not others:
        raise InputError(
            "/vault ledger takes add TEXT, or a field such as outcome, lesson or resolution, then ID TEXT."
        )
    earlier, text = split_id(others)
    return f"Recorded as {ledger.add(store, '', details={action: text}, follows=earlier).id}."


def progress(conversation: Conversation, rest: str) -> str:
    conversation.recorder.catch_up()
    if not (sessions := conversation.lineage):
        raise InputError("Say something in this session first.")
    return workflow.act_for_person(conversation.store, sessions[0], *split_id(rest or "show"))


VERBS = (
    Verb("mode", "", "companion or assistant, and the bound directories", mode),
    Verb("bind", "[DIR]", "put this directory in companion mode", bind),
    Verb("unbind", "[DIR]", "put it back in assistant mode", unbind),
    Verb(
        "persona", "[FIELD TEXT | card TEXT]", "show it, write a field, or split a pasted card", show_persona
    ),
    Verb(
        "portrait", "[PART TEXT | recompute]", "how the agent sees you, and its last changes", show_portrait
    ),
    Verb("relation", "", "familiarity, tension, tolerance, dropped topics, stances and voice", show_relation),
    Verb("check", "DRAFT", "the verdict that the agent would get", check),
    Verb(
        "ledger",
        "[add TEXT | FIELD ID TEXT]",
        "what is unfilled; add an entry; fill in or settle one",
        keep_ledger,
    ),
    Verb("progress", "[begin TASK | confirm | rework N | abandon]", "the six-stage workflow", progress),
)
