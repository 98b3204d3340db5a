from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from django.db.models import QuerySet

from graphs.analysis import browse
from graphs.analysis.ids import Ids, as_ids
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Record, Stage
from graphs.models import Run
from graphs.rows.codec import unpack_ids
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import baseline_for, pair_for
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
    trace: TraceQuestion
    """What to ask in order to trace this row in turn."""


@dataclass(frozen=True)
class RowList:
    """Reads only the slice that is asked for, so a paginator can take it like a queryset."""

    pair: Pair
    ids: Ids

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice) -> list[ListedRow]:
        rows = browse.rows_of(self.pair, self.ids[which])
        return [ListedRow(row, self._question(row)) for row in rows]

    def every_row(self) -> Iterator[browse.Row]:
        for start in range(0, len(self), _ROWS_READ_AT_ONCE):
            yield from browse.rows_of(self.pair, self.ids[start : start + _ROWS_READ_AT_ONCE])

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


def rows_of_stage(*, run: Run, stage: str, baseline: str | None = None, q: str = "") -> RowList:
    pair = pair_for(Pairs(StoredRecord()), run, baseline_for(run, baseline), stage)
    return RowList(pair, browse.furthest_off_first(pair, q))


def rows_of_group(group: RowGroup) -> RowList:
    record = StoredRecord()
    before = group.baseline_versions
    pair = Pairs(record).of(
        map(record.stage, group.versions), None if before is None else map(record.stage, before)
    )
    return RowList(pair, unpack_ids(bytes(group.ids)))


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
