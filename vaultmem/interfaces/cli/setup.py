"""Commands that set vaultmem up."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from vaultmem.errors import InputError, VaultmemError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import given_vault, one_of, owner
from vaultmem.interfaces.cli.importing import chat_lines, whale_pal_lines
from vaultmem.interfaces.cli.plugin import ask_to_quit_desktop
from vaultmem.memory.caller import OWNER
from vaultmem.operations import importing, installing, maintenance, settings
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import ChatImport
from vaultmem.translation import choose, system_language, tr

language_option = click.option(
    "--lang", type=one_of(settings.LANGUAGES), help="Folder names and wording. Default: the system's."
)


@click.command("setup")
@language_option
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and take the defaults.")
def setup_command(lang: str | None, yes: bool) -> None:
    """Choose a vault, install the plugin in DSH, and check that it works. Safe to repeat.

    It also offers to import what whale-pal or headwater has stored.

    \b
    Examples:
      vaultmem setup
      vaultmem --vault D:\\笔记 setup --yes
    """
    is_chosen_now = bool(_named_vault()) or not _has_remembered_vault()
    path = _named_vault() or _vault_for_setup(yes=yes)
    vault = _init(path, lang)
    found = installing.found_profiles(OWNER)
    # Before the plugin can write, so that imported memories keep their numbers.
    for source in importing.find_other_plugins(OWNER):
        # When setup is repeated, an import that is missing was declined or undone.
        _offer_import(vault, source, default=vault.path not in found.values(), yes=yes)
    if not found:
        output.say(
            tr("DSH has no profile yet. If you use the desktop app, start it once and run this again.")
        )
    wanted = [
        profile
        for profile, served in (found or {"web": None}).items()
        if served in (None, vault.path) or _switches(profile, served, default=is_chosen_now, yes=yes)
    ]
    installed = [profile for profile in wanted if _install(vault, profile, yes=yes)]
    maintenance.update_index(vault, OWNER, rebuild=False)  # so that the first chat need not wait for it
    if installed:
        installing.check_engine(OWNER, installed[0])
        output.say(tr("The engine answers."))
        output.say(tr("Next: start DSH (restart it if it is running) and type /vault status"))
    if installed != wanted:
        click.get_current_context().exit(2)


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
    named, remembered = _named_vault(), settings.configured_vault()
    # The remembered vault is never made anew: it may be on a drive that is unplugged.
    vault = _init(named or remembered or _offer_vaults(), lang, may_create=bool(named) or not remembered)
    with suppress(VaultmemError, OSError):  # a broken profile is for `setup` to report
        if vault.path in installing.found_profiles(OWNER).values():
            return
    output.say(tr("To use it in DSH: vaultmem setup"))


def _named_vault() -> str | Path | None:
    return given_vault() or os.environ.get("VAULTMEM_VAULT")


def _has_remembered_vault() -> bool:
    return bool((remembered := settings.configured_vault()) and remembered.is_dir())


def _vault_for_setup(*, yes: bool) -> Path:
    if _has_remembered_vault():
        return settings.suggested_vault()
    if remembered := settings.configured_vault():
        missing = tr("The vault {path} is not there. Plug its drive in, or choose another.", path=remembered)
        if yes:
            raise InputError(f"{missing} (vaultmem --vault DIR setup)")
        output.tell(missing)
    if yes:
        return settings.suggested_vault()
    # A stray word must not put the vault in the current folder, which may be a download that is later deleted.
    while True:
        try:
            return settings.full_path(str(_offer_vaults()))
        except InputError as error:
            if error.__cause__ or not sys.stdin.isatty():
                raise
            output.tell(str(error))


def _init(given: str | Path, lang: str | None, *, may_create: bool = True) -> OpenVault:
    path = Path(os.path.expanduser(given))
    if may_create and not path.exists():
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
    return vault


def _offer_vaults() -> Path:
    known = settings.known_vaults()
    output.tell(tr("Where should the memory be kept?"))
    for number, path in enumerate(known, 1):
        output.tell(f"  {number}. {path}")
    if (new := settings.new_vault()) not in known:
        known.append(new)
        output.tell(f"  {len(known)}. " + tr("{path} (a new vault)", path=new))
    question = tr("Which one? Type its number, or any folder")
    try:
        suggestion = "1" if sys.stdin.isatty() else None
        answer = str(click.prompt(question, default=suggestion, err=True)).strip().strip('"')
    except click.Abort as error:
        command = click.get_current_context().info_name
        problem = tr("No vault was chosen; name one with `vaultmem --vault DIR {command}`.", command=command)
        raise InputError("\n" + problem) from error
    if answer.isdecimal() and not 0 < int(answer) <= len(known):
        raise InputError(tr("There is no vault number {answer}.", answer=answer))
    return known[int(answer) - 1] if answer.isdecimal() else Path(answer)


def _agrees(question: str, *, default: bool, yes: bool) -> bool:
    try:
        return default if yes else click.confirm(question, default=default, err=True)
    except click.Abort as error:
        raise InputError(
            "\n" + tr("Setup has stopped. Run it again to go on; --yes asks nothing.")
        ) from error


def _switches(profile: str, served: Path | None, *, default: bool, yes: bool) -> bool:
    output.say(tr("DSH's {profile} profile uses another vault, {path}.", profile=profile, path=served))
    if _agrees(tr("Switch it to this one?"), default=default, yes=yes):
        return True
    output.say(tr("It keeps that vault."))
    return False


def _install(vault: OpenVault, profile: str, *, yes: bool) -> bool:
    """One broken profile does not stop the others."""
    try:
        ask_to_quit_desktop(profile, yes)
        installing.install_plugin(vault, OWNER, profile)
    except click.Abort:
        output.tell(tr("The desktop app was left out. Quit it, and run this again."))
        return False
    except (VaultmemError, OSError) as error:
        output.tell(str(error))
        return False
    output.say(tr("Installed the plugin in DSH's {profile} profile.", profile=profile))
    return True


def _offer_import(vault: OpenVault, source: importing.Source, *, default: bool, yes: bool) -> None:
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
    if has_news:
        output.say("\n".join([found, lines[0]]))
        if _agrees(tr("Import it?"), default=default, yes=yes):
            output.say("\n".join(_import(vault, source, preview=False)[1]))
        else:
            output.say(tr("It was not imported."))


def _import(vault: OpenVault, source: importing.Source, *, preview: bool) -> tuple[bool, list[str]]:
    """Whether anything is new, and what to say of it."""
    done = importing.import_other_plugin(vault, OWNER, source, preview=preview)
    if isinstance(done, ChatImport):
        return bool(done.added), chat_lines(done, preview)
    return bool(done.imported), whale_pal_lines(done, preview)
