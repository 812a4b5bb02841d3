"""Bringing in what other programs recorded."""
