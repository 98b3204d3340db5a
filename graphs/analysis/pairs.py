"""A stage beside the same stage of the baseline, and the inputs that follow from that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from graphs.analysis import diff, frames
from graphs.analysis.diff import ID, Diff, Status
from graphs.analysis.ids import Ids, among, union
from graphs.analysis.matching import Edges, Matching, Slot, Stages, edges_from, in_order, sources_of
from graphs.analysis.record import Edge, Expired, Layout, Record, Stage, expiry_among
from graphs.analysis.sides import Side, Stack

_InputName = tuple[str, ...]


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
    def expired_input(self) -> Expired | None:
        edges = (edge for stage in self.now_stages + self.baseline_stages for edge in stage.edges)
        return expiry_among(self.record.stage(edge.source) for edge in edges)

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
        if differs.all():
            return self.diff.of(ids)
        rows = self.now.read(ids[~differs])
        value = frames.number(frames.cell(rows, self.layout.value))
        same = (
            rows.select(ID, value=value, period=frames.cell(rows, self.layout.period))
            .group_by(ID)
            .agg(pl.first("period"), value=frames.total(pl.col("value")))
            .with_columns(status=Status.SAME.value, baseline_value="value")
        )
        return pl.concat([self.diff.of(ids[differs]), same], how="diagonal_relaxed").sort(ID)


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
        new, old = in_order(now), in_order(baseline or ())
        identity = tuple(s.id for s in new), tuple(s.id for s in old), baseline is not None
        if identity not in self._made:
            self._made[identity] = Pair(self.record, new, old, compared=baseline is not None)
        return self._made[identity]

    def inputs(self, pair: Pair) -> list[Input]:
        """Less any dataset of which either run read a version that has expired."""
        now, baseline = self._edges(pair.now_stages), self._edges(pair.baseline_stages)
        slots = {name: Slot(tuple(now[name]), tuple(baseline[name])) for name in now | baseline}
        return [
            via
            for name, slot in slots.items()
            if not expiry_among(sources_of(self.record, slot.now + slot.baseline))
            for via in self._inputs(pair, name, slot)
        ]

    def _edges(self, stages: Stages) -> dict[_InputName, list[Edge]]:
        """Runs match inputs by stage name within a pipeline, and by dataset between pipelines."""
        edges: dict[_InputName, list[Edge]] = defaultdict(list)
        for stage in stages:
            for edge in stage.edges:
                source = self.record.stage(edge.source)
                within = source.run_id == stage.run_id
                edges[(source.name,) if within else (source.namespace, source.dataset)].append(edge)
        return edges

    def _inputs(self, pair: Pair, name: _InputName, slot: Slot) -> Iterator[Input]:
        if pair.compared and len(name) == 1 and not (slot.now and slot.baseline):
            yield Input(slot, self._with_namesakes(pair, name, slot), slot.now, slot.baseline)
            return
        for new, old, guessed in Matching(self.record, slot, pair.now, pair.baseline).matches():
            # That only one run read a version is no fault of the pipeline that wrote it.
            source = self.of(new or old, (old or new) if pair.compared else None)
            yield Input(
                slot, source, edges_from(new, slot.now), edges_from(old, slot.baseline), guessed
            )

    def _with_namesakes(self, pair: Pair, name: _InputName, slot: Slot) -> Pair:
        """A stage that only one run read here, beside the other run's of that name, if any."""
        new, old = sources_of(self.record, slot.now), sources_of(self.record, slot.baseline)
        unread_by = pair.baseline_stages if new else pair.now_stages
        runs = {stage.run_id for stage in unread_by} or self._other_runs[pair]
        namesakes = [s for run in runs for s in self.record.stages_of(run) if (s.name,) == name]
        found = self.of(new or namesakes, old or namesakes)
        self._other_runs[found] |= runs
        return found


def between_runs(record: Record, run_id: str, baseline_id: str) -> list[Pair]:
    """Every stage of either run: this run's upstream first, then those that it lacks."""
    pairs = Pairs(record)
    now, baseline = (
        {stage.name: [stage] for stage in record.stages_of(run)} for run in (run_id, baseline_id)
    )
    return [pairs.of(now.get(name, []), baseline.get(name, [])) for name in now | baseline]
