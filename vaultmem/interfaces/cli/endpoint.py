"""Commands that name the endpoint, and learn with it."""

import sys

import click

from vaultmem.errors import InputError, VaultmemError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, owner, text_or_stdin
from vaultmem.interfaces.commands.learning import describe_cost, describe_undone
from vaultmem.interfaces.verdict import explain_endpoint_failure
from vaultmem.memory.caller import OWNER
from vaultmem.operations import endpoint, history
from vaultmem.operations.endpoint import Learned, Proposal
from vaultmem.text import one_line, shorten
from vaultmem.translation import counted, sentences, tr, with_aside


@click.group("endpoint", invoke_without_command=True)
@click.pass_context
def endpoint_command(context: click.Context) -> None:
    """Show, name or remove the model that learns without DSH. It is any OpenAI-compatible server.

    \b
    Examples:
      vaultmem endpoint set https://api.deepseek.com deepseek-flash
      vaultmem endpoint set http://localhost:11434/v1 qwen3
      vaultmem endpoint remove
    """
    if context.invoked_subcommand:
        return
    found = endpoint.named(OWNER)
    if found is None:
        output.say(tr("No endpoint is named. To name one: vaultmem endpoint set"))
        return
    output.say(tr("Learning without DSH uses {model} at {address}", model=found.model, address=found.address))
    output.say(
        tr("A key is kept for it on this machine.") if found.key else tr("It is called without a key.")
    )


@endpoint_command.command("set")
@click.argument("address", required=False)
@click.argument("model", required=False)
def set_command(address: str | None, model: str | None) -> None:
    """Name the endpoint, and try it with one call. The key is asked for, or read from standard input."""
    if sys.stdin.isatty():
        address = address or click.prompt(tr("Address, such as https://api.deepseek.com"), err=True)
        model = model or click.prompt(tr("The model's name"), err=True)
        question = tr("API key (it is not shown; press Enter if there is none)")
        key = click.prompt(question, default="", show_default=False, hide_input=True, err=True)
    else:
        key = text_or_stdin("-")
    trial = endpoint.name(OWNER, address or "", model or "", key)
    if trial.failure:
        raise VaultmemError(
            sentences([explain_endpoint_failure(trial.failure, trial.detail), tr("Nothing was saved.")])
        )
    text = shorten(one_line(trial.text), 200)
    if text:
        output.say(tr("It answered in {seconds:.1f} s: {text}", seconds=trial.seconds, text=text))
    else:
        output.say(
            tr("It took the call, but gave no text. A model that reasons first does that in so short a call.")
        )
    output.say(
        tr(
            "Saved on this machine. Sessions of Claude Code and Codex now go there to be learned from, with the "
            "memories that bear on them. DSH's sessions and the companion's do not. For what is waiting: "
            "vaultmem learn"
        )
    )


@endpoint_command.command("remove")
def remove_command() -> None:
    """Delete the endpoint's address and key from this machine."""
    if endpoint.remove(OWNER):
        output.say(tr("The address and the key are deleted. Nothing more is sent there."))
    else:
        output.say(tr("No endpoint is named. To name one: vaultmem endpoint set"))


@click.command("learn")
@click.option(
    "--private", is_flag=True, help="Also send private imported chats, and the companion's memories."
)
@click.option("--undo", is_flag=True, help="Take back the last learning from history.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before history is sent.")
@json_option
def learn_command(private: bool, undo: bool, yes: bool, as_json: bool) -> None:
    """Have the endpoint learn from what is waiting, imported history included.

    \b
    Examples:
      vaultmem learn
      vaultmem learn --undo
    """
    vault, caller = owner()
    if undo:
        undone = history.undo(vault, caller)
        output.report(
            {"removed": undone.removed, "restored": undone.restored}, as_json, describe_undone(undone)
        )
        return
    proposal = endpoint.propose(vault, caller, with_private=private)
    _tell_what_is_left_out(proposal)
    if proposal.history_cost.sessions:
        _agree_to_history(proposal, asks=not yes)
    is_hidden = not proposal.messages or not sys.stderr.isatty()
    with click.progressbar(
        length=proposal.messages,
        label=tr("Reading messages"),
        file=sys.stderr,
        show_pos=True,
        hidden=is_hidden,
    ) as bar:
        learned = endpoint.learn(vault, caller, proposal, bar.update)
    output.report(learned, as_json, _described(learned))
    if learned.failure:
        kept = tr("Nothing is lost; vaultmem learn goes on from here.")
        raise VaultmemError(sentences([explain_endpoint_failure(learned.failure, learned.detail), kept]))


def _tell_what_is_left_out(proposal: Proposal) -> None:
    if count := proposal.waiting.for_dsh:
        output.tell(tr("Left to DSH, which recorded them: {sessions}.", sessions=counted(count, "session")))
    if count := proposal.waiting.private:
        output.tell(
            tr(
                "Left out as private: {sessions}. --private sends them too, with the companion's memories.",
                sessions=counted(count, "session"),
            )
        )


def _agree_to_history(proposal: Proposal, *, asks: bool) -> None:
    output.tell(
        tr(
            "Reading {sessions} of history takes {cost}, and sends them to the endpoint.",
            sessions=counted(proposal.history_cost.sessions, "session"),
            cost=describe_cost(proposal.history_cost),
        )
    )
    try:
        is_agreed = not asks or click.confirm(tr("Send them?"), err=True)
    except click.Abort:
        is_agreed = False
    if not is_agreed:
        raise InputError(tr("Nothing was sent. --yes sends without asking."))


def _described(learned: Learned) -> str:
    if not (learned.messages or learned.tokens or learned.messages_left or learned.failure):
        return tr("Nothing is waiting for the endpoint.")
    added = counted(learned.memories, "memory", "memories")
    if learned.dropped:
        dropped = tr("{items} dropped; vaultmem dropped says why", items=counted(learned.dropped, "item"))
        added = with_aside(added, dropped)
    parts = [
        tr(
            "Read {messages} with {tokens:,} tokens, and added {memories}.",
            messages=counted(learned.messages, "message"),
            tokens=learned.tokens,
            memories=added,
        )
    ]
    if learned.last_call_failure and not learned.failure:
        parts.append(explain_endpoint_failure(learned.last_call_failure, ""))
    if learned.pieces_set_aside:
        pieces = counted(learned.pieces_set_aside, "piece")
        parts.append(tr("The model failed on {pieces}, which the next run tries again.", pieces=pieces))
    if learned.is_capped:
        parts.append(
            tr(
                "Today's tokens are spent, with {messages} left. Run it again tomorrow, or raise daily_tokens.",
                messages=counted(learned.messages_left, "message"),
            )
        )
    return sentences(parts)
