"""A stage beside the same stage of the baseline, and the inputs that follow from that."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from graphs.analysis import diff, frames
from graphs.analysis.diff import ID, Diff, Status
from graphs.analysis.ids import Ids, among, union
from graphs.analysis.record import Edge, Layout, Record, Stage
from graphs.analysis.sides import Side, Stack

Stages = tuple[Stage, ...]
Edges = tuple[Edge, ...]
Name = tuple[str, ...]


class Pair:
    """Either side may be empty, where only one run has the stage. Make these through `Pairs`."""

    def __init__(self, record: Record, now: Stages, baseline: Stages, *, compared: bool) -> None:
        self.record = record
        self.now_stages, self.baseline_stages = now, baseline
        self.compared = compared
        self.stage = (now or baseline)[-1]
        self._before = (baseline or now)[-1]
        self._stacks = Stack(record, now), Stack(record, baseline)

    @property
    def rank(self) -> tuple[int, ...]:
        """Higher than that of each input that both runs read."""
        sides = self.now_stages, self.baseline_stages
        return tuple(stages[-1].rank if stages else -1 for stages in sides)

    @property
    def keys_agree(self) -> bool:
        return len({stage.layout.key for stage in self.now_stages + self.baseline_stages}) == 1

    @property
    def inputs_without_rows(self) -> list[str]:
        stages = self.now_stages + self.baseline_stages
        return sorted({name for stage in stages for name in stage.inputs_without_rows})

    @cached_property
    def layout(self) -> Layout:
        """This run's. It decides what is ignored, bar the columns that only the baseline has."""
        own, before = self.stage.layout, self._before.layout
        ignore = {*own.ignore, *(c for c in before.ignore if c not in self.stage.columns)}
        return replace(
            own,
            value=own.value or before.value,
            ignore=tuple(sorted(ignore - {own.value, before.value})),
        )

    @cached_property
    def baseline_layout(self) -> Layout:
        """The baseline may keep its value and its period in other columns."""
        own, before = self.layout, self._before.layout
        return replace(own, value=before.value or own.value, period=before.period or own.period)

    @cached_property
    def diff(self) -> Diff:
        if not self.compared or self.now_stages == self.baseline_stages:
            return Diff(diff.SCHEMA.to_frame())
        now, baseline = self._stacks

        def compute() -> pl.DataFrame:
            return diff.compare(now.table, baseline.table, self.layout, self.baseline_layout)

        return Diff(self.record.diff(self.now_stages, self.baseline_stages, compute))

    @cached_property
    def now(self) -> Side:
        return Side(self._stacks[0], self.diff.having(Status.MISSING))

    @cached_property
    def baseline(self) -> Side:
        return Side(self._stacks[1], self.diff.having(Status.EXTRA))

    @property
    def id_count(self) -> int:
        return self.now.stack.table.key_count + len(self.now.absent)

    def find(self, key: str) -> Ids:
        found = self.now.find(key)
        return found if len(found) else self.baseline.find(key)

    def keys(self, ids: Ids) -> list[list[str]]:
        sides = self.now.read(ids), self.baseline.read(ids[~self.now.holds(ids)])
        keys = sorted({key for rows in sides for key in rows[frames.KEY]})
        return [frames.split_key(key) for key in keys]

    def facts(self, ids: Ids) -> pl.DataFrame:
        """These ids as a diff describes them. Rows are read only for those that do not differ."""
        differs = among(ids, self.diff.ids)
        rows = self.now.read(ids[~differs])
        value = frames.number(frames.cell(rows, self.layout.value))
        same = (
            rows.select(ID, value=value, period=frames.cell(rows, self.layout.period))
            .group_by(ID)
            .agg(pl.first("period"), value=frames.total(pl.col("value")))
            .with_columns(status=Status.SAME.value, baseline_value="value")
        )
        return pl.concat([self.diff.of(ids[differs]), same], how="diagonal_relaxed").sort(ID)


@dataclass(frozen=True, eq=False)
class Slot:
    """A dataset that a pair read, with each run's edges to all of its versions."""

    now: Edges
    baseline: Edges


@dataclass(frozen=True)
class Input:
    """Versions in a slot that stand for each other, with the edges by which each run read them."""

    slot: Slot
    pair: Pair
    now: Edges
    baseline: Edges
    guessed: bool = False
    """Nothing but their order says that they do."""

    def feeding(self, ids: Ids) -> Ids:
        """Those of these rows that now feed some row of the reader."""
        record, side = self.pair.record, self.pair.now
        found = []
        for edge in self.now:
            positions = record.feeding(edge, side.to_version(edge.source, ids))
            found.append(side.from_version(edge.source, positions))
        return union(*found)


class Pairs:
    """Makes each pair once, so that the two arms of a diamond meet again."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._made: dict[tuple[object, ...], Pair] = {}
        self._other_runs: dict[Pair, set[str]] = defaultdict(set)

    def of(self, now: Iterable[Stage], baseline: Iterable[Stage] | None) -> Pair:
        """With no baseline, nothing is compared and every row counts as the same."""
        new, old = _in_order(now), _in_order(baseline or ())
        identity = tuple(s.id for s in new), tuple(s.id for s in old), baseline is not None
        if identity not in self._made:
            self._made[identity] = Pair(self.record, new, old, compared=baseline is not None)
        return self._made[identity]

    def inputs(self, pair: Pair) -> list[Input]:
        now, baseline = self._edges(pair.now_stages), self._edges(pair.baseline_stages)
        slots = {name: Slot(tuple(now[name]), tuple(baseline[name])) for name in now | baseline}
        return [via for name, slot in slots.items() for via in self._inputs(pair, name, slot)]

    def _edges(self, stages: Stages) -> dict[Name, list[Edge]]:
        """Runs match inputs by stage name within a pipeline, and by dataset between pipelines."""
        edges: dict[Name, list[Edge]] = defaultdict(list)
        for stage in stages:
            for edge in stage.edges:
                source = self.record.stage(edge.source)
                within = source.run_id == stage.run_id
                edges[(source.name,) if within else (source.namespace, source.dataset)].append(edge)
        return edges

    def _inputs(self, pair: Pair, name: Name, slot: Slot) -> Iterator[Input]:
        if pair.compared and len(name) == 1 and not (slot.now and slot.baseline):
            yield Input(slot, self._with_namesakes(pair, name, slot), slot.now, slot.baseline)
            return
        for new, old, guessed in _Matching(pair, slot).matches():
            # That only one run read a version is no fault of the pipeline that wrote it.
            source = self.of(new or old, (old or new) if pair.compared else None)
            yield Input(slot, source, _to(new, slot.now), _to(old, slot.baseline), guessed)

    def _with_namesakes(self, pair: Pair, name: Name, slot: Slot) -> Pair:
        """A stage that only one run read here, beside the other run's of that name, if any."""
        new, old = _sources(self.record, slot.now), _sources(self.record, slot.baseline)
        unread_by = pair.baseline_stages if new else pair.now_stages
        runs = {stage.run_id for stage in unread_by} or self._other_runs[pair]
        namesakes = [s for run in runs for s in self.record.stages_of(run) if (s.name,) == name]
        found = self.of(new or namesakes, old or namesakes)
        self._other_runs[found] |= runs
        return found


_Match = tuple[Stages, Stages, bool]
"""This run's versions, the baseline's, and whether that is a guess. Either side may be empty."""


class _Matching:
    """Which versions in a slot stand for which: the surest evidence first, on what is left."""

    def __init__(self, reader: Pair, slot: Slot) -> None:
        self._record, self._reader, self._slot = reader.record, reader, slot
        self._new = _sources(self._record, slot.now)
        self._old = _sources(self._record, slot.baseline)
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
            *(self._links(self._reader.now, e) for e in _to(self._new, self._slot.now)),
            *(self._links(self._reader.baseline, e) for e in _to(self._old, self._slot.baseline)),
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


def _sources(record: Record, edges: Edges) -> Stages:
    return _in_order(record.stage(edge.source) for edge in edges)


def _to(sources: Stages, edges: Edges) -> Edges:
    wanted = {stage.id for stage in sources}
    return tuple(edge for edge in edges if edge.source in wanted)


def between_runs(record: Record, run_id: str, baseline_id: str) -> list[Pair]:
    """Every stage of either run: this run's upstream first, then those that it lacks."""
    pairs = Pairs(record)
    now, baseline = (
        {stage.name: [stage] for stage in record.stages_of(run)} for run in (run_id, baseline_id)
    )
    return [pairs.of(now.get(name, []), baseline.get(name, [])) for name in now | baseline]


def _in_order(stages: Iterable[Stage]) -> Stages:
    return tuple(sorted({s.id: s for s in stages}.values(), key=lambda stage: stage.rank))
