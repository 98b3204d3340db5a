"""The one transaction that makes a run folder's run visible, once its blocks are stored."""

from collections.abc import Iterator
from dataclasses import asdict

from django.db.models import Exists, OuterRef, Q

from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name
from graphs.analysis.versions import Evidence
from graphs.models import (
    Dataset,
    Document,
    Edge,
    Job,
    LinkBlock,
    Read,
    RowBlock,
    RowSet,
    Run,
    Team,
    Version,
)
from graphs.selectors.versions import UnknownVersion, version_with_rows
from graphs.services.blocks import blocks_store
from graphs.services.catalog import PART, Statement, catalog_note, documents_store
from graphs.services.derived import derived_refresh
from graphs.services.drafts import InputDraft, RunDraft, RunFacts, StageDraft, VersionName
from graphs.services.edges import refuse_if_built_on_itself
from graphs.services.lock import record_lock
from graphs.services.reports import folder_report_store
from graphs.signals import run_recorded
from lineage_core.audit import audit


@record_lock()
def run_publish(draft: RunDraft, actor: str) -> Run:
    facts = draft.facts
    list(blocks_store(draft.payloads))  # Any that a clean-up has taken since they were stored.
    catalog_note(_statements(draft))
    run = _record_run(
        facts,
        Name(facts.namespace, facts.pipeline),
        code_version=facts.code_version,
        row_count=sum(stage.row_count for stage in draft.stages),
        link_count=sum(stage.link_count for stage in draft.stages),
        digest=draft.digest,
        warnings=draft.warnings,
        healthy=draft.healthy,
    )
    written: dict[str, Version] = {}
    parts = {stage.facts.name for stage in draft.stages if stage.facts.part_of}
    for stage in draft.stages:
        sources = [_source(via, written) for via in stage.inputs]
        stage_run = _record_stage_run(run, facts, stage, sources)
        version = written[stage.facts.name] = _record_version(stage_run, stage)
        _record_rows(version, stage)
        _record_inputs(version, stage, sources, parts)
    for stage in (stage for stage in draft.stages if stage.facts.part_of):
        _go_around(stage, written, parts)
    folder_report_store(run, facts.report, facts.exceptions)
    derived_refresh({version.dataset_id for version in written.values()})
    _refuse_cycles(run)
    audit(actor=actor, action="run.record", subject=run, run_id=run.uid, healthy=run.healthy)
    run_recorded.send(Run, run=run)
    return run


def _statements(draft: RunDraft) -> Iterator[Statement]:
    facts = draft.facts
    stamp = f"{facts.finished_at.isoformat(timespec='microseconds')} {draft.digest[:16]}"
    yield Statement(Job, Name(facts.namespace, facts.pipeline), stamp, {"kind": "pipeline"})
    for stage in draft.stages:
        told = stage.facts
        owner = {"stage owner": told.owner or None}
        kind = PART if told.part_of else "stage"
        yield Statement(Job, _job_of(facts, stage), stamp, {"kind": kind, **owner})
        described = {
            "stage type": told.type,
            "stage criticality": told.criticality,
            "served": told.served,
            "stage schema": _schema(stage),
            PART: bool(told.part_of),
        }
        about = {"copied": True} if told.is_copy else described | owner
        yield Statement(Dataset, told.writes.name, stamp, about)
        for via in stage.inputs:
            if isinstance(via.source, VersionName):
                yield Statement(Dataset, via.source.name)


def _job_of(facts: RunFacts, stage: StageDraft) -> Name:
    return Name(facts.namespace, f"{facts.pipeline}.{stage.facts.name}")


def _schema(stage: StageDraft) -> Document | None:
    return Document.of([{"name": name, "type": "", "description": ""} for name in stage.columns])


def _record_run(facts: RunFacts, job: Name, stage: str = "", **fields: object) -> Run:
    return Run.objects.create(
        uid=Run.uid_for(facts.namespace, facts.pipeline, facts.run, *filter(None, [stage])),
        origin=Run.Origin.FOLDER,
        job_id=job.id,
        name=stage or facts.run,
        started_at=facts.started_at,
        finished_at=facts.finished_at,
        at=facts.finished_at,
        interval_start=facts.interval_start,
        interval_end=facts.interval_end,
        parameters=facts.parameters,
        ran_by=facts.ran_by,
        log_url=facts.log_url,
        **fields,
    )


def _record_stage_run(
    parent: Run, facts: RunFacts, stage: StageDraft, sources: list[Version | None]
) -> Run:
    told = stage.facts
    read = [source.row_count or 0 for source in sources if source]
    documents_store([sql := Document.of(told.sql)])
    return _record_run(
        facts,
        _job_of(facts, stage),
        told.name,
        parent=parent,
        owner=Team.objects.get(name=told.owner) if told.owner else None,
        code_version=told.code_version,
        sql=sql,
        openlineage_id=told.openlineage_id,
        rows_in=sum(read) if sources and all(sources) else None,
        rows_out=stage.row_count,
        rows_failed=told.rows_failed,
        row_count=stage.row_count,
        link_count=stage.link_count,
    )


def _record_version(run: Run, stage: StageDraft) -> Version:
    facts, schema = stage.facts, _schema(stage)
    derivation = Document.of(Derivation.of(facts.column_edges, facts.derived, stage.columns))
    documents_store([schema, derivation])
    version = Version.written_by(
        run,
        facts.writes.name.id,
        name=facts.writes.version,
        fingerprint=stage.fingerprint,
        row_count=stage.row_count,
        schema=schema,
        derivation=derivation,
        mode=facts.mode,
        mode_evidence="the run folder",
        partitions=[{"partition": facts.partition}] if facts.partition else [],
        is_copy=facts.is_copy,
        contract_version=facts.contract_version,
        corrects=facts.corrects,
        type=facts.type,
        criticality=facts.criticality,
        served=facts.served,
    )
    version.save()
    return version


def _record_rows(version: Version, stage: StageDraft) -> None:
    layout = stage.facts.layout
    rows = RowSet.objects.create(
        version=version,
        columns=stage.columns,
        key=layout.key,
        ignore=layout.ignore,
        value=layout.value or "",
        period=layout.period or "",
        periods=stage.periods,
        tolerance=layout.tolerance,
        part_of=stage.facts.part_of,
        roster=stage.facts.expects.roster,
        controls=[asdict(control) for control in stage.facts.expects.controls],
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


def _source(via: InputDraft, written: dict[str, Version]) -> Version | None:
    """None for a version that has no rows here: one from events, or one not yet heard of."""
    if isinstance(via.source, str):
        return written[via.source]
    try:
        return version_with_rows(**asdict(via.source))
    except UnknownVersion:
        if via.link_count is not None:
            raise
        return None


def _record_inputs(
    version: Version, stage: StageDraft, sources: list[Version | None], parts: set[str]
) -> None:
    def read(of: VersionName, evidence: Evidence, **fields: object) -> None:
        feeds = {str(version.dataset_id): evidence}
        Read.objects.create(run=version.run, dataset_id=of.name.id, feeds=feeds, **fields)

    if version.is_copy:
        named = version.name if stage.facts.names_its_version else ""
        read(stage.facts.writes, Evidence.COPY, version=named)
    for via, source in zip(stage.inputs, sources, strict=True):
        if source:
            is_inner = stage.facts.name in parts or via.source in parts
            _record_edge(source, version, via, Edge.Joins.ROWS if is_inner else Edge.Joins.BOTH)
        # Links say exactly what was read. Without them, it is the dataset as of that version.
        exact = via.link_count is not None or (source and source.is_copy)
        if isinstance(via.source, VersionName) and not exact:
            told = {"version": via.source.version, "watermark": via.watermark}
            read(via.source, Evidence.RUN_FOLDER, **told, without_rows=source is None)


def _go_around(part: StageDraft, written: dict[str, Version], parts: set[str]) -> None:
    """What intermediate rows were built from, their stage was."""
    whole = written[part.facts.part_of]
    for via in (via for via in part.inputs if via.source not in parts):
        if source := _source(via, written):
            around = {"run": whole.run, "joins": Edge.Joins.VERSIONS}
            Edge.objects.get_or_create(source=source, target=whole, defaults=around)
    feeds = {str(whole.dataset_id): Evidence.RUN_FOLDER}
    Read.objects.filter(run=written[part.facts.name].run).update(run=whole.run, feeds=feeds)


def _record_edge(source: Version, target: Version, via: InputDraft, joins: str) -> None:
    edge = Edge.objects.create(
        run=target.run,
        source=source,
        target=target,
        watermark=via.watermark,
        link_count=via.link_count,
        link_digest=via.link_digest,
        is_superset=via.is_superset,
        reason=via.reason,
        joins=joins,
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


def _refuse_cycles(run: Run) -> None:
    """A new version can only close one if something recorded earlier is already built on it."""
    named_earlier = Read.objects.filter(
        dataset__group=OuterRef("dataset__group"), version=OuterRef("name")
    )
    written = Version.objects.filter(run__parent=run, is_copy=False)
    for version in written.filter(Q(whole__from_events=True) | Exists(named_earlier)):
        refuse_if_built_on_itself(version)
