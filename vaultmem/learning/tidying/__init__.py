"""Tidying: a model reviews one subject in one scope. It chooses among the memories, and writes no text."""
