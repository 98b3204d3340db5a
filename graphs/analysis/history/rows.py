"""The rows behind a finding. Profiles say where they are, so only their blocks are read."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import POSITION
from graphs.analysis.history.evidence import Counted, Signal
from graphs.analysis.history.profile import IDENTITY, LINE, measure
from graphs.analysis.history.questions import key_in
from graphs.analysis.history.recurring import Absence
from graphs.analysis.history.survey import Survey
from graphs.analysis.history.timeframe import SLOT
from graphs.analysis.ids import Ids, among, as_ids, union
from graphs.analysis.record import Record, Stage
from graphs.analysis.rules import Kind

_OF_A_LEVEL = (Counted.LEVEL, Counted.RATIO, Counted.TOTAL)


@dataclass(frozen=True)
class Behind:
    stage: Stage
    positions: Ids
    """The rows to look at. Those that a filter drops every day cannot be told from the rest."""
    count: int
    """How many more, or fewer, than usual."""


def rows_behind(signal: Signal, survey: Survey) -> Behind:
    record, anomaly = survey.record, signal.anomaly
    if isinstance(signal, Absence):
        seen = next(s for s in record.stages_of(signal.seen_in) if s.name == signal.rows_of.name)
        return Behind(seen, union(signal.absent[POSITION].to_numpy()), signal.absent.height)
    positions = _showing(signal, record, _in_segment(signal, survey))
    if signal.counted in _OF_A_LEVEL:
        return Behind(signal.rows_of, positions, len(positions))
    count = max(round(abs(anomaly.shown[-1] - np.nan_to_num(anomaly.usual))), 1)
    is_absent = signal.counted == Counted.ROWS and signal.kind != Kind.ADDED
    return Behind(signal.rows_of, as_ids() if is_absent else positions, count)


def absent_keys(signal: Absence, period: str, most: int) -> list[list[str]]:
    """As they would have been, had they come."""
    stage = signal.rows_of
    columns = [column for column in stage.layout.key if column != stage.layout.period]
    identities = map(frames.split_key, signal.absent[IDENTITY].sort().head(most))
    return [key_in(stage, dict(zip(columns, each, strict=True)), period) for each in identities]


def _in_segment(signal: Signal, survey: Survey) -> Ids:
    stage, time = signal.rows_of, survey.time
    scope = {c: v for c, v in survey.scope_at(stage).items() if c != signal.column}
    cells = time.gathered(measure("cells", stage.name), {**scope, **signal.segment}, signal.lag)
    lines = time.profiles(stage.run_id)[measure("lines", stage.name)]
    if cells is not None:
        lines = lines.join(cells.filter(pl.col(SLOT) == len(time.slots) - 1), LINE, "semi")
    return union(lines[POSITION].to_numpy())


def _showing(signal: Signal, record: Record, positions: Ids) -> Ids:
    if signal.counted in (Counted.UNFED, Counted.FANNED):
        edge = next(edge for edge in signal.stage.edges if edge.source == signal.rows_of.id)
        _, parents = record.links_from(edge, record.fed_by(edge, positions))
        if signal.counted == Counted.FANNED:
            return positions[among(positions, np.flatnonzero(np.bincount(parents) > 1))]
        feeds = among(positions, union(parents))
        return positions[feeds if signal.kind == Kind.ADDED else ~feeds]
    cell = pl.col(frames.field(signal.column or ""))
    tests = {
        Counted.REPEATS: pl.col(POSITION).is_duplicated(),
        Counted.EMPTY: cell.is_null(),
        Counted.NO_NUMBER: frames.number(cell).is_null(),
        Counted.ZEROS: frames.number(cell) == 0,
        Counted.NEGATIVES: frames.number(cell) < 0,
    }
    if signal.counted not in tests:
        return positions
    if signal.column and signal.column not in signal.rows_of.columns:
        return positions
    rows = record.table(signal.rows_of).at(positions)
    return union(rows.filter(tests[signal.counted])[POSITION].to_numpy())
