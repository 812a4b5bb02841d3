"""One conversation, whatever the host: recording, prompt, compaction and handover."""
