"""Which served values an incident's bad rows went into, where row links can tell."""

import hashlib
from collections import defaultdict
from functools import cached_property
from uuid import UUID

import numpy as np

from graphs.analysis.forward import Touch, follow
from graphs.analysis.ids import Ids, union
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.versions import Evidence
from graphs.models import RowSet, Run
from graphs.rows.codec import unpack_ids
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import baseline_for, pair_for
from lineage_core.batches import among
from triage.models import Trace
from triage.selectors.radius import Radius
from triage.selectors.rows import served_stages


class ServedValues:
    def __init__(self, radius: Radius) -> None:
        self._radius, self._record = radius, StoredRecord()
        rows = RowSet.objects.values_list(
            "pk", "version", "version__whole__uid", "version__run__parent__uid"
        )
        found = rows.filter(version__whole__uid__in=among(radius.nodes))
        self._stages = [row[1:] for row in sorted(found)]
        """Upstream first, each with its version's id and its pipeline run's."""
        self._stage_of: dict[UUID, int] = {whole: stage for stage, whole, _ in self._stages}

    @property
    def basis(self) -> str:
        """Changes whenever the answer may."""
        inputs = sorted((stage, sorted(sources)) for stage, sources in self._inputs.items())
        twins = sorted((uid, twin and twin.uid) for uid, twin in self.twins.items())
        bad = sorted((stage, [t and t.pk for t in traces]) for stage, traces in self._bad.items())
        told = self._stages, bad, inputs, twins
        return hashlib.sha256(repr(told).encode()).hexdigest()

    def touches(self) -> list[Touch]:
        pairs, runs, found = Pairs(self._record), self._runs, list[Pair]()
        for stage, _, uid in self._stages:
            name = next(each.name for each in self._record.stages_of(uid) if each.id == stage)
            found.append(pair_for(pairs, runs[uid], self.twins[uid], name))
        served = {stage.id for uid in runs for stage in served_stages(self._record, uid)}
        bad = {
            p.stage.id: _bad_rows(p, self._bad[p.stage.id])
            for p in found
            if p.stage.id in self._bad and not p.stage.expired_at
        }
        return [t for t in follow(found, bad, self._inputs) if t.pair.stage.id in served]

    @cached_property
    def _bad(self) -> dict[int, list[Trace | None]]:
        """By stage, the trace behind each report that it is bad, if there is one."""
        bad = defaultdict(list)
        for start in self._radius.starts:
            if stage := self._stage_of.get(start.node.id):
                bad[stage].append(start.cause.narrowed_by if start.certain else None)
        return dict(bad)

    @cached_property
    def _runs(self) -> dict[str, Run]:
        return Run.objects.of_pipelines().in_bulk(
            {uid for *_, uid in self._stages}, field_name="uid"
        )

    @cached_property
    def twins(self) -> dict[str, Run | None]:
        """By pipeline run. A baseline that is itself suspect, or has expired, clears nothing."""
        causes = [cause for cause in self._radius.causes if cause.narrowed_by]
        traced = {cause.trace.run.uid: cause.trace.baseline for cause in causes if cause.trace}
        traced |= {str(c.version.run.parent_id): c.baseline for c in causes if c.version}
        twins: dict[str, Run | None] = {}
        for uid in dict.fromkeys(uid for *_, uid in self._stages):
            twin = traced[uid] if uid in traced else self._twin(self._runs[uid], twins)
            expired = self._runs[uid].rows_expired_at or (twin and twin.rows_expired_at)
            twins[uid] = None if expired or (twin and twin.uid in self._runs) else twin
        return twins

    @cached_property
    def _inputs(self) -> dict[int, set[int]]:
        inputs = defaultdict(set)
        for link in self._radius.links:
            stage = self._stage_of.get(link.far.id)
            if stage and not (link.evidence == Evidence.COPY and stage in self._bad):
                has_rows = link.evidence == Evidence.RUN_FOLDER and link.near.id in self._stage_of
                inputs[stage].add(self._stage_of[link.near.id] if has_rows else -1)
        return inputs

    def _twin(self, run: Run, twins: dict[str, Run | None]) -> Run | None:
        """The run of its pipeline that read what the baselines upstream wrote, else the default."""
        upstream = [twin.uid for twin in twins.values() if twin]
        readers = (
            Run.objects.of_pipelines()
            .ordinary()
            .filter(job=run.job_id, children__edges__source__run__parent__uid__in=upstream)
        )
        clean = readers.exclude(uid__in={*self._runs, *upstream}).filter(rows_expired_at=None)
        return clean.newest_first().first() or baseline_for(run)


def _bad_rows(pair: Pair, traces: list[Trace | None]) -> Ids:
    """A trace shows one value's share of a fault, so every row that differs from the twin counts.

    With no twin, it is the rows that the value was built from.
    """
    every, found = np.arange(pair.id_count), []
    for trace in traces:
        if trace is None:
            return every
        drawn = [group["id"] for stage in trace.result["stages"] for group in stage["groups"]]
        ancestors = trace.groups.filter(
            pk__in=drawn, versions=[pair.stage.id], baseline_versions__isnull=True
        )
        found.append(
            pair.diff.ids
            if pair.compared
            else union(*(unpack_ids(bytes(g.ids)) for g in ancestors))
        )
    rows = union(*found)
    return rows if pair.compared or all(map(len, found)) else every
