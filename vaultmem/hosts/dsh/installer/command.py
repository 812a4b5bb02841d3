"""Commands for the DSH plugin."""

import sys

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import owner
from vaultmem.memory.caller import OWNER
from vaultmem.operations import installing
from vaultmem.translation import tr

profile_option = click.option(
    "--profile", required=True, metavar="P", help="The DSH profile: web, desktop, sdk, ..."
)
yes_option = click.option("--yes", is_flag=True, help="The desktop app has been quit; do not ask.")


@click.group("dsh")
def dsh_command() -> None:
    """Install or remove the DeepSeek Harness plugin.

    \b
    Examples:
      vaultmem dsh install --profile web
      vaultmem dsh uninstall --profile web
    """


def ask_to_quit_desktop(profile: str, yes: bool) -> None:
    if profile == installing.DESKTOP and not yes:
        output.tell(tr("Quit the DSH desktop app first: it must not be running while its profile changes."))
        if sys.stdin.isatty():
            click.confirm(tr("Has it been quit?"), abort=True, err=True)


@dsh_command.command("install")
@profile_option
@yes_option
def install_command(profile: str, yes: bool) -> None:
    """Install the plugin under $DSH_HOME, bound to this vault and this Python. Safe to repeat."""
    vault, caller = owner()
    ask_to_quit_desktop(profile, yes)
    folder = installing.install_plugin(vault, caller, profile)
    output.say(tr("Installed in {folder}, for the vault {path}", folder=folder, path=vault.path))
    output.say(tr("Next: start DSH (restart it if it is running) and type /vault status"))


@dsh_command.command("uninstall")
@profile_option
@yes_option
def uninstall_command(profile: str, yes: bool) -> None:
    """Remove the plugin. Your notes stay."""
    ask_to_quit_desktop(profile, yes)
    if installing.uninstall_plugin(OWNER, profile):
        output.say(tr("Removed the plugin; your notes are untouched."))
    else:
        output.say(tr("The plugin was not installed there."))
