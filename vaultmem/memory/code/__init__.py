"""Holding a project's memories against its code: the paths that they name, and the branches that they are from."""
