"""Dates and numbers as a spreadsheet's locale spells them.

A column is read as a whole, since one cell (13/02/2026, 1.234,5) can settle how the others read.
Where none does, the run has to say.
"""

from dataclasses import dataclass

import polars as pl

from graphs.analysis import cells
from graphs.intake.tables import dates, decimals
from graphs.intake.tables.column import Column
from graphs.intake.tables.dates import Order
from graphs.intake.tables.decimals import Mark

LOCAL = f"{dates.LOCAL}|{decimals.LOCAL}"
"""Every cell whose meaning may depend on a spelling."""
EXPONENTIAL = r"\s*-?[0-9.,]+[eE][+-]?([0-9]{2,3})\s*"


@dataclass(frozen=True)
class Spelling:
    dates: Order | None = None
    decimal: Mark | None = None


def needs_reading(column: Column) -> bool:
    """Most columns are canonical as they stand, and one pass over their cells can tell."""
    if column.cells.name in column.table.canonical:
        return False
    return column.cells.str.contains(f"{LOCAL}|{cells.NEEDS_WORK}|^{EXPONENTIAL}$").any()


def settle(column: Column, declared: Spelling) -> Spelling:
    """How this column reads. A field is None where no cell depends on it."""
    order = dates.settle(column, declared.dates)
    if order in ("dmy", "mdy"):
        return Spelling(order)
    return Spelling(order, decimals.settle(column, declared.decimal))


def read_as(column: Column, spelling: Spelling) -> pl.Series:
    """The column's canonical text."""
    if spelling.dates in ("dmy", "mdy"):
        text = dates.respell(column.text, spelling.dates)
    elif spelling.decimal in (".", ","):
        text = decimals.respell(column.text, spelling.decimal)
    else:
        return cells.canonical(column.cells)
    return cells.canonical(text.fill_null(column.cells))
