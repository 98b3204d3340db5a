"""Steers PostgreSQL's planner where its estimates are known to be wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

_FEW_ROWS = 50  # No plan takes long over so few.


def note_growth(table: str, *, rows: int) -> None:
    """Analyses a table that these rows have at least doubled, without waiting for autovacuum.

    One that is believed to be empty gets joined by nested loops, in cubic time.
    """
    if rows > _FEW_ROWS:
        with connection.cursor() as cursor:
            cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [table])
            if cursor.fetchone()[0] < rows:
                cursor.execute(f"ANALYZE {table}")


@contextmanager
def switched_off(setting: str) -> Iterator[None]:
    """A transaction, if there is none yet. On SQLite it does nothing, and starts none."""
    if connection.vendor != "postgresql":
        yield
        return
    is_nested = connection.in_atomic_block
    with transaction.atomic():
        before = _exchange(setting, "off")
        yield
        if is_nested:  # Or it stays off for the checks of foreign keys, which come with the commit.
            _exchange(setting, before)


def _exchange(setting: str, value: str) -> str:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting(%s), set_config(%s, %s, true)", [setting, setting, value]
        )
        return str(cursor.fetchone()[0])


@contextmanager
def by_index() -> Iterator[None]:
    """For a walk, each level of which asks for a small part of some large tables.

    Given a thousand ids, the planner would read a table of millions through, level after level.
    """
    with switched_off("enable_seqscan"), switched_off("enable_hashjoin"):
        yield


def exists_for_each(found: QuerySet[Any]) -> Q:
    """As `Exists`, but looked up row by row: the planner cannot make it a join or a scan."""
    return Q(IsNull(Subquery(found.order_by().values("pk")[:1]), False))
