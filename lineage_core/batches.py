from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_PARAMETERS = 10_000  # SQLite takes 32,766 in one statement.


def batches(items: Iterable[T], size: int = _PARAMETERS) -> Iterator[list[T]]:
    """By default, each is small enough for an `__in` lookup."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
