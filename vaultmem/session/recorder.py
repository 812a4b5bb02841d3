"""Following one session's log into its transcript and the archive, each message and compaction once."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, replace

from vaultmem.companion import listening
from vaultmem.memory import scopes
from vaultmem.notes import forgotten, observations, places, projects, transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.parts import cleaned
from vaultmem.session import cards
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Compacted, LogPage
from vaultmem.session.log import Item, LogState, is_own_summary, read_page, recordable
from vaultmem.storage.parsing import Values
from vaultmem.text import digest


class Recorder:
    """The caller holds the conversation's recording lock."""

    def __init__(self, conversation: Conversation, *, is_backfill: bool = False) -> None:
        """A backfill only records: the session is from before, and nothing is made of it yet."""
        self._conversation = conversation
        self._store = conversation.store
        self._is_backfill = is_backfill

    def take(self, page: LogPage) -> bool:
        """Record the next page of the log. Returns whether it had anything for the transcript."""
        log, evidence, compactions = read_page(self._conversation.log, page, self._scope_of)
        self._append(evidence, log)
        if not self._is_backfill:
            self._save_progress(log)
        # Who reads in parts lacks the start of a span, and so cannot tell whether its summary is private.
        if not self._conversation.is_log_read_in_parts:
            for compaction, span in compactions:
                self._archive(compaction, span)
        self._conversation.log = log  # only now, so that whatever failed is read again
        return bool(evidence)

    def archive_missing(self, whole_log: LogPage) -> None:
        """Write a batch for each compaction that has none, even if the person deleted it."""
        start = LogState(self._conversation.session.directory)
        for compaction, span in read_page(start, whole_log, self._scope_of).compactions:
            self._archive(compaction, span, even_if_deleted=True)

    def remainder(self) -> list[Message]:
        """List what of the context may be archived."""
        return recordable(self._as_recorded(list(self._conversation.log.context.values())))

    def _scope_of(self, log: LogState) -> str:
        """Give the scope of what is said at this point of the log, or nothing if that is not recorded."""
        if log.is_off_record or not self._conversation.is_recorded_in(log.directory):
            return ""
        return scopes.directory_scope(self._store, self._conversation.filed_under(log.directory))

    def _append(self, messages: list[Message], log: LogState) -> None:
        new = [cleaned(self._store, message) for message in self._unrecorded(messages)]
        if not new:
            return
        conversation = self._conversation
        route = asdict(log.route) if log.route else {}
        properties: Values = {"learn": None if self._is_backfill else True, **route}
        with self._store.change("record"):
            new = self._unrecorded(new)  # another process may have written meanwhile
            for scope, group in itertools.groupby(new, lambda message: message.scope):
                of_scope = list(group)
                self._register_project(scope, log)
                origin = transcripts.Origin(
                    conversation.source, scope, conversation.session.directory, log.title, properties
                )
                session_id = transcripts.append(self._store, origin, of_scope)
                if not self._is_backfill:
                    if scope.startswith(projects.PREFIX) and scope == self._scope_of(log):
                        places.note(self._store, session_id, log.directory, len(of_scope))
                    listening.hear(self._store, session_id, len(of_scope), scope)

    def _unrecorded(self, messages: list[Message]) -> list[Message]:
        """Leave out the messages that any process has recorded or passed over."""
        if not messages:
            return []
        conversation = self._conversation
        parts = transcripts.parts_of(self._store, conversation.session_id)
        passed = conversation.saved.passed_keys()  # these outlive a deleted transcript
        # Usually the transcript ends where this process stopped reading, and need not be read.
        is_in_step = parts and parts[-1].text("last_key") == conversation.log.last_key
        if not is_in_step:
            passed |= transcripts.recorded_keys(self._store, conversation.source)
        if not parts and conversation.caller.is_confined:  # it may have been imported, which passes no keys
            passed |= forgotten.message_keys(self._store)
        return transcripts.after_last_known(messages, passed)

    def _register_project(self, scope: str, log: LogState) -> None:
        if not scope.startswith(projects.PREFIX):
            return
        for directory in dict.fromkeys([log.directory, self._conversation.session.directory]):
            if scopes.directory_scope(self._store, directory) == scope:
                projects.register(self._store, scopes.project_path(directory), scope)

    def _save_progress(self, log: LogState) -> None:
        """Save what later steps need to know of the log."""
        summaries = "".join(item.summary for item in log.context.values())
        keys_in_context: set[str] = set()
        summarised_ids: set[str] = set()
        if summaries:
            keys_in_context = {message.key for message in log.messages_in_context}
            observed = observations.of_session(self._store, self._conversation.session_id)
            summarised_ids = {each.id for each in observed if each.id in summaries}
        with self._conversation.saved.changing() as state:
            progress = state.progress
            # Also past what was not recorded, so that lifting an exclusion does not record it after all.
            if log.last_key:
                progress.passed_keys.add(log.last_key)
            progress.is_off_record = log.is_off_record
            progress.has_guests |= log.has_guests
            if self._conversation.is_log_read_in_parts:  # its host reports compactions by itself
                if progress.is_compacted:
                    progress.keys_in_context.update(message.key for message in log.messages_in_context)
                return
            progress.is_compacted = bool(summaries)
            progress.keys_in_context = keys_in_context
            progress.summarised_ids = summarised_ids

    def _as_recorded(self, items: Sequence[Item]) -> list[Item]:
        """Mark as private what the transcript should have and lacks. It was left out or deleted on purpose."""
        recorded = transcripts.recorded_keys(self._store, self._conversation.source)
        marked = []
        for item in items:
            is_missing = item.is_evidence and item.messages and item.messages[-1].key not in recorded
            marked.append(replace(item, is_private=True) if is_missing else item)
        return marked

    def _archive(self, compaction: Compacted, span: list[Item], *, even_if_deleted: bool = False) -> None:
        """Write a compaction's batch. The session notes that, so that a batch the person deletes stays so."""
        store = self._store
        head = transcripts.session_from(store, self._conversation.source)
        span = self._as_recorded(span)
        messages = recordable(span)
        if not head or all(message.is_own_output for message in messages):
            return
        mark = "c" + digest(compaction.id, length=8)
        if mark in head.items("archived") and not even_if_deleted:
            return
        keeps_summary = not is_own_summary(compaction.summary) and not any(item.is_private for item in span)
        messages = [cleaned(store, message) for message in messages]
        with store.change("archive") as change:
            cards.archive_span(
                store,
                head.id,
                messages,
                source=f"compaction:{compaction.id}",
                summary=compaction.summary if keeps_summary else "",
                time=compaction.time,
            )
            head = store.find(head.id)
            marks = dict.fromkeys([*head.items("archived"), mark])
            change.edit(head.path, {"archived": list(marks)})
