"""Persona, modes, portrait, tact and the workflow."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultmem.companion import card_json, character_card, persona, portrait, relation, tact, voice, workflow
from vaultmem.companion.character_card import Adopted as Adopted
from vaultmem.companion.persona import field_named as field_named
from vaultmem.companion.persona import label_of as label_of
from vaultmem.companion.relation import Relation as Relation
from vaultmem.companion.workflow import Progress as Progress
from vaultmem.errors import InputError
from vaultmem.folder_lists import full_path
from vaultmem.importers import card_file
from vaultmem.memory import scopes
from vaultmem.memory.caller import MODEL, PERSON, Caller
from vaultmem.notes import records, transcripts
from vaultmem.notes.schema import COMPANION
from vaultmem.operations.reading import evidence_for_a_write
from vaultmem.operations.vault import OpenVault
from vaultmem.settings import Settings
from vaultmem.translation import listed, tr

PERSONA_LIMITS = persona.LIMITS
PORTRAIT_FIELDS = portrait.FIELDS
WORKFLOW_ACTIONS = workflow.ACTIONS
MAX_CARD_CHARACTERS = card_json.MAX_CHARACTERS
CADENCES = ("portrait_turns", "portrait_minutes", "who_minutes")
_SPOKEN_MESSAGES_FOR_TACT = 12
_SESSION_MESSAGES_FOR_TACT = 60  # more, since tool calls and results are among them


class Persona(NamedTuple):
    fields: dict[str, str]
    unplaced: str
    placeholder: str


class Portrait(NamedTuple):
    parts: dict[str, str]
    changes: list[tuple[portrait.Change, list[str]]]
    """The last few, newest first, each with the ids that it cites."""


def read_persona(vault: OpenVault, _caller: Caller) -> Persona:
    store = vault.store
    return Persona(persona.read(store), persona.unplaced(store), store.words["persona"]["placeholder"])


def write_persona(vault: OpenVault, caller: Caller, field: str, text: str) -> Persona:
    """Write one field of the persona. Empty text blanks it."""
    caller.require_person()
    persona.write(vault.store, {field_named(field): text})
    return read_persona(vault, caller)


def import_card(
    vault: OpenVault, caller: Caller, card: str | Path, seen: Mapping[str, object] | None = None
) -> Adopted:
    """Fill the persona from a card, or from the file that it names.

    `seen` has the fields as the person was shown them. A field that has changed since is not overwritten.
    """
    caller.require_person()
    file = card_file.file_named_by(card) if isinstance(card, str) else card
    text = card_file.read_card(file) if file else str(card)
    return character_card.adopt(vault.store, text, seen)


def read_portrait(vault: OpenVault, caller: Caller) -> Portrait:
    """Give the portrait and its latest changes. Outside a session, the private fields stand beside the others."""
    store = vault.store
    parts = portrait.read(store) if caller.sees_whole_vault else portrait.as_seen_in(store, caller.scope)
    filled = {name: text for name, text in parts.items() if text}

    seen = [change for change in portrait.changes(store) if caller.sees(change.scope)]
    recent = []
    for change in reversed(seen[-portrait.RECENT_CHANGES :]):
        cited = [records.cited_id(store, link, change.path) for link in change.sources]
        recent.append((change, cited))
    return Portrait(filled, recent)


def write_portrait(vault: OpenVault, caller: Caller, part: str, text: str) -> Portrait:
    """Write a part of the portrait. In a companion session, that is its private field."""
    store = vault.store
    links = evidence_for_a_write(vault, caller)
    field = portrait.parts_in(store.settings, caller.scope).get(part)
    if caller.role == MODEL and not (field and store.settings.portrait):
        raise InputError(tr("{part} cannot be written in this session.", part=part))
    portrait.write(store, field or part, text, caller.role, links)
    return read_portrait(vault, caller)


def write_profile(vault: OpenVault, caller: Caller, field: str, text: str, reason: str) -> None:
    """Write what the model may change: a part of the portrait, how often that is reviewed, or a name."""
    store = vault.store
    links = evidence_for_a_write(vault, caller)
    if field in CADENCES:
        store.configure({field: text})
    elif field in persona.NAMES and store.settings.persona:
        persona.rename(store, field, text, reason, links, caller.scope)
    else:
        write_portrait(vault, caller, field, text)


def mode_in(vault: OpenVault, _caller: Caller, directory: str) -> str:
    """Name the mode of sessions in a directory: companion or assistant."""
    scope = scopes.directory_scope(vault.store, directory)
    return "companion" if scope == COMPANION else "assistant"


def set_mode(vault: OpenVault, caller: Caller, directory: str, *, is_companion: bool) -> str:
    """Bind or unbind a directory. Returns its full path."""
    caller.require_person()
    store = vault.store
    directory = full_path(directory)
    with store.change("bind" if is_companion else "unbind"):
        bound = list(store.settings.bound_directories)
        others = [each for each in bound if not scopes.is_among(directory, [each])]
        if is_companion:
            if not os.path.isdir(directory):
                raise InputError(tr("{directory} is not a directory.", directory=directory))
            store.configure({"bound_directories": [*others, directory]})
        else:
            if others == bound:
                raise InputError(tr("{directory} is not bound.", directory=directory))
            store.configure({"bound_directories": others or None})
    return directory


def read_relation(vault: OpenVault, caller: Caller) -> tuple[Relation | None, list[str]]:
    """Give the relation, or None where tact is off, and samples of the user's voice."""
    store = vault.store
    scope = caller.personal_scope
    between = relation.as_seen_in(store, scope) if has_tact(store.settings, scope) else None
    return between, [sample.text.strip() for sample in voice.samples(store, scope)]


def has_tact(settings: Settings, scope: str) -> bool:
    """Tell whether tact applies in a scope."""
    return settings.tact and scopes.is_personal(settings, scope)


def check(vault: OpenVault, caller: Caller, draft: str, intent: str = "", topic: str = "") -> tact.Verdict:
    """Judge whether and how a draft should be said now."""
    store = vault.store
    scope = caller.personal_scope
    if not has_tact(store.settings, scope):
        raise InputError(tr("Tact is switched off here; it applies in companion sessions."))
    if not draft.strip():
        raise InputError(tr("Give the draft of what is to be said."))
    if caller.sees_whole_vault:
        talk = transcripts.recent_talk(store, lambda other: other == scope, _SPOKEN_MESSAGES_FOR_TACT)
    else:
        talk = transcripts.latest(store, caller.session, _SESSION_MESSAGES_FOR_TACT)
    return tact.check(store, scope, draft, intent, topic, talk)


def progress(
    vault: OpenVault, caller: Caller, action: str, text: str = "", session_id: str = ""
) -> Progress | None:
    """Steer a session's workflow, by default the caller's. For `rework`, the text may start with the stage."""
    store = vault.store
    links = evidence_for_a_write(vault, caller)
    if not store.settings.workflow:
        raise InputError(tr("The workflow is off."))
    if action not in WORKFLOW_ACTIONS:
        raise InputError(
            tr("The workflow takes {workflow_actions}.", workflow_actions=listed(WORKFLOW_ACTIONS))
        )
    if not (session_id or caller.session):
        raise InputError(tr("Say something in this session first."))
    session = transcripts.get(store, session_id or caller.session)
    scope = transcripts.last_scope(store, session.id) if caller.sees_whole_vault else caller.scope
    # The model's word confirms nothing. The user's own message does, when it is recorded.
    is_models_confirmation = action == "confirm" and caller.role != PERSON
    if action != "show" and not is_models_confirmation:
        workflow.advance(store, session, scope, action, text, links)
    return workflow.current(store, session, scope)
