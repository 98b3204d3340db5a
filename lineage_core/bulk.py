"""Writes many rows at once.

`bulk_create` prepares and quotes each cell in Python, which takes several times as long as
PostgreSQL does to store it. Here they travel as one JSON document.
"""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, cast
from uuid import UUID

import psycopg
from django.db import connection
from django.db.models import Field, Model

from lineage_core.planner import note_growth


def insert(objects: Iterable[Model], *, ignore_conflicts: bool = False) -> None:
    """They may be left without their serial numbers."""
    if rows := list(objects):
        if connection.vendor == "postgresql":
            _insert(rows, "ON CONFLICT DO NOTHING" if ignore_conflicts else "")
        else:
            rows[0]._meta.base_manager.bulk_create(rows, ignore_conflicts=ignore_conflicts)


def insert_blobs(objects: Iterable[Model]) -> None:
    """Those that are new, of rows that hold megabytes. As text, each byte would take two."""
    rows = list(objects)
    if not rows or connection.vendor != "postgresql":
        insert(rows, ignore_conflicts=True)
        return
    fields = _stored_fields(rows[0])
    table, columns = _quoted(rows[0]._meta.db_table), ", ".join(_quoted(f.column) for f in fields)
    values = ", ".join(["%b"] * len(fields))
    connection.ensure_connection()
    # Django's own cursor would write the parameters into the statement.
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({columns}) VALUES ({values}) ON CONFLICT DO NOTHING",
            ([getattr(row, field.attname) for field in fields] for row in rows),
        )


def upsert(objects: Iterable[Model], *, fields: Sequence[str], by: str = "id") -> None:
    """Where a row is there already, only `fields` are written. Each is given its primary key."""
    if not (rows := list(objects)):
        return
    meta = rows[0]._meta
    if connection.vendor != "postgresql":
        meta.base_manager.bulk_create(
            rows, update_conflicts=True, unique_fields=[by], update_fields=fields
        )
        return
    column = {field.name: _quoted(field.column) for field in meta.concrete_fields}
    changes = ", ".join(f"{column[name]} = EXCLUDED.{column[name]}" for name in fields)
    clause = f"ON CONFLICT ({column[by]}) DO UPDATE SET {changes}"
    if meta.auto_field is None:
        _insert(rows, clause)
        return
    keys = _insert(rows, f"{clause} RETURNING {column[meta.auto_field.name]}")
    for row, (key,) in zip(rows, keys, strict=True):
        row.pk = key


def _insert(rows: list[Model], clause: str) -> list[tuple[Any, ...]]:
    meta, fields = rows[0]._meta, _stored_fields(rows[0])
    names, cells_of = [f.column for f in fields], attrgetter(*(f.attname for f in fields))
    for row in rows:  # What it refers to may have got its key since.
        cast(Any, row)._prepare_related_fields_for_save("insert")
        row._state.adding, row._state.db = False, connection.alias
    records = [dict(zip(names, cells_of(row), strict=True)) for row in rows]
    document = json.dumps(records, default=_as_text, ensure_ascii=False, separators=(",", ":"))
    table, columns = _quoted(meta.db_table), ", ".join(map(_quoted, names))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({columns}) "
            f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s) {clause}",
            [document],
        )
        returned = cursor.fetchall() if cursor.description else []
    note_growth(table, rows=len(rows))
    return returned


def _stored_fields(row: Model) -> "list[Field[Any, Any]]":
    return [field for field in row._meta.concrete_fields if field is not row._meta.auto_field]


def _as_text(value: object) -> str:
    match value:
        case UUID():
            return value.hex
        case datetime():
            return value.isoformat()
        case bytes():
            return f"\\x{value.hex()}"
    raise TypeError(f"A {type(value).__name__} cannot be stored in bulk.")


def _quoted(name: str | None) -> str:
    return connection.ops.quote_name(str(name))
