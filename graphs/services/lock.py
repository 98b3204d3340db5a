"""Taking turns at writing the record."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from django.db import connection, transaction

from lineage_core.batches import batches
from lineage_core.locks import exclusively

T = TypeVar("T")

_AT_ONCE = 400
_LONGEST_BUSY_POLL = 0.1

_turn = threading.Lock()


@contextmanager
def record_lock() -> Iterator[None]:
    """A transaction in which nobody else changes the graph or an incident.

    Storing an event never needs it. What is derived is read, worked out and written back. With
    one writer at a time that can neither lose an update nor deadlock, on either database.
    """
    with exclusively("record"):
        yield


@contextmanager
def in_turn() -> Iterator[None]:
    """A transaction that threads queue for. Left to poll SQLite, some of them would starve."""
    with _turn if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def give_way() -> None:
    """SQLite's writers poll for their turn, and back-to-back transactions would starve them."""
    if connection.vendor == "sqlite":
        time.sleep(_LONGEST_BUSY_POLL * 1.1)


def paced(items: Iterable[T], size: int = _AT_ONCE) -> Iterator[list[T]]:
    """Batches for a transaction each, with time for other writers in between."""
    for done, batch in enumerate(batches(items, size)):
        if done:
            give_way()
        yield batch
