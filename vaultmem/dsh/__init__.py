"""Shims that earlier releases installed start the engine as `python -m vaultmem.dsh.server`."""
