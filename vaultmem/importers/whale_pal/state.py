"""Importing whale-pal's memories and promises, and its tombstones of those that it let go."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultmem.errors import InputError
from vaultmem.importers.text_file import read_text
from vaultmem.importers.whale_pal.common import Job, Json, dig
from vaultmem.memory import scopes
from vaultmem.notes import forgotten, memories
from vaultmem.notes.memories import ACTIVE, DONE, DORMANT, LASTING
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.storage import ids
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

_KINDS = {
    "facts": "fact",
    "preferences": "preference",
    "events": "event",
    "openTopics": "open",
    "boundaries": "preference",
    "commitments": "promise",
}
_TOMBSTONE_CHARACTERS = 60
_ENDINGS = {"done": DONE, "lapsed": DORMANT}
# In this order, so that a promoted memory comes from the long list and a living one before its tombstone.
_LISTS = {
    "longMemory": ("", LASTING),
    **{f"memory.{name}": (name, ACTIVE) for name in ("facts", "preferences", "events", "openTopics")},
    "commitments": ("commitments", ACTIVE),
    "relationship.commitments": ("commitments", ACTIVE),
    "memoryTombstones": ("", DORMANT),
}
_UNDERSTOOD = {
    *(path.partition(".")[0] for path in _LISTS),
    *("stateVersion", "createdAt", "updatedAt", "revision", "sessionOrdinal", "memorySeq", "audit", "scenes"),
    *("selfName", "titleName"),
}


def bring(job: Job, state: Json, data: Path) -> None:
    """Import what `state.json` holds, and report the keys that mean nothing here."""
    highest = job.store.highest("M")

    def free_numbers_first(item: Json) -> tuple[bool, int]:
        number = ids.number_of(item["id"])
        is_taken = number <= highest
        return is_taken, number

    for item in sorted(_distinct_items(job, state, data), key=free_numbers_first):
        with job.attempt(f"state.json: {item['id']} {shorten(item['text'], 40)}"):
            _add(job, state, item)
    unknown = sorted(state.keys() - _UNDERSTOOD)
    if unknown:
        job.leave(tr("state.json: nothing here corresponds to {unknown}", unknown=listed(unknown)))


def _distinct_items(job: Job, state: Json, data: Path) -> list[Json]:
    """List each memory once, though it may stand in several of whale-pal's lists."""
    audited = list(_audited_texts(data))
    found: dict[str, Json] = {}
    for item in _items(job, state):
        if item["status"] == DORMANT:
            item["text"] = _whole_text(item["text"], audited)
        if item.get("promoted") and any(other["text"] == item["text"] for other in found.values()):
            continue
        found.setdefault(item["id"] or _identity(item), item)
    return list(found.values())


def _whole_text(opening: str, audited: list[str]) -> str:
    """Find in the audit log the text of which a tombstone keeps only the opening."""
    if len(opening) < _TOMBSTONE_CHARACTERS:
        return opening
    return next((text for text in audited if text.startswith(opening)), opening)


def _identity(item: Json) -> str:
    return f"{item['kind']} {item['text']} {item.get('scene')} {item.get('at')}"


def _items(job: Job, state: Json) -> Iterator[Json]:
    """Yield the items of every list, and report those that have no text."""
    for path, (kind, status) in _LISTS.items():
        members = dig(state, path) or []
        if not isinstance(members, list):
            members = [None]  # reported as one item without text
        for written in members:
            item = _in_our_terms(written, kind, status)
            if item:
                yield item
            else:
                shown = shorten(json.dumps(written, ensure_ascii=False), 60)
                job.leave(tr("state.json: no text in {path}: {shown}", path=path, shown=shown))


def _in_our_terms(written: object, list_kind: str, list_status: str) -> Json | None:
    """Give an item with our `id`, `text`, `kind` and `status`, or None if it has no text."""
    item = written if isinstance(written, dict) else {"text": written}
    text = item.get("text") or item.get("topic")
    if not isinstance(text, str) or not text.strip() or "[object Object]" in text:
        return None
    ending = DONE if item.get("resolved") else _ENDINGS.get(str(item.get("status")))
    old_id = ids.numbered(str(item.get("id")))
    return item | {
        "id": old_id.note if old_id and old_id.series == "M" else "",
        "text": text.strip(),
        "kind": _KINDS.get(list_kind or str(item.get("kind")), "fact"),
        "status": ending or list_status,
    }


def _audited_texts(data: Path) -> Iterator[str]:
    """Yield every text that the audit log says was written. What cannot be read is passed over."""
    for file in sorted(data.glob("audit.jsonl*")):
        try:
            lines = read_text(file).split("\n")
        except InputError:
            continue
        for line in lines:
            with suppress(ValueError, TypeError, AttributeError):
                for change in dig(json.loads(line), "detail.changes"):
                    yield str(change.get("to"))


def _scope(job: Job, state: Json, scene: str) -> str:
    """Give the scope that corresponds to a scene.

    A scene that has no counterpart keeps its name, and so reaches no session until the person changes it.
    """
    if scene in ("owner", "work:general"):
        return GLOBAL
    if scene == "chat":
        return COMPANION
    projects: list[Any] = dig(state, "scenes.projects") or []
    for project in projects:
        names = (f"project:{project.get('name')}", f"project:{project.get('id')}", project.get("id"))
        if scene in names and project.get("dirs"):
            return scopes.project_scope(job.store, project["dirs"][0])
    remark = tr(
        "the scene {scene} matches no directory; its memories are imported, but reach no session", scene=scene
    )
    if remark not in job.left_out:
        job.leave(remark)
    return scene


def _add(job: Job, state: Json, item: Json) -> None:
    old_id = item["id"]
    source = job.source(old_id or _identity(item))
    if not job.is_new(source):
        return
    # It may have been imported before whale-pal gave it an id.
    if old_id and not job.is_new(job.source(_identity(item))):
        return

    time = job.time(item.get("at"), item.get("idIssuedAt"), state.get("createdAt"))
    extra = {"source": source, "status": item["status"], "pinned": bool(item.get("pinned"))}
    if item["status"] in (DONE, DORMANT):
        extra["status_changed"] = job.time(item.get("doneAt"), item.get("at"), state.get("updatedAt"))
        extra["status_reason"] = f"in whale-pal ({item.get('reason') or item['status']})"
    if item.get("hits") or item.get("lastSeenAt"):
        extra["mentions"] = max(int(item.get("hits") or 1), 1)
        extra["last_mentioned"] = job.time(item.get("lastSeenAt"), item.get("at"))
    scope = _scope(job, state, str(item.get("scene") or "owner"))
    added = memories.add(
        job.store,
        forgotten.scrub(job.store, item["text"], time),
        item["kind"],
        scope=scope,
        origin=memories.IMPORTED,
        time=time,
        extra=extra,
        was=old_id,
    )
    job.count("promises" if item["kind"] == "promise" else "memories")
    if old_id and added.id != old_id:
        job.renumbered[old_id] = added.id
