"""Gives analysis its `Record`. Each question costs a fixed number of queries, whatever its size."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl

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
from graphs.rows.profiles import StoredProfiles
from lineage_core import limits

_WRITE_BYTES = 8 * 1024**2  # Keeps each transaction short: SQLite has one writer.
_WRITE_BLOCKS = 400
_OF_A_STAGE = ("owner", "job", "parent__job")


class StoredRecord:
    """Remembers what it has read, so make one for each request or task."""

    def __init__(self) -> None:
        self._stages: dict[int, Stage] = {}
        self._runs: dict[str, list[Stage]] = {}
        self._tables: dict[int, Table] = {}
        self._link_blocks: dict[int, list[models.LinkBlock]] = {}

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
        def read(blocks: Sequence[BlockRef]) -> pl.DataFrame:
            data = _read_blocks([block.digest for block in blocks], stage.id)
            return codec.unpack_rows(blocks, data, stage.columns, stage.layout.key)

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
        found = [(as_ids(), as_ids())]
        for child, parent in self._links_near(edge, "child", children):
            wanted = among(child, children)
            found.append((child[wanted], parent[wanted]))
        return np.concatenate([c for c, _ in found]), np.concatenate([p for _, p in found])

    def feeding(self, edge: Edge, parents: Ids) -> Ids:
        return union(*(p[among(p, parents)] for _, p in self._links_near(edge, "parent", parents)))

    def fed_by(self, edge: Edge, parents: Ids) -> Ids:
        return union(*(c[among(p, parents)] for c, p in self._links_near(edge, "parent", parents)))

    def diff(
        self, now: Sequence[Stage], baseline: Sequence[Stage], compute: Callable[[], pl.DataFrame]
    ) -> pl.DataFrame:
        require_rows(*now, *baseline)
        ids = json.dumps([[stage.id for stage in side] for side in (now, baseline)])
        versions = hashlib.sha256(ids.encode()).hexdigest()
        if stored := models.StoredDiff.objects.filter(versions=versions).first():
            return pl.read_parquet(bytes(stored.data))
        frame = compute()
        of = [stage.id for stage in (*now, *baseline)]
        fresh = models.StoredDiff(versions=versions, version_ids=of, data=codec.to_parquet(frame))
        models.StoredDiff.objects.bulk_create([fresh], ignore_conflicts=True)
        return frame

    def profiles(
        self, runs: Sequence[str], kind: str, compute: Callable[[str], Mapping[str, pl.DataFrame]]
    ) -> Profiles:
        return StoredProfiles(runs, kind, compute)

    def _links_near(
        self, edge: Edge, end: Literal["child", "parent"], positions: Ids
    ) -> Iterator[tuple[Ids, Ids]]:
        """The links of each block whose range, at that end, takes in one of these positions."""
        if not edge.link_count or not len(positions):
            return
        if edge.id not in self._link_blocks:
            self._link_blocks[edge.id] = list(models.LinkBlock.objects.filter(edge=edge.id))
        if not self._link_blocks[edge.id]:
            raise gone(pk=edge.target)
        blocks = [
            block
            for block in self._link_blocks[edge.id]
            if positions.searchsorted(getattr(block, f"first_{end}"))
            < positions.searchsorted(getattr(block, f"last_{end}"), side="right")
        ]
        read = _read_blocks([block.block_id for block in blocks], edge.target)
        for block, data in zip(blocks, read, strict=True):
            yield codec.unpack_links(data, block.first_child, block.first_parent)


def write_blocks(payloads: Iterable[codec.Payload]) -> Iterator[float]:
    """Store those that are new, yielding the fraction done. They show once a run points at them."""
    # In one order everywhere, so that two imports never wait for each other's rows.
    blocks = sorted({payload.digest: payload.data for payload in payloads}.items())
    batch: dict[str, bytes] = {}
    size = 0
    for done, (digest, data) in enumerate(blocks, 1):
        batch[digest], size = data, size + len(data)
        if size >= _WRITE_BYTES or len(batch) >= _WRITE_BLOCKS or done == len(blocks):
            known = set(models.Block.objects.filter(pk__in=batch).values_list("pk", flat=True))
            new = [models.Block(digest=d, data=batch[d]) for d in batch if d not in known]
            models.Block.objects.bulk_create(new, ignore_conflicts=True)
            batch, size = {}, 0
            yield done / len(blocks)


def _read_blocks(digests: Sequence[str], version: int) -> list[bytes]:
    stored = dict(models.Block.objects.filter(pk__in=set(digests)).values_list("digest", "data"))
    if len(stored) < len(set(digests)):
        raise gone(pk=version)
    return [bytes(stored[digest]) for digest in digests]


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
        edges=tuple(edges),
        partition=version.partitions[0]["partition"] if version.partitions else "",
        interval=run.interval,
        part_of=rows.part_of,
        expects=Expectations(rows.roster, tuple(Control(**each) for each in rows.controls)),
        inputs_without_rows=tuple(without_rows),
        expired_at=run.rows_expired_at,
    )
