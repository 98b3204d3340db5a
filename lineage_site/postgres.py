"""Sets up each new session of PostgreSQL."""

from datetime import UTC, datetime

from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.abc import Buffer
from psycopg.adapt import Loader


class _Times(Loader):
    """Django's own loader takes a third of the time of a large fetch."""

    timezone = UTC  # That of every session. Django puts its own loader back if this differs.

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii"))


def set_up_session(connection: BaseDatabaseWrapper, **kwargs: object) -> None:
    if connection.vendor == "postgresql":
        # A subquery for each row looks costly, and compiling it takes a second to save nothing.
        connection.connection.execute("SET jit = off")
        connection.connection.adapters.register_loader("timestamptz", _Times)
