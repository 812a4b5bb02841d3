"""Persona, modes, portrait, relation, ledger and workflow, from the chat."""

import os
from functools import partial

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_first
from vaultmem.operations import companion, ledger, settings
from vaultmem.session.command_words import split_id
from vaultmem.translation import marked, term, tr
from vaultmem.typed_paths import expanded

CLEARING = ('""', "“”")


def _field_text(typed: str) -> str:
    """Give the text to write in a field. Empty quotation marks clear it."""
    return "" if typed in CLEARING else typed


def set_mode(call: Call, given: str, *, is_companion: bool) -> str:
    directory = os.path.join(call.session.directory, expanded(given))
    directory = companion.set_mode(call.vault, call.caller, directory, is_companion=is_companion)
    if is_companion:
        return tr("Sessions in {directory} are in companion mode.", directory=directory)
    return tr(
        "Sessions in {directory} are in assistant mode. What was said in companion mode stays there.",
        directory=directory,
    )


def mode(call: Call, _rest: str) -> str:
    directory = call.session.directory
    bound = ", ".join(settings.current(call.vault, call.caller).bound_directories) or tr("none")
    return tr(
        "{mode} mode in {directory}. Bound: {bound}",
        mode=term(companion.mode_in(call.vault, call.caller, directory)),
        directory=directory,
        bound=bound,
    )


def persona(call: Call, rest: str) -> str:
    name, text = split_first(rest or "show")
    if name == "card":
        notices = companion.import_card(call.vault, call.caller, text).notices
        return "\n".join([*notices, render.persona(companion.read_persona(call.vault, call.caller))])
    if text:
        written = companion.write_persona(call.vault, call.caller, name, _field_text(text))
        return render.persona(written)
    found = companion.read_persona(call.vault, call.caller)
    if name == "show":
        return render.persona(found)
    return found.fields[companion.field_named(name)] or tr("It is blank.")


def portrait(call: Call, rest: str) -> str:
    part, text = split_first(rest or "show")
    if part == "recompute":
        counts = call.session.recompute_portrait()
        return render.recomputed(counts, companion.read_portrait(call.vault, call.caller))
    if text:
        written = companion.write_portrait(call.vault, call.caller, part, _field_text(text))
        return render.portrait(written)
    return render.portrait(companion.read_portrait(call.vault, call.caller))


def relation(call: Call, _rest: str) -> str:
    found = companion.read_relation(call.vault, call.caller)
    return render.relation(*found) or tr("These apply in companion sessions; see /vault mode.")


def check(call: Call, draft: str) -> str:
    return str(companion.check(call.vault, call.caller, draft))


def keep_ledger(call: Call, rest: str) -> str:
    action, others = split_first(rest or "status")
    if action == "status":
        return render.loose_ends(ledger.loose_ends(call.vault, call.caller))
    if action == "add":
        return tr("Recorded as {id}.", id=ledger.add(call.vault, call.caller, others).id)
    if not others:
        raise InputError(
            tr("/vault ledger takes add TEXT, or a field such as outcome or resolution, then ID TEXT.")
        )
    earlier, text = split_id(others)
    entry = ledger.add(call.vault, call.caller, "", fields={action: text}, follows=earlier)
    return tr("Recorded as {id}.", id=entry.id)


def progress(call: Call, rest: str) -> str:
    action, text = split_first(rest or "show")
    return render.progress(companion.progress(call.vault, call.caller, action, text))


VERBS = (
    Verb("mode", "", marked("companion or assistant, and the bound directories"), mode),
    Verb(
        "bind", "[DIR]", marked("put this directory in companion mode"), partial(set_mode, is_companion=True)
    ),
    Verb("unbind", "[DIR]", marked("put it back in assistant mode"), partial(set_mode, is_companion=False)),
    Verb(
        "persona",
        "[FIELD TEXT | card TEXT]",
        marked("show it, write a field, or split a pasted card"),
        persona,
    ),
    Verb(
        "portrait",
        "[PART TEXT | recompute]",
        marked("how the agent sees you, and its last changes"),
        portrait,
    ),
    Verb(
        "relation", "", marked("familiarity, tension, tolerance, dropped topics, stances and voice"), relation
    ),
    Verb("check", "DRAFT", marked("the verdict that the agent would get"), check),
    Verb(
        "ledger",
        "[add TEXT | FIELD ID TEXT]",
        marked("what is unfilled; add an entry; fill in or settle one"),
        keep_ledger,
    ),
    Verb(
        "progress",
        "[begin TASK | confirm | rework N | abandon]",
        marked("the six-stage workflow"),
        progress,
    ),
)
