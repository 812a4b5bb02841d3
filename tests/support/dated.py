"""Memories whose time is set through their properties."""

from datetime import date

from vaultmem.notes import memories


def dated(store, text, kind="event", scope="global", origin=memories.LEARNED, **properties):
    """Write a memory, and give its id. `date` and `until` are given as YYYY-MM-DD."""
    days = {key: date.fromisoformat(properties[key]) for key in ("date", "until") if key in properties}
    return memories.add(store, text, kind, scope=scope, origin=origin, extra=properties | days).id
