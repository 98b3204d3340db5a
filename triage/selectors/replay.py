"""The stored plan, with each step's command."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse

from graphs.models import Job, ManualFlow, Mark, Run
from graphs.selectors.expiry import inputs_expired
from graphs.selectors.flows import flows_into
from lineage_core.batches import batches
from lineage_core.roles import RESPONDERS
from triage import commands
from triage.models import CommandTemplate, Incident, Step

_WITHHELD = "PASS"


@dataclass(frozen=True)
class Instruction:
    step: Step
    command: str | None
    problem: str
    """What stands in the way of replaying it, or of giving its command."""
    flows: Sequence[ManualFlow] = ()
    """Those to do again."""

    @property
    def covering(self) -> Run | None:
        return self.step.broken if self.step.interval else None

    @property
    def compare_path(self) -> str | None:
        broken, repaired = self.step.broken, self.step.repaired
        return (
            reverse("run-against", args=[repaired.pk, broken.pk]) if broken and repaired else None
        )


def steps_of(incident: Incident) -> QuerySet[Step]:
    found = incident.steps.select_related("job", "dataset", "broken", "repaired")
    return found.defer("broken__stack_trace", "repaired__stack_trace")


def pass_for(incident: Incident, reader: object) -> str | None:
    may_respond = getattr(reader, "role", None) in RESPONDERS
    return incident.replay_pass if may_respond and incident.is_open else None


def template_of(job: Job) -> str:
    return CommandTemplate.objects.filter(job=job).values_list("text", flat=True).first() or ""


def instructions(steps: Iterable[Step], replay_pass: str | None) -> list[Instruction]:
    """A job with no template of its own takes that of its parent: its DAG, or its pipeline."""
    wanted, parents = list(steps), dict[str | None, Run]()
    for batch in batches({step.broken.parent_id for step in wanted if step.broken} - {None}):
        parents |= {run.uid: run for run in Run.objects.filter(uid__in=batch).select_related("job")}
    templates: dict[UUID | None, str] = dict(CommandTemplate.objects.values_list("job", "text"))
    expired = inputs_expired(step.broken.pk for step in wanted if step.broken and not step.done)
    by_hand = _flows_to_redo(wanted)

    def instruction(step: Step) -> Instruction:
        job, run, flows = step.job, step.broken, by_hand.get(step.pk, [])
        obstacle = _redo(flows) if flows else step.obstacle
        obstacle = f"{obstacle} {expired.get(step.broken_id or 0, '')}".strip()
        if step.job_id not in templates and run and run.parent_id in parents:
            job = (run := parents[run.parent_id]).job
        if job is None or job.pk not in templates:
            return Instruction(step, None, obstacle, flows)
        values = {"namespace": job.namespace, "job": job.name, "pass": replay_pass or _WITHHELD}
        try:
            command = commands.fill(templates[job.pk], values | _values(run) | _covered(step))
        except commands.Unfillable as error:
            return Instruction(step, None, f"{obstacle} {error.message}".strip(), flows)
        return Instruction(step, command, obstacle, flows)

    return list(map(instruction, wanted))


def _flows_to_redo(steps: Sequence[Step]) -> dict[UUID, list[ManualFlow]]:
    """Those from suspect data or, where the copy itself was reported, all that make it."""
    unrecorded = [step for step in steps if step.broken_id is None]
    into = flows_into(step.dataset.group_id for step in unrecorded)
    if not into:
        return {}
    marks = Mark.objects.filter(incident=steps[0].incident_id).order_by().distinct()
    suspect = set(marks.values_list("dataset__group", flat=True))
    reported = set(marks.filter(depth=0).values_list("dataset__group", flat=True))
    return {
        step.pk: [
            flow
            for flow in into[step.dataset.group_id]
            if flow.source.group_id in suspect or flow.target.group_id in reported
        ]
        for step in unrecorded
    }


def _redo(flows: Iterable[ManualFlow]) -> str:
    told = " ".join(f"{flow.owner} must redo the {flow.kind} from {flow.source}." for flow in flows)
    return f"{told} Then tick this step."


def _values(run: Run | None) -> dict[str, str]:
    if run is None:
        return {}
    return {"run": run.name} | {f"param.{name}": str(v) for name, v in run.parameters.items()}


def _covered(step: Step) -> dict[str, str]:
    if step.interval is None:
        return {}
    start, end = step.interval
    return {"start": start.isoformat(), "end": end.isoformat(), "date": start.date().isoformat()}
