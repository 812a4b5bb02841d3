"""Shell completion."""

import click
from click.shell_completion import CompletionItem, get_completion_class

from vaultmem.interfaces.cli import output
from vaultmem.settings import declared

SHELLS = [shell for shell in ("bash", "zsh", "fish", "powershell") if get_completion_class(shell)]


def setting_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    matching = (setting for name, setting in declared().items() if name.startswith(typed))
    return [CompletionItem(setting.name, help=setting.description) for setting in matching]


@click.command("completion")
@click.argument("shell", type=click.Choice(SHELLS))
def completion_command(shell: str) -> None:
    """Print the script that makes Tab complete commands, options and settings.

    \b
    Examples, for the shell's start-up file:
      eval "$(vaultmem completion bash)"
      vaultmem completion fish | source
      vaultmem completion powershell | Out-String | Invoke-Expression
    """
    completer = get_completion_class(shell)
    assert completer
    root = click.get_current_context().find_root().command
    output.echo(completer(root, {}, "vaultmem", "_VAULTMEM_COMPLETE").source())
