"""Steers PostgreSQL's planner where its estimates are known to be wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def switched_off(*settings: str) -> Iterator[None]:
    """Until the transaction ends. On SQLite it does nothing, and starts none."""
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("; ".join(f"SET LOCAL {setting} = off" for setting in settings))
        yield
