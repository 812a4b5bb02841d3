"""The command line. It translates, and holds no rules."""

import atexit
import gc
import importlib
import io
import os
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from vaultmem import __version__
from vaultmem.errors import NotFoundError, VaultmemError
from vaultmem.interfaces.cli import language
from vaultmem.operations.vault import language_of
from vaultmem.text import printable
from vaultmem.translation import choose, speaking

NOTHING_FOUND = 1
ERROR = 2
HOOK_FAILED = 1  # a hook that exits with 2 blocks the person's message
OBJECTS_BETWEEN_COLLECTIONS = 200_000  # opening a vault makes many objects, and hardly any garbage

# Each module with its commands, in the order of the help. A host is a layer above, and is known only by name.
_COMMANDS = (
    ("setup", ["setup", "init"]),
    ("vaultmem.hosts.dsh.installer.command", ["dsh"]),
    ("vaultmem.hosts.mcp.command", ["mcp"]),
    ("vaultmem.hosts.hooks.command", ["hook"]),
    ("searching", ["search", "recall"]),
    ("records", ["read", "list", "open"]),
    (
        "memories",
        [
            "remember",
            "correct",
            "when",
            "close",
            "reopen",
            "pin",
            "unpin",
            "share",
            "unshare",
            "why",
            "context",
        ],
    ),
    ("status", ["dropped"]),
    ("subjects", ["importance", "about", "subjects"]),
    ("agenda", ["agenda"]),
    ("status", ["status"]),
    ("ledger", ["ledger"]),
    ("archive", ["archive"]),
    ("companion", ["persona", "portrait", "bind", "unbind", "mode", "relation", "check", "progress"]),
    ("importing", ["import"]),
    ("endpoint", ["endpoint", "learn"]),
    ("team", ["export"]),
    ("maintenance", ["doctor"]),
    ("undoing", ["history", "undo"]),
    ("forgetting", ["forget"]),
    ("maintenance", ["join", "move"]),
    ("config", ["config"]),
    ("indexing", ["index", "watch"]),
    ("completion", ["completion"]),
)
_MODULES = {name: module for module, names in _COMMANDS for name in names}


class Commands(click.Group):
    """Imports only the command that is run, so that a search starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        name = _MODULES[cmd_name]
        is_in_this_package = "." not in name
        module = importlib.import_module(f"{__name__}.{name}" if is_in_this_package else name)
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        with speaking(cache(partial(language_of, None))):
            return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as after `| head`
        except (VaultmemError, OSError) as error:
            click.echo(printable(str(error)), err=True)
            ctx.exit(NOTHING_FOUND if isinstance(error, NotFoundError) else ERROR)


language.install()


def _follow_language(_context: click.Context, _option: click.Parameter, vault: Path | None) -> Path | None:
    """Speak the language of the vault that --vault names."""
    if vault:
        choose(cache(partial(language_of, vault)))
    return vault


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--vault",
    type=click.Path(path_type=Path),
    metavar="DIR",
    is_eager=True,
    callback=_follow_language,
    help="The vault. Default: $VAULTMEM_VAULT, else the one that was last set up.",
)
@click.version_option(__version__, prog_name="vaultmem")
def cli(vault: Path | None) -> None:
    """An agent's memory, kept as ordinary notes in your Obsidian vault.

    \b
    Examples:
      vaultmem setup
      vaultmem search 'export "streaming write"'
      vaultmem read M-003

    Exit status: 0 done, 1 nothing found, 2 error.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console that is not UTF-8 shows "?" instead of failing
    # We multiply no matrices, and numpy would start a thread for each core that spins while it waits for some.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # a last collection would add a twentieth to a search's time
    try:
        cli(prog_name="vaultmem", windows_expand_args=False)
    except SystemExit as ending:
        is_hook = _MODULES.keys() & sys.argv[1:] == {"hook"}
        if is_hook and ending.code == ERROR:
            sys.exit(HOOK_FAILED)
        raise
