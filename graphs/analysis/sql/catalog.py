"""The tables that a query names, as the datasets that its run names."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from backtrail._sql.parsing import UNSEEN
from backtrail._sql.tables import Column, Table
from graphs.analysis.names import Name

_NO_QUOTES = str.maketrans("", "", '"`[]')


class Known(NamedTuple):
    """A dataset, as far as a run describes it."""

    name: Name
    aliases: tuple[Name, ...] = ()
    columns: tuple[str, ...] = ()
    is_whole: bool = False
    """Whether it has no other columns."""

    def spelling(self, column: str) -> str | None:
        """None where two of its columns differ only in letter case."""
        found = {name for name in self.columns if name.lower() == column} or {column}
        return found.pop() if len(found) == 1 else None


def matches(tables: Collection[Table], datasets: Sequence[Known]) -> dict[Table, Known]:
    """Either name may leave out a database or a schema. Any doubt is no match."""
    by_last: dict[str, list[tuple[list[str], Known]]] = {}
    for dataset in datasets:
        for name in (dataset.name, *dataset.aliases):
            parts = name.name.translate(_NO_QUOTES).lower().split(".")
            by_last.setdefault(parts[-1], []).append((parts, dataset))
    found = {}
    for table in tables:
        ours = _parts(table)
        alike = [each for each in by_last.get(ours[-1], ()) if _agree(each[0], ours)]
        exact = {dataset for parts, dataset in alike if parts == ours}
        if len(best := exact or {dataset for _, dataset in alike}) == 1:
            found[table] = best.pop()
    return {
        table: dataset
        for table, dataset in found.items()
        if all(_agree(_parts(table), _parts(other)) for other in found if found[other] is dataset)
    }


def _parts(table: Table) -> list[str]:
    return str(table).split(".")


def _agree(ours: Iterable[str], theirs: Iterable[str]) -> bool:
    return all(a == b for a, b in zip([*ours][::-1], [*theirs][::-1], strict=False))


class Catalog:
    """Stands in for a database. A table that may have more columns ends with `UNSEEN`."""

    def __init__(self, dialect: str, tables: dict[Table, Known | None]) -> None:
        self.dialect = dialect
        self.names = {
            table: dict.fromkeys(map(str.lower, known.columns if known else ()))
            for table, known in tables.items()
        }
        self.open = {table for table, known in tables.items() if not (known and known.is_whole)}

    def columns(self, source: Table) -> list[Column]:
        return [
            Column(name, "") for name in (*self.names[source], *[UNSEEN][: source in self.open])
        ]

    def resolve(self, table: Table) -> Table:
        return table

    def fold(self, name: str) -> str:
        return name

    def aggregates(self) -> set[str]:
        return set()

    def readers(self) -> set[str]:
        return set()
