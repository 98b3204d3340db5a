"""What the registers that people keep in spreadsheets have in common."""

import re
from collections.abc import Callable, Collection

import polars as pl

from graphs.analysis import cells, frames
from graphs.intake.errors import BadFile
from graphs.intake.tables import dates
from graphs.intake.tables.column import Column
from graphs.intake.tables.raw import PLACE, RawTable
from graphs.intake.text import column_name
from lineage_core import limits

FieldNamed = Callable[[str], str]
"""From a column's heading to the field that it stands for."""

_TOP = 200
_DEFUSED = re.compile(r"'+[=+\-@]")


def known_headings(text: str, field_named: FieldNamed, known: Collection[str]) -> list[str]:
    """Those of the known fields, as spelled in the first line that names the most."""
    best: list[str] = []
    for line in text.split("\n", _TOP)[:_TOP]:
        parts = set(re.split(r'[,;\t|"]', line[: limits.TEXT_LENGTH]))
        named = {field_named(part): column_name(part) for part in parts}
        best = max(best, sorted(named[name] for name in named if name in known), key=len)
    return best


def headings_of(table: RawTable, field_named: FieldNamed, known: Collection[str]) -> dict[str, str]:
    """By field. No two may stand for the same."""
    found: dict[str, str] = {}
    for heading in frames.columns_of(table.frame):
        if (name := field_named(heading)) in known and found.setdefault(name, heading) != heading:
            problem = f"it says the same as the column {found[name]!r}."
            raise BadFile(table.file, problem, column=heading)
    return found


def filled_rows(table: RawTable, headings: dict[str, str]) -> list[tuple[int, dict[str, str]]]:
    """Each with its line."""
    chosen = table.frame.select(PLACE, *map(frames.field, headings.values()))
    rows = (
        (line, {name: _revived(cell or "") for name, cell in zip(headings, row, strict=True)})
        for line, *row in chosen.rows()
    )
    return [(line, row) for line, row in rows if any(row.values())]


def iso_dates(table: RawTable, heading: str) -> pl.Series:
    """A column of dates or times in ISO spelling. A cell that is neither stays as it is."""
    column = _Dates(table, heading)
    order = dates.settle(column, None)
    if order in ("dmy", "mdy"):
        return cells.canonical(dates.respell(column.cells, order))
    return cells.canonical(column.cells)


def reloadable(text: str) -> str:
    """A download puts an apostrophe before a formula, so text that looks so needs another."""
    return f"'{text}" if _DEFUSED.match(text) else text


def _revived(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if _DEFUSED.match(cell) else cell


class _Dates(Column):
    def ambiguous(self, cell: str, problem: str, fix: str) -> BadFile:
        place = self.table.frame[PLACE].filter(self.text == cell)[0]
        message = f"{cell!r} {problem}. Write the year first, as in 2026-03-08."
        return self.table.error(place, message, column=self.name)
