"""Reads a DuckLake's catalog, which is plain tables in DuckDB, SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from lineage_core.addresses import without_passwords
from lineage_core.errors import BacktrailError

_QUERIES = (
    """SELECT snapshot_id, CAST(snapshot_time AS VARCHAR), changes_made, commit_extra_info
    FROM ducklake_snapshot JOIN ducklake_snapshot_changes USING (snapshot_id) ORDER BY 1""",
    """SELECT DISTINCT t.begin_snapshot, t.end_snapshot, table_id, schema_name, table_name
    FROM ducklake_table t JOIN ducklake_schema s USING (schema_id)
    WHERE s.begin_snapshot <= t.begin_snapshot
    AND (s.end_snapshot IS NULL OR s.end_snapshot > t.begin_snapshot)""",
    """SELECT begin_snapshot, end_snapshot, table_id, column_name, column_type
    FROM ducklake_column WHERE parent_column IS NULL ORDER BY column_order""",
)


class Snapshot(NamedTuple):
    id: int
    time: str
    changes: str | None
    extra_info: str | None


class Table(NamedTuple):
    """Under one name. Replacing a table gives it another id, and renaming it another row."""

    begin: int
    end: int | None
    id: int
    schema: str
    table: str

    @property
    def name(self) -> str:
        return self.table if self.schema == "main" else f"{self.schema}.{self.table}"


class LakeColumn(NamedTuple):
    begin: int
    end: int | None
    table_id: int
    name: str
    type: str


class Catalog(NamedTuple):
    snapshots: list[Snapshot]
    tables: list[Table]
    columns: list[LakeColumn]


def read_catalog(address: str) -> Catalog:
    """A path, a postgresql:// address, or what DuckDB's ATTACH takes. Nothing is written."""
    with _connected(address.removeprefix("ducklake:")) as connection:
        snapshots, tables, columns = (connection.execute(query).fetchall() for query in _QUERIES)
    return Catalog(
        [*map(Snapshot._make, snapshots)],
        [*map(Table._make, tables)],
        [*map(LakeColumn._make, columns)],
    )


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    errors: tuple[type[Exception], ...] = (OSError, sqlite3.Error, psycopg.Error)
    try:
        if address.startswith(("postgres:", "postgresql:")):
            connection: Any = _postgres(address)
        elif _is_sqlite(path := Path(address.removeprefix("sqlite:").removeprefix("duckdb:"))):
            connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        else:
            duckdb = _duckdb()
            errors += (duckdb.Error,)
            # A view in the file could otherwise read other files, or fetch an extension.
            closed = {"enable_external_access": False, "autoinstall_known_extensions": False}
            connection = duckdb.connect(str(path.resolve()), read_only=True, config=closed)
        with closing(connection):
            yield connection
    except errors as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        if "commit_extra_info" in reason:
            reason = "it predates DuckLake 0.3, whose commits first had commit_extra_info"
        problem = f"{address} cannot be read as a DuckLake catalog: {reason.rstrip('.')}."
        raise BacktrailError(without_passwords(problem)) from None


def _postgres(address: str) -> psycopg.Connection[Any]:
    is_url = address.startswith(("postgres://", "postgresql://"))
    settings = address if is_url else address.partition(":")[2]
    try:
        psycopg.conninfo.conninfo_to_dict(settings)
    except psycopg.Error:  # Its message would quote the part at fault, which may be the password.
        raise BacktrailError("The catalog's PostgreSQL address is malformed.") from None
    connection = psycopg.connect(settings, connect_timeout=10)
    connection.read_only = True
    return connection


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def _duckdb() -> Any:
    try:
        import duckdb  # noqa: PLC0415
    except ModuleNotFoundError:
        raise BacktrailError("A catalog in DuckDB needs Backtrail's extra `duckdb`.") from None
    return duckdb
