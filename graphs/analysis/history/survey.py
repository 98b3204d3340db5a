"""The stages that feed a target, as far as their periods can be followed, and what each shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from graphs.analysis.history.cube import Cube
from graphs.analysis.history.evidence import Examiner, Signal
from graphs.analysis.history.profile import LAGS, measure
from graphs.analysis.history.recurring import absences
from graphs.analysis.history.sheets import PERIOD
from graphs.analysis.history.timeframe import Timeframe
from graphs.analysis.record import Record, Stage
from graphs.analysis.rules import Kind
from graphs.analysis.segments import Segment, within

_LAGS_FOLLOWED = 7  # Older periods were checked when they were new.


@dataclass(eq=False)
class Part:
    """A stage in the present period, or in one that the present looks back at."""

    stage: Stage
    lag: int
    cube: Cube | None
    """None for a table that has no periods, and is the same in all of them."""
    weight: float = 0
    """Its share in the target."""
    drivers: list["Part"] = field(default_factory=list)
    lookups: list["Part"] = field(default_factory=list)
    below: list["Part"] = field(default_factory=list)
    """What it feeds on the way to the target, the target first."""

    @property
    def is_entry(self) -> bool:
        """Its rows cannot be accounted for by those of an input."""
        return not self.drivers or len(self.drivers) + len(self.lookups) < len(self.stage.edges)


class Survey:
    def __init__(self, record: Record, target: Stage, scope: Segment, time: Timeframe) -> None:
        self.record, self.scope, self.time = record, scope, time
        self._parts: dict[tuple[int, int], Part] = {}
        self._scopes = {target.id: scope}
        self.top = self._part(target, 0)
        self.top.weight = 1
        waiting, self.parts = [self.top], list[Part]()
        while waiting:
            waiting.remove(part := max(waiting, key=lambda part: (part.stage.rank, -part.lag)))
            self.parts.insert(0, part)
            waiting += (each for each in self._link(part) if each not in waiting)

    def part(self, stage: Stage, lag: int) -> Part | None:
        return self._parts.get((stage.id, lag))

    def signals(self, bar: float, *, everywhere: bool = False) -> Iterator[Signal]:
        """Upstream first. `everywhere`: also try rows and levels that inputs should explain."""
        for part in self.parts:
            yield from (replace(s, lag=part.lag) for s in self._signals(part, bar, everywhere))

    def _signals(self, part: Part, bar: float, everywhere: bool) -> Iterator[Signal]:
        if part.cube is None:
            return
        for driver in part.drivers:
            if driver.cube and driver.lag == part.lag:
                yield from Examiner(driver.stage, driver.cube, bar).passing_into(part.stage)
        examiner, is_entry = Examiner(part.stage, part.cube, bar), part.is_entry
        yield from examiner.repeats()
        recoded = [*examiner.nulls(), *examiner.new_values(part.cube.recurring)]
        yield from recoded
        if is_entry or everywhere:
            yield from self._out_of_scope(part, bar)
            absent = self._absences(part, bar)
            if isinstance(absent, Signal):
                yield absent
            loss = Kind.NEVER_ARRIVED if is_entry else Kind.DROPPED
            counted = examiner.volume(loss, {signal.column or "" for signal in recoded})
            # Where keys recur, they tell a loss from the usual coming and going.
            yield from (signal for signal in counted if not absent or signal.change > 0)
        yield from examiner.levels(plain=is_entry or everywhere)

    def _absences(self, part: Part, bar: float) -> Signal | bool:
        members = self.time.gathered(
            measure("members", part.stage.name), self.scope_at(part.stage), part.lag
        )
        if members is None or part.cube is None:
            return False
        return absences(part.stage, members, part.cube.columns, self.time, bar)

    def _out_of_scope(self, part: Part, bar: float) -> Iterator[Signal]:
        """Rows whose region is blank or misspelt seem, from within a region, not to have come."""
        columns = [column for column in self.scope_at(part.stage) if column in part.stage.columns]
        cells = (
            self.time.gathered(measure("cells", part.stage.name), {}, part.lag) if columns else None
        )
        if cells is not None:
            examiner = Examiner(
                part.stage, Cube(cells, self.time.schedule, part.stage.columns), bar
            )
            found = [*examiner.nulls(columns), *examiner.new_values(columns)]
            yield from (replace(signal, again=None) for signal in found)

    def _part(self, stage: Stage, lag: int) -> Part:
        if (stage.id, lag) not in self._parts:
            cells = self.time.gathered(measure("cells", stage.name), self.scope_at(stage), lag)
            columns = [column for column in stage.columns if column not in self.scope]
            cube = None if cells is None else Cube(cells, self.time.schedule, columns)
            self._parts[stage.id, lag] = Part(stage, lag, cube)
        return self._parts[stage.id, lag]

    def scope_at(self, stage: Stage) -> Segment:
        """Upstream, a column of that name means something else if it never holds the value, or if,
        like an order's `id`, it is the key of rows that span the periods."""
        if stage.id not in self._scopes:
            cells = self.time.gathered(measure("cells", stage.name), {}) if self.scope else None
            layout = stage.layout
            spans = layout.period and len(layout.key) == 1 and not self.time.spans_runs
            own = layout.key[0] if spans else None
            self._scopes[stage.id] = {
                column: value
                for column, value in self.scope.items()
                if cells is None or (column != own and within(cells, {column: value}).height)
            }
        return self._scopes[stage.id]

    def _link(self, part: Part) -> list[Part]:
        stage, inputs = part.stage, dict[Stage, list[Part]]()
        for source in (self.record.stage(edge.source) for edge in stage.edges):
            if source.run_id == stage.run_id:
                inputs[source] = [self._part(source, lag) for lag in self._lags(part, source)]
        flows = {source: _flow(parts[0], stage) for source, parts in inputs.items()}
        least = min((spread for _, spread in flows.values() if spread), default=1)
        driving = sum(fed for fed, spread in flows.values() if spread <= 1.05 * least)
        for source, parts in inputs.items():
            fed, spread = flows[source]
            is_lookup = spread > 1.05 * least or (parts[0].cube is None and driving > 0)
            if spread or is_lookup:
                (part.lookups if is_lookup else part.drivers).extend(parts)
            share = 1 if is_lookup or not fed else fed / driving
            for each in parts:
                each.weight = min(each.weight + part.weight * share / max(len(parts) - 1, 1), 1)
                each.below = list(dict.fromkeys([*each.below, *part.below, part]))
        return [each for parts in inputs.values() for each in parts]

    def _lags(self, part: Part, source: Stage) -> list[int]:
        """The input's periods that this one is built from, as distances back from the present."""
        time, found = self.time, defaultdict[int, set[int]](set)
        if PERIOD not in time.profiles(source.run_id)[measure("cells", source.name)].columns:
            return [0]
        lags = time.profiles(source.run_id)[LAGS].filter(stage=part.stage.name, input=source.name)
        for child, parent in lags.select(pl.col(PERIOD, "from")).iter_rows():
            ends = time.calendar.number(child), time.calendar.number(parent)
            if ends[0] is not None and ends[1] is not None:
                found[ends[0]].add(ends[0] - ends[1])
        # If a period is absent altogether, only the others' links show that it was needed.
        often = Counter(lag for each in found.values() for lag in each)
        usual = sorted((lag for lag, n in often.items() if n > len(found) / 2), key=abs) or [0]
        further = (lag for lag in usual[1:] if abs(part.lag + lag) < _LAGS_FOLLOWED)
        return [part.lag + lag for lag in (usual[0], *further)]


def _flow(source: Part, reader: Stage) -> tuple[float, float]:
    """How many of its rows usually feed the reader, and how many rows each. Zeros if unknown."""
    cube, name = source.cube, measure("fed", reader.name)
    if cube is None or not cube.has(name) or cube.is_unrecorded_now(name):
        return 0, 0
    fed, links = (np.median(cube.series(measure(kind, reader.name))) for kind in ("fed", "links"))
    return float(fed), float(links / fed) if fed else 0
