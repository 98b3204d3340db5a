from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from graphs.models import Job
from graphs.services.lock import record_lock
from lineage_core import bulk
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import Conflict, NotFound
from lineage_core.wording import some
from triage import commands
from triage.models import CommandTemplate, Incident, Step
from triage.services.following import marks_outdate
from triage.services.log import SYSTEM, log, names, require_open

_FIELDS = [field for field in Step._meta.concrete_fields if not field.primary_key]


def steps_set(*, incident: Incident, plan: Sequence[Step], as_of: datetime) -> None:
    """Call this under the record's lock. A person's tick holds until the step breaks again."""
    known, planned = incident.steps.in_bulk(), {str(step.pk): step for step in plan}
    for step in plan:
        old = known.get(step.pk)
        if not (old and old.ticked_at and old.broken_id == step.broken_id):
            continue
        if all(_was_right(planned[id_], old.ticked_at, id_ in old.after) for id_ in step.after):
            step.ticked_at, step.ticked_by, step.reason = old.ticked_at, old.ticked_by, old.reason
            step.done |= bool(step.broken_id) or old.ticked_at > as_of
        else:  # The walk trusted the tick, and must be made again without it.
            step.done = False
            marks_outdate(incident)
    for batch in batches(known.keys() - {step.pk for step in plan}):
        Step.objects.filter(pk__in=batch).delete()
    changed = (step for step in plan if step.pk not in known or _differ(step, known[step.pk]))
    bulk.upsert(changed, fields=[field.name for field in _FIELDS])
    for done, action in ((True, "step.done"), (False, "step.undone")):
        moved = [s.pk for s in plan if s.done == done != (s.pk in known and known[s.pk].done)]
        if steps := Step.objects.select_related("job", "dataset", "broken").in_bulk(moved):
            log(incident, SYSTEM, action, steps=names(steps.values()))


@record_lock()
def step_tick(*, incident: Incident, step_id: object, done: bool, reason: str, actor: str) -> None:
    require_open(incident)
    step = incident.steps.filter(pk=str(step_id)).first()
    if step is None:
        raise NotFound("That step is no longer in the plan.")
    if not done and not step.ticked_at:
        raise Conflict("Only a tick made by hand can be taken back.")
    if done and step.done and step.ticked_at:
        return
    if done and (waiting := incident.steps.filter(pk__in=step.after, done=False)):
        raise Conflict(
            f"A copy made now would be suspect too: replay {some([*map(str, waiting)])} first. "
            f"If no copy was made, clear {step.dataset} instead."
        )
    step.done = done or step.repaired_id is not None
    step.ticked_at, step.ticked_by, step.reason = (
        (timezone.now(), actor, reason) if done else (None, "", "")
    )
    step.save()
    log(incident, actor, "step.tick" if done else "step.untick", reason, steps=[str(step)])
    marks_outdate(incident)


@transaction.atomic
def command_set(*, job: Job, template: str, actor: str) -> None:
    """A blank removes it."""
    if template:
        commands.check(template)
        CommandTemplate.objects.update_or_create(job=job, defaults={"text": template})
    else:
        CommandTemplate.objects.filter(job=job).delete()
    audit(actor=actor, action="command.set", subject=job, template=template)


def _was_right(source: Step, when: datetime, was_known: bool) -> bool:
    """When a person copied from it. If it broke only later, the walk sees to that."""
    if source.broken and source.broken.at > when:
        return True
    since = source.repaired.at if source.repaired else source.ticked_at
    return source.done and (was_known or since is None or since <= when)


def _differ(a: Step, b: Step) -> bool:
    return any(getattr(a, field.attname) != getattr(b, field.attname) for field in _FIELDS)
