"""Gives analysis its `Record`. Each question costs a fixed number of queries, whatever its size."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

import numpy as np
import polars as pl
from cachetools import LRUCache, cached

from graphs import models
from graphs.analysis.claims import Claims
from graphs.analysis.ids import Ids, among, as_ids, union
from graphs.analysis.record import (
    BlockRef,
    Control,
    Edge,
    Expectations,
    Layout,
    Profiles,
    Stage,
    Table,
    require_rows,
)
from graphs.rows import codec
from graphs.rows.gone import gone
from graphs.rows.link_blocks import unpack_links
from graphs.rows.patches import Stored
from graphs.rows.profiles import StoredProfiles
from graphs.rows.row_blocks import unpack_rows
from lineage_core import limits

_CELLS_KEPT = 4_000_000
_OF_A_STAGE = ("owner", "job", "parent__job")
_CHILD, _PARENT = 0, 1
_BOUNDS = ("first_child", "first_parent", "last_child", "last_parent")
_ALIKE_BLOCKS = 4  # Where a stage keeps its input's order, one block stands for most of its links.


class _LinkIndex(NamedTuple):
    digests: list[UUID]
    firsts: Ids
    """For each block, of its children and of its parents."""
    lasts: Ids


class StoredRecord:
    """Remembers what it has read, so make one for each request or task."""

    def __init__(self) -> None:
        self._stages: dict[int, Stage] = {}
        self._runs: dict[str, list[Stage]] = {}
        self._tables: dict[int, Table] = {}
        self._link_indexes: dict[int, _LinkIndex] = {}
        self._lately_read = LRUCache[object, pl.DataFrame](_CELLS_KEPT, _size)

    @property
    def loaded(self) -> Iterable[Stage]:
        """Every stage of every run that has been asked about."""
        return self._stages.values()

    def stage(self, stage_id: int) -> Stage:
        if stage_id not in self._stages:
            self.stages_of(models.Run.objects.get(children__outputs=stage_id).uid)
        return self._stages[stage_id]

    def stages_of(self, run_id: str) -> Sequence[Stage]:
        if run_id not in self._runs:
            self._runs[run_id] = _load_stages(run_id)
            self._stages |= {stage.id: stage for stage in self._runs[run_id]}
        return self._runs[run_id]

    def readers(self, stage: Stage) -> Sequence[Stage]:
        edges = models.Edge.objects.of_rows().filter(source=stage.id).order_by("pk")
        targets = edges.values_list("target", flat=True)[: limits.STAGES_PER_JOURNEY]
        return [self.stage(target) for target in targets]

    def table(self, stage: Stage) -> Table:
        @cached(self._lately_read, key=lambda blocks: (stage.id, *blocks))
        def read(blocks: Sequence[BlockRef]) -> pl.DataFrame:
            data = _read_blocks([block.digest for block in blocks], stage.id)
            return unpack_rows(blocks, data, stage.columns, stage.layout.key)

        require_rows(stage)
        if stage.id not in self._tables:
            index = models.RowBlock.objects.filter(rows__version=stage.id).order_by(
                "first_position"
            )
            fields = index.values_list("block", "first_key", "first_position", "key_count")
            blocks = [BlockRef(digest, bytes(key).decode(), *at) for digest, key, *at in fields]
            if stage.row_count and not blocks:
                raise gone(pk=stage.id)
            self._tables[stage.id] = Table(tuple(blocks), read)
        return self._tables[stage.id]

    def links_from(self, edge: Edge, children: Ids) -> tuple[Ids, Ids]:
        return self._links(edge, _CHILD, children)

    def feeding(self, edge: Edge, parents: Ids) -> Ids:
        return union(self._links(edge, _PARENT, parents)[_PARENT])

    def fed_by(self, edge: Edge, parents: Ids) -> Ids:
        return union(self._links(edge, _PARENT, parents)[_CHILD])

    def diff(
        self, now: Sequence[Stage], baseline: Sequence[Stage], compute: Callable[[], pl.DataFrame]
    ) -> pl.DataFrame:
        require_rows(*now, *baseline)
        ids = json.dumps([[stage.id for stage in side] for side in (now, baseline)])
        versions = hashlib.sha256(ids.encode()).hexdigest()
        if stored := models.StoredDiff.objects.filter(versions=versions).first():
            return codec.unpack_frame(bytes(stored.data))
        frame = compute()
        of = [stage.id for stage in (*now, *baseline)]
        fresh = models.StoredDiff(versions=versions, version_ids=of, data=codec.pack_frame(frame))
        models.StoredDiff.objects.bulk_create([fresh], ignore_conflicts=True)
        return frame

    def profiles(
        self, runs: Sequence[str], kind: str, compute: Callable[[str], Mapping[str, pl.DataFrame]]
    ) -> Profiles:
        return StoredProfiles(runs, kind, compute)

    def _links(self, edge: Edge, end: int, positions: Ids) -> tuple[Ids, Ids]:
        """Those that have one of these positions at that end."""
        children, parents = [as_ids()], [as_ids()]
        if not edge.link_count or not len(positions):
            return children[0], parents[0]
        digests, firsts, lasts = self._link_index(edge)
        starts = positions.searchsorted(firsts[:, end])
        stops = positions.searchsorted(lasts[:, end], side="right")
        near = np.flatnonzero(starts < stops)
        unpack = lru_cache(_ALIKE_BLOCKS)(unpack_links)
        read = _read_blocks([digests[at] for at in near], edge.target)
        for at, stored in zip(near, read, strict=True):
            links = unpack(stored.data)
            wanted = among(links[end], positions[starts[at] : stops[at]] - firsts[at, end])
            children.append(links[_CHILD][wanted] + firsts[at, _CHILD])
            parents.append(links[_PARENT][wanted] + firsts[at, _PARENT])
        return np.concatenate(children), np.concatenate(parents)

    def _link_index(self, edge: Edge) -> _LinkIndex:
        if edge.id not in self._link_indexes:
            blocks = models.LinkBlock.objects.filter(edge=edge.id).order_by("pk")
            if not (found := blocks.values_list("block", *_BOUNDS)):
                raise gone(pk=edge.target)
            bounds = np.array([block[1:] for block in found])
            digests = [block[0] for block in found]
            self._link_indexes[edge.id] = _LinkIndex(digests, bounds[:, :2], bounds[:, 2:])
        return self._link_indexes[edge.id]


def _size(rows: pl.DataFrame) -> int:
    return (rows.height + 1) * rows.width


def _read_blocks(digests: Sequence[UUID], version: int) -> list[Stored]:
    """A patch comes with its base in one statement, since clean-up may give it another."""
    blocks = models.Block.objects.filter(pk__in=set(digests))
    stored = {
        pk: Stored(bytes(data), None if base is None else bytes(base))
        for pk, data, base in blocks.values_list("pk", "data", "base__data")
    }
    if len(stored) < len(set(digests)):
        raise gone(pk=version)
    return [stored[digest] for digest in digests]


def _load_stages(run_id: str) -> list[Stage]:
    edges = defaultdict(list)
    stored = models.Edge.objects.of_rows().filter(run__parent__uid=run_id).order_by("pk")
    for edge in stored:
        told = edge.link_count, edge.is_superset, edge.reason
        edges[edge.target_id].append(Edge(edge.pk, edge.source_id, edge.target_id, *told))
    row_sets = (
        models.RowSet.objects.filter(version__run__parent__uid=run_id)
        .select_related("version__dataset", *(f"version__run__{each}" for each in _OF_A_STAGE))
        .order_by("pk")
    )
    without_rows = defaultdict(list)
    reads = models.Read.objects.filter(run__parent__uid=run_id, without_rows=True)
    for run, dataset in (
        reads.values_list("run", "dataset__name").distinct().order_by("dataset__name")
    ):
        without_rows[run].append(dataset)
    claims = models.Claim.gathered()
    return [
        _stage(rows, edges[rows.version_id], without_rows[rows.version.run_id], claims)
        for rows in row_sets
    ]


def _stage(
    rows: models.RowSet, edges: list[Edge], without_rows: list[str], claims: Claims
) -> Stage:
    version, run = rows.version, rows.version.run
    assert run.parent is not None
    owner = claims.owner(
        jobs=[run.job.full_name],
        stated_on_job=run.owner.name if run.owner else "",
        datasets=[version.dataset.full_name],
        stated_on_dataset=version.dataset.stated_owner,
    )
    return Stage(
        id=version.pk,
        rank=rows.pk,
        uid=str(version.uid),
        name=run.name,
        pipeline=run.parent.job.name,
        pipeline_namespace=run.parent.job.namespace,
        run=run.parent.name,
        run_id=run.parent.uid,
        at=run.parent.at,
        namespace=version.dataset.namespace,
        dataset=version.dataset.name,
        version=version.name,
        fingerprint=version.fingerprint,
        owner=owner.team if owner else None,
        code_version=run.code_version,
        type=version.type,
        served=version.served,
        layout=Layout(
            key=tuple(rows.key),
            value=rows.value or None,
            tolerance=rows.tolerance,
            period=rows.period or None,
            ignore=tuple(rows.ignore),
        ),
        columns=tuple(rows.columns),
        row_count=rows.row_count,
        typical_value=rows.typical_value,
        periods=None if rows.periods is None else tuple(rows.periods),
        edges=tuple(edges),
        partition=version.partitions[0]["partition"] if version.partitions else "",
        interval=run.interval,
        part_of=rows.part_of,
        expects=Expectations(rows.roster, tuple(Control(**each) for each in rows.controls)),
        inputs_without_rows=tuple(without_rows),
        expired_at=run.rows_expired_at,
    )
