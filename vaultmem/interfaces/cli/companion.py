"""Commands for the persona, modes, portrait, relation and workflow."""

import os
from pathlib import Path

import click

from vaultmem.companion import character_card, modes, persona, portrait, reports, tact, workflow
from vaultmem.importers.text_file import read_text
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, open_store, text_or_stdin
from vaultmem.notes import transcripts
from vaultmem.notes.scopes import COMPANION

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
    store = open_store()
    if card and persona.UNPLACED in character_card.adopt(
        store, text_or_stdin("-") if str(card) == "-" else read_text(card)
    ):
        output.tell("What had no field is kept at the end of the persona note.")
    if field and text is None:
        output.say(persona.read(store)[persona.field_named(field)])
        return
    if field and text is not None:
        persona.write(store, {persona.field_named(field): text_or_stdin(text)})
    if as_json:
        output.print_json(persona.read(store))
    else:
        output.say(reports.of_persona(store))


@click.command("portrait", context_settings=TAKES_TEXT)
@click.argument("field", required=False, type=click.Choice(portrait.FIELDS), metavar="[FIELD]")
@click.argument("text", required=False)
def portrait_command(field: str | None, text: str | None) -> None:
    """Show how the agent sees you, with the last changes, or write a field yourself.

    The fields are who, unresolved and lately, each also with private_ in front for companion sessions.
    The agent never rewrites what you wrote; an empty TEXT gives the field back to it.

    \b
    Example:
      vaultmem portrait who "A bookkeeper who is learning Rust."
    """
    store = open_store()
    if field and text is not None:
        portrait.write(store, field, text_or_stdin(text), portrait.PERSON)
    output.say(reports.of_portrait(store, None))


@click.command("bind")
@directory_argument
def bind_command(directory: str) -> None:
    """Put the sessions of exactly this directory in companion mode.

    \b
    Example:
      vaultmem bind ~/chat
    """
    output.say(f"Sessions in {modes.bind(open_store(), directory)} are in companion mode.")


@click.command("unbind")
@directory_argument
def unbind_command(directory: str) -> None:
    """Put a directory back in assistant mode.

    \b
    Example:
      vaultmem unbind ~/chat
    """
    modes.unbind(open_store(), directory)
    output.say(f"Sessions in {os.path.abspath(directory)} are in assistant mode.")


@click.command("mode")
@directory_argument
def mode_command(directory: str) -> None:
    """Say whether a directory is in companion or assistant mode.

    \b
    Example:
      vaultmem mode
    """
    output.say(modes.mode_in(open_store().settings, directory))


@click.command("relation")
def relation_command() -> None:
    """Show familiarity, tension and tolerance, with dropped topics, stances and samples of your voice.

    \b
    Example:
      vaultmem relation
    """
    store = open_store()
    parts = [reports.of_relation(store, COMPANION), reports.of_voice(store, COMPANION)]
    output.say("\n".join(filter(None, parts)) or "Tact is switched off.")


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
    verdict = tact.check(open_store(), COMPANION, draft, intent, topic)
    if as_json:
        output.print_json(verdict)
    else:
        output.say(str(verdict))


@click.command("progress")
@click.argument("session_id", metavar="SESSION")
@click.argument("action", default="show", type=click.Choice(workflow.ACTIONS))
@click.argument("text", default="")
def progress_command(session_id: str, action: str, text: str) -> None:
    """Show or steer a session's six-stage workflow.

    \b
    Examples:
      vaultmem progress S-014 confirm
      vaultmem progress S-014 rework 2
    """
    store = open_store()
    output.say(workflow.act_for_person(store, transcripts.get(store, session_id), action, text))
