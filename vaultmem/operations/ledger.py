"""Keeping the ledger."""

from collections.abc import Mapping

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller, leaves_companion
from vaultmem.notes import ledger
from vaultmem.notes.ledger import FIELDS as FIELDS
from vaultmem.operations.clients import signed_change
from vaultmem.operations.reading import evidence_for_a_write, read
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import LooseEnd
from vaultmem.text import shorten
from vaultmem.translation import listed, term, tr
from vaultmem.values import Record


def add(
    vault: OpenVault,
    caller: Caller,
    text: str,
    kind: str | None = None,
    fields: Mapping[str, str] | None = None,
    follows: str | None = None,
) -> Record:
    """An entry that follows another takes its kind and its scope, unless it was said in confidence."""
    store, links = vault.store, evidence_for_a_write(vault, caller)
    earlier = ledger.get(store, read(vault, caller, follows).id) if follows else None
    kind = (kind or (earlier.kind if earlier and earlier.kind in FIELDS else "observation")).strip().lower()
    if kind not in FIELDS:
        raise InputError(
            tr(
                "A ledger entry's kind is one of {fields}, not “{kind}”.",
                fields=listed(FIELDS),
                kind=shorten(kind, 40),
            )
        )
    given = {name: value for name, value in (fields or {}).items() if value.strip()}
    if unknown := [name for name in given if name not in FIELDS[kind]]:
        raise InputError(
            tr(
                "A {kind} entry has the fields {fields}, but no “{unknown}”.",
                kind=term(kind),
                fields=listed(FIELDS[kind]),
                unknown=unknown[0],
            )
        )
    if earlier and not text.strip():
        text = next(iter(given.values()), "")
    ordered = {name: given[name] for name in FIELDS[kind] if name in given}
    scope = earlier.scope if earlier and not leaves_companion(caller.scope, earlier.scope) else caller.scope
    with signed_change(vault, caller, "ledger"):
        entry = ledger.write(store, text, kind, ordered, follows=earlier, scope=scope, sources=links)
    return read(vault, caller, entry.id)


def loose_ends(vault: OpenVault, caller: Caller) -> list[LooseEnd]:
    found = [(entry, name) for entry, name in ledger.loose_ends(vault.store) if caller.sees(entry.scope)]
    return [LooseEnd(entry.id, entry.kind, entry.text, name) for entry, name in found]
