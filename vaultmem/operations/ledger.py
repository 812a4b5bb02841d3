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
    """Write a ledger entry.

    One that follows another takes its kind, and its scope too unless it was said to the companion.
    """
    store = vault.store
    links = evidence_for_a_write(vault, caller)
    earlier = ledger.get(store, read(vault, caller, follows).id) if follows else None
    kind = _checked_kind(kind, earlier)
    given = _checked_fields(kind, fields or {})
    if earlier and not text.strip():
        text = next(iter(given.values()), "")
    ordered = {name: given[name] for name in FIELDS[kind] if name in given}

    scope = caller.scope
    if earlier and not leaves_companion(caller.scope, earlier.scope):
        scope = earlier.scope
    with signed_change(vault, caller, "ledger"):
        entry = ledger.write(store, text, kind, ordered, follows=earlier, scope=scope, sources=links)
    return read(vault, caller, entry.id)


def _checked_kind(typed: str | None, earlier: ledger.LedgerEntry | None) -> str:
    """Give the kind that was typed, or else that of the entry that is followed. Refuse an unknown one."""
    if not typed:
        return earlier.kind if earlier and earlier.kind in FIELDS else "observation"
    kind = typed.strip().lower()
    if kind not in FIELDS:
        raise InputError(
            tr(
                "A ledger entry's kind is one of {fields}, not “{kind}”.",
                fields=listed(FIELDS),
                kind=shorten(kind, 40),
            )
        )
    return kind


def _checked_fields(kind: str, fields: Mapping[str, str]) -> dict[str, str]:
    """Give the fields that are filled in. Refuse one that the kind does not have."""
    given = {name: value for name, value in fields.items() if value.strip()}
    for name in given:
        if name not in FIELDS[kind]:
            raise InputError(
                tr(
                    "A {kind} entry has the fields {fields}, but no “{unknown}”.",
                    kind=term(kind),
                    fields=listed(FIELDS[kind]),
                    unknown=name,
                )
            )
    return given


def loose_ends(vault: OpenVault, caller: Caller) -> list[LooseEnd]:
    """List the entries that a caller sees and that still lack the field that closes them."""
    found = []
    for entry, missing in ledger.loose_ends(vault.store):
        if caller.sees(entry.scope):
            found.append(LooseEnd(entry.id, entry.kind, entry.text, missing))
    return found
