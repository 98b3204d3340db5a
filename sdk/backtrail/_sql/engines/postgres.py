from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from backtrail._sql.engines.base import BATCH_ROWS, Engine, refusal
from backtrail._sql.errors import SqlError
from backtrail._sql.results import Batch
from backtrail._sql.tables import Column, Table, distinct, listed, literal

# Classes of SQLSTATE: not supported, the transaction's state, the schema's name, syntax and access.
_ABOUT_THE_TEXT = ("0A", "25", "3F", "42")
_GROUPABLE = ("bigint", "date", "integer", "interval", "numeric", "smallint", "text", "time")


class Postgres(Engine):
    dialect = "postgres"
    connection_class = ("psycopg", "Connection")
    noise = {"double precision": 1e-9, "real": 1e-4}
    aggregates_sql = "SELECT proname FROM pg_catalog.pg_proc WHERE prokind = 'a'"
    readers_sql = (
        "SELECT proname FROM pg_catalog.pg_proc WHERE CASE WHEN prokind = 'f'"
        " AND provolatile <> 'i' AND pronamespace <> 'pg_catalog'::regnamespace"
        " THEN pg_get_functiondef(oid) ~* '[[:<:]](from|execute)[[:>:]]' END"
    )

    def keep(self, name: str, sql: str, joined_on: Sequence[str] = ()) -> int:
        self._stop_reading()
        with self._cursor() as cursor:
            count = cursor.execute(f"CREATE TEMPORARY TABLE {name} AS {sql}").rowcount
            if joined_on:  # Nothing else gathers statistics for a temporary table.
                cursor.execute(f"ANALYZE pg_temp.{name} ({listed(joined_on)})")
        return int(count)

    def favour_bulk(self) -> None:
        # The planner cannot count the rows in an array, and a loop chosen on its guess is
        # quadratic. It prices a forbidden loop so high that it would compile every statement.
        self.fetch(
            "SELECT set_config('enable_nestloop', 'off', true), set_config('jit', 'off', true)"
        )

    def fold(self, name: str) -> str:
        return name

    def same(self, left: str, right: str) -> str:
        # Only the first half can be hashed. The second refuses an array that unnest took apart.
        return f"ARRAY[{left}] = ARRAY[{right}] AND COALESCE({left} = {right}, TRUE)"

    def cast(self, value: str, type_: str) -> str:
        return f"CAST({value} AS {type_})"

    def comparable(self, value: str, type_: str) -> str:
        return value if type_.startswith(_GROUPABLE) else f"CAST({value} AS text)"

    def rounded(self, value: str) -> str:
        return f"to_char({value}, '9.99999999EEEE')"

    def digest(self, text: str) -> str:
        return f"CAST(CAST('x' || substr(md5({text}), 1, 12) AS bit(48)) AS bigint)"

    def _resolve(self, table: Table) -> Table:
        [found] = self.fetch(
            "SELECT relname, nspname, current_database() FROM pg_catalog.pg_class c"
            " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
            f" WHERE c.oid = CAST({literal(table.sql)} AS regclass)"
        )
        return Table(*found)

    @contextmanager
    def _session(self) -> Iterator[None]:
        ours = self._status() == "IDLE"
        with self._transaction(force_rollback=True):
            if ours:
                with _translated():
                    self.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield

    def _status(self) -> str:
        return str(self.connection.info.transaction_status.name)

    @contextmanager
    def _transaction(self, *, force_rollback: bool) -> Iterator[None]:
        """Inside another one, this is a savepoint."""
        if self._status() not in ("IDLE", "INTRANS"):
            raise SqlError("the connection is closed, busy, or in a transaction that has failed")
        with _translated(), self.connection.transaction(force_rollback=force_rollback):
            yield

    @contextmanager
    def _cursor(self, *name: str) -> Iterator[Any]:
        with (
            self._transaction(force_rollback=self._status() == "IDLE"),
            self.connection.cursor(*name, row_factory=lambda _: tuple) as cursor,
        ):
            yield cursor

    def _fetch(self, sql: str) -> Batch:
        with self._cursor() as cursor:
            return list(cursor.execute(sql).fetchall())

    def _batches(self, sql: str) -> Generator[Batch]:
        with self._cursor("_backtrail_rows") as cursor:
            cursor.execute(sql)
            while batch := cursor.fetchmany(BATCH_ROWS):
                yield batch

    def _describe(self, sql: str) -> list[Column]:
        with self._cursor() as cursor:
            result = cursor.execute(f"{sql} LIMIT 0", prepare=False).pgresult
            names = distinct(column.name for column in cursor.description)
            types = (f"format_type({result.ftype(n)}, {result.fmod(n)})" for n in range(len(names)))
            spelt = cursor.execute(f"SELECT {', '.join(types)}").fetchone()
        return [Column(*pair) for pair in zip(names, spelt, strict=True)]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith("psycopg"):
            raise
        state = getattr(error, "sqlstate", None) or ""
        raise refusal(error, about_the_text=state.startswith(_ABOUT_THE_TEXT)) from error
