"""Learning from history: sessions that were imported or backfilled, or that are to be read again."""
