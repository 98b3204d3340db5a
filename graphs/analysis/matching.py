"""Where a stage read several versions of a dataset: which stand for which in the baseline."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.diff import ID
from graphs.analysis.record import Edge, Record, Stage
from graphs.analysis.sides import Side, Stack

Stages = tuple[Stage, ...]
Edges = tuple[Edge, ...]


@dataclass(frozen=True, eq=False)
class Slot:
    """A dataset that a pair read, with each run's edges to all of its versions."""

    now: Edges
    baseline: Edges


_Match = tuple[Stages, Stages, bool]
"""This run's versions, the baseline's, and whether that is a guess. Either side may be empty."""


class Matching:
    """Which versions in a slot stand for which: the surest evidence first, on what is left."""

    def __init__(self, record: Record, slot: Slot, now: Side, baseline: Side) -> None:
        """`now` and `baseline` are the reader's."""
        self._record, self._slot, self._now, self._baseline = record, slot, now, baseline
        self._new = sources_of(self._record, slot.now)
        self._old = sources_of(self._record, slot.baseline)
        self._taken: set[int] = set()

    def matches(self) -> Iterator[_Match]:
        if len(self._new) == len(self._old) == 1:
            yield self._take(self._new, self._old)
        yield from self._by(lambda stage: stage.id)
        yield from self._by(lambda stage: stage.partition or stage.interval)
        yield from self._by_links()
        yield from self._by_order()
        yield from (((stage,), (), False) for stage in self._new)
        yield from (((), (stage,), False) for stage in self._old)

    def _take(self, new: Stages, old: Stages, *, guessed: bool = False) -> _Match:
        self._taken |= {stage.id for stage in new + old}
        self._new = tuple(stage for stage in self._new if stage.id not in self._taken)
        self._old = tuple(stage for stage in self._old if stage.id not in self._taken)
        return new, old, guessed

    def _by(self, mark: Callable[[Stage], Hashable]) -> Iterator[_Match]:
        for wanted in dict.fromkeys(filter(None, map(mark, self._new))):
            new, old = (
                tuple(stage for stage in side if mark(stage) == wanted)
                for side in (self._new, self._old)
            )
            if len(new) == len(old) == 1:
                yield self._take(new, old)

    def _by_links(self) -> Iterator[_Match]:
        """Versions stand for each other if the same key of each feeds the same row."""
        groups = {stage.id: {stage.id} for stage in self._new + self._old}
        for sharing in self._sharing_links():
            sides = ([s for s in side if s.id in sharing] for side in (self._new, self._old))
            for a, b in product(*sides):
                if groups[a.id] is not groups[b.id] and not _cover_other_data(a, b):
                    joined = groups[a.id] | groups[b.id]
                    groups |= dict.fromkeys(joined, joined)
        for group in dict.fromkeys(map(frozenset, groups.values())):
            new, old = (tuple(s for s in side if s.id in group) for side in (self._new, self._old))
            if new and old and all(Stack(self._record, side).is_one_table for side in (new, old)):
                yield self._take(new, old)

    def _by_order(self) -> Iterator[_Match]:
        rivals = [(a, b) for a, b in product(self._new, self._old) if not _cover_other_data(a, b)]
        for a, b in rivals:
            if not {a.id, b.id} & self._taken:
                # An empty version has no links by which to know it.
                sure = len(rivals) == 1 and not (a.row_count and b.row_count)
                yield self._take((a,), (b,), guessed=not sure)
        # A version that is left over may be the one that should have had a partner.
        for a, b in rivals:
            if a.id not in self._taken:
                yield self._take((a,), (), guessed=True)
            if b.id not in self._taken:
                yield self._take((), (b,), guessed=True)

    def _sharing_links(self) -> list[set[int]]:
        """Each set of versions, by id, that have some link in common."""
        if not (self._new and self._old):
            return []
        links = [
            *(self._links(self._now, e) for e in edges_from(self._new, self._slot.now)),
            *(self._links(self._baseline, e) for e in edges_from(self._old, self._slot.baseline)),
        ]
        shared = pl.concat(links).group_by(ID, frames.KEY).agg("version")
        return [set(versions) for versions in shared["version"].unique().to_list()]

    def _links(self, reader: Side, edge: Edge) -> pl.DataFrame:
        source, target = (
            self._record.table(self._record.stage(end)) for end in (edge.source, edge.target)
        )
        children, parents = self._record.links_from(edge, np.arange(target.key_count))
        keys = source.everything()[frames.KEY].unique(maintain_order=True)
        links = {ID: reader.from_version(edge.target, children), frames.KEY: keys.gather(parents)}
        return pl.DataFrame(links).with_columns(version=pl.lit(edge.source, pl.Int64))


def _cover_other_data(a: Stage, b: Stage) -> bool:
    if a.partition and b.partition:
        return a.partition != b.partition
    if a.interval and b.interval and a.interval != b.interval:
        return a.interval[1] <= b.interval[0] or b.interval[1] <= a.interval[0]
    return False


def sources_of(record: Record, edges: Edges) -> Stages:
    return in_order(record.stage(edge.source) for edge in edges)


def edges_from(sources: Stages, edges: Edges) -> Edges:
    wanted = {stage.id for stage in sources}
    return tuple(edge for edge in edges if edge.source in wanted)


def in_order(stages: Iterable[Stage]) -> Stages:
    return tuple(sorted({s.id: s for s in stages}.values(), key=lambda stage: stage.rank))
