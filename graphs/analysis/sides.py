"""One run's side of a comparison: its rows, by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import NAMESPACE_OID, uuid5

import numpy as np
import polars as pl

from graphs.analysis.diff import ID
from graphs.analysis.frames import KEY, POSITION
from graphs.analysis.ids import Ids, Mask, among, union
from graphs.analysis.record import BlockRef, Record, Stage, Table

_NO_ROWS = pl.DataFrame(schema={KEY: pl.String, POSITION: pl.Int64})


@dataclass(frozen=True)
class Stack:
    """Versions that hold different keys of a dataset, as one table. Nearly always there is one."""

    record: Record
    stages: tuple[Stage, ...]

    @cached_property
    def table(self) -> Table:
        if len(self.stages) == 1:
            return self.record.table(self.stages[0])
        if not self.stages or self._merged.is_empty():
            return Table((), lambda blocks: _NO_ROWS)
        rows = self._merged
        name = uuid5(NAMESPACE_OID, "+".join(str(stage.id) for stage in self.stages))
        whole = BlockRef(name, rows[KEY][0], 0, rows[POSITION][-1] + 1)
        return Table((whole,), lambda blocks: rows if blocks else rows.clear())

    @property
    def is_one_table(self) -> bool:
        """False if its versions are laid out differently, or two of them hold the same key."""
        if len(self.stages) < 2:
            return True
        apart = sum(self.record.table(stage).key_count for stage in self.stages)
        return len({stage.layout for stage in self.stages}) == 1 and apart == self.table.key_count

    def from_version(self, stage_id: int, positions: Ids) -> Ids:
        return positions if len(self.stages) == 1 else self._places[stage_id][positions]

    def to_version(self, stage_id: int, positions: Ids) -> Ids:
        """Where one version has those of these rows that it holds."""
        if len(self.stages) == 1:
            return positions
        places = self._places[stage_id]
        return np.searchsorted(places, positions[among(positions, places)])

    @cached_property
    def _merged(self) -> pl.DataFrame:
        parts = [self.record.table(s).everything().with_columns(stage=s.id) for s in self.stages]
        rows = pl.concat(parts, how="diagonal_relaxed").sort(KEY, "stage")
        return rows.with_columns(pl.col(KEY).rle_id().cast(pl.Int64).alias(POSITION))

    @cached_property
    def _places(self) -> dict[int, Ids]:
        stage_ids, positions = (self._merged[name].to_numpy() for name in ("stage", POSITION))
        return {stage.id: union(positions[stage_ids == stage.id]) for stage in self.stages}


@dataclass(frozen=True)
class Side:
    stack: Stack
    absent: Ids
    """The ids that only the other side has."""

    @property
    def stages(self) -> Sequence[Stage]:
        return self.stack.stages

    def holds(self, ids: Ids) -> Mask:
        return ~among(ids, self.absent) & bool(self.stages)

    def positions(self, ids: Ids) -> Ids:
        held = ids[self.holds(ids)]
        return held - np.searchsorted(self.absent, held)

    def ids(self, positions: Ids) -> Ids:
        held_before_each_absent = self.absent - np.arange(len(self.absent))
        return positions + np.searchsorted(held_before_each_absent, positions, side="right")

    def to_version(self, stage_id: int, ids: Ids) -> Ids:
        return self.stack.to_version(stage_id, self.positions(ids))

    def from_version(self, stage_id: int, positions: Ids) -> Ids:
        return self.ids(self.stack.from_version(stage_id, positions))

    def stage_holding(self, row: Ids) -> Stage | None:
        """The newest version that has the one row given; failing that, the newest."""
        holders = [stage for stage in self.stages if len(self.to_version(stage.id, row))]
        return next(reversed(holders or self.stages), None)

    def find(self, key: str) -> Ids:
        return self.ids(self.stack.table.find(key))

    def read(self, ids: Ids) -> pl.DataFrame:
        rows = self.stack.table.at(self.positions(ids))
        return rows.with_columns(pl.Series(ID, self.ids(rows[POSITION].to_numpy())))
