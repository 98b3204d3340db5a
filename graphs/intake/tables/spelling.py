"""Dates and numbers as a spreadsheet's locale spells them.

A column is read as a whole, since one cell (13/02/2026, 1.234,5) can settle how the others read.
Where none does, the run has to say.
"""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from graphs.analysis import frames
from graphs.intake.tables.cells import rewrite
from graphs.intake.tables.raw import PLACE, RawTable

_TIME = r"(?:,? (?<time>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)(?: ?(?<half>[AaPp][Mm]))?)?"
_DATE = (
    r"^\s*(?<day>[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}"
    r"|[0-9]{4}[./][0-9]{1,2}[./][0-9]{1,2}|[0-9]{1,2}[ -][A-Za-z]{3,9}[ -](?:[0-9]{2}){1,2}"
    rf"|[A-Za-z]{{3,9}} [0-9]{{1,2}},? [0-9]{{4}}){_TIME}\s*$"
)
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"


@dataclass(frozen=True)
class Spelling:
    dates: Literal["dmy", "mdy", "text"] | None = None
    decimal: Literal[".", ",", "text"] | None = None


def respell(table: RawTable, column: str, spelling: Spelling) -> pl.Series:
    cells = table.frame[frames.field(column)]
    if spelling.dates != "text" and (dates := _dates(table, column, spelling)) is not None:
        return dates
    if spelling.decimal != "text" and (numbers := _numbers(table, column, spelling)) is not None:
        return numbers
    return cells


def _dates(table: RawTable, column: str, spelling: Spelling) -> pl.Series | None:
    cells = table.frame[frames.field(column)]
    spelled = cells.filter(cells.str.contains(_DATE))
    if spelled.is_empty() or len(spelled) * 2 <= cells.str.contains(r"\S").sum():
        return None
    spelled = spelled.unique(maintain_order=True)
    dotted = spelled.str.contains(".", literal=True).all()  # No locale writes 12.31.2026.
    orders = [spelling.dates] if spelling.dates else ["dmy"] if dotted else ["dmy", "mdy"]
    best, *others = sorted((_iso(spelled, order) for order in orders), key=pl.Series.null_count)
    for other in others:
        if other.null_count() == best.null_count() and not other.equals(best):
            example = spelled.filter(other.ne_missing(best))[0]
            problem = f"{example!r} may have the day or the month first."
            raise _ambiguous(table, column, example, problem, '"dates": "dmy", "mdy" or "text"')
    return cells.replace(spelled, best.fill_null(spelled))


def _iso(spelled: pl.Series, order: str) -> pl.Series:
    """Null where a cell is no date in this order."""
    day = pl.col("day").str.replace_all(r"[./, -]+", " ")
    numeric = "%d %m" if order == "dmy" else "%m %d"
    long_year = day.str.contains("[0-9]{4}")
    date = (
        pl.when(day.str.contains("^[0-9]{4}")).then(day.str.to_date("%Y %m %d", strict=False))
        .when(long_year).then(_first_date(day, f"{numeric} %Y", "%d %B %Y", "%B %d %Y"))
        .otherwise(_first_date(day, f"{numeric} %y", "%d %B %y"))
    )  # fmt: skip
    hour = pl.col("time").str.extract(r"^([0-9]+)").cast(pl.Int32)
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = (hour % 12 + afternoon.cast(pl.Int32) * 12).fill_null(hour)
    time = pl.concat_str(pl.lit(" "), hour, pl.col("time").str.extract("(:.*)"))
    parts = spelled.str.extract_groups(_DATE).struct.unnest()
    return parts.select(date.cast(pl.String) + time.fill_null("")).to_series()


def _first_date(day: pl.Expr, *formats: str) -> pl.Expr:
    return pl.coalesce(day.str.to_date(form, strict=False) for form in formats)


def _numbers(table: RawTable, column: str, spelling: Spelling) -> pl.Series | None:
    cells = table.frame[frames.field(column)]
    suspect = r"[.,]" if spelling.decimal == "," else r","
    if not cells.str.contains(
        rf"^\s*-?[0-9]+(?:{suspect}|[{_SPACES}]|\.[0-9]{{3}}[.,])[0-9]"
    ).any():
        return None
    filled = cells.filter(cells.str.contains("[0-9]"))
    marks = [spelling.decimal] if spelling.decimal else [".", ","]
    fitting = [mark for mark in marks if filled.str.contains(_number(mark)).all()]
    if len(fitting) > 1 and (unclear := filled.filter(filled.str.contains("[.,]"))).len():
        problem = f"{unclear[0]!r} may have a decimal mark or a thousands mark."
        raise _ambiguous(table, column, unclear[0], problem, '"decimal": ".", "," or "text"')
    if not fitting:
        return None
    mark = fitting[0]
    return rewrite(
        cells,
        _number(mark),
        lambda numbers: numbers.str.replace_all(f"[^0-9{mark}-]", "").str.replace(",", "."),
    )


def _number(mark: str) -> str:
    """Four groups or more between points would be a network address."""
    groups = r"(?:,[0-9]{3})+" if mark == "." else r"(?:\.[0-9]{3}){1,2}|(?:\.[0-9]{3})+,[0-9]+$"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{groups}|(?:[{_SPACES}][0-9]{{3}})+)"
    return rf"^\s*-?(?:0|[1-9][0-9]*|{grouped})(?:[{mark}][0-9]+)?\s*$"


def _ambiguous(table: RawTable, column: str, cell: str, problem: str, fix: str) -> Exception:
    place = table.frame.filter(pl.col(frames.field(column)) == cell)[PLACE][0]
    return table.error(place, f"{problem} Say which in run.json, with {fix}.", column=column)
