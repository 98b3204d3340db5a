"""The record, as analysis sees it. `graphs.rows.store` provides it from the database."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol
from uuid import UUID

import numpy as np
import polars as pl

from graphs.analysis.frames import KEY, POSITION, SEPARATOR, distinct
from graphs.analysis.ids import Ids, as_ids, union
from lineage_core.errors import BacktrailError


class Expired(BacktrailError):
    """Raised by whatever would read such rows or their links, so that none pass for empty."""

    code = "expired"
    status = 410

    def __init__(self, of: str, at: datetime, so: str = "") -> None:
        message = f"The rows of {of} expired on {at:%F}{so and ', '}{so}."
        super().__init__(message, expired_at=at.isoformat())
        self.of, self.at = of, at


@dataclass(frozen=True)
class Layout:
    """What a stage's columns mean."""

    key: tuple[str, ...]
    value: str | None = None
    tolerance: float | None = None
    period: str | None = None
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True)
class Control:
    """What a supplier says that it sent, in one period or in all."""

    period: str | None = None
    rows: int | None = None
    total: float | None = None


@dataclass(frozen=True)
class Expectations:
    roster: str = ""
    """A stage of the same run, each of whose keys should come in every period."""
    controls: tuple[Control, ...] = ()


Profiles = Callable[[str], Mapping[str, pl.DataFrame]]
"""The frames of a run's profile, by name."""


@dataclass(frozen=True)
class Edge:
    id: int
    source: int
    target: int
    link_count: int | None
    """None where the edge is known and its rows are not."""
    is_superset: bool = False
    reason: str = ""
    """Why it has no links, or too many."""


@dataclass(frozen=True)
class Stage:
    """A stage of one pipeline run, with the dataset version that it wrote."""

    id: int
    rank: int
    """Higher than that of everything that it read."""
    uid: str
    """That of its version."""
    name: str
    pipeline: str
    pipeline_namespace: str
    run: str
    run_id: str
    at: datetime
    """When its pipeline run ended."""
    namespace: str
    dataset: str
    version: str
    fingerprint: str
    owner: str | None
    code_version: str
    type: str
    served: bool
    layout: Layout
    columns: tuple[str, ...]
    row_count: int
    typical_value: float | None
    edges: tuple[Edge, ...]
    periods: tuple[str, ...] | None = None
    """Those of its rows, unless they are too many to list."""
    partition: str = ""
    interval: tuple[datetime, datetime] | None = None
    """That of its pipeline run."""
    part_of: str = ""
    """The stage whose intermediate rows these are, such as a subquery's."""
    expects: Expectations = Expectations()
    inputs_without_rows: tuple[str, ...] = ()
    """The datasets that it read at a version for which no rows are recorded."""
    expired_at: datetime | None = None

    @property
    def expiry(self) -> Expired | None:
        return (
            Expired(f"{self.pipeline} / {self.run}", self.expired_at) if self.expired_at else None
        )

    @property
    def is_orphan_root(self) -> bool:
        return not (self.edges or self.inputs_without_rows) and self.type != "source"

    @property
    def link_count(self) -> int:
        return sum(edge.link_count or 0 for edge in self.edges)


@dataclass(frozen=True)
class BlockRef:
    digest: UUID
    first_key: str
    first_position: int
    key_count: int


@dataclass(frozen=True)
class Table:
    """Rows sorted by key, of which only the blocks that are asked for are read."""

    blocks: tuple[BlockRef, ...]
    read: Callable[[Sequence[BlockRef]], pl.DataFrame]

    @property
    def key_count(self) -> int:
        return sum(block.key_count for block in self.blocks)

    def everything(self) -> pl.DataFrame:
        return self.read(self.blocks)

    def at(self, positions: Ids) -> pl.DataFrame:
        starts = as_ids(block.first_position for block in self.blocks)
        needed = union(np.searchsorted(starts, positions, side="right") - 1)
        rows = self.read([self.blocks[index] for index in needed])
        return rows.filter(pl.col(POSITION).is_in(pl.Series(positions).implode()))

    def find(self, key: str) -> Ids:
        """The key's position, or nothing."""
        return self.find_all([key])

    def begins(self, parts: str) -> bool:
        """Whether a key is this, or has more parts after it."""
        after = bisect_right(self.blocks, parts, key=lambda block: block.first_key)
        keys = self.read(self.blocks[max(after - 1, 0) : after + 1])[KEY]
        return bool((keys + SEPARATOR).str.starts_with(parts + SEPARATOR).any())

    def find_all(self, keys: Collection[str]) -> Ids:
        afters = {bisect_right(self.blocks, key, key=lambda b: b.first_key) for key in keys}
        rows = self.read([self.blocks[after - 1] for after in sorted(afters) if after])
        return union(rows.filter(pl.col(KEY).is_in(keys))[POSITION].to_numpy())


class Record(Protocol):
    def stage(self, stage_id: int) -> Stage: ...

    def stages_of(self, run_id: str) -> Sequence[Stage]:
        """The stages of a pipeline run, upstream first."""

    def readers(self, stage: Stage) -> Sequence[Stage]:
        """The stages that read it, in any run."""

    def table(self, stage: Stage) -> Table: ...

    def links_from(self, edge: Edge, children: Ids) -> tuple[Ids, Ids]:
        """The links of these rows of the edge's target, as (child, parent) positions."""

    def feeding(self, edge: Edge, parents: Ids) -> Ids:
        """Those of these rows of the edge's source that feed some row of its target."""

    def fed_by(self, edge: Edge, parents: Ids) -> Ids:
        """The rows of the edge's target that these rows of its source feed."""

    def diff(
        self, now: Sequence[Stage], baseline: Sequence[Stage], compute: Callable[[], pl.DataFrame]
    ) -> pl.DataFrame:
        """The stored diff of these versions; `compute` makes it if there is none yet."""

    def profiles(
        self, runs: Sequence[str], kind: str, compute: Callable[[str], Mapping[str, pl.DataFrame]]
    ) -> Profiles:
        """The stored profiles of this kind, fetched together. `compute` makes a missing one."""


def expiry_among(stages: Iterable[Stage]) -> Expired | None:
    """That of the newest."""
    expired = [stage for stage in stages if stage.expired_at]
    return max(expired, key=lambda stage: stage.at).expiry if expired else None


def require_rows(*stages: Stage) -> None:
    if expiry := expiry_among(stages):
        raise expiry


def periods_of(record: Record, stage: Stage, column: str | None) -> pl.Series:
    """In order."""
    if column == stage.layout.period and stage.periods is not None:
        return pl.Series(stage.periods, dtype=pl.String)
    return distinct(record.table(stage).everything(), column).sort()


def whole_of(record: Record, stage: Stage) -> Stage:
    """The stage that its user knows."""
    if not stage.part_of:
        return stage
    return next(each for each in record.stages_of(stage.run_id) if each.name == stage.part_of)


def outer_edges(record: Record, stage: Stage) -> list[Edge]:
    """Those into the stage, or into its intermediate rows, from other stages."""
    parts = [each for each in record.stages_of(stage.run_id) if each.part_of == stage.name]
    inner = {part.id for part in parts}
    return [edge for each in (stage, *parts) for edge in each.edges if edge.source not in inner]
