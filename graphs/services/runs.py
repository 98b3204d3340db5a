from dataclasses import asdict
from typing import TypeVar

from django.db import IntegrityError, transaction

from graphs.models import Dataset, Edge, Job, LinkBlock, RowBlock, RowSet, Run, Team, Version
from graphs.rows.store import write_blocks
from graphs.selectors.versions import version_named
from graphs.services.drafts import RunDraft, StageDraft
from graphs.signals import run_recorded
from lineage_core.audit import audit
from lineage_core.errors import Conflict
from lineage_core.progress import Progress, unwatched

N = TypeVar("N", Job, Dataset)


def run_record(*, draft: RunDraft, actor: str, progress: Progress = unwatched) -> tuple[Run, bool]:
    """Record a run whole or not at all. Returns it, and whether it is new."""
    if known := _already_recorded(draft):
        return known, False
    for fraction in write_blocks(draft.payloads):
        progress("Storing rows and links", fraction)
    try:
        return _publish(draft, actor), True
    except IntegrityError:  # Another import got there first.
        if known := _already_recorded(draft):
            return known, False
        raise


@transaction.atomic
def run_mark_healthy(*, run: Run, healthy: bool, actor: str) -> None:
    run.healthy = healthy
    if Run.objects.filter(pk=run.pk).exclude(healthy=healthy).update(healthy=healthy):
        action = "run.mark_healthy" if healthy else "run.withdraw_healthy"
        audit(actor=actor, action=action, subject=run, run_id=run.uid)


def _already_recorded(draft: RunDraft) -> Run | None:
    """The same run, if it is there. Refuses a draft that would overwrite anything."""
    facts = draft.facts
    uid = Run.uid_for(facts.namespace, facts.pipeline, facts.run)
    if run := Run.objects.filter(uid=uid).first():
        if run.digest == draft.digest:
            return run
        raise Conflict(
            f"{run} is already recorded with other content, and the record is append-only. "
            "Give this run a name of its own."
        )
    for stage in (stage.facts for stage in draft.stages if not stage.facts.is_copy):
        taken = Version.objects.exclude(run__parent__uid=uid).filter(
            dataset__namespace=stage.writes.namespace,
            dataset__name=stage.writes.dataset,
            name=stage.writes.version,
            is_copy=False,
        )
        if version := taken.first():
            raise Conflict(
                f"Stage {stage.name!r} writes {version}, which {version.run.parent} has written. "
                'A version is never overwritten: give the stage a "version" of its own.'
            )
    return None


@transaction.atomic
def _publish(draft: RunDraft, actor: str) -> Run:
    facts = draft.facts
    run = Run.objects.create(
        uid=Run.uid_for(facts.namespace, facts.pipeline, facts.run),
        job=_named(Job, facts.namespace, facts.pipeline),
        name=facts.run,
        code_version=facts.code_version,
        started_at=facts.started_at,
        finished_at=facts.finished_at,
        interval_start=facts.interval_start,
        interval_end=facts.interval_end,
        row_count=sum(stage.row_count for stage in draft.stages),
        link_count=sum(stage.link_count for stage in draft.stages),
        digest=draft.digest,
        warnings=draft.warnings,
        healthy=draft.healthy,
    )
    written: dict[str, Version] = {}
    for stage in draft.stages:
        version = written[stage.facts.name] = _record_version(_record_stage_run(run, stage), stage)
        _record_rows(version, stage)
        _record_edges(version, stage, written)
    audit(actor=actor, action="run.record", subject=run, run_id=run.uid, healthy=run.healthy)
    run_recorded.send(Run, run=run)
    return run


def _record_stage_run(parent: Run, stage: StageDraft) -> Run:
    pipeline, facts = parent.job, stage.facts
    return Run.objects.create(
        uid=Run.uid_for(pipeline.namespace, pipeline.name, parent.name, facts.name),
        job=_named(Job, pipeline.namespace, f"{pipeline.name}.{facts.name}"),
        parent=parent,
        name=facts.name,
        owner=Team.objects.get_or_create(name=facts.owner)[0] if facts.owner else None,
        code_version=facts.code_version,
        openlineage_id=facts.openlineage_id,
        started_at=parent.started_at,
        finished_at=parent.finished_at,
        interval_start=parent.interval_start,
        interval_end=parent.interval_end,
        row_count=stage.row_count,
        link_count=stage.link_count,
    )


def _record_version(run: Run, stage: StageDraft) -> Version:
    facts = stage.facts
    return Version.objects.create(
        run=run,
        dataset=_named(Dataset, facts.writes.namespace, facts.writes.dataset),
        name=facts.writes.version,
        fingerprint=stage.fingerprint,
        mode=facts.mode,
        partition=facts.partition,
        is_copy=facts.is_copy,
        type=facts.type,
        criticality=facts.criticality,
        served=facts.served,
    )


def _record_rows(version: Version, stage: StageDraft) -> None:
    layout = stage.facts.layout
    rows = RowSet.objects.create(
        version=version,
        columns=stage.columns,
        key=layout.key,
        ignore=layout.ignore,
        value=layout.value or "",
        period=layout.period or "",
        tolerance=layout.tolerance,
        row_count=stage.row_count,
        typical_value=stage.typical_value,
    )
    RowBlock.objects.bulk_create(
        RowBlock(
            rows=rows,
            block_id=block.digest,
            first_key=block.first_key.encode(),
            first_position=block.first_position,
            key_count=block.key_count,
        )
        for block in stage.blocks
    )


def _record_edges(version: Version, stage: StageDraft, written: dict[str, Version]) -> None:
    for via in stage.inputs:
        edge = Edge.objects.create(
            run=version.run,
            source=(
                written[via.source]
                if isinstance(via.source, str)
                else version_named(**asdict(via.source))
            ),
            target=version,
            watermark=via.watermark,
            link_count=via.link_count,
        )
        LinkBlock.objects.bulk_create(
            LinkBlock(
                edge=edge,
                block_id=block.digest,
                first_child=block.first_child,
                last_child=block.last_child,
                first_parent=block.first_parent,
                last_parent=block.last_parent,
            )
            for block in via.blocks
        )


def _named(model: type[N], namespace: str, name: str) -> N:
    return model.objects.get_or_create(namespace=namespace, name=name)[0]
