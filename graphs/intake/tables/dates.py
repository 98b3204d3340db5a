"""Dates in a locale's order, or with the month's name."""

from typing import Literal

import polars as pl

from graphs.intake.tables.column import Column

Order = Literal["dmy", "mdy", "text"]

_TIME = r"(?:,? (?<time>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)(?: ?(?<half>[AaPp][Mm]))?)?"
LOCAL = (
    r"^\s*(?<day>[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}"
    r"|[0-9]{4}[./][0-9]{1,2}[./][0-9]{1,2}|[0-9]{1,2}[ -][A-Za-z]{3,9}[ -](?:[0-9]{2}){1,2}"
    rf"|[A-Za-z]{{3,9}} [0-9]{{1,2}},? [0-9]{{4}}){_TIME}\s*$"
)


def settle(column: Column, declared: Order | None) -> Order | None:
    spelled = column.matching(LOCAL)
    if spelled.is_empty():
        return None
    if len(spelled) * 2 <= column.cells.str.contains(r"\S").sum():
        return "text"
    if declared:
        return declared
    spelled = spelled.unique(maintain_order=True)
    if spelled.str.contains(".", literal=True).all():  # No locale writes 12.31.2026.
        return "dmy"
    day_first, month_first = _iso(spelled, "dmy"), _iso(spelled, "mdy")
    if day_first.null_count() == month_first.null_count() and not day_first.equals(month_first):
        example = spelled.filter(day_first.ne_missing(month_first))[0]
        fix = '"dates": "dmy", "mdy" or "text"'
        raise column.ambiguous(example, "may have the day or the month first", fix)
    return "mdy" if month_first.null_count() < day_first.null_count() else "dmy"


def respell(cells: pl.Series, order: str) -> pl.Series:
    spelled = cells.filter(cells.str.contains(LOCAL)).unique()
    return cells.replace(spelled, _iso(spelled, order).fill_null(spelled))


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
    parts = spelled.str.extract_groups(LOCAL).struct.unnest()
    return parts.select(date.cast(pl.String) + time.fill_null("")).to_series()


def _first_date(day: pl.Expr, *formats: str) -> pl.Expr:
    return pl.coalesce(day.str.to_date(form, strict=False) for form in formats)
