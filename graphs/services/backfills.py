"""What people say and decide of backfills and migrations."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from graphs.analysis.backfills import Exceptions, filled
from graphs.analysis.names import Name
from graphs.analysis.record import Expired
from graphs.analysis.timeline import Status
from graphs.models import Backfill, Dataset, Document, Job, Read, Run, Version
from graphs.selectors.backfills import backfill_by_id
from graphs.selectors.profiles import profile_of
from graphs.selectors.versions import versions_taken
from graphs.services.catalog import Statement, catalog_note, documents_store
from graphs.services.derived import derived_refresh
from graphs.services.kinds import kinds_refresh
from graphs.services.lock import record_lock
from graphs.services.reports import exceptions_store
from graphs.signals import graph_changed
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, Conflict
from lineage_core.wording import some


@record_lock()
def backfill_record(
    *,
    name: str,
    target: Name,
    state: str,
    mode: str,
    actor: str,
    source: Name | None = None,
    watermark: str = "",
    started_at: datetime | None = None,
    finished_at: datetime | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    rows: int | None = None,
    **said: Any,
) -> Backfill:
    """One that no pipeline reported."""
    uid = Run.uid_for("manual", *target, name, "")
    job = Name(target.namespace, f"{target.name} by hand")
    if versions_taken(target, name, "").exists() or Run.objects.filter(uid=uid).exists():
        raise Conflict(f"{target.name} already has a version {name!r}. Give this one another name.")
    catalog_note([Statement(Job, job), *(Statement(Dataset, d) for d in (source, target) if d)])
    at = finished_at or timezone.now()
    run = Run.objects.create(
        uid=uid,
        origin=Run.Origin.MANUAL,
        kind=said["kind"],
        job_id=job.id,
        name=name,
        state=state,
        started_at=started_at,
        finished_at=at,
        at=at,
        interval_start=since,
        interval_end=until,
        ran_by=actor,
        rows_out=rows,
    )
    status = Status.PUBLISHED if state == Run.State.COMPLETE else Status.FAILED
    told = {"mode": mode, "mode_evidence": "whoever recorded it", "row_count": rows}
    Version.written_by(run, target.id, name=name, status=status, **told).save()
    if source:
        Read.objects.create(run=run, dataset_id=source.id, watermark=watermark)
    backfill = Backfill.objects.create(run=run, said=filled(said))
    _derive_from_mapping(backfill)
    derived_refresh([target.id])
    _audit(backfill, actor, "backfill.record", **backfill.said)
    return backfill


@record_lock()
def backfill_describe(*, run_id: str, actor: str, **said: Any) -> Backfill:
    """A blank withdraws what was said, and so leaves the field to the pipeline."""
    backfill = backfill_by_id(run_id)
    before, backfill.said = backfill.said, filled(backfill.said | said)
    changed = {name: said[name] for name in said if before.get(name) != backfill.said.get(name)}
    if not changed:
        return backfill
    if backfill.run.origin == Run.Origin.MANUAL and not backfill.said.get("kind"):
        raise BacktrailError("No pipeline reported this run, so its kind cannot be left blank.")
    backfill.save()
    written = kinds_refresh([backfill.run.uid])
    backfill.run.refresh_from_db(fields=["kind"])
    if filled(changed).keys() - {"kind"}:
        _refuse_if_ordinary(backfill)
    if backfill.run.origin == Run.Origin.MANUAL and "mapping" in changed:
        _derive_from_mapping(backfill)
        written.update(backfill.run.outputs.values_list("dataset", flat=True))
    derived_refresh(written)
    _audit(backfill, actor, "backfill.describe", **changed)
    return backfill


@record_lock()
def exceptions_replace(*, run_id: str, exceptions: Exceptions, actor: str) -> Backfill:
    backfill = backfill_by_id(run_id)
    _refuse_if_ordinary(backfill)
    run = backfill.run
    if at := run.history_expired_at if run.origin == Run.Origin.EVENTS else run.rows_expired_at:
        raise Expired(str(run), at, "exception rows would not be kept")
    before = backfill.exceptions_kept
    exceptions_store(backfill, exceptions)
    _audit(backfill, actor, "backfill.exceptions", before=before, rows=len(exceptions.rows))
    return backfill


@record_lock()
def cutover_decide(*, run_id: str, decision: str, reason: str, actor: str) -> Backfill:
    """It takes the place of any earlier decision, which stays in the audit log."""
    backfill = backfill_by_id(run_id)
    _refuse_if_ordinary(backfill)
    report, against = backfill.report, backfill.objections
    if decision == Backfill.Decision.GO and against and not reason:
        raise BacktrailError(f"Give a reason to go ahead although {some(against)}.")
    backfill.decision, backfill.reason, backfill.known_objections = decision, reason, against
    backfill.decided_by, backfill.decided_at = actor, timezone.now()
    backfill.save()
    graph_changed.send(Backfill, written=[])  # It may be an incident's repair.
    known = {"validation": report.validation or "unknown", "checksums": report.checksums}
    _audit(
        backfill, actor, "backfill.cutover", reason, decision=decision, objections=against, **known
    )
    return backfill


def _derive_from_mapping(backfill: Backfill) -> None:
    if read := backfill.run.reads.first():
        version = backfill.run.outputs.get()
        schema = [column["name"] for column in profile_of(version.dataset).schema or ()]
        made = Document.of(backfill.report.derivation(read.dataset.full_name, schema))
        documents_store([made])
        backfill.run.outputs.update(derivation=made)


def _refuse_if_ordinary(backfill: Backfill) -> None:
    if backfill.run.is_ordinary:
        raise Conflict(f"{backfill} is an ordinary run. Call it a backfill or a migration first.")


def _audit(backfill: Backfill, actor: str, action: str, reason: str = "", **details: Any) -> None:
    run = backfill.run
    audit(actor=actor, action=action, subject=run, reason=reason, run_id=run.uid, **details)
