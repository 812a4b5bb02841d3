"""Looking after a vault as a whole: history, undo, forgetting, checks, moving and git."""
