"""Tables, their columns, and how names are written in SQL."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from backtrail._sql.errors import SqlError


@dataclass(frozen=True, order=True)
class Table:
    """A table or a view. Each part is the name itself, with no quotes."""

    name: str
    schema: str = ""
    catalog: str = ""

    @classmethod
    def parse(cls, text: str, dialect: str) -> Self:
        """Reads a name as SQL would: `Sales."Order Lines"`."""
        try:
            node = normalize_identifiers(exp.to_table(text, dialect=dialect), dialect=dialect)
        except (SqlglotError, ValueError) as error:
            raise SqlError(f"{text!r} is not a table's name") from error
        return cls(node.name, node.db, node.catalog)

    @property
    def parts(self) -> list[str]:
        return [part for part in (self.catalog, self.schema, self.name) if part]

    @property
    def sql(self) -> str:
        return ".".join(map(quote, self.parts))

    def __str__(self) -> str:
        return ".".join(self.parts)


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # As the engine spells it in a CAST.


@dataclass(frozen=True)
class Period:
    """The rows with `start <= column < end`. The engine reads a bound as the column's type."""

    column: str
    start: str | None = None
    end: str | None = None

    def holds(self, column: str) -> str:
        bounds = [(">=", self.start), ("<", self.end)]
        tests = [f"{quote(column)} {sign} {literal(bound)}" for sign, bound in bounds if bound]
        return " AND ".join(tests) or "TRUE"


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def position(name: str, names: Sequence[str], owner: object) -> int:
    """Finds a column as a person would name it: letter case counts only where it must."""
    found = [n for n, other in enumerate(names) if other == name] or [
        n for n, other in enumerate(names) if other.casefold() == name.casefold()
    ]
    if len(found) != 1:
        raise SqlError(f"{owner} has {'more than one' if found else 'no'} column {quote(name)}")
    return found[0]


def distinct(names: Iterable[str]) -> list[str]:
    """Numbers the names that repeat, as DuckDB does: `id`, `id_1`."""
    taken: dict[str, str] = {}
    for name in names:
        free, number = name, 0
        while free.casefold() in taken:
            number += 1
            free = f"{name}_{number}"
        taken[free.casefold()] = free
    return list(taken.values())
