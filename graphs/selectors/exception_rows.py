"""The exception rows of backfills and migrations. They are cells, so they go through the veil."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from graphs.analysis.backfills import REASON
from graphs.analysis.browse import ERASED
from graphs.models import Backfill, ExceptionRow
from graphs.selectors.backfills import datasets_of
from graphs.selectors.profiles import profiles_of
from graphs.selectors.schemas import columns_in
from graphs.selectors.veil import HIDDEN, Veil


class ExceptionTable:
    def __init__(self, backfill: Backfill, veil: Veil) -> None:
        self._backfill, self._veil = backfill, veil
        self.columns: list[str] = backfill.exception_columns
        self.rows = ExceptionRow.objects.filter(backfill=backfill.run.pk).order_by("pk")

    @cached_property
    def outside(self) -> list[str]:
        """Of the run's namespaces and its datasets'. What it left behind are its inputs' rows."""
        if not (limit := self._veil.limit):
            return []
        read, written = datasets_of(self._backfill)
        named = self._backfill.run.job, *read, *written
        return sorted({each.namespace for each in named if each.namespace not in limit})

    @cached_property
    def hidden(self) -> set[str]:
        """Once the run touches sensitive data, a column that no schema names may quote it.

        A reason often does. With no dataset on record, any run may have touched it.
        """
        if self.outside:
            return set(self.columns)
        if not (self.columns and self._veil.hides_sensitive):
            return set()
        read, written = datasets_of(self._backfill)
        datasets, report = read + written, self._backfill.report
        if datasets and not any(self._veil.holds(each.full_name) for each in datasets):
            return set()
        schemas = columns_in(filter(None, (each.schema_digest for each in profiles_of(datasets))))
        known = set[str]().union(*schemas.values())
        named = {*self.columns, *report.carried(self.columns)}
        sensitive = [c for each in datasets for c in self._veil.among(each.full_name, named)]
        return set(self.columns) - (report.carried(known) - report.carried(sensitive) - {REASON})

    def cells(self, rows: Iterable[ExceptionRow]) -> Iterator[list[str | None]]:
        for row in rows:
            cells = zip(self.columns, row.cells or [ERASED] * len(self.columns), strict=False)
            yield [HIDDEN if row.cells and name in self.hidden else cell for name, cell in cells]
