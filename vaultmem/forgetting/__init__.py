"""Taking something out of the vault and of the per-user state for good."""
