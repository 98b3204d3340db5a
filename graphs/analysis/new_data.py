"""Rows of periods that the baseline had not reached. They differ from it, and are no fault."""

import polars as pl

from graphs.analysis import frames
from graphs.analysis.diff import ID, Status
from graphs.analysis.history.calendar import Calendar
from graphs.analysis.ids import Ids, as_ids
from graphs.analysis.pairs import Pair


def new_among(pair: Pair, ids: Ids) -> Ids:
    if pair.layout.period is None:
        return as_ids()
    extra = pair.diff.of(ids[pair.diff.status(ids) == Status.EXTRA]).drop_nulls("period")
    if extra.is_empty() or (known := _periods_of_baseline(pair)).is_empty():
        return as_ids()
    periods = extra["period"].unique()
    periods = periods.filter(_shapes(periods).is_in(_shapes(known).implode()))
    calendar = Calendar([*known, *periods])
    last = max(calendar.number(period) or 0 for period in known)
    later = [period for period in periods if (calendar.number(period) or 0) > last]
    return extra.filter(pl.col("period").is_in(later))[ID].to_numpy()


def baseline_covers(target: Pair, key: str) -> bool:
    """Whether it holds the row, or its period.

    A period that is blank, or is not written as the baseline's are, is a fault and so is covered.
    """
    row, layout = target.find(key), target.layout
    if len(row) and (layout.period is None or target.baseline.holds(row).all()):
        return True
    if not len(row):
        return False
    period = target.facts(row)["period"]
    if period.has_nulls():
        return True
    known = _periods_of_baseline(target)
    return period[0] in known or (len(known) > 0 and _shapes(period)[0] not in _shapes(known))


def _periods_of_baseline(pair: Pair) -> pl.Series:
    rows = pair.baseline.stack.table.everything()
    periods = rows.select(frames.cell(rows, pair.baseline_layout.period)).to_series()
    return periods.drop_nulls().unique()


def _shapes(periods: pl.Series) -> pl.Series:
    """Such as `9-a9` for `2026-W07`."""
    return periods.str.replace_all(r"\p{L}+", "a").str.replace_all(r"\d+", "9")
