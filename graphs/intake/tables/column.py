from dataclasses import dataclass
from functools import cached_property

import polars as pl

from graphs.analysis import frames
from graphs.intake.errors import BadFile
from graphs.intake.tables.raw import PLACE, RawTable


@dataclass(frozen=True)
class Column:
    """A column whose spelling is in question."""

    table: RawTable
    name: str
    is_numeric: bool = False
    """The run says so, whatever the cells look like."""

    @property
    def cells(self) -> pl.Series:
        return self.table.frame[frames.field(self.name)]

    @cached_property
    def text(self) -> pl.Series:
        """Null where the file gives a cell a type: that has no locale."""
        is_typed = self.table.typed.get(self.cells.name)
        if is_typed is None:
            return self.cells
        return self.table.frame.select(pl.when(~is_typed).then(self.cells.name)).to_series()

    def matching(self, pattern: str) -> pl.Series:
        return self.text.filter(self.text.str.contains(pattern))

    def ambiguous(self, cell: str, problem: str, fix: str) -> BadFile:
        place = self.table.frame[PLACE].filter(self.text == cell)[0]
        message = f"{cell!r} {problem}. Say which in run.json, with {fix}."
        return self.table.error(place, message, column=self.name)
