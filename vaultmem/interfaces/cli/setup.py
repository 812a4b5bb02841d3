"""Commands that set a vault up."""

import json
import os
import sys
from pathlib import Path

import click

from vaultmem.errors import InputError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import given_vault, json_option, one_of, owner
from vaultmem.interfaces.cli.completion import setting_names
from vaultmem.memory.caller import OWNER
from vaultmem.messages import choose, language, system_language, tr
from vaultmem.operations import settings
from vaultmem.settings import Setting, Value, declared, setting_named


@click.command("init")
@click.option(
    "--lang", type=one_of(settings.LANGUAGES), help="Folder names and wording. Default: the system's."
)
def init_command(lang: str | None) -> None:
    """Create the memory folder in a new or existing vault. Safe to repeat.

    Without --vault, it offers the vaults that Obsidian knows.

    \b
    Examples:
      vaultmem init
      vaultmem --vault D:\\笔记 init --lang zh
    """
    named = given_vault() or os.environ.get("VAULTMEM_VAULT")
    path = (Path(named) if named else settings.configured_vault() or _offer_vaults()).expanduser()
    # The remembered vault is never made anew: it may be on a drive that is unplugged.
    if not path.exists() and (named or not settings.configured_vault()):
        settings.create_folder(OWNER, path)
    vault, caller = owner(path)
    done = settings.init(vault, caller, lang or system_language())
    choose(done.language)
    output.say(
        tr("Created {folder}", folder=done.folder)
        if done.is_new
        else tr("Already set up: {folder}", folder=done.folder)
    )
    if lang and lang != done.language:
        output.say(
            tr(
                "It keeps its language. For new notes and the prompt: vaultmem config set language {lang}",
                lang=lang,
            )
        )
    if not done.is_known_to_obsidian:
        output.say(
            tr(
                "In Obsidian, choose “Open folder as vault” and pick {path}, so that links open.",
                path=vault.path,
            )
        )
    output.say(tr("Next: vaultmem dsh install --profile web   (or the DSH profile that you use)"))


def _offer_vaults() -> Path:
    known = settings.known_vaults()
    if known:
        output.tell(tr("Obsidian knows these vaults:"))
        output.tell("\n".join(f"  {number}. {path}" for number, path in enumerate(known, 1)))
    question = tr("Which one? Type its number, or any folder") if known else tr("Folder of the vault")
    try:
        suggestion = ("1" if known else str(Path.home() / "Vault")) if sys.stdin.isatty() else None
        answer = str(click.prompt(question, default=suggestion, err=True)).strip().strip('"')
    except click.Abort as error:
        raise InputError(
            "\n" + tr("No vault was chosen; name one with `vaultmem --vault DIR init`.")
        ) from error
    if answer.isdecimal() and not 0 < int(answer) <= len(known):
        raise InputError(tr("There is no vault number {answer}.", answer=answer))
    return known[int(answer) - 1] if answer.isdecimal() else Path(answer)


@click.group("config")
def config_command() -> None:
    """Show and change settings. They are kept in the vault, and take effect at once.

    \b
    Examples:
      vaultmem config list
      vaultmem config set excluded_directories "~/clients, ~/scratch"
      vaultmem config reset excluded_directories
    """


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _description(setting: Setting) -> str:
    translated = settings.wording_in(language(), "page").get("settings", {})
    return str(translated[setting.name][1] if setting.name in translated else setting.schema["description"])


@config_command.command("list")
@json_option
def list_settings(as_json: bool) -> None:
    """Show every setting."""
    chosen = settings.current(*owner())
    if as_json:
        output.print_json({name: getattr(chosen, name) for name in declared()})
        return
    for name, setting in declared().items():
        value = getattr(chosen, name)
        default = (
            "" if value == setting.default else tr("  (default {default})", default=_shown(setting.default))
        )
        click.echo(output.styled(name, bold=True) + output.styled(f" = {_shown(value)}{default}"))
        click.echo(output.styled(f"  {_description(setting)}", dim=True))


@config_command.command("get")
@click.argument("key", shell_complete=setting_names)
@json_option
def get_setting(key: str, as_json: bool) -> None:
    """Show one setting."""
    value = getattr(settings.current(*owner()), setting_named(key).name)
    output.report(value, as_json, _shown(value))


@config_command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key", shell_complete=setting_names)
@click.argument("value")
def set_setting(key: str, value: str) -> None:
    """Change one setting. A list is separated by commas, or given as a JSON array."""
    _configure(key, value)


@config_command.command("reset")
@click.argument("key", shell_complete=setting_names)
def reset_setting(key: str) -> None:
    """Give one setting its default again."""
    _configure(key, None)


def _configure(key: str, value: str | None) -> None:
    asker = owner()
    for name, stored in settings.configure(*asker, {key: value}).items():
        output.say(f"{name} = {_shown(stored)}")
        for warning in settings.entry_warnings(*asker, name):
            output.tell(warning)
