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
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.markdown import inline_tags
from vaultmem.storage.names import title_from
from vaultmem.storage.parsing import Note, decode, doubled_sides, list_of, parse_note, text_of
from vaultmem.storage.recognition import MAX_READ_BYTES, note_info
from vaultmem.translation import marked

_DATE_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d")


def passages_of(vault: Path, path: str) -> list[Passage]:
    """Read a note and list its passages. One that cannot be made sense of is still found by its name."""
    file = vault / path
    status = file.stat()
    seconds = min(max(int(status.st_mtime), 86_400), 2**33)  # a wilder time cannot be converted
    bare = name_only(path, datetime.fromtimestamp(seconds).astimezone())
    if status.st_size > MAX_READ_BYTES:
        problem = marked("it is over {limit} MB, so only its name is searched", limit=MAX_READ_BYTES // 10**6)
        return [bare._replace(problem=problem)]
    try:
        note = parse_note(decode(files.retry_if_locked(file.read_bytes)))
    except UnicodeDecodeError:
        return [bare._replace(problem=marked("it is not saved as UTF-8, so only its name is searched"))]
    note = _stand_in(note) if note.problem else note
    info = note_info(path, note)
    if info and not info.problem and info.type in NOTE_TYPES:
        return _our_passages(bare, info, note)
    return [_plain_passage(bare, note, info.problem if info else note.problem)]


def _stand_in(note: Note) -> Note:
    """Give the version to index until doubled properties are merged: an ended one first, and none if scopes differ."""
    sides = [parse_note(text) for text in doubled_sides(note.body) or ()]
    if len({text_of(side.properties.get("scope")) for side in sides}) != 1:
        return note
    if any("vaultmem" not in side.properties for side in sides):
        return note
    return min(reversed(sides), key=lambda side: side.properties.get("status") == "active")


def name_only(path: str, time: datetime = times.UNKNOWN) -> Passage:
    """Make a passage that has nothing but a note's name."""
    title = links.stem(path)
    return Passage(path, title, time.isoformat(), names=(title,))


def _plain_passage(bare: Passage, note: Note, problem: str) -> Passage:
    """Make the one passage of a note that is the person's own, or is ours and damaged."""
    described = _described(bare, note, note.body)
    values = "\n".join(value for values in note.properties.values() for value in list_of(values))
    if problem:
        problem = marked("{problem}, so its properties are searched as plain text", problem=problem)
    return described._replace(
        text=f"{note.body}\n\n{values}" if values else note.body,
        names=(bare.title, *described.names),
        time=_date_of(note, bare.title) or bare.time,
        problem=problem,
    )


def _described(bare: Passage, note: Note, prose: str) -> Passage:
    """Add a note's aliases, tags and properties to a passage. The old singular property names count too."""
    properties = {search_form(key): tuple(list_of(value)) for key, value in note.properties.items()}
    listed = " ".join((*properties.get("tags", ()), *properties.get("tag", ())))
    tags = {tag.lstrip("#") for tag in re.split(r"[,，\s]+", listed)} | inline_tags(prose)
    return bare._replace(
        names=tuple(name for key in ("aliases", "alias", "title") for name in properties.get(key, ())),
        tags=tuple(sorted(filter(None, tags))),
        properties=tuple(properties.items()),
    )


def _date_of(note: Note, title: str) -> str | None:
    """Find the date that a note states.

    It is better than the file's time, which copying or syncing resets.
    """
    stated = [text_of(note.properties.get(key)) for key in ("created", "date")]
    for text in filter(None, [*stated, *_DATE_IN_NAME.findall(title)]):
        with suppress(InputError):
            return times.parse_time(text).isoformat()
    return None


def _our_passages(bare: Passage, info: NoteInfo, note: Note) -> list[Passage]:
    """List the passages of one of our notes, by its type."""
    created = times.time_of(info)
    base = bare._replace(type=info.type, names=(), time=created.isoformat() if created else bare.time)
    hidden = base._replace(type="hidden", category=int(Category.BLANK))
    if info.type in ("counters", "forgotten", "wording") or archive.is_rolled_back(info):
        return [hidden]
    has_scope = bool(info.text("scope") or info.id or info.of)
    base = base._replace(id=info.id or info.of, scope=note_scope(info) if has_scope else "")
    if info.type in ("session", "original"):
        head, *messages_in_it = _message_passages(base, info, note)
        is_bare_continuation = bool(info.of) and head.category == Category.BLANK
        return [hidden if is_bare_continuation else head, *messages_in_it]
    if info.type == "observations":
        return [hidden, *_observation_passages(base, info)]
    head = _described(base, note, note.body)
    head = _as_memory(head, info) if info.type == "memory" else _as_other_record(head, info, note)
    return [head._replace(text=_with_added_values(head.text, note))]


def _as_memory(head: Passage, info: NoteInfo) -> Passage:
    """Fill a passage with a memory. Only a current one ranks by its title."""
    memory = info.view(memories.memory_in)
    names = head.names
    if memory.is_current:
        # Its file name repeats its text as it once was, and the person may have reworded that since.
        is_name_stale = head.title.startswith(info.id) and memory.reworded
        if not is_name_stale:
            names = (head.title, *names)
        names = (*names, title_from(memory.text))
    is_withdrawn = memory.is_dropped_topic and not memory.is_believed
    category = Category.OUTDATED if memory.status == memories.SUPERSEDED or is_withdrawn else Category.BELIEF
    return head._replace(
        text=memory.text,
        names=names,
        status=memory.status,
        category=int(category),
        keywords="\n".join(memory.keywords),
    )


def _as_other_record(head: Passage, info: NoteInfo, note: Note) -> Passage:
    """Fill a passage with a note of ours that is neither a memory nor made of blocks."""
    head = head._replace(names=(head.title, *head.names))
    match info.type:
        case "ledger":
            return head._replace(text=info.view(ledger.ledger_entry_in).full_text)
        case "card":
            return head._replace(text=info.view(archive.card_in).full_text)
        case "batch":
            return head._replace(text=fields.read_text(note.body))
        case "project":
            return head._replace(text=pages.written_in(note.body), category=int(Category.BOOKKEEPING))
        case "subject":  # with no scope, since a session knows of a subject only through memories
            text = pages.written_in(note.body)
            return head._replace(text=text, scope="", category=int(Category.BOOKKEEPING))
        case "home" | "companion":  # their headings would be found for "lessons" or "open"
            return head._replace(text="", category=int(Category.BOOKKEEPING))
        case _:
            return head._replace(text=note.body, category=int(Category.BOOKKEEPING))


def _with_added_values(text: str, note: Note, also_ours: Container[str] = ()) -> str:
    """Append the values of the properties that the person added.

    Ours are left out: `active` or `global` would find every memory.
    """
    lines = [text]
    for key, values in note.properties.items():
        if key in OUR_PROPERTIES or key in also_ours:
            continue
        lines.extend(value for value in list_of(values) if not is_project_link(key, value))
    return "\n".join(lines).strip()


def _observation_passages(base: Passage, note: NoteInfo) -> list[Passage]:
    statuses = {observations.FINISHED: memories.DONE, observations.REVERSED: memories.SUPERSEDED}
    return [
        base._replace(
            type=each.type,
            id=each.id,
            block=each.id,
            text=each.text,
            time=each.time.isoformat(),
            status=statuses.get(each.kind, ""),
        )
        for each in observations.observations_in(note)
    ]


def _message_passages(base: Passage, info: NoteInfo, note: Note) -> list[Passage]:
    """List a passage for what the person added to a transcript or original, then one for each message."""
    found, between = _messages_and_rest(info, note)
    annotations = _with_added_values(fields.without_links(between), note, session_header.WORDS)
    titles = _given_titles(base, info, found)
    if annotations or titles:
        category = Category.NOTE
    elif info.text("title"):
        # A learned title only retells the messages: `search` finds it, below them, and `recall` does not.
        category = Category.BOOKKEEPING
    else:
        category = Category.BLANK
    head = _described(base, note, annotations)._replace(thread=base.id)
    passages = [head._replace(text=annotations, names=(*head.names, *titles), category=int(category))]
    tagged = base._replace(tags=head.tags)
    for message in found:
        if message.role != messages.FORGOTTEN and not message.is_own_output:
            passages.append(_message_passage(tagged, message, is_original=info.type == "original"))
    return passages


def _messages_and_rest(info: NoteInfo, note: Note) -> tuple[list[messages.Message], str]:
    """Split a body into its messages, each with its pieces joined, and the text between them."""
    by_number: dict[int, messages.Message] = {}
    between = []
    position = 0
    for piece, place in messages.find_blocks(note.body, times.created(info)):
        between.append(note.body[position : place.start])
        position = place.stop
        earlier = by_number.get(piece.number)
        by_number[piece.number] = replace(earlier, text=earlier.text + piece.text) if earlier else piece
    between.append(note.body[position:])
    return list(by_number.values()), "".join(between)


def _given_titles(base: Passage, info: NoteInfo, found: list[messages.Message]) -> tuple[str, ...]:
    """Give the title in a transcript's file name, unless it was learned or only repeats something."""
    title = base.title.removeprefix(base.id).strip()
    repeats_first_part = bool(info.of) and title != base.title
    if not title or repeats_first_part:
        return ()
    repeats_message = any(title_from(message.text) == title for message in found[:5])
    if repeats_message or session_header.has_learned_name(info, info):
        return ()
    return (title,)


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
