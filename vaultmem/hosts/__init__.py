"""The programs that vaultmem serves. Each translates between its host and a session, and holds no rules."""
