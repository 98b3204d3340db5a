"""Walks, diffs and traces over plain data. Nothing here knows of Django or a database."""
