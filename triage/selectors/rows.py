from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

from django.db.models import QuerySet

from graphs.analysis import browse
from graphs.analysis.ids import Ids, as_ids
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Record, Stage, require_rows
from graphs.models import Run
from graphs.rows.codec import unpack_ids
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import baseline_for, pair_for
from graphs.selectors.veil import HIDDEN, Veil
from triage.models import RowGroup, Trace

_ROWS_READ_AT_ONCE = 20_000


class TraceQuestion(TypedDict):
    namespace: str
    pipeline: str
    run: str
    stage: str
    key: list[str]
    baseline: str | None


@dataclass(frozen=True)
class ListedRow:
    row: browse.Row
    trace: TraceQuestion | None
    """What to ask in order to trace this row in turn, unless its key is hidden."""


@dataclass(frozen=True)
class RowList:
    """Reads only the slice that is asked for, so a paginator can take it like a queryset.

    Every row that anyone is shown comes through here, and so past the veil.
    """

    pair: Pair
    ids: Ids
    veil: Veil

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice) -> list[ListedRow]:
        rows = self._read(self.ids[which])
        return [ListedRow(row, None if self.key_is_hidden else self._question(row)) for row in rows]

    @cached_property
    def hidden(self) -> set[str]:
        return self.veil.columns(*self.pair.now_stages, *self.pair.baseline_stages)

    @cached_property
    def outside(self) -> list[str]:
        return self.veil.outside(*self.pair.now_stages, *self.pair.baseline_stages)

    @cached_property
    def key_is_hidden(self) -> bool:
        return not self.hidden.isdisjoint(self.pair.layout.key)

    def every_row(self) -> Iterator[browse.Row]:
        for start in range(0, len(self), _ROWS_READ_AT_ONCE):
            yield from self._read(self.ids[start : start + _ROWS_READ_AT_ONCE])

    def _read(self, ids: Ids) -> list[browse.Row]:
        rows = browse.rows_of(self.pair, ids)
        return list(map(self._veiled, rows)) if self.hidden else rows

    def _veiled(self, row: browse.Row) -> browse.Row:
        pair, hidden = self.pair, self.hidden
        now, baseline = (
            [cells | dict.fromkeys(hidden & cells.keys(), HIDDEN) for cells in side]
            for side in (row.now, row.baseline)
        )
        parts = zip(pair.layout.key, row.key, strict=True)
        key = [HIDDEN if name in hidden else part for name, part in parts]
        if not hidden.isdisjoint([pair.layout.value, pair.baseline_layout.value]):
            row = replace(row, value=None, baseline_value=None)
        return replace(row, key=key, now=now, baseline=baseline)

    def _question(self, row: browse.Row) -> TraceQuestion:
        sides = self.pair.now, self.pair.baseline
        now, before = (side.stage_holding(as_ids([row.id])) for side in sides)
        stage = now or before
        assert stage is not None
        if before and not row.now and not _are_twins(stage, before):
            stage = before
        return {
            "namespace": stage.pipeline_namespace,
            "pipeline": stage.pipeline,
            "run": stage.run,
            "stage": stage.name,
            "key": row.key,
            "baseline": before.run if before and _are_twins(stage, before) else None,
        }


def rows_of_stage(
    *, run: Run, stage: str, veil: Veil, baseline: str | None = None, q: str = ""
) -> RowList:
    pair = pair_for(Pairs(StoredRecord()), run, baseline_for(run, baseline), stage)
    if q.strip():
        veil.refuse_lookup(*pair.now_stages, *pair.baseline_stages)
    return RowList(pair, browse.furthest_off_first(pair, q), veil)


def rows_of_group(group: RowGroup, veil: Veil) -> RowList:
    record = StoredRecord()
    before = group.baseline_versions
    pair = Pairs(record).of(
        map(record.stage, group.versions), None if before is None else map(record.stage, before)
    )
    require_rows(*pair.now_stages, *pair.baseline_stages)  # Before a download has begun.
    return RowList(pair, unpack_ids(bytes(group.ids)), veil)


def served_stages(record: Record, run_id: str) -> list[Stage]:
    """Those that say so; if none does, those that nothing else in the run reads."""
    stages = record.stages_of(run_id)
    read = {edge.source for stage in stages for edge in stage.edges}
    rosters = {stage.expects.roster for stage in stages}
    leaves = [stage for stage in stages if stage.id not in read and stage.name not in rosters]
    leaves = [stage for stage in leaves if not stage.part_of]
    return [stage for stage in stages if stage.served] or leaves or list(stages[-1:])


def traces() -> QuerySet[Trace]:
    return Trace.objects.select_related("work", "run__job", "baseline")


def _are_twins(a: Stage, b: Stage) -> bool:
    same = (a.pipeline_namespace, a.pipeline, a.name) == (b.pipeline_namespace, b.pipeline, b.name)
    return same and a.run != b.run
