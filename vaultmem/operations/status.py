"""How memory is doing."""

from vaultmem import __version__
from vaultmem.learning import health, pieces
from vaultmem.learning.history import plans, runs
from vaultmem.learning.model import is_refused
from vaultmem.maintenance import git
from vaultmem.memory import delivery, strength
from vaultmem.memory.caller import PERSON, Caller
from vaultmem.notes import archive, memories, transcripts
from vaultmem.notes.store import note_scope
from vaultmem.operations.ledger import loose_ends
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Dropped, Status
from vaultmem.translation import term, tr, tr_stored, with_aside

RECENT_DORMANCIES = 5
RECENT_DROPS = 3


def status(vault: OpenVault, caller: Caller) -> Status:
    store = vault.store
    store.require_writable()
    settings = store.settings
    sessions = transcripts.sessions(store)
    calls = health.CALLS.read_or_default(store.root)
    spending = health.SPENDING.read_or_default(store.root)
    refused = health.refused(store.root)
    found = [memory for memory in memories.everything(store) if caller.sees(memory.scope)]
    caps: dict[str, dict[str, tuple[int, int]]] = {}
    for (scope, group), members in strength.by_cap(found).items():
        caps.setdefault(scope, {})[group] = len(members), strength.caps(settings)[group]
    dormant = [(m.status_changed or m.created, m.id, m.status_reason) for m in found if m.status == "dormant"]
    recent, catalog = sorted(dormant, reverse=True)[:RECENT_DORMANCIES], store.catalog
    queued = [session for session in sessions if pieces.is_learned_unasked(session)]
    visible = (session for session in sessions if caller.sees(note_scope(session)))
    refused_messages = [
        f"{each.id}.{first}" for each in visible for first, _ in pieces.set_aside(each, "refused")
    ]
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
        items_dropped=health.DROPPED_CLAIMS.read_or_default(store.root).dropped,
        tokens_today=spending.spent_on(store.now()),
        daily_tokens=settings.daily_tokens,
        tokens_ever=spending.tokens,
        caps=caps,
        dormancies=tuple(
            tr(
                "{id} on {day:%Y-%m-%d}: {reason}",
                id=name,
                day=time,
                reason=tr_stored(why) or tr("set by you"),
            )
            for time, name, why in recent
        ),
        proposed_anchors=tuple(memory.id for memory in found if memory.pin_proposed and not memory.pinned),
        loose_ends=tuple(with_aside(each.id, term(each.missing)) for each in loose_ends(vault, caller)),
        troubled_notes=sum(bool(n.problem) or len(catalog.holding(n.id)) > 1 for n in catalog.entries()),
        git_error=git.last_error(store),
        prompt=delivery.last(store.root),
        refused=(*(memory.id for memory in found if is_refused(memory, refused)), *refused_messages),
        waiting_for=calls.waiting_for,
        is_failing=any(calls.recent[-1:]),
        history=runs.progress(store),
        sessions_waiting=len(plans.waiting(store)),
        without_keywords=sum(memory.is_believed and memory.lacks_keywords for memory in found),
        last_dropped=tuple(dropped(vault, caller)[:RECENT_DROPS]) if caller.role == PERSON else (),
    )


def dropped(vault: OpenVault, caller: Caller) -> list[Dropped]:
    """Newest first. Not for the model: one reason to drop a text is that a tool planted it."""
    caller.require_person()
    claims = health.DROPPED_CLAIMS.read_or_default(vault.root)
    return [each for each in claims.last_dropped[::-1] if caller.sees(each.scope)]
