from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Told what long work is about to do, and which fraction of the whole is behind it."""


def unwatched(step: str, fraction: float) -> None:
    """For callers who show no progress."""
