"""`/vault learn`: from one session at once, or from history in the background."""

from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_first
from vaultmem.interfaces.verdict import describe_history
from vaultmem.operations import history
from vaultmem.session.command_words import bare_id
from vaultmem.translation import counted, listed, marked, sentences, tr, with_aside


def learn(call: Call, rest: str) -> str:
    action, session_id = split_first(rest)
    session_id = bare_id(session_id)
    match action.lower(), session_id.lower():
        case "all", "":
            nothing = tr(
                "No imported or backfilled session is waiting. /vault learn again reads sessions a second time."
            )
            return _proposal(history.propose(call.vault, call.caller), nothing)
        case "again", chosen:
            cost = history.propose(
                call.vault, call.caller, again=True, session_id="" if chosen == "all" else session_id
            )
            return _proposal(cost, tr("No session has been learned from yet."))
        case "start" | "resume", "":
            progress = describe_history(history.start(call.vault, call.caller))
            return tr(
                "Learning in the background: {progress}. /vault status shows how far it is.",
                progress=progress,
            )
        case "stop", "":
            history.stop(call.vault, call.caller)
            return tr("Stopped. /vault learn start goes on from here; /vault learn undo takes it back.")
        case "undo", "":
            return describe_undone(history.undo(call.vault, call.caller))
    return _learn_now(call, bare_id(rest))


def describe_cost(cost: history.Cost) -> str:
    amount = tr("about {tokens:,} tokens in {calls}", tokens=cost.tokens, calls=counted(cost.calls, "call"))
    if cost.days > 1:
        return with_aside(amount, tr("{days} days at your daily cap", days=cost.days))
    return amount


def _proposal(cost: history.Cost, nothing: str) -> str:
    if not cost.sessions:
        return nothing
    return tr(
        "Reading {sessions} takes {cost}, and sends them to your model's provider. To begin: /vault learn start",
        sessions=counted(cost.sessions, "session"),
        cost=describe_cost(cost),
    )


def describe_undone(done: history.Undone) -> str:
    outcome = tr(
        "Undone: {removed} removed, and {restored} put back.",
        removed=counted(done.removed, "memory", "memories"),
        restored=counted(done.restored, "memory", "memories"),
    )
    kept = tr("Kept, since they were changed or confirmed afterwards: {ids}.", ids=listed(done.kept))
    return sentences([outcome, kept]) if done.kept else outcome


def _learn_now(call: Call, session_id: str) -> str:
    chosen, counts = call.session.learn(session_id)
    if not chosen:
        return tr("Nothing of this session has been recorded.")
    new = [counted(counts["memories"], "memory", "memories"), counted(counts["observations"], "observation")]
    wordings = {
        "repeated": tr("{} repeated"),
        "corrected": tr("{} corrected"),
        "finished": tr("{} finished"),
        "dropped": tr("{} dropped"),
        "still set aside": tr("{} still set aside"),
    }
    others = [wording.format(counts[name]) for name, wording in wordings.items() if counts[name]]
    return tr("Learned from {chosen}: {new}.", chosen=chosen, new=listed(new + others))


VERBS = (
    Verb(
        "learn",
        "[SESSION | all | again [SESSION] | start | stop | undo]",
        marked("learn now from a session; or from all imported history, or from sessions once more"),
        learn,
    ),
)
