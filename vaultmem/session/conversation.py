"""Where one session stands: its scope, its transcript, and what it may see. It needs no host."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vaultmem.companion import persona
from vaultmem.memory import scopes
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.notes import archive, handovers, transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import note_scope
from vaultmem.operations import clients
from vaultmem.operations.vault import OpenVault
from vaultmem.session.host import Session
from vaultmem.session.in_scope import MemoriesInScope
from vaultmem.session.log import LogState
from vaultmem.session.state import SavedSession, SessionState
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import inline, shorten
from vaultmem.translation import marked, tr

NOT_RECORDED = marked("This session is not being recorded, so nothing can be written from it.")
CARD_TITLE_CHARACTERS = 60


class Conversation:
    """A handle on a session. All that it keeps in memory can be worked out again, so a new one serves as well."""

    def __init__(
        self,
        vault: OpenVault,
        host_name: str,
        session: Session,
        *,
        other_personas: Callable[[], list[str]] = list,
        is_dry_run: bool = False,
        is_confined: bool = False,
    ) -> None:
        """Open a session of the named host.

        `other_personas` lists the plugins that give the agent a persona of their own. A dry run saves
        no state. A confined session is another agent's, which is shown nothing of the companion's.
        """
        self.vault = vault
        self.store = vault.store
        self.session = session
        self.is_dry_run = is_dry_run
        self.source = f"{host_name}:{session.id}"
        self.directory = session.directory
        """Where it works now."""
        self.saved = SavedSession(vault.root, self.source, is_dry_run=is_dry_run)
        self.log = LogState(session.directory)
        """What this process has read of the host's log."""
        self.recording_lock = threading.RLock()
        self.in_scope = MemoriesInScope.empty(self.store)
        self.has_searched = False
        """Whether this process has searched the index for it."""
        self.is_learned_from = not is_confined
        """Whether its model is told that it need not write memories itself."""
        self.is_log_read_in_parts = False
        """Whether `log` has only the latest page."""
        self.takes_persona = True
        self.is_switched_by_message = False
        """Whether the person goes off the record with a message, since the host has no command of ours."""
        self._host_name = host_name
        self._is_confined = is_confined
        self._other_personas = other_personas
        self._held = threading.local()
        if session.has_guests:
            self.note_guests()

    def as_dry_run(self) -> "Conversation":
        """Open the same session again, as one that has been given nothing and saves nothing."""
        copy = Conversation(
            self.vault, self._host_name, self.session, other_personas=self._other_personas, is_dry_run=True
        )
        copy.directory = self.directory
        copy.state.progress = self.state.progress
        return copy

    @property
    def state(self) -> SessionState:
        return self.saved.current

    @property
    def session_id(self) -> str:
        """Give the transcript's id, which is empty until something is recorded."""
        head = transcripts.session_from(self.store, self.source)
        return head.id if head else ""

    def filed_under(self, directory: str) -> str:
        """Give the directory that decides the scope while the session works in this one.

        Another agent's directory follows each `cd`, and outside git every subfolder would be a project.
        """
        start = self.session.directory
        if not self._is_confined or directory == start or not scopes.is_below(directory, [start]):
            return directory
        if scopes.checkout_around(Path(directory)) or not clients.is_project(start):
            return directory
        return start

    @property
    def scope(self) -> str:
        scope = getattr(self._held, "scope", "")
        scope = scope or scopes.directory_scope(self.store, self.filed_under(self.directory))
        return GLOBAL if self._is_confined and scope == COMPANION else scope

    @contextmanager
    def holding_scope(self) -> Iterator[None]:
        """Find the scope once for this thread. That reads the disk, and a step needs it many times."""
        self._held.scope = self.scope
        try:
            yield
        finally:
            del self._held.scope

    @property
    def caller(self) -> Caller:
        """Describe the session's model as a caller."""
        worked_in = [
            note_scope(part) for head in self.lineage for part in transcripts.parts_of(self.store, head.id)
        ]
        directory = self.filed_under(self.directory)
        caller = replace(
            scopes.caller_in(self.store, directory, MODEL).having_worked_in(worked_in),
            session=self.session_id,
            write_refusal="" if self.is_recorded else NOT_RECORDED,
        )
        if self._is_confined:
            caller = caller.confined()
        return caller.as_subagent() if self.is_only_briefed else caller

    def update_in_scope(self) -> None:
        self.in_scope = self.in_scope.as_of_now(self.caller)

    @property
    def is_only_briefed(self) -> bool:
        """Tell whether it is a subagent that is not tracked, and so gets no more than rules and lessons."""
        is_tracked = self.store.settings.track_subagents and not self._is_confined
        return self.session.is_subagent and not is_tracked

    @property
    def has_guests(self) -> bool:
        """Tell whether someone other than the owner has written in it."""
        return self.state.progress.has_guests

    def note_guests(self) -> None:
        """Take the host's word that there are guests. It knows before its log does."""
        if not self.has_guests:
            with self.saved.changing() as state:
                state.progress.has_guests = True

    @property
    def is_served(self) -> bool:
        """Tell whether its model is given memory and tools."""
        if self.has_guests:
            return False
        return not self.is_only_briefed or self.store.settings.brief_subagents

    @property
    def is_recorded(self) -> bool:
        """Tell whether what is said now goes into the transcript."""
        return not self.state.progress.is_off_record and self.is_recorded_in(self.directory)

    def is_recorded_in(self, directory: str) -> bool:
        """Tell whether the settings let this session be recorded while it works in a directory."""
        settings = self.store.settings
        if self.session.is_side_chat:
            return False
        if self.session.is_subagent and (self.has_guests or not settings.track_subagents):
            return False
        places = (self.session.directory, directory)
        if self._is_confined and any(scopes.is_among(place, settings.bound_directories) for place in places):
            return False  # it would be a confidence, and this session's scope would pass it on
        return not any(scopes.is_below(place, settings.excluded_directories) for place in places)

    @property
    def lineage(self) -> list[NoteInfo]:
        """List the transcripts of this session and of those that were handed over to it."""
        return handovers.sessions_behind(self.store, self.source)

    def card_lines(self) -> tuple[list[str], int]:
        """List this conversation's cards, newest first, and count those that are left out."""
        caller = self.caller
        if self._is_confined:  # it has no tool that opens them
            return [], 0
        if caller.scope == COMPANION:
            sessions = [caller.session]
        else:
            sessions = [head.id for head in self.lineage]
        cards = archive.cards_of(self.store, sessions)
        visible = [card for card in reversed(cards) if card.session and caller.sees(card.scope)]
        listed = visible[: self.store.settings.card_lines]
        lines = [f"{card.id} {shorten(inline(card.title), CARD_TITLE_CHARACTERS)}" for card in listed]
        return lines, len(visible) - len(listed)

    @property
    def why_no_persona(self) -> str:
        """Say why our persona is left out, if it is. Two in one prompt would contradict each other."""
        settings = self.store.settings
        if not settings.persona or settings.persona_beside_others:
            return ""
        if not any(persona.read(self.store).values()):
            return ""
        others = self._other_personas()
        if not others:
            return ""
        return tr(
            "Our persona is left out, since {others} is active; persona_beside_others overrides that.",
            others=" and ".join(others),
        )
