"""Importing whale-pal's persona, settings and bound directories. What is set here already stays."""

import re

from vaultmem.companion import persona
from vaultmem.importers.whale_pal.common import Job, Json, dig
from vaultmem.memory import scopes
from vaultmem.settings import declared
from vaultmem.translation import listed, tr

_PERSONA = {
    "name": "bot_name",
    "name_meaning": "identity.nameMeaning",
    "self_name": "selfName.current",
    "self_name_meaning": "identity.selfNameMeaning",
    "address": "titleName.current",
    "address_meaning": "identity.titleMeaning",
    "temperament": "core_temperament",
    "values": "core_values",
    "boundaries": "extra_boundaries",
    "speech": "language_baseline",
    "summary": "core_summary",
}
_SETTINGS = {
    "extraction": "assessor_mode",
    "ratio": "compaction.ratio",
    "floor_margin": "compaction.floorMargin",
    "persona": "persona.enabled",
}
_UNDERSTOOD = {
    *(path.partition(".")[0] for path in (*_PERSONA.values(), *_SETTINGS.values())),
    *("configVersion", "self_name_initial", "assessor_model", "personaCard"),
    *("whaleWorkspaces", "knowledge", "obsidian"),
}


def bring(job: Job, config: Json, state: Json) -> None:
    """Import what `config.json` holds, and report the keys that mean nothing here."""
    _bring_persona(job, config, state)
    _bring_settings(job, config)
    with job.attempt("config.json: whaleWorkspaces"):
        _bind_directories(job, config)
    unknown = sorted(config.keys() - _UNDERSTOOD)
    if unknown:
        job.leave(tr("config.json: nothing here corresponds to {unknown}", unknown=listed(unknown)))


def _bring_settings(job: Job, config: Json) -> None:
    given = {name: dig(config, path) for name, path in _SETTINGS.items()}
    given |= _worker_settings(config.get("assessor_model"))
    for name, value in given.items():
        was_chosen = value not in (None, "", declared()[name].default)
        if was_chosen and not job.store.is_set(name):
            with job.attempt("config.json"):
                job.store.configure({name: value})
                job.count("settings")


def _bind_directories(job: Job, config: Json) -> None:
    bound = job.store.settings.bound_directories
    theirs = config.get("whaleWorkspaces") or ()
    added = [directory for directory in theirs if not scopes.is_among(directory, bound)]
    if added:
        job.store.configure({"bound_directories": [*bound, *added]})
        job.count("bound directories", len(added))


def _worker_settings(model: object) -> Json:
    """Read the background model, which is written as an object, as `provider/model`, or as a bare name."""
    if isinstance(model, dict):
        return {"worker_provider": model.get("provider"), "worker_model": model.get("model")}
    before_slash, _, after_slash = str(model or "").partition("/")
    if after_slash:
        return {"worker_provider": before_slash, "worker_model": after_slash}
    return {"worker_model": before_slash}


def _bring_persona(job: Job, config: Json, state: Json) -> None:
    """Fill the persona's blank fields, and report those that say something else here."""
    present = persona.read(job.store)
    present[persona.UNPLACED] = persona.unplaced(job.store)
    for name, text in _persona_fields(config, state).items():
        if not text.strip():
            continue
        if not present[name]:
            with job.attempt("persona"):
                persona.write(job.store, {name: text})
                job.count("persona fields")
            continue
        as_stored = job.store.clean(text.replace("\r\n", "\n").strip())
        if present[name] != as_stored:
            job.leave(tr("persona: {name} is filled in here already", name=name))


def _persona_fields(config: Json, state: Json) -> dict[str, str]:
    both = state | config
    given = {name: str(dig(both, path) or "").strip() for name, path in _PERSONA.items()}
    if not given["self_name"]:
        given["self_name"] = str(config.get("self_name_initial") or "")
    if "core_values" not in config:  # version 1 kept the values after the first semicolon
        temperament, *values = re.split("[;；]", given["temperament"], maxsplit=1)
        given["temperament"] = temperament
        given["values"] = values[0] if values else ""
    given[persona.UNPLACED] = str(dig(config, "personaCard.raw") or "")
    return given
