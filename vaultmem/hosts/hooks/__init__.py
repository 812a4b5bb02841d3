"""Claude Code and Codex: their hooks, their transcripts, and installing in them."""
