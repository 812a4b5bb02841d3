"""The rules for a memory: its scope, life cycle, importance, subjects, strength and relevance."""
