"""Commands for the persona, modes, portrait, relation and workflow."""

from pathlib import Path

import click

from vaultmem.interfaces import render
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, owner, text_or_stdin
from vaultmem.operations import companion
from vaultmem.translation import term, tr

directory_argument = click.argument("directory", default=".", metavar="[DIR]")


@click.command("persona", context_settings=TAKES_TEXT)
@click.argument("field", required=False)
@click.argument("text", required=False)
@click.option(
    "--card", type=click.Path(path_type=Path, allow_dash=True), help="Split a character card into the fields."
)
@json_option
def persona_command(field: str | None, text: str | None, card: Path | None, as_json: bool) -> None:
    """Show the persona, write one of its fields, or fill it from a character card.

    \b
    Examples:
      vaultmem persona name 小舟
      vaultmem persona --card card.txt
    """
    vault, caller = owner()
    if card:
        source = text_or_stdin("-") if str(card) == "-" else card
        for notice in companion.import_card(vault, caller, source).notices:
            output.tell(notice)
    found = companion.read_persona(vault, caller)
    if field and text is None:
        output.say(found.fields[companion.field_named(field)])
        return
    if field and text is not None:
        found = companion.write_persona(vault, caller, field, text_or_stdin(text))
    output.report(found.fields, as_json, render.persona(found))


@click.command("portrait", context_settings=TAKES_TEXT)
@click.argument("field", required=False, type=click.Choice(companion.PORTRAIT_FIELDS), metavar="[FIELD]")
@click.argument("text", required=False)
def portrait_command(field: str | None, text: str | None) -> None:
    """Show how the agent sees you, with the last changes, or write a field yourself.

    The fields are who, unresolved and lately, each also with private_ in front for companion sessions.
    The agent never rewrites what you wrote; an empty TEXT gives the field back to it.

    \b
    Example:
      vaultmem portrait who "A bookkeeper who is learning Rust."
    """
    if field and text is not None:
        found = companion.write_portrait(*owner(), field, text_or_stdin(text))
    else:
        found = companion.read_portrait(*owner())
    output.say(render.portrait(found))


@click.command("bind")
@directory_argument
def bind_command(directory: str) -> None:
    """Put the sessions of exactly this directory in companion mode.

    \b
    Example:
      vaultmem bind ~/chat
    """
    bound = companion.set_mode(*owner(), directory, is_companion=True)
    output.say(tr("Sessions in {directory} are in companion mode.", directory=bound))


@click.command("unbind")
@directory_argument
def unbind_command(directory: str) -> None:
    """Put a directory back in assistant mode.

    \b
    Example:
      vaultmem unbind ~/chat
    """
    unbound = companion.set_mode(*owner(), directory, is_companion=False)
    output.say(tr("Sessions in {directory} are in assistant mode.", directory=unbound))


@click.command("mode")
@directory_argument
def mode_command(directory: str) -> None:
    """Say whether a directory is in companion or assistant mode.

    \b
    Example:
      vaultmem mode
    """
    output.say(term(companion.mode_in(*owner(), directory)))


@click.command("relation")
def relation_command() -> None:
    """Show familiarity, tension and tolerance, with dropped topics, stances and samples of your voice.

    \b
    Example:
      vaultmem relation
    """
    relation, voice = companion.read_relation(*owner())
    output.say(render.relation(relation, voice) or tr("Tact is switched off."))


@click.command("check", context_settings=TAKES_TEXT)
@click.argument("draft")
@click.option("--intent", default="", metavar="WORD", help="chat, comfort, advise, disagree, warn or safety.")
@click.option("--topic", default="", metavar="TEXT")
@json_option
def check_command(draft: str, intent: str, topic: str, as_json: bool) -> None:
    """Show the verdict that the agent would get on a draft, in companion mode.

    \b
    Example:
      vaultmem check "You should call your sister." --intent advise --topic sister
    """
    verdict = companion.check(*owner(), draft, intent, topic)
    output.report(verdict, as_json, str(verdict))


@click.command("progress")
@click.argument("session_id", metavar="SESSION")
@click.argument("action", default="show", type=click.Choice(companion.WORKFLOW_ACTIONS))
@click.argument("text", default="")
def progress_command(session_id: str, action: str, text: str) -> None:
    """Show or steer a session's six-stage workflow.

    \b
    Examples:
      vaultmem progress S-014 confirm
      vaultmem progress S-014 rework 2
    """
    output.say(render.progress(companion.progress(*owner(), action, text, session_id)))
