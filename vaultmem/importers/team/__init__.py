"""Sharing a project's memory with teammates, through a file in its repository."""
