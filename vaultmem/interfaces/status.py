"""The full report on how memory is working, as text."""

from dataclasses import replace

from vaultmem.interfaces.call import Call
from vaultmem.interfaces.verdict import describe_history, last_failure, verdict
from vaultmem.operations.status import name_for_people
from vaultmem.operations.status import status as read_status
from vaultmem.reports import Status
from vaultmem.settings import NO_CAP
from vaultmem.text import shorten
from vaultmem.translation import counted, labelled, listed, sentences, term, tr, tr_stored, with_aside

_LOOSE_ENDS_SHOWN = 10


def _learning(status: Status) -> str:
    parts = [term(status.learning)]
    if status.last_success:
        parts.append(tr("last success {time:%Y-%m-%d %H:%M}", time=status.last_success))
    else:
        parts.append(tr("no success yet"))
    if status.recent_calls:
        calls = tr(
            "{successes} of the last {attempts} calls succeeded",
            successes=status.recent_successes,
            attempts=status.recent_calls,
        )
        parts.append(calls)
    if status.commonest_failure:
        parts.append(labelled(tr("commonest failure"), name_for_people(status.commonest_failure)))
    return listed(parts, "; ")


def _backlog(status: Status) -> str:
    parts = [counted(status.backlog_messages, "message")]
    if status.pieces_set_aside:
        pieces = counted(status.pieces_set_aside, "piece")
        parts.append(tr("{pieces} set aside (/vault learn retries)", pieces=pieces))
    if status.items_dropped:
        items = counted(status.items_dropped, "item")
        parts.append(tr("{items} dropped (/vault dropped says why)", items=items))
    return listed(parts, "; ")


def _tokens(status: Status) -> str:
    today = f"{status.tokens_today:,}"
    if status.daily_tokens:
        today = tr("{spent} of {cap:,}", spent=today, cap=status.daily_tokens)
    return tr("{today} today, {ever:,} in all", today=today, ever=status.tokens_ever)


def _holdings(status: Status) -> str:
    counts = status.counts
    parts = [
        counted(counts["memories"], "memory", "memories"),
        counted(counts["sessions"], "session"),
        counted(counts["ledger_entries"], "ledger entry", "ledger entries"),
        counted(counts["cards"], "card"),
    ]
    return listed(parts)


def describe_failure(status: Status) -> str:
    """Say when and how a background call last failed, if one has."""
    failure = last_failure(status)
    if not failure.kind:
        return ""
    parts = [name_for_people(failure.kind)]
    if failure.detail:
        parts.append(tr_stored(failure.detail))
    return f"{failure.minute} {listed(parts, ': ')}"


def _refused(status: Status) -> str:
    if not status.refused:
        return ""
    return tr(
        "{ids}. These are kept, but sent to no model. Reword a memory, or try again with /vault learn.",
        ids=listed(status.refused),
    )


def _dropped(status: Status) -> str:
    parts = [
        with_aside(f"“{shorten(each.text, 40)}”", tr_stored(each.reason)) for each in status.last_dropped
    ]
    return listed(parts, "; ")


def _without_keywords(status: Status) -> str:
    if not status.without_keywords:
        return ""
    return counted(status.without_keywords, "memory", "memories")


def _caps(status: Status) -> dict[str, str]:
    """Say how full each cap that has been set is, with a heading for each scope."""
    facts = {}
    for scope, groups in status.caps.items():
        parts = [f"{term(group)} {used}/{most}" for group, (used, most) in groups.items() if most < NO_CAP]
        facts[tr("Caps, {scope}", scope=term(scope))] = listed(parts)
    return facts


def _troubled_notes(status: Status) -> str:
    if not status.troubled_notes:
        return ""
    return tr("{count}; run `vaultmem doctor`", count=status.troubled_notes)


def as_lines(status: Status) -> list[str]:
    """Give the verdict, and then a line for each fact of which there is something to say."""
    loose_ends = tr("Ledger entries unfilled or unsettled ({count})", count=len(status.loose_ends))
    facts = {
        tr("Bad settings, which are ignored"): sentences(status.bad_settings),
        tr("Vault"): f"{status.vault} (vaultmem {status.version})",
        tr("Holds"): _holdings(status),
        tr("Learning"): _learning(status),
        tr("History"): describe_history(status.history),
        tr("Last failure"): describe_failure(status),
        tr("Refused by the provider"): _refused(status),
        tr("Dropped lately"): _dropped(status),
        tr("Still without keywords"): _without_keywords(status),
        tr("Backlog"): _backlog(status),
        tr("Tokens"): _tokens(status),
        **_caps(status),
        tr("Went dormant"): listed(status.dormancies, "; "),
        tr("Anchors awaiting you"): listed(status.proposed_anchors),
        loose_ends: listed(status.loose_ends[-_LOOSE_ENDS_SHOWN:]),
        tr("Damaged or conflicting notes"): _troubled_notes(status),
        tr("Last commit failed"): tr_stored(status.git_error),
        tr("Prompt"): tr_stored(status.prompt) or tr("not seen in a request yet"),
    }
    _, sentence = verdict(status)
    return [sentence, *(labelled(name, fact) for name, fact in facts.items() if fact)]


def describe(call: Call) -> str:
    """Report on the vault, and on the session if the call comes from one."""
    status = read_status(call.vault, call.caller)
    if not call.live:
        return "\n".join(as_lines(status))
    status = replace(status, prompt=call.live.channel)
    return "\n".join([*as_lines(status), *_session_lines(call)])


def _session_lines(call: Call) -> list[str]:
    live = call.session
    own = live.status()
    recorded = tr("not recorded")
    if live.is_recorded:
        recorded = call.caller.session or tr("nothing recorded yet")
    heading = tr(
        "This session: {recorded}, {mode} mode, scope {scope}",
        recorded=recorded,
        mode=term(own.mode),
        scope=term(call.caller.scope),
    )
    lines = [heading]
    if own.context:
        used, window = own.context
        plan = _compaction_plan(own.compacts_at)
        lines.append(
            tr("Context: {used:,} of {window:,} tokens; {plan}", used=used, window=window, plan=plan)
        )
    if live.step.missed:
        lines.append(labelled(tr("Requests sent without waiting for memory"), live.step.missed))
    if live.runtime.last_error:
        lines.append(labelled(tr("Last error"), live.runtime.last_error))
    if live.why_no_persona:
        lines.append(live.why_no_persona)
    lines.extend(live.runtime.warnings)
    return lines


def _compaction_plan(compacts_at: int | None) -> str:
    if compacts_at is None:
        return tr("compaction is left to DSH")
    return tr("compacts at {tokens:,}", tokens=compacts_at)
