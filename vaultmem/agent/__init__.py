"""One live conversation, whatever the host: recording, prompt text, tools, commands, compaction."""
