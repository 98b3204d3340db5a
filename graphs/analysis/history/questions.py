"""Which series and period a row belongs to, and which rows a new run should be asked about."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import polars as pl

from graphs.analysis import frames
from graphs.analysis.history.calendar import Calendar
from graphs.analysis.record import Record, Stage
from graphs.analysis.segments import Segment, within

PERIODS_CHECKED = 7
_UNBROKEN = 14  # After so many periods in a row, the next is awaited.


class Question(NamedTuple):
    stage: Stage
    scope: Segment
    """The columns that pick the series, and their values."""
    period: str | None
    """None where each run is one period."""


class Sighting(NamedTuple):
    """A stage as one run wrote it."""

    stage: Stage
    at: datetime


def question_about(record: Record, stage: Stage, key: Sequence[str]) -> Question:
    layout, cells = stage.layout, dict(zip(stage.layout.key, key, strict=True))
    period = cells.pop(layout.period or "", None)
    if layout.period and period is None:
        table = record.table(stage)
        rows = table.at(table.find(frames.join_key(key)))
        period = rows.select(frames.cell(rows, layout.period).max()).item()
    return Question(stage, {column: cell or None for column, cell in cells.items()}, period or None)


def key_in(stage: Stage, scope: Segment, period: str) -> list[str]:
    cells = {**scope, stage.layout.period or "": period}
    return [cells.get(column) or "" for column in stage.layout.key]


def has_series(record: Record, stages: Sequence[Stage], key: Sequence[str]) -> bool:
    """Whether these versions of a stage hold the key in some period, and its own is readable."""
    _, scope, period = question_about(record, stages[0], key)
    tables = (within(record.table(stage).everything(), scope) for stage in stages)
    column = stages[0].layout.period
    periods = [
        p for rows in tables for p in rows.select(frames.cell(rows, column).unique()).to_series()
    ]
    if period is None:
        return bool(periods)
    return bool(periods) and Calendar([*filter(None, periods)]).number(period) is not None


def fresh_keys(record: Record, now: Sighting, before: Sighting | None) -> list[list[str]]:
    """Those of the periods that are new in a run, the newest and the largest first.

    Among them are the absent rows of series that were there in the period before.
    """
    stage = now.stage
    rows = _series(record, stage)
    earlier = _series(record, before.stage) if before else rows.clear()
    if stage.layout.period not in stage.layout.key:
        return [
            *map(frames.split_key, pl.concat([rows, earlier])["series"].unique(maintain_order=True))
        ]
    both = pl.concat([rows, earlier]).drop_nulls("period")
    labels = both["period"].unique().to_list()
    calendar, columns = Calendar(labels), [c for c in stage.layout.key if c != stage.layout.period]
    named = {n: label for label in labels if (n := calendar.number(label)) is not None}
    own, known = (
        {*map(calendar.number, each["period"].unique())} & {*named} for each in (rows, earlier)
    )
    keys = []
    for number in _fresh(
        calendar, now, before, [n for n in named if n in own], [n for n in named if n in known]
    ):
        last = max((n for n in named if n < number), default=number)
        label = named.get(number) or calendar.spelled(number)
        series = both.filter(pl.col("period").is_in([label, named[last]]))["series"]
        for each in series.unique(maintain_order=True):
            keys.append(
                key_in(stage, dict(zip(columns, frames.split_key(each), strict=False)), label)
            )
    return keys


def _fresh(
    calendar: Calendar, now: Sighting, before: Sighting | None, own: list[int], known: list[int]
) -> list[int]:
    if not (before and known):
        newest = sorted(own, reverse=True)[:2]
        return newest if newest and calendar.is_unfinished(newest[0], now.at) else newest[:1]
    seen = {number for number in known if not calendar.is_unfinished(number, before.at)}
    return sorted({*own, *_awaited(calendar, now, before, own, known)} - seen, reverse=True)[
        :PERIODS_CHECKED
    ]


def _awaited(
    calendar: Calendar, now: Sighting, before: Sighting, own: list[int], known: list[int]
) -> Iterator[int]:
    """A table that is rebuilt in full should have gained as many periods as have gone by."""
    last = max(known)
    if {*range(last - _UNBROKEN + 1, last + 1)} <= {*own}:
        gone_by = min(calendar.periods_in(now.at - before.at), PERIODS_CHECKED)
        if calendar.number(before.at.isoformat()) in range(last, last + 3):
            yield from range(last + 1, last + 1 + gone_by)


def _series(record: Record, stage: Stage) -> pl.DataFrame:
    rows, layout = record.table(stage).everything(), stage.layout
    columns = [column for column in layout.key if column != layout.period]
    size = frames.number(frames.cell(rows, layout.value)).abs()
    return (
        rows.with_columns(
            series=frames.joined(columns) if columns else pl.lit(""),
            period=frames.cell(rows, layout.period),
        )
        .sort(size, descending=True, nulls_last=True, maintain_order=True)
        .select("series", "period")
    )
