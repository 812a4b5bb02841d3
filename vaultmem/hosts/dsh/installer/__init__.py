"""Installing the plugin in DSH, and checking it."""
