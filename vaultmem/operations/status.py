"""How memory is doing."""

from collections.abc import Iterable
from datetime import datetime

from vaultmem import __version__
from vaultmem.learning import endpoint, health, pieces, readers
from vaultmem.learning.history import plans, runs
from vaultmem.learning.model import is_refused
from vaultmem.learning.model import name_for_people as name_for_people
from vaultmem.maintenance import git
from vaultmem.memory import delivery, memory_groups, priority, strength
from vaultmem.memory.caller import PERSON, Caller, scopes_seen_from
from vaultmem.notes import archive, memories, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.operations.ledger import loose_ends
from vaultmem.operations.settings import bad_names, bad_values
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Dropped, Status
from vaultmem.settings import Settings
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import term, tr, tr_stored, with_aside

RECENT_DORMANCIES = 5
RECENT_DROPS = 3


def status(vault: OpenVault, caller: Caller) -> Status:
    """Report on the vault and on learning. Records are named only where the caller sees them."""
    store = vault.store
    store.require_writable()
    store.merge_conflicts()  # or it would show what another machine has forgotten
    settings = store.settings
    sessions = transcripts.sessions(store)
    calls = health.calls_with_present_choices(store.root, settings)
    spending = health.SPENDING.read_or_default(store.root)
    refused = health.refused(store.root)
    found = [memory for memory in memory_groups.where(store, _is_reported) if caller.sees(memory.scope)]
    queued = [session for session in pieces.not_wholly_read(store) if pieces.is_learned_unasked(session)]
    visible = [session for session in sessions if caller.sees(note_scope(session))]
    suspects = memories.everything(store) if refused else []
    refused_memories = [each.id for each in suspects if is_refused(each, refused) and caller.sees(each.scope)]
    with_refusals = pieces.with_refusals(store)
    return Status(
        version=__version__,
        vault=str(store.root.path),
        counts={
            "memories": len(store.readable("memory")),
            "sessions": len(sessions),
            "ledger_entries": len(store.readable("ledger")),
            "cards": len(archive.cards(store)),
        },
        learning="passive" if settings.passive else settings.extraction,
        last_success=calls.last_success,
        recent_calls=len(calls.recent),
        recent_successes=calls.recent.count(""),
        commonest_failure=calls.commonest_failure,
        last_failure=calls.last_failure,
        backlog_messages=sum(pieces.unread_count(store, session) for session in queued),
        pieces_set_aside=sum(len(pieces.set_aside(session)) for session in queued),
        items_dropped=len(_dropped_in_sight(vault, caller)),
        tokens_today=spending.spent_on(store.now()),
        daily_tokens=settings.daily_tokens,
        tokens_ever=spending.tokens,
        caps=_use_of_caps(store, caller, settings),
        dormancies=_recent_dormancies(found),
        proposed_anchors=tuple(memory.id for memory in found if memory.pin_proposed and not memory.pinned),
        loose_ends=tuple(with_aside(each.id, term(each.missing)) for each in loose_ends(vault, caller)),
        troubled_notes=_count_troubled_notes(store),
        git_error=git.last_error(store),
        prompt=delivery.last(store.root),
        refused=(
            *refused_memories,
            *_refused_messages([each for each in with_refusals if caller.sees(note_scope(each))]),
        ),
        waiting_for=calls.waiting_for,
        is_failing=calls.is_failing,
        history=runs.progress(store),
        sessions_waiting=len(plans.waiting(store)),
        without_keywords=sum(memory.is_believed and memory.lacks_keywords for memory in found),
        last_dropped=tuple(dropped(vault, caller)[:RECENT_DROPS]) if caller.role == PERSON else (),
        core_tokens=_core_tokens(found),
        prompt_tokens=settings.prompt_tokens,
        has_endpoint=endpoint.named() is not None,
        last_call_was_to_endpoint=calls.last_was_to_endpoint,
        agent_sessions_waiting=len(readers.unread_of_agents(store)),
        agents_provider=settings.agents_provider,
        dsh_provider=_last_provider_in_dsh(visible),
        bad_settings=_bad_settings(vault, caller),
    )


def _bad_settings(vault: OpenVault, caller: Caller) -> tuple[str, ...]:
    if caller.role != PERSON:
        return ()
    return (*bad_values(vault, caller).values(), *bad_names(vault, caller))


def _last_provider_in_dsh(sessions: list[NoteInfo]) -> str:
    of_dsh = (session for session in reversed(sessions) if transcripts.host_of(session) == readers.DSH)
    return next((session.text("provider") for session in of_dsh if session.text("provider")), "")


def _core_tokens(found: list[Memory]) -> int:
    """Count what the core memories need in the fullest section. A section holds one scope, and what is global."""
    core = [memory for memory in found if memory.is_core]
    needs = [0]
    for scope in {memory.scope for memory in core}:
        seen = scopes_seen_from(scope)
        needs.append(priority.core_tokens(memory for memory in core if memory.scope in seen))
    return max(needs)


def _use_of_caps(
    store: NoteStore, caller: Caller, settings: Settings
) -> dict[str, dict[str, tuple[int, int]]]:
    """Give, by scope and group, how many memories there are and how many there may be."""
    limits = strength.caps(settings)
    use: dict[str, dict[str, tuple[int, int]]] = {}
    with memory_groups.held(store) as grouped:
        by_cap = sorted(grouped.by(_cap_of).items(), key=lambda item: grouped.place_of(item[1][0]))
    for (scope, group), members in by_cap:
        if caller.sees(scope):
            use.setdefault(scope, {})[group] = len(members), limits[group]
    return use


def _cap_of(memory: Memory) -> Iterable[tuple[str, str]]:
    return strength.by_cap([memory])


def _is_reported(memory: Memory) -> bool:
    """Tell whether the report names or counts a memory for more than its cap."""
    return memory.is_core or memory.pin_proposed or memory.lacks_keywords or memory.status == memories.DORMANT


def _recent_dormancies(found: list[Memory]) -> tuple[str, ...]:
    """Describe the memories that last became dormant, newest first."""
    dormant = [memory for memory in found if memory.status == memories.DORMANT]
    dormant.sort(key=lambda memory: (_dormant_since(memory), memory.id), reverse=True)
    lines = []
    for memory in dormant[:RECENT_DORMANCIES]:
        reason = tr_stored(memory.status_reason) or tr("set by you")
        lines.append(
            tr("{id} on {day:%Y-%m-%d}: {reason}", id=memory.id, day=_dormant_since(memory), reason=reason)
        )
    return tuple(lines)


def _dormant_since(memory: Memory) -> datetime:
    return memory.status_changed or memory.created


def _count_troubled_notes(store: NoteStore) -> int:
    """Count the notes that cannot be read, or that share their id with another."""
    sharing = {note for group in store.catalog.doubled() for note in group if note.id}
    return len(sharing.union(note for note in store.catalog.entries() if note.problem))


def _refused_messages(sessions: list[NoteInfo]) -> list[str]:
    """List the id of the first message of each piece that a provider refused."""
    message_ids = []
    for session in sessions:
        for first, _ in pieces.set_aside(session, "refused"):
            message_ids.append(f"{session.id}.{first}")
    return message_ids


def dropped(vault: OpenVault, caller: Caller) -> list[Dropped]:
    """List the claims that learning dropped, newest first.

    The model is not shown them: one reason to drop a text is that a tool planted it.
    """
    caller.require_person()
    vault.store.merge_conflicts()  # or it would show what another machine has forgotten
    return _dropped_in_sight(vault, caller)


def _dropped_in_sight(vault: OpenVault, caller: Caller) -> list[Dropped]:
    claims = health.DROPPED_CLAIMS.read_or_default(vault.root)
    return [each for each in reversed(claims.last_dropped) if caller.sees(each.scope)]
