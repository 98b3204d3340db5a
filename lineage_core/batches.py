import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar
from uuid import UUID

from django.db import connection
from django.db.models.expressions import RawSQL

T = TypeVar("T")

_PARAMETERS = 10_000  # SQLite takes 32,766 in one statement.


def batches(items: Iterable[T], size: int = _PARAMETERS) -> Iterator[list[T]]:
    """By default, each is small enough for an `__in` lookup."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def among(ids: Iterable[UUID]) -> RawSQL | tuple[()]:
    """Any number of ids for an `__in` lookup, as one parameter. A list takes 20 µs for each."""
    if not (texts := [each.hex for each in ids]):
        return ()
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::uuid[])", [f"{{{','.join(texts)}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(texts)])
