"""Commands that show and change settings."""

import json

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.interfaces.cli.completion import setting_names
from vaultmem.operations import settings
from vaultmem.settings import Setting, Value, declared, setting_named
from vaultmem.translation import language, tr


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
    if setting.name not in translated:
        return setting.description
    _label, description = translated[setting.name]
    return str(description)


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
        default = ""
        if value != setting.default:
            default = tr("  (default {default})", default=_shown(setting.default))
        output.echo(output.styled(name, bold=True) + output.styled(f" = {_shown(value)}{default}"))
        output.echo(output.styled(f"  {_description(setting)}", dim=True))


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
    vault, caller = owner()
    for name, stored in settings.configure(vault, caller, {key: value}).items():
        output.say(f"{name} = {_shown(stored)}")
        for warning in settings.entry_warnings(vault, caller, name):
            output.tell(warning)
