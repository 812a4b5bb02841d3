"""Writing the conversations of a chat log or an export as sessions, without what the vault has or had."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from vaultmem.errors import InputError, StorageError
from vaultmem.importers import exports, matching
from vaultmem.importers.chat_log import MAX_SESSION_NAME, ChatLog
from vaultmem.importers.conversation import Conversation, Skipped
from vaultmem.importers.exports.contents import later_format, why_no_conversations
from vaultmem.importers.exports.files import json_files
from vaultmem.memory import session_scope
from vaultmem.notes import forgotten, transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.reports import ChatImport
from vaultmem.search.index import Progress
from vaultmem.storage.changes import Stamp
from vaultmem.text import digest, shorten
from vaultmem.translation import counted, labelled, marked, tr

CAUSE = marked("import chat")
MAX_REASONS = 1000
REASONS_IN_AN_ERROR = 20
# One change set of an export. It is held in memory, and a running conversation waits for it.
CHUNK_CHARACTERS = 1_000_000
CHUNK_CONVERSATIONS = 200
_BYTES_IN_A_STEP = 1000


class Importer:
    """One import. A preview decides what is new in the same way, and only leaves out the writing."""

    def __init__(self, store: NoteStore, scope: str, *, is_chosen: bool, preview: bool = False) -> None:
        """`is_chosen` tells that the person named the scope, which then also holds for what is there already."""
        self._is_chosen = is_chosen
        self._moved = 0
        self._private = 0
        self._store = store
        self._scope = scope
        self._preview = preview
        self._sources: set[str] = set()
        self._previewed_keys: defaultdict[str, list[str]] = defaultdict(list)
        """By source, the keys that a preview has counted as new: an export can hold a conversation twice."""
        self._added = 0
        self._already_there = 0
        self._skipped = 0
        self._reasons: list[str] = []

    def import_log(self, log: ChatLog, progress: Progress) -> ChatImport:
        """Write a chat log's conversations in one change set."""
        with progress(len(log.conversations)) as advance, self._store.change(CAUSE):
            for conversation in log.conversations.values():
                self._add(conversation)
                advance(1)
            self._move_known(None)
        return self._report(log.left_out)

    def import_export(self, path: Path, progress: Progress) -> ChatImport:
        """Write an export's conversations in many change sets, which are undone as one."""
        stamp = Stamp()
        with json_files(path) as files, progress(sum(f.size for f in files) // _BYTES_IN_A_STEP) as advance:
            count_bytes = _in_steps(advance)
            found = (each for file in files for each in exports.conversations_in(file, count_bytes))
            for chunk in self._chunks(found):
                self._add_chunk(chunk, stamp)
        if not self._sources:
            raise InputError("\n  ".join(self._why_nothing(path)))
        self._move_known(stamp)
        return self._report()

    def _move_known(self, stamp: Stamp | None) -> None:
        """Give the chosen scope to the conversations that were imported before."""
        if not self._is_chosen:
            return
        found = [transcripts.session_from(self._store, source) for source in sorted(self._sources)]
        known = [session.id for session in found if session and not session.problem]
        moving = session_scope.needing_move(self._store, known, self._scope)
        self._moved = len(moving)
        if moving and not self._preview:
            with self._store.change(CAUSE) as change:
                if stamp:
                    change.stamp = stamp
                session_scope.move(self._store, moving, self._scope)

    def _report(self, left_out: int = 0) -> ChatImport:
        return ChatImport(
            sessions=len(self._sources),
            added=self._added,
            already_there=self._already_there,
            left_out=left_out,
            skipped=self._skipped,
            reasons=tuple(self._reasons),
            private=self._private,
            moved=self._moved,
        )

    def _why_nothing(self, path: Path) -> list[str]:
        """Explain, line by line, why an export gave no conversation."""
        if not self._reasons:
            return [why_no_conversations(path)]
        shown = self._reasons[:REASONS_IN_AN_ERROR]
        lines = [tr("Nothing was imported: no conversation in {path} could be read.", path=path), *shown]
        more = self._skipped - len(shown)
        if more:
            lines.append(tr("And {count:,} more.", count=more))
        about_format = later_format(path)
        if about_format:
            lines.append(about_format)
        return lines

    def _skip(self, reason: str) -> None:
        self._skipped += 1
        if len(self._reasons) < MAX_REASONS:
            self._reasons.append(reason)

    def _chunks(self, found: Iterable[Conversation | Skipped]) -> Iterator[list[Conversation]]:
        """Gather conversations into lists of one change set each, and count those that were skipped."""
        chunk: list[Conversation] = []
        size = 0
        for each in found:
            if isinstance(each, Skipped):
                self._skip(each.reason)
                continue
            chunk.append(each)
            size += sum(len(message.text) for message in each.messages)
            if size >= CHUNK_CHARACTERS or len(chunk) >= CHUNK_CONVERSATIONS:
                yield chunk
                chunk = []
                size = 0
        if chunk:
            yield chunk

    def _add_chunk(self, chunk: list[Conversation], stamp: Stamp) -> None:
        added_before = self._added
        try:
            with self._store.change(CAUSE) as change:
                change.stamp = stamp
                for conversation in filter(self._can_continue, chunk):
                    # What followed in a forgotten conversation is most likely about the same.
                    is_gone = forgotten.has_import(self._store, self._source(conversation))
                    self._add(conversation, is_gone=is_gone)
        except StorageError as error:
            if not stamp.has_written:
                raise
            raise StorageError(
                tr(
                    "The import stopped after {messages}. Run it again to go on, or `vaultmem undo` to take "
                    "them back. The next step failed: {error}",
                    messages=counted(added_before, "message"),
                    error=error,
                )
            ) from error

    def _can_continue(self, conversation: Conversation) -> bool:
        """Tell whether a conversation can be written. It is skipped if its transcript is damaged or doubled."""
        try:
            session = transcripts.session_from(self._store, self._source(conversation))
            if session:
                self._store.find(session.id)
        except StorageError as error:
            self._skip(labelled(shorten(conversation.title or conversation.name, 60), error))
            return False
        return True

    def _source(self, conversation: Conversation) -> str:
        """Make the `source` of a conversation's transcript. A name that cannot be stored as it is is hashed."""
        name = conversation.name
        is_fit = len(name) <= MAX_SESSION_NAME and self._store.clean(name) == name
        return f"chat:{name if is_fit else digest(name)}"

    def _add(self, conversation: Conversation, *, is_gone: bool = False) -> None:
        store = self._store
        source = self._source(conversation)
        fresh = [] if is_gone else self._not_yet_imported(source, conversation)
        is_judged = bool(fresh) and self._is_left_to_learning(source)
        if is_judged and source not in self._sources:
            self._private += 1
        self._sources.add(source)
        if self._preview:
            self._previewed_keys[source].extend(message.key for message in fresh)
        elif fresh:
            title = forgotten.scrub(store, conversation.title, conversation.messages[0].time)
            properties = {session_scope.AWAITS_JUDGING: True} if is_judged else {}
            origin = transcripts.Origin(source, self._scope, title=title, properties=properties)
            transcripts.append(store, origin, fresh)
        self._added += len(fresh)
        self._already_there += len(conversation.messages) - len(fresh)

    def _is_left_to_learning(self, source: str) -> bool:
        """Tell whether learning is to judge a conversation's new messages. One that was kept private stays so."""
        if self._is_chosen or self._scope != COMPANION:
            return False
        session = transcripts.session_from(self._store, source)
        if not session or session.flag(session_scope.AWAITS_JUDGING):
            return True
        return transcripts.last_scope(self._store, session.id) != COMPANION

    def _not_yet_imported(self, source: str, conversation: Conversation) -> list[Message]:
        """List the messages that the vault neither has nor had."""
        store = self._store
        session = transcripts.session_from(store, source)
        recorded = transcripts.read(store, session.id) if session else []
        known = self._known_keys(source, conversation, recorded)
        messages = _not_forgotten(store, conversation)
        if session and len(recorded) < transcripts.last_number(store, session.id):
            return transcripts.after_last_known(messages, known)  # the person has deleted some
        return [message for message in messages if message.key not in known]

    def _known_keys(self, source: str, conversation: Conversation, recorded: list[Message]) -> set[str]:
        """Collect the keys of a conversation's messages that were imported before."""
        recorded_keys = transcripts.recorded_keys(self._store, source)
        deleted_from_the_end = recorded_keys - {message.key for message in recorded}

        known = matching.already_recorded(self._store, conversation.messages, recorded)
        known.update(deleted_from_the_end)
        known.update(self._previewed_keys.get(source, ()))
        for message in conversation.messages:
            if conversation.former_keys.get(message.key) in recorded_keys:
                known.add(message.key)
        return known


def _not_forgotten(store: NoteStore, conversation: Conversation) -> list[Message]:
    gone = forgotten.message_keys(store)
    kept = []
    for message in conversation.messages:
        former_key = conversation.former_keys.get(message.key)
        if message.key not in gone and former_key not in gone:
            kept.append(message)
    return kept


def _in_steps(advance: Callable[[int], None]) -> Callable[[int], None]:
    """Turn a progress bar that counts steps into a function that is given bytes."""
    read = 0

    def count_bytes(more: int) -> None:
        nonlocal read
        steps_before = read // _BYTES_IN_A_STEP
        read += more
        advance(read // _BYTES_IN_A_STEP - steps_before)

    return count_bytes
