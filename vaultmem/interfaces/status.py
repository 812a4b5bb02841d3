"""How memory is working, as text."""

from dataclasses import replace

from vaultmem.interfaces.call import Call
from vaultmem.messages import counted, tr
from vaultmem.operations.status import status as read_status
from vaultmem.reports import Status
from vaultmem.text import shorten

_ADVICE = {
    "empty balance": "the provider says that the balance is empty; top it up.",
    "bad key": "the provider does not accept the API key; check it in DSH's settings.",
    "rate limit": "the provider's rate limit was reached.",
    "outage": "the provider cannot be reached, or has an outage.",
    "no such model": "DSH cannot use that model; check worker_provider, worker_model and worker_effort.",
}
_REFUSAL_ADVICE = ". These are kept, but sent to no model. Reword a memory, or try again with /vault learn."


def verdict(status: Status) -> tuple[bool, str]:
    """Whether memory works, and a sentence that says so or says what to do."""
    return not status.waiting_for, tr("Memory is working.")


def as_lines(status: Status) -> list[str]:
    counts, successes, attempts = status.counts, status.recent_successes, status.recent_calls
    loose, troubled = status.loose_ends, status.troubled_notes
    holds = [
        counted(counts["memories"], "memory", "memories"),
        counted(counts["sessions"], "session"),
        counted(counts["ledger_entries"], "ledger entry", "ledger entries"),
        counted(counts["cards"], "card"),
    ]
    calls = [
        f"last success {status.last_success:%Y-%m-%d %H:%M}" if status.last_success else "no success yet",
        f"{successes} of the last {attempts} calls succeeded" if attempts else "",
        f"commonest failure: {status.commonest_failure}" if status.commonest_failure else "",
    ]
    backlog = [counted(status.backlog_messages, "message")]
    if status.pieces_set_aside:
        backlog.append(f"{counted(status.pieces_set_aside, 'piece')} set aside (/vault learn retries)")
    if status.items_dropped:
        backlog.append(f"{counted(status.items_dropped, 'item')} dropped (/vault dropped says why)")
    cap = f" of {status.daily_tokens:,}" if status.daily_tokens else ""
    paused = " (paused until tomorrow)" if 0 < status.daily_tokens <= status.tokens_today else ""
    facts = {
        "Vault": f"{status.vault} (vaultmem {status.version})",
        "Holds": ", ".join(holds),
        "Learning": "; ".join(filter(None, [status.learning, *calls])),
        "Last failure": status.last_failure,
        "Waiting": status.waiting_for
        and f"{_ADVICE[status.waiting_for]} Nothing is lost; learning goes on by itself.",
        "Refused by the provider": ", ".join(status.refused) + _REFUSAL_ADVICE * bool(status.refused),
        "Dropped lately": "; ".join(
            f"“{shorten(each.text, 40)}” ({each.reason})" for each in status.last_dropped
        ),
        "Still without keywords": counted(status.without_keywords, "memory", "memories")
        * bool(status.without_keywords),
        "Backlog": "; ".join(backlog),
        "Tokens": f"{status.tokens_today:,}{cap} today{paused}, {status.tokens_ever:,} in all",
        **{
            f"Caps, {scope}": ", ".join(f"{group} {used}/{most}" for group, (used, most) in groups.items())
            for scope, groups in status.caps.items()
        },
        "Went dormant": "; ".join(status.dormancies),
        "Anchors awaiting you": ", ".join(status.proposed_anchors),
        f"Ledger entries unfilled or unsettled ({len(loose)})": ", ".join(loose[-10:]),
        "Damaged or conflicting notes": f"{troubled}; run `vaultmem doctor`" if troubled else "",
        "Last commit failed": status.git_error,
        "Prompt": status.prompt or "not seen in a request yet",
    }
    return [f"{name}: {fact}" for name, fact in facts.items() if fact]


def describe(call: Call) -> str:
    status, live = read_status(*call.asker), call.live
    if not live:
        return "\n".join(as_lines(status))
    own, missed, error = live.status(), live.step.missed, live.runtime.last_error
    recorded = (call.caller.session or "nothing recorded yet") if live.is_recorded else "not recorded"
    plan = "compaction is left to DSH" if own.compacts_at is None else f"compacts at {own.compacts_at:,}"
    lines = [
        *as_lines(replace(status, prompt=live.prompt.route)),
        f"This session: {recorded}, {own.mode} mode, scope {call.caller.scope}",
        f"Context: {own.context[0]:,} of {own.context[1]:,} tokens; {plan}" if own.context else "",
        f"Requests sent without waiting for memory: {missed}" if missed else "",
        f"Last error: {error}" if error else "",
        live.why_no_persona,
        *live.runtime.warnings,
    ]
    return "\n".join(filter(None, lines))
