"""Commands for the DSH plugin."""

import click

from vaultmem.hosts.dsh.installer import agent
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import owner
from vaultmem.interfaces.cli.dialogue import TerminalDialogue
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


def _wait_for_desktop(profile: str, yes: bool) -> None:
    if not agent.may_change(profile, TerminalDialogue(asks_nothing=yes)):
        raise click.Abort


@dsh_command.command("install")
@profile_option
@yes_option
def install_command(profile: str, yes: bool) -> None:
    """Install the plugin under $DSH_HOME, bound to this vault and this Python. Safe to repeat."""
    vault, _ = owner()
    _wait_for_desktop(profile, yes)
    folder = agent.install_in(vault, profile)
    output.say(tr("Installed in {folder}, for the vault {path}", folder=folder, path=vault.path))
    output.say(agent.next_step())


@dsh_command.command("uninstall")
@profile_option
@yes_option
def uninstall_command(profile: str, yes: bool) -> None:
    """Remove the plugin. Your notes stay."""
    _wait_for_desktop(profile, yes)
    if agent.INSTALLER.remove(profile):
        output.say(tr("Removed the plugin; your notes are untouched."))
    else:
        output.say(tr("The plugin was not installed there."))
