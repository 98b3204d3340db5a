"""One stage's measures, as tables with a line for each segment and a column for each period."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.history.profile import measure, measured
from graphs.analysis.history.timeframe import SLOT
from graphs.analysis.history.usual import Schedule, median, ratio
from graphs.analysis.ids import Ids, Mask, Numbers
from graphs.analysis.segments import EVERY_ROW, MOST_VALUES, Segment


class Cube:
    def __init__(self, cells: pl.DataFrame, schedule: Schedule, columns: Iterable[str]) -> None:
        """`columns`: those that may describe a segment."""
        self.cells, self.schedule = cells, schedule
        self.slots = cells[SLOT].to_numpy()
        self.columns = [column for column in columns if frames.field(column) in cells.columns]
        self._singles: dict[tuple[str | None, ...], Segments] = {}
        self._weights: dict[str, Numbers] = {}
        self._codes: dict[str, tuple[Ids, list[str | None]]] = {}

    def has(self, name: str) -> bool:
        return name in self.cells.columns

    def is_unrecorded_now(self, name: str) -> bool:
        return self.cells.filter(self.slots == self.schedule.size - 1)[name].has_nulls()

    def named(self, kind: str) -> list[list[str]]:
        """What each measure of this kind is of."""
        return [parts[1:] for parts in map(measured, self.cells.columns) if parts[0] == kind]

    def weights(self, name: str) -> Numbers:
        if name not in self._weights:
            known = self.cells[name].fill_null(0) if self.has(name) else None
            self._weights[name] = np.zeros(len(self.slots)) if known is None else known.to_numpy()
        return self._weights[name]

    def define(self, name: str, weights: Numbers) -> None:
        self._weights[name] = weights

    def codes(self, column: str) -> tuple[Ids, list[str | None]]:
        if column not in self._codes:
            cells = self.cells[frames.field(column)]
            values = cells.unique().drop_nulls().sort()
            codes = cells.cast(pl.Enum(values)).to_physical().cast(pl.Int64).fill_null(len(values))
            self._codes[column] = codes.to_numpy(), [*values, None]
        return self._codes[column]

    def knows(self, segment: Segment) -> bool:
        return all(frames.field(column) in self.cells.columns for column in segment)

    def among(self, segment: Segment) -> Mask:
        found = np.ones(len(self.slots), dtype=bool)
        for column, value in segment.items():
            codes, values = self.codes(column)
            found &= codes == (values.index(value) if value in values else -1)
        return found

    def series(self, name: str, segment: Segment = EVERY_ROW) -> Numbers:
        weights = self.weights(name) * self.among(segment) if segment else self.weights(name)
        return np.bincount(self.slots, weights, self.schedule.size).astype(float)

    def share(self, name: str, segment: Segment) -> float:
        """Its usual part of the whole."""
        shares = ratio(self.series(name, segment), self.series(name))
        return float(np.nan_to_num(self.schedule.usual(shares)))

    def without(self, segment: Segment) -> "Cube":
        return Cube(self.cells.filter(~self.among(segment)), self.schedule, self.columns)

    def only(self, segment: Segment) -> "Segments":
        return Segments(self, [_Split(segment, None)])

    def of_column(self, column: str) -> "Segments":
        return Segments(self, [_Split({}, column)])

    def segments(self, but: Collection[str] = ()) -> "Segments":
        """Every row first, then each value of each column."""
        columns = None, *(column for column in self.telling if column not in but)
        if columns not in self._singles:
            self._singles[columns] = Segments(self, [_Split({}, column) for column in columns])
        return self._singles[columns]

    def refined(self, segments: Iterable[Segment], but: Collection[str] = ()) -> "Segments":
        """Every row first, then each of these narrowed by one more column."""
        columns = [column for column in self.telling if column not in but]
        splits = (_Split(base, c) for base in segments for c in columns if c not in base)
        return Segments(self, [_Split({}, None), *splits])

    @cached_property
    def recurring(self) -> list[str]:
        """The columns whose values come again. A date or a batch number is new every time."""
        found = []
        for column in self.columns:
            if len(self.codes(column)[1]) <= 4 * MOST_VALUES:
                rows = self.of_column(column).table(measure("rows"))
                new = ratio((rows * (rows.cumsum(axis=1) == rows)).sum(axis=0), rows.sum(axis=0))
                if not median(new[1:-1]) > 0.05:
                    found.append(column)
        return found

    @cached_property
    def telling(self) -> list[str]:
        """Those of them that tell a period's rows apart."""
        rows = (self.of_column(c).table(measure("rows")) for c in self.recurring)
        variety = (np.median((each > 0).sum(axis=0)) for each in rows)
        return [
            column for column, values in zip(self.recurring, variety, strict=True) if values > 1
        ]


@dataclass(frozen=True)
class _Split:
    base: Segment
    column: str | None


class Segments:
    def __init__(self, cube: Cube, splits: Sequence[_Split]) -> None:
        self.cube, self.schedule = cube, cube.schedule
        self.all: list[Segment] = []
        self._places: list[tuple[Ids | slice, Ids, int]] = []
        self._tables: dict[str, Numbers] = {}
        for split in splits:
            lines = np.flatnonzero(cube.among(split.base)) if split.base else slice(None)
            places, found = cube.slots[lines], [split.base]
            if split.column is not None:
                codes, values = cube.codes(split.column)
                places = codes[lines] * cube.schedule.size + places
                found = [{**split.base, split.column: value} for value in values]
            self._places.append((lines, places, len(found)))
            self.all += found

    def table(self, name: str) -> Numbers:
        if name not in self._tables:
            weights, size = self.cube.weights(name), self.schedule.size
            parts = [np.bincount(at, weights[lines], n * size) for lines, at, n in self._places]
            self._tables[name] = np.concatenate(parts).astype(float).reshape(-1, size)
        return self._tables[name]
