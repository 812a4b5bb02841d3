"""The command that removes something for good."""

import sys
from functools import partial

import click

from vaultmem.errors import InputError
from vaultmem.interfaces.cli import NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import TAKES_TEXT, owner, text_or_stdin
from vaultmem.operations import maintenance
from vaultmem.reports import Forgetting
from vaultmem.translation import counted, labelled, marked, term, tr, tr_stored

_ITEMS_SHOWN = 30
_REMAINING_SHOWN = 20
_OUT_OF_REACH = marked(
    "Out of vaultmem's reach: git history, sync services and backups, Obsidian's trash and file recovery, "
    "a vault that you moved from, DSH's own session log, and the context of a session that is still open."
)


@click.command("forget", context_settings=TAKES_TEXT)
@click.argument("target", metavar="ID | TEXT")
@click.option("--text", "as_text", is_flag=True, help="Take it as text even if it looks like an id.")
@click.option("--with-words", is_flag=True, help="Also take its distinctive words, wherever they remain.")
@click.option("--keep", metavar="ID", multiple=True, help="Keep this other memory from the same messages.")
@click.option("--keep-others", is_flag=True, help="Keep all the other memories from the same messages.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget_command(
    target: str, as_text: bool, with_words: bool, keep: tuple[str, ...], keep_others: bool, yes: bool
) -> None:
    """Remove something for good. It shows what would go, and then asks.

    An id goes with the turns that it cites and all else that came from them. A text is taken out wherever
    it stands. A TEXT of - reads standard input, which keeps it out of your shell's history.

    \b
    Examples:
      vaultmem forget M-003
      vaultmem forget M-003 --keep-others
      vaultmem forget "14 Elm Street" --yes
    """
    keeping = maintenance.Keeping(keep, keep_others)
    forget = partial(maintenance.forget, *owner(), text_or_stdin(target), as_text=as_text, keeping=keeping)
    can_ask = not yes and sys.stdin.isatty()

    plan = forget(preview=True)
    output.say(_preview(plan))
    if can_ask and not (keep or keep_others) and (chosen := _ask_which_to_keep(plan)):
        forget = partial(forget, keeping=maintenance.Keeping(chosen))
        plan = forget(preview=True)
        output.say(_preview(plan))
    words = _leftover_words(plan)
    if words and (with_words or _confirms(tr("Take those words too?"), can_ask=can_ask)):
        forget = partial(forget, words=words)
        output.say(tr("With those words:") + "\n" + _preview(forget(preview=True)))
    if not yes and not _confirms(tr("Forget this? It cannot be undone."), can_ask=can_ask):
        raise InputError(tr("Nothing was forgotten. Add --yes to do it without being asked."))

    done = forget()
    _report(done)
    if not done.found:
        raise click.exceptions.Exit(NOTHING_FOUND)


def _confirms(question: str, *, can_ask: bool) -> bool:
    return can_ask and click.confirm(question, err=True)


def _ask_which_to_keep(plan: Forgetting) -> list[str]:
    return [
        name
        for name, text in plan.others
        if click.confirm(tr("Keep “{text}”?", text=text), default=True, err=True)
    ]


def _leftover_words(report: Forgetting) -> list[str]:
    """List the distinctive words that remain, each once."""
    return list(dict.fromkeys(leftover.word for leftover in report.leftovers))


def _report(done: Forgetting) -> None:
    """Say that it is forgotten, and where it may still be."""
    if done.held:
        output.say(maintenance.about_held(done.held))
        output.say(tr("Forgotten, except in the files named above."))
    else:
        output.say(tr("Forgotten."))
    if done.leftovers:
        output.say(tr("Its words remain in the places listed above. To take them too:"))
        for word in _leftover_words(done):
            command = f'vaultmem forget --text "{word}"'
            output.say(f"  {command}")
    if done.remaining:
        remaining = ", ".join(done.remaining[:_REMAINING_SHOWN])
        output.say(
            tr(
                "Still in these, which are your own notes or need it to work: {remaining}",
                remaining=remaining,
            )
        )
    output.say(tr_stored(_OUT_OF_REACH))


def _preview(plan: Forgetting) -> str:
    """List what would go, under a heading for each way in which it would."""
    texts = dict(plan.texts)
    others = {name: f"{name} “{text}”" for name, text in plan.others}
    groups = {
        tr("To be deleted"): plan.deleted,
        tr("Its other versions, which go with it"): [f"{name} “{texts[name]}”" for name in plan.versions],
        tr("Other memories that go too, unless you add --keep ID or --keep-others"): [
            line for name, line in others.items() if name not in plan.spared
        ],
        tr("To be kept, without a source"): [line for name, line in others.items() if name in plan.spared],
        tr("Why these go"): [labelled(f"{name} “{text}”", why) for name, text, why in plan.besides],
        tr("To be kept, with one source less"): [name for name in plan.thinned if name not in plan.spared],
        tr("Observations to be removed"): list(map(" ".join, plan.observations)),
        tr("Messages to be replaced by a marker"): list(map(" ".join, plan.messages_removed)),
        tr("Messages that would lose the text"): list(map(" ".join, plan.messages_cut)),
        tr("Summaries to be removed"): plan.summaries,
        tr("Other notes that would lose the text"): plan.scrubbed,
        tr("To be renamed"): plan.renamed,
        tr("Kept, though they cite those messages and may say it in other words"): plan.kept,
        tr("Its distinctive words would remain in"): [
            labelled(each.place, each.excerpt) for each in plan.leftovers
        ],
    }
    lines = []
    for heading, items in groups.items():
        if not items:
            continue
        lines.append(heading + term(":"))
        lines.extend(f"  {item}" for item in items[:_ITEMS_SHOWN])
        if len(items) > _ITEMS_SHOWN:
            lines.append(tr("  and {others}", others=counted(len(items) - _ITEMS_SHOWN, "other")))
    if not lines:
        return tr(
            "No note of vaultmem's holds it. Its journal, logs and index may, and would be cleared of it."
        )
    return "\n".join(lines)
