"""What the tests of learning from history say, and how they look at the result."""

from tests.support.local import memory, messages_in
from vaultmem.notes import memories

TWO_YEARS = 730
SAID = "I am allergic to peanuts, my cat is called Mochi, and I cycle to work."
PEANUTS = memory("The user is allergic to peanuts.", "allergic to peanuts")
CAT = memory("The user has a cat called Mochi.", "cat is called Mochi")
CYCLES = memory("The user cycles to work.", "cycle to work")


def believed(store):
    return [each.text for each in memories.everything(store) if each.is_believed]


def read_by(host):
    return [shown[0]["text"] for request in host.requests if (shown := messages_in(request.text))]


def edit(store, record_id, old, new):
    file = store.root.path / store.find(record_id).path
    head, _, body = file.read_text(encoding="utf-8").rpartition("\n---\n")
    head, body = (head, body.replace(old, new)) if old in body else (head.replace(old, new), body)
    file.write_text(f"{head}\n---\n{body}", encoding="utf-8")
    store.find(record_id)


def delete(store, record_id):
    path = store.find(record_id).path
    (store.root.path / path).unlink()
    store.catalog.refresh([path])
