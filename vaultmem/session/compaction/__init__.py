"""Keeping a session within its window, and archiving what leaves it."""
