"""What one stage's own numbers say. Whether that is a cause or an echo is decided elsewhere."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from graphs.analysis.history import scans
from graphs.analysis.history.cube import Cube
from graphs.analysis.history.profile import measure
from graphs.analysis.history.scans import Anomaly, Count, Test, scan
from graphs.analysis.history.usual import judge, median
from graphs.analysis.ids import Numbers
from graphs.analysis.record import Stage
from graphs.analysis.rules import Kind
from graphs.analysis.segments import Segment


class Evidence(StrEnum):
    ACCOUNTING = "accounting"
    RECURRING_KEYS = "recurring_keys"
    ROSTER = "roster"
    CONTROL_TOTAL = "control_total"
    ROW_COUNT = "row_count"
    LEVEL = "level"
    NULL_RATE = "null_rate"


class Counted(StrEnum):
    """What the numbers of a signal are."""

    ROWS = "rows"
    UNFED = "rows that feed nothing"
    REPEATS = "repeated rows"
    FANNED = "rows that feed several"
    ABSENT = "absent keys"
    EMPTY = "empty cells"
    NO_NUMBER = "cells with no number"
    ZEROS = "zeros"
    NEGATIVES = "negative numbers"
    NOVEL = "rows with a new value"
    LEVEL = "typical value"
    RATIO = "ratio to its inputs"
    TOTAL = "total"


@dataclass(frozen=True, eq=False)
class Signal:
    stage: Stage
    kind: Kind
    evidence: Evidence
    counted: Counted
    anomaly: Anomaly
    rows_of: Stage
    """The stage whose rows the segment describes."""
    change: float
    """What it does to the segment, as a signed fraction."""
    column: str | None = None
    lag: int = 0
    again: Callable[[Cube], Anomaly | None] | None = None
    """The same test, on another cube of those rows."""

    @property
    def segment(self) -> Segment:
        return self.anomaly.segment


def count(kind: str, *of: str) -> Count:
    return lambda segments: segments.table(measure(kind, *of))


def less(whole: Count, part: Count) -> Count:
    return lambda segments: whole(segments) - part(segments)


ROWS, KEYS = count("rows"), count("keys")


class Examiner:
    def __init__(self, stage: Stage, cube: Cube, bar: float) -> None:
        self._stage, self._cube, self._bar = stage, cube, bar

    def repeats(self) -> Iterator[Signal]:
        test = scans.rate(count("repeats"), ROWS)
        if self._varies(count("repeats")):
            yield from self._signal(test, Kind.DUPLICATED, Evidence.ACCOUNTING, Counted.REPEATS)

    def passing_into(self, reader: Stage) -> Iterator[Signal]:
        """How this stage's rows fare in another."""
        fed, fanned = count("fed", reader.name), count("fanned", reader.name)
        signal = partial(self._signal, evidence=Evidence.ACCOUNTING, stage=reader)
        if self._varies(unfed := less(KEYS, fed)):
            for kind, direction in ((Kind.DROPPED, 1), (Kind.ADDED, -1)):
                test = scans.rate(unfed, KEYS, direction)
                yield from signal(test, kind, counted=Counted.UNFED, sign=-1)
        if self._varies(fanned):
            test = scans.rate(fanned, fed)
            yield from signal(test, Kind.DUPLICATED, counted=Counted.FANNED)

    def volume(self, loss: Kind, but: set[str]) -> Iterator[Signal]:
        for signal in self._signal(scans.volume, loss, Evidence.ROW_COUNT, Counted.ROWS, but=but):
            yield replace(signal, kind=Kind.ADDED) if signal.change > 0 else signal

    def nulls(self, only: Collection[str] | None = None) -> Iterator[Signal]:
        cube = self._cube
        numeric = [
            column for (column,) in cube.named("numbers") if self._is_usual("numbers", column)
        ]
        texts = [column for (column,) in cube.named("filled") if column not in numeric]
        tests = [(c, less(ROWS, count("filled", c)), ROWS, Counted.EMPTY) for c in texts]
        for column in numeric:
            numbers = count("numbers", column)
            tests.append((column, less(ROWS, numbers), ROWS, Counted.NO_NUMBER))
            tests.append((column, less(numbers, count("sized", column)), numbers, Counted.ZEROS))
            tests.append((column, count("negative", column), numbers, Counted.NEGATIVES))
        for column, hits, tries, counted in tests:
            if (only is None or column in only) and self._varies(hits):
                is_null = counted in (Counted.EMPTY, Counted.NO_NUMBER)
                evidence = Evidence.NULL_RATE if is_null else Evidence.LEVEL
                test = scans.rate(hits, tries)
                yield from self._signal(test, Kind.CHANGED, evidence, counted, column, {column}, -1)

    def new_values(self, columns: list[str]) -> Iterator[Signal]:
        """Rows that came as usual, under a value never seen before."""
        for column in columns:
            values = self._cube.of_column(column)
            rows = values.table(measure("keys"))
            new = [
                i for i in np.flatnonzero(rows[:, -1]) if _is_new(rows[i], values.all[i][column])
            ]
            if new and self._replaces_others(rows[new].sum(axis=0)):
                among = np.any([self._cube.among(values.all[index]) for index in new], axis=0)
                self._cube.define(
                    measure("novel", column), self._cube.weights(measure("keys")) * among
                )
                test = scans.rate(count("novel", column), KEYS)
                for signal in self._signal(
                    test, Kind.CHANGED, Evidence.LEVEL, Counted.NOVEL, column, {column}, -1
                ):
                    if not signal.segment and signal.change > -0.9:
                        named = values.all[max(new, key=lambda index: rows[index, -1])]
                        signal = replace(signal, anomaly=replace(signal.anomaly, segment=named))
                    yield replace(signal, again=None)

    def levels(self, *, plain: bool) -> Iterator[Signal]:
        """Against the formula that history bears out. Failing one, or if `plain`, as they are."""
        for (column,) in self._cube.named("numbers"):
            named = [
                of
                for of in self._cube.named("sized")
                if of[0] == column and self._is_usual("sized", *of, now=True)
            ]
            noise = {tuple(of): self._noise(*of) for of in named}
            best = min(noise, key=lambda of: (noise[of] + 1e-6, len(of[-1])), default=None)
            if (column,) in noise and best:
                of = (column,) if plain or noise[best] > 0.5 * noise[column,] else best
                counted = Counted.RATIO if of[1:] else Counted.LEVEL
                yield from self._signal(
                    scans.level(*of), Kind.CHANGED, Evidence.LEVEL, counted, column, {column}
                )

    def _signal(
        self,
        test: Test,
        kind: Kind,
        evidence: Evidence,
        counted: Counted,
        column: str | None = None,
        but: Collection[str] = (),
        sign: int = 1,
        stage: Stage | None = None,
    ) -> Iterator[Signal]:
        if found := scan(self._cube, test, self._bar, but):
            again = partial(scan, test=test, bar=0.7 * self._bar, but=but)
            told = evidence, counted, found, self._stage, sign * found.change, column
            yield Signal(stage or self._stage, kind, *told, again=again)

    def _varies(self, hits: Count) -> bool:
        return bool(hits(self._cube.only({})).any())

    def _is_usual(self, kind: str, *of: str, now: bool = False) -> bool:
        counts = self._cube.series(measure(kind, *of))
        return bool(np.median(counts[:-1]) > 0 and (counts[-1] or not now))

    def _noise(self, *of: str) -> float:
        """Within a period, and from one to the next."""
        _, means, variance = scans.moments(self._cube.only({}), *of)
        between = median(np.abs(np.diff(means[0, :-1]))) ** 2
        return float(np.nan_to_num(variance[0]) + np.nan_to_num(between))

    def _replaces_others(self, new: Numbers) -> bool:
        """The total is nearer to usual with these rows than without."""
        total = self._cube.series(measure("keys"))
        expected = np.exp(
            judge(
                np.log(total + 0.5)[None], np.ones((1, len(total))), self._cube.schedule
            ).expected[0, -1]
        )
        return bool(abs(total[-1] - expected) < abs(total[-1] - new[-1] - expected))


def _is_new(rows: Numbers, value: str | None) -> bool:
    """It may have begun a period or two ago."""
    return value is not None and not rows[:-4].any() and len(rows) > 5
