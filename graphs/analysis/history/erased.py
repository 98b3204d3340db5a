"""An erased row has empty cells and no segment, which history must not take for a fault."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.history.causes import causes_among
from graphs.analysis.history.evidence import Counted, Evidence, Signal
from graphs.analysis.history.profile import measure
from graphs.analysis.history.sheets import PERIOD
from graphs.analysis.history.survey import Part, Survey
from graphs.analysis.history.timeframe import SLOT
from graphs.analysis.history.usual import MATERIAL
from graphs.analysis.ids import Numbers
from graphs.analysis.record import Stage
from graphs.analysis.segments import Segment

_ERASED = measure("erased")
_BEYOND_DOUBT = 2  # Times as many rows as were erased.


class Erased:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        counted = ((part, self._count(part)) for part in survey.parts)
        self._counts = {part: counts for part, counts in counted if counts.any()}

    @property
    def hides_the_value(self) -> bool:
        top = self._survey.top
        return top in self._counts and bool(self._counts[top][-1] and top.stage.layout.value)

    def beyond(self, signals: Iterable[Signal]) -> Iterator[Signal]:
        """Those that erased rows cannot account for."""
        return (signal for signal in signals if not self._accounting_for(signal))

    def explaining(self, signals: Iterable[Signal]) -> dict[Stage, int]:
        """The erased rows, by stage, that account for what would otherwise be a cause."""
        causes = causes_among(filter(self._accounting_for, signals), self._survey)
        return {cause.signal.rows_of: self._accounting_for(cause.signal) for cause in causes}

    def in_doubt(self, signals: Iterable[Signal]) -> dict[Stage, int]:
        """Those, and any that are so many that a fault among them would matter."""
        many = {
            part.stage: int(counts[-1])
            for part, counts in self._counts.items()
            if counts[-1] and part.cube and counts[-1] >= MATERIAL * _rows(part, {})
        }
        return self.explaining(signals) | many

    def _accounting_for(self, signal: Signal) -> int:
        part = self._survey.part(signal.rows_of, signal.lag)
        if part is None or part not in self._counts:
            return 0
        counts, anomaly = self._counts[part], signal.anomaly
        if signal.counted == Counted.TOTAL:
            return int(counts[-1])
        if signal.evidence in (Evidence.ROSTER, Evidence.CONTROL_TOTAL):
            return 0  # They count keys, which stay.
        if signal.counted in (Counted.LEVEL, Counted.RATIO):
            affected = _rows(part, anomaly.segment) * min(abs(anomaly.change), 1)
        else:
            affected = abs(anomaly.shown[-1] - np.nan_to_num(anomaly.usual))
        erased = int(counts.max())
        return erased if affected <= _BEYOND_DOUBT * erased else 0

    def _count(self, part: Part) -> Numbers:
        """In each slot. A row that has lost its scope or its period may have had this one."""
        time, name = self._survey.time, measure("cells", part.stage.name)
        counts = np.zeros(len(time.slots))
        profiled = {slot.run: time.profiles(slot.run).get(name) for slot in time.slots}
        held = {r: ls for r, ls in profiled.items() if ls is not None and _ERASED in ls.columns}
        if not held or (placed := time.gathered(name, {}, part.lag)) is None:
            return counts
        for column, value in self._survey.scope_at(part.stage).items():
            cell = frames.cell(placed, column)
            placed = placed.filter(cell.is_null() | cell.eq_missing(value))
        np.add.at(counts, placed[SLOT].to_numpy(), placed[_ERASED].fill_null(0).to_numpy())
        for index, slot in enumerate(time.slots):
            if (lines := held.get(slot.run)) is not None and PERIOD in lines.columns:
                counts[index] += lines.filter(pl.col(PERIOD).is_null())[_ERASED].sum()
        return counts


def _rows(part: Part, segment: Segment) -> float:
    return float(part.cube.series(measure("rows"), segment)[-1]) if part.cube else 0
