"""The rules for a memory: its scope, life cycle, strength and ranking."""
