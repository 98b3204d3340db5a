"""Which series and period a row belongs to."""

from collections.abc import Sequence
from typing import NamedTuple

from graphs.analysis import frames
from graphs.analysis.history.calendar import Calendar
from graphs.analysis.record import Record, Stage
from graphs.analysis.segments import Segment, within


class Question(NamedTuple):
    stage: Stage
    scope: Segment
    """The columns that pick the series, and their values."""
    period: str | None
    """None where each run is one period."""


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
