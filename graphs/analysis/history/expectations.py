"""What a source was declared to hold. These need no history."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import POSITION
from graphs.analysis.history.evidence import Counted, Evidence, Signal
from graphs.analysis.history.profile import IDENTITY, measure
from graphs.analysis.history.recurring import Absence
from graphs.analysis.history.scans import Anomaly
from graphs.analysis.history.sheets import PERIOD
from graphs.analysis.history.timeframe import Timeframe
from graphs.analysis.record import Control, Record, Stage
from graphs.analysis.rules import Kind
from graphs.analysis.segments import Segment, describe, within

_CERTAIN = 1e6
_ROUNDING = 1e-9


def declares(record: Record, run_id: str) -> bool:
    return any(stage.expects.roster or stage.expects.controls for stage in record.stages_of(run_id))


def unmet(
    record: Record, stage: Stage, scope: Segment, time: Timeframe, lag: int
) -> Iterator[Signal]:
    number = time.slots[-1].period - lag
    if stage.expects.roster:
        yield from _off_the_roster(record, stage, scope, time, number)
    for control in stage.expects.controls:
        applies = time.calendar.number(control.period) == number if control.period else not lag
        if applies and (signal := _off_its_control(stage, control, time)):
            yield signal


def in_period(lines: pl.DataFrame, column: str, time: Timeframe, number: int) -> pl.DataFrame:
    """All of them, if they do not tell this calendar's periods apart."""
    numbers = time.numbered(lines, column)
    if all(each is None for each in numbers.values()):
        return lines
    return lines.filter(
        pl.col(column).is_in([label for label, n in numbers.items() if n == number])
    )


def _off_the_roster(
    record: Record, stage: Stage, scope: Segment, time: Timeframe, number: int
) -> Iterator[Signal]:
    roster = next(
        each for each in record.stages_of(stage.run_id) if each.name == stage.expects.roster
    )
    due, came = (
        in_period(
            record.table(each).everything(), frames.field(each.layout.period or ""), time, number
        )
        for each in (roster, stage)
    )
    due = within(due, scope).unique(POSITION).sort(POSITION)
    identity = [column for column in roster.layout.key if column != roster.layout.period]
    due = due.with_columns(frames.joined(identity).alias(IDENTITY))
    arrived = came.select(
        pl.concat_str(
            [frames.cell(came, c).fill_null("") for c in identity], separator=frames.SEPARATOR
        )
    )
    absent = ~due[IDENTITY].is_in(arrived.to_series().implode())
    if missing := int(absent.sum()):
        segment = (
            describe(due, absent.to_numpy(), [c for c in roster.columns if c not in scope]) or {}
        )
        change = -missing / max(within(due, segment).height, missing)
        found = Anomaly(segment, _CERTAIN, change, np.array([float(missing)]), 0)
        told = Kind.NEVER_ARRIVED, Evidence.ROSTER, Counted.ABSENT, found
        rows = due.filter(absent).select(IDENTITY, POSITION)
        yield Absence(stage, *told, roster, change, absent=rows, seen_in=stage.run_id)


def _off_its_control(stage: Stage, control: Control, time: Timeframe) -> Signal | None:
    cells = time.profiles(stage.run_id)[measure("cells", stage.name)]
    if control.period:
        cells = in_period(cells, PERIOD, time, time.calendar.number(control.period) or 0)
    summed = measure("total", stage.layout.value or "")
    rows, total = (
        float(cells[m].sum()) if m in cells.columns else 0.0 for m in (measure("rows"), summed)
    )
    if control.rows is not None and rows != control.rows:
        kind = Kind.NEVER_ARRIVED if rows < control.rows else Kind.ADDED
        counted, found, due, column = Counted.ROWS, rows, float(control.rows), None
    elif control.total is not None and not np.isclose(total, control.total, _ROUNDING, _ROUNDING):
        # With the rows all there, it is their values that are off.
        short = control.rows is None and abs(total) < abs(control.total)
        kind = Kind.NEVER_ARRIVED if short else Kind.CHANGED
        counted, found, due, column = Counted.TOTAL, total, control.total, stage.layout.value
    else:
        return None
    change = (found - due) / abs(due or found)
    anomaly = Anomaly({}, _CERTAIN, change, np.array([found]), due)
    return Signal(stage, kind, Evidence.CONTROL_TOTAL, counted, anomaly, stage, change, column)
