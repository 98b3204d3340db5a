from django.db import IntegrityError

from graphs.models import Run
from graphs.selectors.expiry import refuse_if_expired
from graphs.selectors.versions import versions_taken
from graphs.services.blocks import bases_for, blocks_store
from graphs.services.drafts import RunDraft
from graphs.services.lock import record_lock
from graphs.services.publish import run_publish
from graphs.signals import health_withdrawn
from lineage_core.audit import audit
from lineage_core.errors import Conflict
from lineage_core.progress import Progress, unwatched


def run_record(*, draft: RunDraft, actor: str, progress: Progress = unwatched) -> tuple[Run, bool]:
    """Record a run whole or not at all. Returns it, and whether it is new."""
    if known := _already_recorded(draft):
        return known, False
    bases = {digest: base for stage in draft.stages for digest, base in bases_for(stage).items()}
    for fraction in blocks_store(draft.payloads, bases):
        progress("Storing rows and links", fraction)
    try:
        return run_publish(draft, actor), True
    except IntegrityError:  # Another import got there first.
        if known := _already_recorded(draft):
            return known, False
        raise


@record_lock()
def run_mark_healthy(*, run: Run, healthy: bool, actor: str) -> None:
    if healthy:
        refuse_if_expired(run, "so it cannot serve as a baseline")
    run.healthy = healthy
    if Run.objects.filter(pk=run.pk).exclude(healthy=healthy).update(healthy=healthy):
        action = "run.mark_healthy" if healthy else "run.withdraw_healthy"
        audit(actor=actor, action=action, subject=run, run_id=run.uid)
        if not (healthy or run.rows_expired_at):
            health_withdrawn.send(Run, run=run)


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
        writes = stage.writes
        taken = versions_taken(writes.name, writes.version, stage.openlineage_id)
        taken = taken.filter(from_events=False).exclude(run__parent__uid=uid)
        if version := taken.first():
            writer = version.run.parent or version.run
            raise Conflict(
                f"Stage {stage.name!r} writes {version}, which {writer} has written. "
                'A version is never overwritten: give the stage a "version" of its own.'
            )
    return None
