"""Whole tables in and out of either database, below the ORM, which would alter what it saves."""

import base64
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import DatabaseError, connection, models, transaction
from django.db.migrations.state import ProjectState

from lineage_site.backups.archive import Row

_STRING_OR_BIG_FLOAT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\d[\d.]*e\+\d+)')


@dataclass(frozen=True)
class Table:
    model: type[models.Model]

    @classmethod
    def all_in(cls, state: ProjectState) -> list["Table"]:
        """An app with no migrations, as allauth is here, has no tables."""
        known = state.apps.get_models(include_auto_created=True)
        found = (model for model in known if model._meta.app_label not in state.real_apps)
        return sorted(map(cls, found), key=lambda table: table.name)

    @property
    def name(self) -> str:
        return self.model._meta.db_table

    @property
    def fields(self) -> dict[str, "models.Field[Any, Any]"]:
        return {str(field.column): field for field in self.model._meta.local_concrete_fields}

    def count(self) -> int:
        return int(_execute(f"SELECT count(*) FROM {_quoted(self.name)}")[0][0])

    def rows(self) -> Generator[Row, None, None]:
        """One at a time, since one may hold megabytes. Close it before using the database again."""
        query = f"SELECT {_quoted(*self.fields)} FROM {_quoted(self.name)}"
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if _on_postgres():
                yield from cursor.stream(query)
            else:
                yield from cursor.execute(f"{query} ORDER BY rowid")

    def last_id(self) -> int:
        """Of deleted rows too: an erasure, for one, remembers the id that it has searched to."""
        if not (auto := self.model._meta.auto_field):
            return 0
        if _on_postgres():
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            return _execute(query, self.name, auto.column)[0][0] or 0
        return (
            _execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", self.name)[0][0] or 0
        )

    def fill(self, columns: list[str], rows: Iterable[Row], last_id: int) -> None:
        into = f"{_quoted(self.name)} ({_quoted(*columns)})"
        cells = self._cells(columns, rows)
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if _on_postgres():
                with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                    for row in cells:
                        copy.write_row(row)
            else:  # Django's executemany keeps every row in memory.
                marks = ", ".join("?" * len(columns))
                connection.connection.executemany(f"INSERT INTO {into} VALUES ({marks})", cells)
        if last_id and (auto := self.model._meta.auto_field):
            self._count_on_from(auto, last_id)

    def _cells(self, columns: list[str], rows: Iterable[Row]) -> Iterator[Row]:
        readers = [_reader(self.fields[column]) for column in columns]
        for row in rows:
            pairs = zip(readers, row, strict=True)
            yield [cell if read is None or cell is None else read(cell) for read, cell in pairs]

    def _count_on_from(self, auto: "models.Field[Any, Any]", last_id: int) -> None:
        if _on_postgres():
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            _execute(query, self.name, auto.column, last_id)
        else:
            _execute("DELETE FROM sqlite_sequence WHERE name = %s", self.name)
            _execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", self.name, last_id)

    def empty(self) -> None:
        _execute(f"DELETE FROM {_quoted(self.name)}")

    def drop(self) -> None:
        _execute(f"DROP TABLE {_quoted(self.name)}{' CASCADE' if _on_postgres() else ''}")

    def lock(self) -> None:
        """Against other writers. On SQLite, the transaction does that."""
        if _on_postgres():
            _execute(f"LOCK {_quoted(self.name)} IN EXCLUSIVE MODE")

    def analyze(self) -> None:
        if _on_postgres():
            _execute(f"ANALYZE {_quoted(self.name)}")


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads see one moment, and hold up no writer. On SQLite, `atomic` would take the lock."""
    _execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if _on_postgres() else "BEGIN")
    try:
        _take_as_long_as_needed()
        yield
    finally:
        with suppress(DatabaseError):
            _execute("ROLLBACK")


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Tables can be made in it, and filled in any order: references are checked at its end."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        _take_as_long_as_needed()
        yield
        connection.check_constraints()


def defer_references() -> None:
    """A migration has each foreign key that it adds checked at once, until the commit."""
    if _on_postgres():
        _execute("SET CONSTRAINTS ALL DEFERRED")


def _take_as_long_as_needed() -> None:
    if _on_postgres():
        _execute(
            "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
        )


def _reader(field: "models.Field[Any, Any]") -> Callable[[str], object] | None:
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    return _with_floats_kept if isinstance(field, models.JSONField) and _on_postgres() else None


def _with_floats_kept(document: str) -> str:
    """jsonb would give 1e+16 back as an integer, and so with another digest."""
    if "e+" not in document:
        return document
    return _STRING_OR_BIG_FLOAT.sub(lambda m: f"{Decimal(m[1]):.1f}" if m[1] else m[0], document)


def _on_postgres() -> bool:
    return connection.vendor == "postgresql"


def _quoted(*names: str) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def _execute(query: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters or None)
        return list(cursor.fetchall()) if cursor.description else []
