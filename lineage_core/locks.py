"""Taking turns at the database."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

_later = ThreadPoolExecutor(1, "later")


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """A transaction that holds a lock until it ends. On SQLite, every transaction does."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [int.from_bytes(name.encode())])
        yield


def write_without_waiting(write: Callable[[], None]) -> None:
    """For notes that may be lost in a crash. If someone else is writing, a thread waits instead."""
    try:
        with _impatiently(), transaction.atomic():
            write()
    except OperationalError:
        _later.submit(_write_and_close, write)


def _write_and_close(write: Callable[[], None]) -> None:
    try:
        write()
    finally:
        connection.close()


@contextmanager
def _impatiently() -> Iterator[None]:
    on_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        if on_sqlite:
            [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0" if on_sqlite else "SET lock_timeout = 20")
        try:
            yield
        finally:
            cursor.execute(
                f"PRAGMA busy_timeout = {usual:d}" if on_sqlite else "RESET lock_timeout"
            )
