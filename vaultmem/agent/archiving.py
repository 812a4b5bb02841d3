"""Turning a compacted span into a batch of cards."""

from collections.abc import Sequence

from vaultmem.agent.host import Compacted
from vaultmem.records import archive, transcripts
from vaultmem.records.messages import USER, Message
from vaultmem.records.store import Store
from vaultmem.vault.names import title_from


def archive_compaction(store: Store, source: str, compaction: Compacted, span: Sequence[Message]) -> None:
    head = transcripts.session_from(store, source)
    keys = {message.key for message in span}
    recorded = (
        [message for message in transcripts.read(store, head.id) if message.key in keys] if head else []
    )
    title = title_from(
        next((message.text for message in recorded if message.role == USER), compaction.summary)
    )
    ends = list(dict.fromkeys(message.link for message in recorded[:1] + recorded[-1:]))
    archive.write_batch(
        store,
        [archive.CardDraft(title, compaction.summary, span, sources=ends)],
        source=f"compaction:{compaction.id}",
        summary="",
        session=head.id if head else "",
        scope=span[-1].scope,
        time=compaction.time,
    )
