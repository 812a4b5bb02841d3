"""The doors: each parses a request, calls one operation, and renders the result."""
