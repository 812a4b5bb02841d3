"""Bringing in what other programs recorded. Each reads and checks everything before it writes anything."""
