"""Looking after a vault as a whole: undoing changes, checking it, moving it, and committing it to git."""
