"""What the rewriting passes from each query to the one around it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

from sqlglot import exp

from backtrail._sql.tables import Table


@dataclass(frozen=True, eq=False)
class Lookup:
    """The rows of `source AS s` that meet `on`, given a carrier's values as `r.v0`, `r.v1`..."""

    label: str
    source: str
    on: str
    names: tuple[str, ...]  # What a person would call the values.
    carriers: tuple["Carrier", ...]  # Of the source's rows.
    content: tuple[tuple[str, str], ...]  # The columns that the query used, each with its name.
    wide: bool  # It may find several rows.

    @property
    def expands(self) -> bool:
        return self.wide or any(carrier.many for carrier in self.carriers)


@dataclass(frozen=True)
class Carrier:
    target: Table | Lookup
    values: tuple[exp.Expr, ...]
    present: exp.Expr | None = None  # Null where a row has no such ancestor. A key may be null too.
    many: bool = False  # The columns are arrays, in step with each other.
    shared: bool = False  # Any number of rows may carry the same values.
    superset: str | None = None  # Why some of the rows that it leads to may not matter.

    @property
    def columns(self) -> tuple[exp.Expr, ...]:
        return (*self.values, self.present) if self.present else self.values

    def map(self, change: Callable[[exp.Expr], exp.Expr]) -> Self:
        values = tuple(change(value.copy()) for value in self.values)
        return replace(self, values=values, present=self.present and change(self.present.copy()))

    def marked(self) -> Self:
        """Fit to be padded with nulls."""
        return replace(self, present=self.present or exp.true())

    def collected(self, constant: list[exp.Expr]) -> Self:
        """For a group, within which some values are constant."""
        if all(column in constant for column in self.columns):
            return self
        return replace(self.map(lambda value: call("array_agg", value)), many=True)


@dataclass(frozen=True)
class Relation:
    """A query that gives its own columns, which are read by position, and then its carriers."""

    query: exp.Query
    names: list[str]
    carriers: list[Carrier]
    repeatable: bool  # Cheap to leave in place, and the same rows each time.
    groups: list[tuple[str, str]] | None = None  # Columns that tell groups apart, with their names.

    @property
    def columns(self) -> list[str]:
        return numbered("c", self.names)


def numbered(prefix: str, items: Iterable[object]) -> list[str]:
    return [f"{prefix}{n}" for n, _ in enumerate(items)]


def hidden(carriers: Iterable[Carrier]) -> list[str]:
    return list(dict.fromkeys(column.name for carrier in carriers for column in carrier.columns))


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    """A function that sqlglot will write as it is."""
    return exp.Anonymous(this=name, expressions=list(arguments))


def aliased(query: exp.Expr, name: str, columns: Iterable[str] = ()) -> exp.Subquery:
    this, *names = (exp.to_identifier(each, quoted=True) for each in (name, *columns))
    return exp.Subquery(this=query, alias=exp.TableAlias(this=this, columns=names))


def select_from(source: exp.Expr | str, columns: Iterable[str | exp.Expr]) -> exp.Select:
    listed = [exp.column(each) if isinstance(each, str) else each for each in columns]
    item = exp.table_(source) if isinstance(source, str) else source
    return exp.Select(expressions=listed, from_=exp.From(this=item))


def name_of(value: exp.Expr) -> str:
    column = value.find(exp.Column, bfs=False)
    return column.name if column else "value"
