"""Megabytes in and out of the database. As SQL text, each byte would take two and be parsed."""

from collections.abc import Iterable
from typing import Any

import psycopg
from django.db import connection
from django.db.models import Model


def insert_new(objects: Iterable[Model]) -> None:
    """As `bulk_create` does when it ignores conflicts."""
    if not (rows := list(objects)):
        return
    meta = rows[0]._meta
    if connection.vendor != "postgresql":
        meta.base_manager.bulk_create(rows, ignore_conflicts=True)
        return
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    values = ", ".join(["%b"] * len(fields))
    insert = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({values}) ON CONFLICT DO NOTHING"
    with connection.cursor(), connection.wrap_database_errors, _binary_cursor() as cursor:
        cursor.executemany(insert, ([getattr(row, f.attname) for f in fields] for row in rows))


def _binary_cursor() -> psycopg.Cursor[Any]:
    return psycopg.Cursor(connection.connection)
