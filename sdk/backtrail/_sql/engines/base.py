"""What capture asks of a database, and the part of it that is the same SQL everywhere."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar

from sqlglot import exp

from backtrail._sql.errors import SqlError
from backtrail._sql.results import Batch, Rows
from backtrail._sql.statements import from_item
from backtrail._sql.tables import Column, Period, Table, listed, position

BATCH_ROWS = 10_000


class Engine(ABC):
    """A `source` is a table or the text of a SELECT. Every failure is a `SqlError`."""

    dialect: ClassVar[str]  # sqlglot's name for it.
    connection_class: ClassVar[tuple[str, str]]  # The driver's package, and the class in it.
    noise: ClassVar[dict[str, float]]  # For each float type, how far two equal sums may be apart.
    aggregates_sql: ClassVar[str]  # Lists the names of its aggregate functions.
    readers_sql: ClassVar[str]  # And of the users' functions that seem to read a table.

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self._reading: Generator[Batch] | None = None
        self._resolved: dict[Table, Table] | None = None  # Remembered for one session.

    @contextmanager
    def session(self) -> Iterator[None]:
        """Removes whatever is made inside, and leaves the user's transaction as it was."""
        self._stop_reading()
        with self._session():
            outer, self._resolved = self._resolved, {}
            try:
                yield
            finally:
                self._resolved = outer
                self._stop_reading()

    def resolve(self, table: Table) -> Table:
        """The table's full name, as the catalog spells it."""
        known = {} if self._resolved is None else self._resolved
        if table not in known:
            known[table] = self._resolve(table)
        return known[table]

    def aggregates(self) -> set[str]:
        return {name.lower() for (name,) in self.fetch(self.aggregates_sql)}

    def readers(self) -> set[str]:
        return {name.lower() for (name,) in self.fetch(self.readers_sql)}

    def fetch(self, sql: str) -> Batch:
        self._stop_reading()
        return self._fetch(sql)

    def columns(self, source: Table | str) -> list[Column]:
        self._stop_reading()
        return self._describe(f"SELECT * FROM {from_item(source, self.dialect)} AS q")

    def rows(self, source: Table | str, period: Period | None = None) -> Rows:
        names = [column.name for column in self.columns(source)]
        return self.stream(f"SELECT * FROM {self.within(source, names, period)}", names)

    def count(self, source: Table | str, period: Period | None = None) -> int:
        names = [column.name for column in self.columns(source)]
        return int(self.fetch(f"SELECT count(*) FROM {self.within(source, names, period)}")[0][0])

    def within(self, source: Table | str, names: Sequence[str], period: Period | None) -> str:
        """A FROM clause: the source's rows in the period, with its columns under these names."""
        item = f"{from_item(source, self.dialect)} AS q({listed(names)})"
        if period is None:
            return item
        return f"{item} WHERE {period.holds(names[position(period.column, names, 'the table')])}"

    def stream(self, sql: str, columns: Sequence[str]) -> Rows:
        def batches() -> Iterator[Batch]:
            self._stop_reading()
            reading = self._reading = self._batches(sql)
            try:
                for batch in reading:
                    yield batch
                    if self._reading is not reading:
                        raise SqlError("The connection was used before its rows were all read")
            finally:
                reading.close()

        return Rows(tuple(columns), batches)

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.close()
        self._reading = None

    def spell(self, tree: exp.Expr) -> str:
        return tree.sql(self.dialect, comments=False)

    def favour_bulk(self) -> None:  # noqa: B027
        """For the rest of the session, every statement reads whole tables."""

    def comparable(self, value: str, type_: str) -> str:
        """The value in a form that GROUP BY takes."""
        return value

    @abstractmethod
    def keep(self, name: str, sql: str, joined_on: Sequence[str] = ()) -> int:
        """Holds a query's rows in a temporary table until the session ends, and counts them."""

    @abstractmethod
    def fold(self, name: str) -> str:
        """A column's name as sqlglot normalises it."""

    @abstractmethod
    def same(self, left: str, right: str) -> str:
        """Equality in which null equals null, in a form that the engine joins by hashing."""

    @abstractmethod
    def cast(self, value: str, type_: str) -> str: ...

    @abstractmethod
    def rounded(self, value: str) -> str:
        """A float as text, with few enough digits to hide the order in which it was summed."""

    @abstractmethod
    def digest(self, text: str) -> str:
        """An integer from the first 12 hex digits of the text's MD5."""

    @abstractmethod
    def _resolve(self, table: Table) -> Table: ...

    @abstractmethod
    def _session(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _fetch(self, sql: str) -> Batch: ...

    @abstractmethod
    def _batches(self, sql: str) -> Generator[Batch]: ...

    @abstractmethod
    def _describe(self, sql: str) -> list[Column]: ...


def refusal(error: Exception, *, about_the_text: bool) -> SqlError:
    """An error met while running may quote a cell, which may be private, so its words are lost."""
    if about_the_text:
        return SqlError(f"the database says: {str(error).strip().splitlines()[0]}")
    return SqlError(f"the database stopped with {type(error).__name__}")
