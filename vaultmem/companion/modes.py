"""Companion mode and assistant mode, and what may pass from one to the other."""

import os

from vaultmem.errors import InputError
from vaultmem.memory import cues
from vaultmem.notes import scopes
from vaultmem.notes.scopes import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings

MAX_SHARED_CHARACTERS = 120


def directory_scope(settings: Settings, directory: str) -> str:
    return (
        COMPANION
        if scopes.is_among(directory, settings.bound_directories)
        else scopes.project_scope(directory)
    )


def mode_in(settings: Settings, directory: str) -> str:
    return "companion" if directory_scope(settings, directory) == COMPANION else "assistant"


def is_personal(settings: Settings, scope: str) -> bool:
    """Whether voice, dropped topics, relation and tact apply in a scope."""
    return scope == COMPANION or settings.companion_everywhere


def drawn_on(settings: Settings, scope: str, other: str) -> bool:
    """Whether those features, in one scope, use what was said in another. Confidences never leave theirs."""
    return other == scope or (settings.companion_everywhere and other != COMPANION)


def scope_for_new_memory(text: str, session_scope: str, *, wants_global: bool) -> str:
    """From a companion session, only names, language and style go global, whatever a model says."""
    if not wants_global:
        return session_scope
    is_shareable = len(text) <= MAX_SHARED_CHARACTERS and cues.is_wholly("shareable", text)
    return GLOBAL if session_scope != COMPANION or is_shareable else session_scope


def bind(store: NoteStore, directory: str) -> str:
    directory = os.path.abspath(os.path.expanduser(directory))
    if not os.path.isdir(directory):
        raise InputError(f"{directory} is not a directory.")
    with store.change("bind"):
        if not scopes.is_among(directory, store.settings.bound_directories):
            store.configure({"bound_directories": [*store.settings.bound_directories, directory]})
    return directory


def unbind(store: NoteStore, directory: str) -> None:
    with store.change("unbind"):
        bound = store.settings.bound_directories
        others = [each for each in bound if not scopes.is_among(directory, [each])]
        if len(others) == len(bound):
            raise InputError(f"{directory} is not bound.")
        store.configure({"bound_directories": others or None})
