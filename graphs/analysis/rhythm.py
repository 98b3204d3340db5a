"""How often a dataset is written."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from graphs.analysis.timeline import NEVER

WRITES_AVERAGED = 20
_FEWEST_GAPS = 3
_GRACE = 1.5  # So that a slow night is not overdue.


class Rhythm(NamedTuple):
    last: datetime
    usual_gap: timedelta | None

    @classmethod
    def of(cls, writes: Iterable[datetime]) -> "Rhythm":
        times = sorted(set(writes))[-WRITES_AVERAGED:]
        gaps = [later - earlier for earlier, later in pairwise(times)]
        return cls(times[-1], median_low(gaps) if len(gaps) >= _FEWEST_GAPS else None)

    @property
    def due_at(self) -> datetime | None:
        if self.usual_gap is None:
            return None
        return self.last + min(_GRACE * self.usual_gap, NEVER - self.last)


def has_stopped(times: Collection[datetime], now: datetime) -> bool:
    """Overdue, even allowing for a pause that it has made twice before, as at weekends."""
    rhythm = Rhythm.of(times)
    if not (rhythm.usual_gap and rhythm.due_at):
        return False
    gaps = sorted(later - earlier for earlier, later in pairwise(sorted(set(times))))
    return now - rhythm.due_at > gaps[-2] - rhythm.usual_gap
