"""What the page says about settings and the persona. It calls each by its label."""

import re
from collections.abc import Mapping

from vaultmem.interfaces.settings_page.page import Page
from vaultmem.memory.caller import OWNER
from vaultmem.operations import companion, settings
from vaultmem.settings import Setting, declared, setting_named
from vaultmem.text import shorten
from vaultmem.translation import listed, sentences, with_aside

_NAME_OUTSIDE_A_COMMAND = re.compile(r"(?<!config set )(?<![/\\])\b[a-z]+(?:_[a-z]+)+\b", re.ASCII)
_CHARACTERS_QUOTED = 80


def with_labels(sentence: str) -> str:
    """Put labels for the names of settings in a sentence. A knob keeps its name: the page has no field for it."""

    def label(found: re.Match[str]) -> str:
        setting = declared().get(found[0])
        return f"“{settings.label_of(setting.name)}”" if setting and not setting.is_knob else found[0]

    return _NAME_OUTSIDE_A_COMMAND.sub(label, sentence)


def bad_values(page: Page) -> dict[str, str]:
    """Give, by setting, a warning of each bad value in the settings note."""
    wording = page.words["form"]["bad_value"]
    return {
        name: wording.format(label=settings.label_of(name), problem=problem)
        for name, problem in settings.bad_values(page.vault, OWNER).items()
    }


def mistakes(page: Page) -> list[str]:
    """Warn of each bad value and each misspelt name in the settings note."""
    return [*bad_values(page).values(), *settings.bad_names(page.vault, OWNER)]


def with_value(page: Page, setting: Setting, value: object) -> str:
    """Name a setting together with a value of it."""
    return with_aside(settings.label_of(setting.name), _shown(page, setting, value))


def _shown(page: Page, setting: Setting, value: object) -> str:
    """Give a setting's value as it is read in a sentence."""
    if setting.choices:
        return str(page.words["choices"][value])
    if isinstance(value, bool):
        return str(page.words["form"]["on" if value else "off"])
    if isinstance(value, tuple):
        return listed(value)
    return f"{value:,}" if isinstance(value, int) else str(value)


def about_save(page: Page, values: Mapping[str, object], fields: Mapping[str, str]) -> str:
    """Say what a save is about to replace or remove, if anything. Call it before the save."""
    chosen = settings.current(page.vault, OWNER)
    are_set = settings.changed(page.vault, OWNER)
    written = companion.read_persona(page.vault, OWNER).fields
    changed = []
    reset = []
    for name, value in values.items():
        setting = setting_named(name)
        present = getattr(chosen, setting.name)
        is_set = setting.name in are_set
        if value is None:
            if is_set:
                reset.append(with_value(page, setting, present))
        elif not is_set or setting.parse(value) != present:
            before = _shown(page, setting, present) if is_set else ""
            changed.append(_with_old_text(page, settings.label_of(setting.name), before))
    for name, text in fields.items():
        if text.strip() == written[name]:
            continue
        if text.strip():
            changed.append(_with_old_text(page, companion.label_of(name), written[name]))
        else:
            reset.append(with_aside(companion.label_of(name), shorten(written[name], _CHARACTERS_QUOTED)))
    return _naming(page, {"changed": changed, "reset": reset})


def _with_old_text(page: Page, label: str, old: str) -> str:
    """Name a field with what it held, if anything."""
    wording: str = page.words["page"]["it_was"]
    return wording.format(outcome=label, text=shorten(old, _CHARACTERS_QUOTED)) if old else label


def about_card(page: Page, adopted: companion.Adopted) -> str:
    """Say which fields a card filled, and which of them lost an earlier text."""
    fields = {"filled": adopted.filled, "replaced": adopted.replaced, "cleared": adopted.cleared}
    labels = {what: list(map(companion.label_of, names)) for what, names in fields.items()}
    opening = "" if adopted.filled else page.words["form"]["none_filled"]
    return sentences([opening, _naming(page, labels)])


def _naming(page: Page, labels: Mapping[str, list[str]]) -> str:
    """Give a sentence for each list that is not empty. The keys are those of the page's wording."""
    wording = page.words["form"]
    return sentences(wording[what].format(names=listed(names)) for what, names in labels.items() if names)
