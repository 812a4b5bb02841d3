"""From a note's file to its passages. The first one stands for the note itself."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.notes import (
    archive,
    fields,
    ledger,
    memories,
    messages,
    observations,
    pages,
    session_header,
    times,
)
from vaultmem.notes.registry import NOTE_TYPES
from vaultmem.notes.schema import OUR_PROPERTIES, is_project_link
from vaultmem.notes.store import note_scope
from vaultmem.search.passage import Category, Passage
from vaultmem.search.terms import search_form
from vaultmem.storage import files, links
from vaultmem.storage.catalog import MAX_READ_BYTES, NoteInfo, note_info
from vaultmem.storage.markdown import inline_tags
from vaultmem.storage.names import title_from
from vaultmem.storage.parsing import Note, decode, list_of, parse_note, text_of
from vaultmem.translation import marked

_DATE_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d")


def passages_of(vault: Path, path: str) -> list[Passage]:
    """A note that cannot be made sense of is still found by its name. Only an OSError escapes."""
    file = vault / path
    status = file.stat()
    modified = datetime.fromtimestamp(min(max(int(status.st_mtime), 86_400), 2**33)).astimezone()
    bare = Passage(path, links.stem(path), modified.isoformat(), names=(links.stem(path),))
    if status.st_size > MAX_READ_BYTES:
        return [
            bare._replace(
                problem=marked(
                    "it is over {limit} MB, so only its name is searched",
                    limit=MAX_READ_BYTES // 10**6,
                )
            )
        ]
    try:
        note = parse_note(decode(files.retry_if_locked(file.read_bytes)))
    except UnicodeDecodeError:
        return [bare._replace(problem=marked("it is not saved as UTF-8, so only its name is searched"))]
    info = note_info(path, note)
    if info and not info.problem and info.type in NOTE_TYPES:
        return _our_passages(bare, info, note)
    described = _described(bare, note, note.body)
    values = "\n".join(value for values in note.properties.values() for value in list_of(values))
    problem = info.problem if info else note.problem
    return [
        described._replace(
            text=f"{note.body}\n\n{values}" if values else note.body,
            names=(bare.title, *described.names),
            time=_date_of(note, bare.title) or bare.time,
            problem=marked("{problem}, so its properties are searched as plain text", problem=problem)
            if problem
            else "",
        )
    ]


def unreadable(path: str, problem: str) -> Passage:
    return Passage(
        path, links.stem(path), times.UNKNOWN.isoformat(), names=(links.stem(path),), problem=problem
    )


def _described(bare: Passage, note: Note, prose: str) -> Passage:
    """With the aliases, tags and properties of a note. The old singular property names count too."""
    properties = {search_form(key): tuple(list_of(value)) for key, value in note.properties.items()}
    listed = " ".join((*properties.get("tags", ()), *properties.get("tag", ())))
    tags = {tag.lstrip("#") for tag in re.split(r"[,，\s]+", listed)} | inline_tags(prose)
    return bare._replace(
        names=tuple(name for key in ("aliases", "alias", "title") for name in properties.get(key, ())),
        tags=tuple(sorted(filter(None, tags))),
        properties=tuple(properties.items()),
    )


def _date_of(note: Note, title: str) -> str | None:
    """Copying or syncing a vault resets modification times, so a stated date is better."""
    stated = [text_of(note.properties.get(key)) for key in ("created", "date")]
    for text in filter(None, [*stated, *_DATE_IN_NAME.findall(title)]):
        with suppress(InputError):
            return times.parse_time(text).isoformat()
    return None


def _our_passages(bare: Passage, info: NoteInfo, note: Note) -> list[Passage]:
    created = times.time_of(info)
    base = bare._replace(type=info.type, names=(), time=created.isoformat() if created else bare.time)
    hidden = base._replace(type="hidden", category=int(Category.BLANK))
    if info.type in ("counters", "forgotten", "wording") or archive.is_rolled_back(info):
        return [hidden]
    base = base._replace(
        id=info.id or info.of, scope=note_scope(info) if info.text("scope") or info.id or info.of else ""
    )
    if info.type in ("session", "original"):
        head, *messages_in_it = _message_passages(base, info, note)
        return [hidden if info.of and head.category == Category.BLANK else head, *messages_in_it]
    if info.type == "observations":
        return [hidden, *_observation_passages(base, info)]
    head = _described(base, note, note.body)
    # A memory's file name repeats its text as it once was, and the person may have reworded that since.
    is_stale = (
        info.type == "memory" and bare.title.startswith(info.id) and info.view(memories.memory_in).reworded
    )
    names = head.names if is_stale else (bare.title, *head.names)
    match info.type:
        case "memory":
            memory = info.view(memories.memory_in)
            category = Category.OUTDATED if memory.status == memories.SUPERSEDED else Category.BELIEF
            names = (*names, title_from(memory.text)) if memory.is_current else head.names
            head = head._replace(text=memory.text, status=memory.status, category=int(category))
            head = head._replace(keywords="\n".join(memory.keywords))
        case "ledger":
            head = head._replace(text=info.view(ledger.ledger_entry_in).full_text)
        case "card":
            head = head._replace(text=info.view(archive.card_in).full_text)
        case "batch":
            head = head._replace(text=fields.read_text(note.body))
        case "project":
            head = head._replace(text=pages.written_in(note.body), category=int(Category.BOOKKEEPING))
        case "home" | "companion":  # their headings would be found for "lessons" or "open"
            head = head._replace(text="", category=int(Category.BOOKKEEPING))
        case _:
            head = head._replace(text=note.body, category=int(Category.BOOKKEEPING))
    return [head._replace(names=names, text=_with_added_values(head.text, note))]


def _with_added_values(text: str, note: Note, also_ours: Container[str] = ()) -> str:
    """Not the values of our own properties: `active` or `global` would find every memory."""
    added = [
        value
        for key, values in note.properties.items()
        if key not in OUR_PROPERTIES and key not in also_ours
        for value in list_of(values)
        if not is_project_link(key, value)
    ]
    return "\n".join([text, *added]).strip()


def _observation_passages(base: Passage, note: NoteInfo) -> list[Passage]:
    return [
        base._replace(type=each.type, id=each.id, block=each.id, text=each.text, time=each.time.isoformat())
        for each in observations.observations_in(note)
    ]


def _message_passages(base: Passage, info: NoteInfo, note: Note) -> list[Passage]:
    whole: dict[int, messages.Message] = {}
    between, position = [], 0
    for piece, place in messages.find_blocks(note.body, times.created(info)):
        between.append(note.body[position : place.start])
        position = place.stop
        earlier = whole.get(piece.number)
        whole[piece.number] = replace(earlier, text=earlier.text + piece.text) if earlier else piece
    # Whatever the person wrote between the messages, and a title unless it only repeats one of them.
    annotations = _with_added_values(
        fields.without_links("".join([*between, note.body[position:]])), note, session_header.WORDS
    )
    title = base.title.removeprefix(base.id).strip()
    repeats = (info.of and title != base.title) or any(
        title_from(m.text) == title for m in list(whole.values())[:5]
    )
    titles = () if repeats or not title or session_header.has_learned_name(info, info) else (title,)
    head = _described(base, note, annotations)
    category = Category.NOTE if annotations or titles else Category.BLANK
    # A learned title only retells the messages: `search` finds it, below them, and `recall` does not.
    if category == Category.BLANK and info.text("title"):
        category = Category.BOOKKEEPING
    return [
        head._replace(text=annotations, names=(*head.names, *titles), category=int(category)),
        *(
            _message_passage(base._replace(tags=head.tags), message, is_original=info.type == "original")
            for message in whole.values()
            if message.role != messages.FORGOTTEN and not message.is_own_output
        ),
    ]


def _message_passage(base: Passage, message: messages.Message, *, is_original: bool) -> Passage:
    spoken = Category.ORIGINAL if is_original else Category.MESSAGE
    return base._replace(
        type="original" if is_original else "message",
        category=int(spoken if message.is_spoken else Category.TOOL),
        block=message.block,
        id=f"{base.id}.{message.number}",
        text=message.text,
        time=message.time.isoformat(),
        role=messages.public_role(message.role),
        speaker=message.name if message.is_spoken else "",
        key=message.key,
        thread=base.id,
        position=message.number if message.is_spoken else 0,
    )
