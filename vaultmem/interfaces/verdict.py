"""Whether memory works, in one sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultmem.learning.model import name_for_people
from vaultmem.reports import HistoryProgress, Status
from vaultmem.text import shorten
from vaultmem.translation import counted, labelled, listed, sentences, tr, tr_stored


class Failure(NamedTuple):
    minute: str
    kind: str
    detail: str
    """What the provider said."""


def _advice_on(failure: str) -> str:
    """Say what a kind of failed background call means, and what to do about it."""
    another_model = tr("If this goes on, choose another model for learning (the setting worker_model).")
    advice = {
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
    }
    if failure in advice:
        return advice[failure]
    return sentences([tr("The model gave an answer that could not be read."), another_model])


def explain_endpoint_failure(failure: str, detail: str) -> str:
    """Say how a call to the endpoint failed, and what to do about it."""
    advice = {
        "bad key": tr("Check the key, and give it again with vaultmem endpoint set."),
        "empty balance": tr("The provider says that the balance is empty; top it up."),
        "rate limit": tr("Wait a little, and try again."),
        "outage": tr("Check the address and the network, and that the server is running."),
        "no such model": tr("Check the model's name and the address, which often ends in /v1."),
        "cut off": tr("The model's answer was cut off. If this goes on, raise the setting output_tokens."),
    }
    what = name_for_people(failure)
    if detail:
        what = labelled(what, tr_stored(shorten(detail, 200)))
    otherwise = tr("If this goes on, name another model with vaultmem endpoint set.")
    return sentences([tr("The call failed ({failure}).", failure=what), advice.get(failure, otherwise)])


def last_failure(status: Status) -> Failure:
    """Split the last failure, which reads "DAY TIME kind: detail". The kind is empty if there was none."""
    day, _, rest = status.last_failure.partition(" ")
    time, _, description = rest.partition(" ")
    kind, _, detail = description.partition(": ")
    return Failure(f"{day} {time}", kind, detail)


def verdict(status: Status) -> tuple[bool, str]:
    """Tell whether memory works, with a sentence that says so or says what to do."""
    fault = _memory_fault(status)
    if fault:
        return False, sentences([fault, _core_fault(status)])
    is_learning = status.learning not in ("passive", "off")
    fault = _learning_fault(status) if is_learning else ""
    if fault:
        return False, sentences([fault, _endpoint_advice(status), _core_fault(status)])
    if is_learning and (fault := _no_reader_fault(status)):
        return False, sentences([fault, _core_fault(status)])
    if _core_fault(status):
        return False, _core_fault(status)
    if not is_learning:
        return True, tr(
            "Memory is working, but learning is switched off, so it keeps only what it is asked to."
        )
    return True, _work_ahead(status)


def _memory_fault(status: Status) -> str:
    """Say what keeps memories from being used, if anything does."""
    if status.prompt == "not delivered":
        return tr("Memories are not reaching the model: another plugin or the preset replaces the prompt.")
    if status.troubled_notes:
        return tr(
            "Memory is working, but {notes} cannot be used. Run `vaultmem doctor` to see why.",
            notes=counted(status.troubled_notes, "note"),
        )
    return ""


def _core_fault(status: Status) -> str:
    if status.core_tokens <= status.prompt_tokens:
        return ""
    return tr(
        "Core memories have outgrown the prompt, so some are left out: they need {needed:,} tokens, and there is "
        "room for {room:,}. Lower the importance of some, or raise the setting prompt_tokens.",
        needed=status.core_tokens,
        room=status.prompt_tokens,
    )


def _learning_fault(status: Status) -> str:
    """Say what holds learning up, if anything does."""
    is_failing_in_dsh = status.is_failing and not status.last_call_was_to_endpoint
    if status.is_failing and status.last_call_was_to_endpoint and status.has_endpoint:
        failure = last_failure(status)
        kept = tr("Nothing is lost; vaultmem learn goes on from here.")
        return sentences(
            [tr("Learning without DSH is held up."), explain_endpoint_failure(failure.kind, ""), kept]
        )
    if is_failing_in_dsh and status.waiting_for:
        why = _advice_on(status.waiting_for)
        return tr("Learning is paused. {why} Nothing is lost; learning goes on by itself.", why=why)
    if status.daily_tokens and status.tokens_today >= status.daily_tokens:
        return tr(
            "Learning is paused until tomorrow: today's tokens are spent. The setting daily_tokens allows more."
        )
    if is_failing_in_dsh and status.backlog_messages:
        return tr(
            "Nothing has been learned yet from {messages}. {why} Nothing is lost; it will be tried again.",
            messages=counted(status.backlog_messages, "message"),
            why=_advice_on(last_failure(status).kind),
        )
    if status.pieces_set_aside:
        return tr(
            "Memory is working, but learning failed on part of a conversation. /vault learn tries again."
        )
    return ""


def _endpoint_advice(status: Status) -> str:
    if not status.has_endpoint or not status.pieces_set_aside or status.is_failing:
        return ""
    return tr("Outside DSH the model is the endpoint: vaultmem learn tries it again, and says what to do.")


def _no_reader_fault(status: Status) -> str:
    """Say that sessions of other agents wait, if no model may read them."""
    if not status.agent_sessions_waiting or status.has_endpoint or status.agents_provider:
        return ""
    parts = [
        tr(
            "No model may yet learn from {sessions} of Claude Code or Codex. To name one: vaultmem endpoint set.",
            sessions=counted(status.agent_sessions_waiting, "session"),
        )
    ]
    if status.dsh_provider:
        parts.append(
            tr(
                "Or let DSH's provider read them: vaultmem config set agents_provider {provider}",
                provider=status.dsh_provider,
            )
        )
    return sentences(parts)


def _work_ahead(status: Status) -> str:
    """Say what is left to learn from, when nothing is wrong."""
    if status.agent_sessions_waiting:
        sessions = counted(status.agent_sessions_waiting, "session")
        when = tr("vaultmem learn does it now.") if status.has_endpoint else tr("DSH does it while it runs.")
        ahead = tr(
            "Memory is working. It has yet to learn from {sessions} of Claude Code or Codex.",
            sessions=sessions,
        )
        return sentences([ahead, when])
    if status.backlog_messages:
        messages = counted(status.backlog_messages, "message")
        return tr("Memory is working. It will soon learn from {messages}.", messages=messages)
    if _is_history_unfinished(status):
        progress = describe_history(status.history)
        return tr("Memory is working. Learning from history: {progress}.", progress=progress)
    if status.sessions_waiting and status.has_endpoint:
        return tr(
            "Memory is working. To learn from {sessions} of history too, run vaultmem learn.",
            sessions=counted(status.sessions_waiting, "session"),
        )
    if status.sessions_waiting:
        in_dsh = tr(
            "Memory is working. To learn from {sessions} of history too, type /vault learn all in DSH.",
            sessions=counted(status.sessions_waiting, "session"),
        )
        without_dsh = tr("Without DSH, name a model with vaultmem endpoint set, and run vaultmem learn.")
        return in_dsh if status.dsh_provider else sentences([in_dsh, without_dsh])
    if not status.counts["sessions"]:
        return tr("Memory is ready. No conversation has been recorded yet; start one in DSH.")
    return tr("Memory is working, and has learned from every conversation.")


def _is_history_unfinished(status: Status) -> bool:
    """Tell whether learning from history is under way, or has set sessions aside that still wait."""
    if not status.history:
        return False
    if status.history.state != "finished":
        return True
    return bool(status.history.sessions_set_aside and status.sessions_waiting)


def _set_aside(sessions: Sequence[str]) -> str:
    return tr(
        "{sessions} set aside since the model is gone ({ids}); to read them with another, set worker_provider "
        "and worker_model, then type /vault learn all",
        sessions=counted(len(sessions), "session"),
        ids=shorten(listed(sessions), 60),
    )


def describe_history(progress: HistoryProgress | None) -> str:
    """Say how far learning from history has come."""
    if not progress:
        return ""
    sessions = counted(progress.sessions, "session")
    parts = [
        tr("{done} of {sessions} read", done=progress.sessions_done, sessions=sessions),
        tr("{memories} added", memories=counted(progress.memories, "memory", "memories")),
    ]
    if progress.pieces_skipped:
        parts.append(tr("the model failed on {pieces}", pieces=counted(progress.pieces_skipped, "piece")))
    if progress.sessions_set_aside:
        parts.append(_set_aside(progress.sessions_set_aside))
    if progress.state == "stopped" and progress.is_for_endpoint:
        parts.append(tr("stopped until vaultmem learn"))
    elif progress.state == "stopped":
        parts.append(tr("stopped until /vault learn start"))
    elif progress.state == "capped":
        parts.append(tr("goes on tomorrow, since the rest of today's tokens are for live sessions"))
    return listed(parts)
