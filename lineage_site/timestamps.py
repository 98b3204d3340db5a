"""Reads PostgreSQL's times quickly. Django's loader took a third of the time of a large fetch."""

from datetime import UTC, datetime

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver
from psycopg.abc import Buffer
from psycopg.adapt import Loader


class _Loader(Loader):
    timezone = UTC  # That of every session. Django puts its own loader back if this differs.

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii"))


@receiver(connection_created)
def load_times_quickly(connection: BaseDatabaseWrapper, **kwargs: object) -> None:
    if connection.vendor == "postgresql":
        connection.connection.adapters.register_loader("timestamptz", _Loader)
