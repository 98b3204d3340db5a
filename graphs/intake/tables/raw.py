"""What the reader of each format returns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, Literal

import polars as pl

from graphs.analysis import frames
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.text import column_name
from lineage_core import limits

PLACE: Final = "place"
"""The column that holds each row's line, or in Parquet its number."""


@dataclass(frozen=True)
class RawTable:
    file: str
    frame: pl.DataFrame
    unit: Literal["line", "row"] = "line"
    bare_line: int | None = None
    """The first line of nothing but separators: a spreadsheet's padding, or a row of nulls."""
    has_semicolons: bool = False
    """A spreadsheet separates with them where the comma is the decimal mark."""
    typed: Mapping[str, pl.Expr] = field(default_factory=dict)
    """For a field, the rows in which the file itself says that the cell is no text."""
    canonical: Collection[str] = ()
    """The fields whose type has only one spelling."""

    def error(self, place: int, problem: str, **more: object) -> BadFile:
        return BadFile(self.file, problem, **{self.unit: place}, **more)

    def with_bare_line(self) -> "RawTable":
        """Takes that line, if there is one, for a row of nulls."""
        if self.bare_line is None:
            return self
        nulls = pl.DataFrame({PLACE: [self.bare_line]}, schema={PLACE: pl.UInt32})
        return replace(self, frame=pl.concat([self.frame, nulls], how="diagonal"), bare_line=None)


def field_names(file: str, spellings: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for name in map(column_name, spellings):
        if name in names:
            raise BadFile(file, "two columns have this name.", column=name)
        names[name] = None
    if len(names) > limits.COLUMNS_PER_STAGE:
        raise over_limit(file, limits.COLUMNS_PER_STAGE, "columns")
    return [frames.field(name) for name in names]


def missing_column(file: str, column: str, found: Sequence[str]) -> BadFile:
    listed = ", ".join(name[:40] for name in found[:12]) + (", …" if len(found) > 12 else "")
    return BadFile(file, f"this key column is missing. Found: {listed or 'none'}.", column=column)
