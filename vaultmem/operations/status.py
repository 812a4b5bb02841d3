"""How memory is doing: for `vault_status`, `/vault status`, `vaultmem status` and the settings page."""

from dataclasses import dataclass, replace
from datetime import datetime

from vaultmem import __version__
from vaultmem.companion import modes
from vaultmem.learning import batches
from vaultmem.learning.health import Health
from vaultmem.maintenance import git
from vaultmem.memory import strength
from vaultmem.notes import archive, ledger, memories, times, transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.session.conversation import Conversation
from vaultmem.text import counted

RECENT_DORMANCIES = 5


@dataclass(frozen=True, slots=True)
class Status:
    version: str
    vault: str
    counts: dict[str, int]
    learning: str
    last_success: datetime | None
    recent_calls: int
    recent_successes: int
    commonest_failure: str
    last_failure: str
    backlog_messages: int
    pieces_set_aside: int
    items_dropped: int
    tokens_today: int
    daily_tokens: int
    tokens_ever: int
    caps: dict[str, dict[str, tuple[int, int]]]
    """By scope and cap: how many there are, and how many there may be."""
    dormancies: list[str]
    proposed_anchors: list[str]
    loose_ends: list[str]
    troubled_notes: int
    """Damaged, or sharing an id."""
    git_error: str
    prompt: str


def of_vault(store: NoteStore, scopes: tuple[str, ...] | None = None) -> Status:
    """Memories are named only if they are of these scopes."""
    store.require_writable()
    settings, stats, sessions = store.settings, Health(store.root).read(), transcripts.sessions(store)
    found = [memory for memory in memories.everything(store) if scopes is None or memory.scope in scopes]
    caps: dict[str, dict[str, tuple[int, int]]] = {}
    for (scope, group), members in strength.by_cap(found).items():
        caps.setdefault(scope, {})[group] = len(members), strength.caps(settings)[group]
    dormant = sorted(
        (
            (times.time_of(m.note, "status_changed") or m.created, m.id, m.note.text("status_reason"))
            for m in found
            if m.status == memories.DORMANT
        ),
        reverse=True,
    )
    queued = [session for session in sessions if batches.is_learned_unasked(session)]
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
        last_success=stats.last_success,
        recent_calls=len(stats.recent),
        recent_successes=stats.recent.count(""),
        commonest_failure=stats.commonest_failure,
        last_failure=stats.last_failure,
        backlog_messages=sum(batches.unread_count(store, session) for session in queued),
        pieces_set_aside=sum(len(batches.set_aside(session)) for session in sessions),
        items_dropped=stats.dropped,
        tokens_today=stats.spent_on(store.now()),
        daily_tokens=settings.daily_tokens,
        tokens_ever=stats.tokens,
        caps=caps,
        dormancies=[
            f"{name} on {time:%Y-%m-%d}: {why or 'set by you'}"
            for time, name, why in dormant[:RECENT_DORMANCIES]
        ],
        proposed_anchors=[
            memory.id for memory in found if memory.note.flag("pin_proposed") and not memory.pinned
        ],
        loose_ends=[
            f"{e.id} ({name})" for e, name in ledger.loose_ends(store) if scopes is None or e.scope in scopes
        ],
        troubled_notes=sum(
            bool(e.problem) or len(store.catalog.holding(e.id)) > 1 for e in store.catalog.entries()
        ),
        git_error=git.last_error(store),
        prompt=stats.prompt,
    )


def as_lines(status: Status) -> list[str]:
    counts = status.counts
    holds = [
        counted(counts["memories"], "memory", "memories"),
        counted(counts["sessions"], "session"),
        counted(counts["ledger_entries"], "ledger entry", "ledger entries"),
        counted(counts["cards"], "card"),
    ]
    calls = [
        f"last success {status.last_success:%Y-%m-%d %H:%M}" if status.last_success else "no success yet",
        f"{status.recent_successes} of the last {status.recent_calls} calls succeeded"
        if status.recent_calls
        else "",
        f"commonest failure: {status.commonest_failure}" if status.commonest_failure else "",
    ]
    backlog = [
        counted(status.backlog_messages, "message"),
        f"{counted(status.pieces_set_aside, 'piece')} set aside (/vault learn retries)"
        * bool(status.pieces_set_aside),
        f"{counted(status.items_dropped, 'item')} dropped for want of evidence" * bool(status.items_dropped),
    ]
    cap = f" of {status.daily_tokens:,}" if status.daily_tokens else ""
    paused = " (paused until tomorrow)" if 0 < status.daily_tokens <= status.tokens_today else ""
    facts = {
        "Vault": f"{status.vault} (vaultmem {status.version})",
        "Holds": ", ".join(holds),
        "Learning": "; ".join(filter(None, [status.learning, *calls])),
        "Last failure": status.last_failure,
        "Backlog": "; ".join(filter(None, backlog)),
        "Tokens": f"{status.tokens_today:,}{cap} today{paused}, {status.tokens_ever:,} in all",
        **{
            f"Caps, {scope}": ", ".join(f"{group} {used}/{most}" for group, (used, most) in groups.items())
            for scope, groups in status.caps.items()
        },
        "Went dormant": "; ".join(status.dormancies),
        "Anchors awaiting you": ", ".join(status.proposed_anchors),
        f"Ledger entries unfilled or unsettled ({len(status.loose_ends)})": ", ".join(
            status.loose_ends[-10:]
        ),
        "Damaged or conflicting notes": f"{status.troubled_notes}; run `vaultmem doctor`"
        * bool(status.troubled_notes),
        "Last commit failed": status.git_error,
        "Prompt": status.prompt or "not seen in a request yet",
    }
    return [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _pressure_line(conversation: Conversation) -> str:
    if not (measure := conversation.runtime.host.measure(conversation.session)).window:
        return ""
    is_on = conversation.store.settings.auto_compaction and not conversation.pressure.has_given_up
    plan = (
        f"compacts at {round(conversation.pressure.threshold_tokens(measure.window)):,}"
        if is_on
        else "compaction is left to DSH"
    )
    return f"Context: {measure.used:,} of {measure.window:,} tokens; {plan}"


def describe(conversation: Conversation) -> str:
    runtime = conversation.runtime
    conversation.recorder.catch_up()
    status = of_vault(conversation.store, conversation.reach.scopes)
    recorded = (
        (conversation.recorder.session_id or "nothing recorded yet")
        if conversation.is_recorded
        else "not recorded"
    )
    mode = modes.mode_in(conversation.store.settings, conversation.directory)
    missed = conversation.step.missed
    lines = [
        *as_lines(replace(status, prompt=conversation.prompt.route)),
        f"This session: {recorded}, {mode} mode, scope {conversation.scope}",
        _pressure_line(conversation),
        f"Requests sent without waiting for memory: {missed}" if missed else "",
        f"Last error: {runtime.last_error}" if runtime.last_error else "",
        conversation.why_no_persona,
        *runtime.warnings,
    ]
    return "\n".join(filter(None, lines))
