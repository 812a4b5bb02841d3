"""Installing in Claude Code and Codex, and checking that it works."""
