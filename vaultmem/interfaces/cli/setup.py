"""Commands that set vaultmem up."""

from pathlib import Path

import click

from vaultmem.errors import VaultmemError
from vaultmem.interfaces.cli import ERROR, agent_setup, folder_choice, output, vault_choice
from vaultmem.interfaces.cli.common import one_of, owner
from vaultmem.interfaces.cli.dialogue import TerminalDialogue
from vaultmem.interfaces.cli.importing import chat_lines, whale_pal_lines
from vaultmem.memory.caller import OWNER
from vaultmem.operations import agents, importing, indexing, settings
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import ChatImport
from vaultmem.translation import choose, system_language, tr
from vaultmem.typed_paths import expanded

language_option = click.option(
    "--lang", type=one_of(settings.LANGUAGES), help="Folder names and wording. Default: the system's."
)


@click.command("setup")
@language_option
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and take the defaults.")
@click.option(
    "--agent", "named_agents", type=one_of(agents.NAMES), multiple=True, help="Install only in this agent."
)
@click.option("--remove", is_flag=True, help="Take vaultmem out of that agent. Your notes stay.")
def setup_command(lang: str | None, yes: bool, named_agents: tuple[str, ...], remove: bool) -> None:
    """Choose a vault, install the plugin in DSH, and check that it works. Safe to repeat.

    It also offers to import what whale-pal or headwater has stored, and to share folders of your notes.

    If it finds Claude Code or Codex, it offers to install there too. With --yes, only --agent does that.

    \b
    Examples:
      vaultmem setup
      vaultmem --vault D:\\笔记 setup --yes
      vaultmem setup --agent claude
      vaultmem setup --agent codex --remove
    """
    if remove:
        agent_setup.remove(named_agents)
        return

    dialogue = TerminalDialogue(asks_nothing=yes)
    named = vault_choice.named()
    is_chosen_now = bool(named) or not vault_choice.is_remembered()
    vault = _init(named or vault_choice.for_setup(yes=yes), lang)

    is_complete = True
    if not named_agents or agents.DEFAULT in named_agents:
        is_complete = _set_up_default_agent(vault, dialogue, switch_by_default=is_chosen_now)
    else:
        indexing.update_index(vault, OWNER, rebuild=False)

    others = [name for name in dict.fromkeys(named_agents) if name != agents.DEFAULT]
    if not (named_agents or yes):
        others = agent_setup.offer(vault, dialogue)
    for name in others:
        is_complete &= agent_setup.install(name, vault, dialogue, switch_by_default=is_chosen_now)
    if not is_complete:
        raise click.exceptions.Exit(ERROR)


def _set_up_default_agent(vault: OpenVault, dialogue: TerminalDialogue, *, switch_by_default: bool) -> bool:
    """Offer imports and folders, install in the default agent, and tell whether all of that worked."""
    installer = agents.installer(agents.DEFAULT)

    # Imports come before the agent can write, so that imported memories keep their numbers.
    # When setup is repeated, an import that is missing was declined or undone.
    is_repeated = vault.path in installer.detect().values()
    for source in importing.find_other_plugins(OWNER):
        _offer_import(vault, source, dialogue, default=not is_repeated)

    installation = installer.install(vault, dialogue, switch_by_default=switch_by_default)
    if not (dialogue.asks_nothing or is_repeated):
        folder_choice.offer(vault)
    indexing.update_index(vault, OWNER, rebuild=False)  # so that the first chat need not wait for it
    if installation.profiles:
        installer.verify(installation.profiles[0], dialogue)
    return installation.is_complete


@click.command("init")
@language_option
def init_command(lang: str | None) -> None:
    """Create the memory folder in a new or existing vault. Safe to repeat.

    Without --vault, it offers the vaults that Obsidian knows.

    \b
    Examples:
      vaultmem init
      vaultmem --vault D:\\笔记 init --lang zh
    """
    named = vault_choice.named()
    remembered = settings.configured_vault()
    if remembered and not named:
        # The remembered vault is never made anew: it may be on a drive that is unplugged.
        vault = _init(remembered, lang, may_create=False)
    else:
        vault = _init(named or vault_choice.ask(), lang)
    if not _is_served(vault):
        output.say(tr("To use it in DSH: vaultmem setup"))


def _is_served(vault: OpenVault) -> bool:
    """Tell whether the default agent already uses this vault."""
    try:
        return vault.path in agents.installer(agents.DEFAULT).detect().values()
    except (VaultmemError, OSError):
        return False  # a broken profile is for `setup` to report


def _init(given: str | Path, lang: str | None, *, may_create: bool = True) -> OpenVault:
    """Open a vault, create its memory folder, and say what the person needs to know of it."""
    path = Path(expanded(given))
    if may_create and not path.exists():
        settings.create_folder(OWNER, path)
    vault, caller = owner(path)
    done = settings.init(vault, caller, lang or system_language())
    choose(done.language)
    if done.is_new:
        output.say(tr("Created {folder}", folder=done.folder))
    else:
        output.say(tr("Already set up: {folder}", folder=done.folder))
    if lang and lang != done.language:
        advice = tr(
            "It keeps its language. For new notes and the prompt: vaultmem config set language {lang}",
            lang=lang,
        )
        output.say(advice)
    if not done.is_known_to_obsidian:
        advice = tr(
            "In Obsidian, choose “Open folder as vault” and pick {path}, so that links open.", path=vault.path
        )
        output.say(advice)
    return vault


def _offer_import(
    vault: OpenVault, source: importing.Source, dialogue: agents.Dialogue, *, default: bool
) -> None:
    """Show what another plugin's data would add, and import it if the person agrees."""
    found = tr("Found {plugin}'s data in {path}.", plugin=source.plugin, path=source.path)
    if not source.can_be_imported:
        output.say(found)
        output.say(tr("It cannot be read. To learn from the same sessions, type /vault backfill in DSH."))
        return
    try:
        has_news, lines = _import(vault, source, preview=True)
    except VaultmemError as error:
        output.say(found)
        output.say(tr("It was not imported; see `vaultmem import --help`. {cause}", cause=error))
        return
    if not has_news:
        return
    output.say(found)
    output.say(lines[0])
    if dialogue.agrees(tr("Import it?"), default=default):
        _, lines = _import(vault, source, preview=False)
        output.say("\n".join(lines))
    else:
        output.say(tr("It was not imported."))


def _import(vault: OpenVault, source: importing.Source, *, preview: bool) -> tuple[bool, list[str]]:
    """Import another plugin's data. Give whether anything is new, and the lines that report it."""
    done = importing.import_other_plugin(vault, OWNER, source, preview=preview)
    if isinstance(done, ChatImport):
        return bool(done.added), chat_lines(done, preview)
    return bool(done.imported), whale_pal_lines(done, preview)
