"""whale-pal's persona, settings and bound directories. What is already set here is not overwritten."""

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
    _persona(job, config, state)
    given = {name: dig(config, path) for name, path in _SETTINGS.items()}
    given |= _worker(config.get("assessor_model"))
    for name, value in given.items():
        if value not in (None, "", declared()[name].default) and not job.store.is_set(name):
            with job.attempt("config.json"):
                job.store.configure({name: value})
                job.count("settings")
    with job.attempt("config.json: whaleWorkspaces"):
        bound, theirs = job.store.settings.bound_directories, config.get("whaleWorkspaces") or ()
        if added := [each for each in theirs if not scopes.is_among(each, bound)]:
            job.store.configure({"bound_directories": [*bound, *added]})
            job.count("bound directories", len(added))
    if unknown := sorted(config.keys() - _UNDERSTOOD):
        job.leave(tr("config.json: nothing here corresponds to {unknown}", unknown=listed(unknown)))


def _worker(model: object) -> Json:
    if isinstance(model, dict):
        return {"worker_provider": model.get("provider"), "worker_model": model.get("model")}
    provider, _, name = str(model or "").partition("/")
    return {"worker_provider": provider, "worker_model": name} if name else {"worker_model": provider}


def _persona(job: Job, config: Json, state: Json) -> None:
    given = {name: str(dig(state | config, path) or "").strip() for name, path in _PERSONA.items()}
    given["self_name"] = given["self_name"] or str(config.get("self_name_initial") or "")
    if "core_values" not in config:  # version 1 kept the values after the first semicolon
        given["temperament"], given["values"] = [*re.split("[;；]", given["temperament"], maxsplit=1), ""][:2]
    present = persona.read(job.store) | {persona.UNPLACED: persona.unplaced(job.store)}
    given[persona.UNPLACED] = str(dig(config, "personaCard.raw") or "")
    for name, text in given.items():
        if text.strip() and not present[name]:
            with job.attempt("persona"):
                persona.write(job.store, {name: text})
                job.count("persona fields")
        elif text.strip() and present[name] != job.store.clean(text.replace("\r\n", "\n").strip()):
            job.leave(tr("persona: {name} is filled in here already", name=name))
