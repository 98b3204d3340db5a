"""What a run may be compared with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from graphs.analysis.record import Stage
from graphs.analysis.segments import Segment


class PastRun(NamedTuple):
    id: str
    at: datetime
    interval: tuple[datetime, datetime] | None

    @property
    def until(self) -> datetime:
        """The latest that its data can be."""
        return max([self.at, *(self.interval or ())])


class OffPeriod(NamedTuple):
    stage: str
    key: Sequence[str]
    period: str


@dataclass(frozen=True)
class Past:
    run: PastRun
    earlier: Sequence[PastRun] = ()
    """Neither suspect nor failed, the newest first."""
    witness: PastRun | None = None
    """The newest of those whose own earlier periods are not in doubt."""
    suspect_periods: Collection[str] = ()
    still_off: Collection[OffPeriod] = ()
    pinned: Collection[str] = ()
    expired: PastRun | None = None
    """The newest that would be among `earlier`, had its rows not expired."""

    def of_series(self, stage: Stage, scope: Segment) -> "Past":
        """A fault does not become usual by lasting, until someone has dismissed it."""
        wanted = {(column, cell or "") for column, cell in scope.items()}
        periods = (
            period
            for name, key, period in self.still_off
            if name == stage.name and wanted <= {*zip(stage.layout.key, key, strict=False)}
        )
        return replace(self, suspect_periods={*self.suspect_periods, *periods})
