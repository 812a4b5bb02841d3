"""How memory is working, as text."""

from dataclasses import replace

from vaultmem.interfaces.call import Call
from vaultmem.operations.status import status as read_status
from vaultmem.reports import HistoryProgress, Status
from vaultmem.text import shorten
from vaultmem.translation import counted, labelled, listed, sentences, term, tr, tr_stored, with_aside


def _explained(failure: str) -> str:
    """What a failed background call means, and what to do about it."""
    another_model = tr("If this goes on, choose another model for learning (the setting worker_model).")
    return {
        "empty balance": tr("The provider says that the balance is empty; top it up."),
        "bad key": tr("The provider does not accept the API key; check it in DSH's settings."),
        "rate limit": tr("The provider's rate limit was reached; that passes by itself."),
        "outage": tr("The provider cannot be reached; check the network, or wait."),
        "no such model": tr(
            "DSH cannot use that model; check worker_provider, worker_model and worker_effort."
        ),
        "refused for its content": tr("The provider refused part of a conversation, which is left out."),
        "timeout": sentences([tr("The model took too long to answer."), another_model]),
        "cut off": tr("The model's answer was cut off. If this goes on, raise the setting output_tokens."),
        "interrupted": tr("DSH stopped before the model had answered."),
        "model error": sentences([tr("The provider reported an error."), another_model]),
    }.get(failure, sentences([tr("The model gave an answer that could not be read."), another_model]))


def _last_failure(status: Status) -> tuple[str, str, str]:
    """Its minute, its kind, and what the provider said."""
    day, time, description = [*status.last_failure.split(" ", 2), "", ""][:3]
    kind, _, detail = description.partition(": ")
    return f"{day} {time}", kind, detail


def verdict(status: Status) -> tuple[bool, str]:
    """Whether memory works, and a sentence that says so or says what to do."""
    messages = counted(status.backlog_messages, "message")
    if status.prompt == "not delivered":
        return False, tr(
            "Memories are not reaching the model: another plugin or the preset replaces the prompt."
        )
    if status.troubled_notes:
        notes = counted(status.troubled_notes, "note")
        return False, tr(
            "Memory is working, but {notes} cannot be used. Run `vaultmem doctor` to see why.", notes=notes
        )
    if status.learning in ("passive", "off"):
        return True, tr(
            "Memory is working, but learning is switched off, so it keeps only what it is asked to."
        )
    if status.waiting_for:
        why = _explained(status.waiting_for)
        return False, tr("Learning is paused. {why} Nothing is lost; learning goes on by itself.", why=why)
    if 0 < status.daily_tokens <= status.tokens_today:
        return False, tr(
            "Learning is paused until tomorrow: today's tokens are spent. The setting daily_tokens allows more."
        )
    if status.is_failing and status.backlog_messages:
        why = _explained(_last_failure(status)[1])
        return False, tr(
            "Nothing has been learned yet from {messages}. {why} Nothing is lost; it will be tried again.",
            messages=messages,
            why=why,
        )
    if status.pieces_set_aside:
        return False, tr(
            "Memory is working, but learning failed on part of a conversation. /vault learn tries again."
        )
    if status.backlog_messages:
        return True, tr("Memory is working. It will soon learn from {messages}.", messages=messages)
    has_set_aside = status.history and status.history.sessions_set_aside and status.sessions_waiting
    if status.history and (status.history.state != "finished" or has_set_aside):
        return True, tr(
            "Memory is working. Learning from history: {progress}.", progress=describe_history(status.history)
        )
    if status.sessions_waiting:
        return True, tr(
            "Memory is working. To learn from {sessions} of history too, type /vault learn all in DSH.",
            sessions=counted(status.sessions_waiting, "session"),
        )
    if not status.counts["sessions"]:
        return True, tr("Memory is ready. No conversation has been recorded yet; start one in DSH.")
    return True, tr("Memory is working, and has learned from every conversation.")


def _set_aside(progress: HistoryProgress) -> str:
    sessions = progress.sessions_set_aside
    if not sessions:
        return ""
    return tr(
        "{sessions} set aside since the model is gone ({ids}); to read them with another, set worker_provider "
        "and worker_model, then type /vault learn all",
        sessions=counted(len(sessions), "session"),
        ids=shorten(listed(sessions), 60),
    )


def describe_history(progress: HistoryProgress | None) -> str:
    if not progress:
        return ""
    parts = [
        tr(
            "{done} of {sessions} read",
            done=progress.sessions_done,
            sessions=counted(progress.sessions, "session"),
        ),
        tr("{memories} added", memories=counted(progress.memories, "memory", "memories")),
        tr("the model failed on {pieces}", pieces=counted(progress.pieces_skipped, "piece"))
        * bool(progress.pieces_skipped),
        _set_aside(progress),
        {
            "stopped": tr("stopped until /vault learn start"),
            "capped": tr("goes on tomorrow, since the rest of today's tokens are for live sessions"),
        }.get(progress.state),
    ]
    return listed(filter(None, parts))


def _learning(status: Status) -> str:
    successes, attempts = status.recent_successes, status.recent_calls
    return listed(
        filter(
            None,
            [
                term(status.learning),
                tr("last success {time:%Y-%m-%d %H:%M}", time=status.last_success)
                if status.last_success
                else tr("no success yet"),
                tr(
                    "{successes} of the last {attempts} calls succeeded",
                    successes=successes,
                    attempts=attempts,
                )
                if attempts
                else "",
                status.commonest_failure
                and labelled(tr("commonest failure"), tr_stored(status.commonest_failure)),
            ],
        ),
        "; ",
    )


def _backlog(status: Status) -> str:
    parts = [counted(status.backlog_messages, "message")]
    if status.pieces_set_aside:
        parts.append(
            tr("{pieces} set aside (/vault learn retries)", pieces=counted(status.pieces_set_aside, "piece"))
        )
    if status.items_dropped:
        parts.append(
            tr("{items} dropped (/vault dropped says why)", items=counted(status.items_dropped, "item"))
        )
    return listed(parts, "; ")


def _tokens(status: Status) -> str:
    today = f"{status.tokens_today:,}"
    if status.daily_tokens:
        today = tr("{spent} of {cap:,}", spent=today, cap=status.daily_tokens)
    return tr("{today} today, {ever:,} in all", today=today, ever=status.tokens_ever)


def as_lines(status: Status) -> list[str]:
    counts, loose = status.counts, status.loose_ends
    holds = [
        counted(counts["memories"], "memory", "memories"),
        counted(counts["sessions"], "session"),
        counted(counts["ledger_entries"], "ledger entry", "ledger entries"),
        counted(counts["cards"], "card"),
    ]
    failed_at, failure, detail = _last_failure(status)
    dropped = (
        with_aside(f"“{shorten(each.text, 40)}”", tr_stored(each.reason)) for each in status.last_dropped
    )
    facts = {
        tr("Vault"): f"{status.vault} (vaultmem {status.version})",
        tr("Holds"): listed(holds),
        tr("Learning"): _learning(status),
        tr("History"): describe_history(status.history),
        tr("Last failure"): failure
        and f"{failed_at} " + listed(filter(None, map(tr_stored, (failure, detail))), ": "),
        tr("Refused by the provider"): listed(status.refused)
        and tr(
            "{ids}. These are kept, but sent to no model. Reword a memory, or try again with /vault learn.",
            ids=listed(status.refused),
        ),
        tr("Dropped lately"): listed(dropped, "; "),
        tr("Still without keywords"): counted(status.without_keywords, "memory", "memories")
        * bool(status.without_keywords),
        tr("Backlog"): _backlog(status),
        tr("Tokens"): _tokens(status),
        **{
            tr("Caps, {scope}", scope=term(scope)): listed(
                f"{term(group)} {used}/{most}" for group, (used, most) in groups.items()
            )
            for scope, groups in status.caps.items()
        },
        tr("Went dormant"): listed(status.dormancies, "; "),
        tr("Anchors awaiting you"): listed(status.proposed_anchors),
        tr("Ledger entries unfilled or unsettled ({count})", count=len(loose)): listed(loose[-10:]),
        tr("Damaged or conflicting notes"): tr("{count}; run `vaultmem doctor`", count=status.troubled_notes)
        * bool(status.troubled_notes),
        tr("Last commit failed"): tr_stored(status.git_error),
        tr("Prompt"): tr_stored(status.prompt) or tr("not seen in a request yet"),
    }
    return [verdict(status)[1], *(labelled(name, fact) for name, fact in facts.items() if fact)]


def describe(call: Call) -> str:
    status, live = read_status(call.vault, call.caller), call.live
    if not live:
        return "\n".join(as_lines(status))
    own, missed, error = live.status(), live.step.missed, live.runtime.last_error
    recorded = (call.caller.session or tr("nothing recorded yet")) if live.is_recorded else tr("not recorded")
    plan = (
        tr("compaction is left to DSH")
        if own.compacts_at is None
        else tr("compacts at {tokens:,}", tokens=own.compacts_at)
    )
    lines = [
        *as_lines(replace(status, prompt=live.channel)),
        tr(
            "This session: {recorded}, {mode} mode, scope {scope}",
            recorded=recorded,
            mode=term(own.mode),
            scope=term(call.caller.scope),
        ),
        own.context
        and tr(
            "Context: {used:,} of {window:,} tokens; {plan}",
            used=own.context[0],
            window=own.context[1],
            plan=plan,
        ),
        missed and labelled(tr("Requests sent without waiting for memory"), missed),
        error and labelled(tr("Last error"), error),
        live.why_no_persona,
        *live.runtime.warnings,
    ]
    return "\n".join(str(line) for line in lines if line)
