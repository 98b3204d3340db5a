import string
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlglot import exp

from backtrail._sql.engines.base import BATCH_ROWS, Engine, refusal
from backtrail._sql.errors import SqlError
from backtrail._sql.results import Batch
from backtrail._sql.tables import Column, Table, literal

_POLICY = "current_transaction_invalidation_policy"
_ABOUT_THE_TEXT = {"BinderException", "CatalogException", "ParserException", "TransactionException"}
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class DuckDB(Engine):
    dialect = "duckdb"
    connection_class = ("duckdb", "DuckDBPyConnection")
    noise = {"DOUBLE": 1e-9, "FLOAT": 1e-5}
    aggregates_sql = (
        "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    )
    readers_sql = (
        "SELECT function_name FROM duckdb_functions()"
        " WHERE NOT internal AND macro_definition ILIKE '%SELECT%FROM%'"
    )

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        self._kept: list[str] = []
        self._has_policy: bool | None = None
        self._is_forgiving = False

    def keep(self, name: str, sql: str, joined_on: Sequence[str] = ()) -> int:
        [(count,)] = self.fetch(f"CREATE TEMPORARY TABLE {name} AS {sql}")
        self._kept.append(name)
        return int(count)

    def spell(self, tree: exp.Expr) -> str:
        # A step may meet rows that the plain query filters out first, and a failed cast would
        # abort the user's transaction: there are no savepoints.
        tree = tree.copy()
        for cast in reversed(list(tree.find_all(exp.Cast))):
            if cast.parent and cast.find(exp.Column):
                cast.replace(exp.TryCast(this=cast.this, to=cast.to))
        return super().spell(tree)

    def fold(self, name: str) -> str:
        return name.translate(_LOWER)

    def same(self, left: str, right: str) -> str:
        return f"{left} IS NOT DISTINCT FROM {right}"

    def cast(self, value: str, type_: str) -> str:
        return f"TRY_CAST({value} AS {type_})"

    def rounded(self, value: str) -> str:
        return f"printf('%.8e', {value})"

    def digest(self, text: str) -> str:
        return f"CAST('0x' || substr(md5({text}), 1, 12) AS BIGINT)"

    def _resolve(self, table: Table) -> Table:
        self.columns(table)
        catalog, schema = (f"lower({literal(part)})" for part in (table.catalog, table.schema))
        if table.catalog:
            place = f"lower(c) = {catalog} AND lower(s) = {schema}"
        elif table.schema:  # Or a catalog: DuckDB takes either.
            place = (
                f"lower(s) = {schema} AND (c = current_database() OR in_search_path(c, s))"
                f" OR lower(c) = {schema} AND (s = 'main' OR in_search_path(c, s))"
            )
        else:
            place = "in_search_path(c, s)"
        found = self.fetch(
            "SELECT t, s, c FROM (SELECT table_name, table_schema, table_catalog"
            " FROM information_schema.tables) AS q(t, s, c)"
            f" WHERE lower(t) = lower({literal(table.name)}) AND ({place})"
            " ORDER BY c <> 'temp', list_position(current_schemas(false), s) NULLS LAST,"
            " c <> current_database()"
        )
        return Table(*found[0]) if found else table  # A file is read by name too.

    @contextmanager
    def _session(self) -> Iterator[None]:
        before = len(self._kept)
        with self._forgiving():
            try:
                yield
            finally:
                while len(self._kept) > before:
                    with suppress(SqlError):  # An aborted transaction takes its tables with it.
                        self._run(f"DROP TABLE temp.main.{self._kept.pop()}")

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """From DuckDB 2, even a misspelt name aborts a transaction, unless it is told otherwise."""
        if self._has_policy is None:
            self._has_policy = bool(self._run(f"FROM duckdb_settings() WHERE name = '{_POLICY}'"))
        if self._is_forgiving or not self._has_policy:
            yield
            return
        [(policy,)] = self._run(f"SELECT current_setting('{_POLICY}')")
        self._run(f"SET {_POLICY} = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'")
        self._is_forgiving = True
        try:
            yield
        finally:
            self._is_forgiving = False
            with suppress(SqlError):
                self._run(f"SET {_POLICY} = {literal(policy)}")

    def _run(self, sql: str) -> Batch:
        with _translated():
            return list(self.connection.execute(sql).fetchall())

    def _fetch(self, sql: str) -> Batch:
        with self._forgiving():
            return self._run(sql)

    def _batches(self, sql: str) -> Generator[Batch]:
        with self._forgiving(), _translated():
            result = self.connection.execute(sql)
            while batch := result.fetchmany(BATCH_ROWS):
                yield batch

    def _describe(self, sql: str) -> list[Column]:
        return [Column(name, type_) for name, type_, *_ in self._fetch(f"DESCRIBE {sql}")]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise refusal(error, about_the_text=type(error).__name__ in _ABOUT_THE_TEXT) from error
