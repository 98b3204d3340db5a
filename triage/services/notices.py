"""The inbox's entries: one for each cause."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.text import Truncator

from graphs.analysis.segments import Segment
from graphs.models import Job, Run
from graphs.selectors.pipelines import runs_of
from graphs.selectors.veil import Veil
from lineage_core import limits
from lineage_core.audit import audit
from triage.models import Notice, OffValue, Policy, Trace
from triage.selectors.notices import unsettled
from triage.selectors.past import policy_of
from triage.selectors.veiled import veiled
from triage.services import causes
from triage.services.log import SYSTEM
from triage.services.opening import incident_open
from triage.services.pauses import incident_pause
from triage.wording.findings import finding_text
from triage.wording.traces import summary


def notices_file(*, run: Run, traces: Sequence[Trace]) -> None:
    """Call this under the record's lock."""
    first: dict[Notice, Trace] = {}
    for trace in traces:
        value = OffValue(trace=trace)
        if history := trace.result["history"]:
            value.period, value.rewritten = history["period"], bool(history["rewritten_since"])
        value.notice = _notice_for(value)
        value.save()
        first.setdefault(value.notice, trace)
    on_finding = policy_of(run.job).on_finding
    # Neither a backfill nor an old run that is imported late must stop today's, or take its place.
    if on_finding != Policy.OnFinding.LIST and runs_of(run.job).ordinary().first() == run:
        for notice, trace in first.items():
            if notice.kind:
                _escalate(notice, trace, pause=on_finding == Policy.OnFinding.PAUSE)


@transaction.atomic
def notice_dismiss(*, notice: Notice, actor: str, reason: str = "") -> None:
    if Notice.objects.filter(pk=notice.pk, dismissed_at=None).update(dismissed_at=timezone.now()):
        audit(actor=actor, action="notice.dismiss", subject=notice, reason=reason)


@transaction.atomic
def policy_set(*, job: Job, actor: str, **fields: object) -> Policy:
    policy, _ = Policy.objects.update_or_create(job=job, defaults=fields)
    told = {"on_finding": policy.on_finding, "references": policy.references}
    audit(actor=actor, action="policy.set", subject=job, **told)
    return policy


def _notice_for(value: OffValue) -> Notice:
    trace = value.trace
    result, job = trace.result, trace.run.job
    finding = next(iter(result["findings"]), None)
    cause = {
        "dataset": (finding or result["gaps"][0])["dataset"],
        "kind": finding["kind"] if finding else "",
    }
    segment = (finding["segment"] if finding else None) or {}
    for notice in unsettled().filter(job=job, **cause).order_by("-pk"):
        if _agrees(notice, segment, value) and _is_current(notice, trace):
            return notice
    return Notice.objects.create(job=job, segment=segment, **cause)


def _agrees(notice: Notice, segment: Segment, value: OffValue) -> bool:
    """Two values of one period may describe one cause by other columns, but not by other values."""
    if any(notice.segment.get(column, cell) != cell for column, cell in segment.items()):
        return False
    nested = notice.segment.keys() <= segment.keys() or segment.keys() <= notice.segment.keys()
    alike = Q(period=value.period) | Q(rewritten=True)
    return nested or notice.values.filter(alike, trace__run=value.trace.run).exists()


def _is_current(notice: Notice, trace: Trace) -> bool:
    """It is being worked on, or a value of it is off, or was until this one took its place."""
    values = notice.values.all()
    own = values.filter(trace__stage=trace.stage, trace__key=trace.key)
    return bool(notice.incident_id) or values.filter(superseded_by=None).exists() or own.exists()


def _escalate(notice: Notice, trace: Trace, *, pause: bool) -> None:
    shown = veiled(trace, Veil())
    title = f"{trace.run.job}: {finding_text(shown.result['findings'][0])}"
    why, known = summary(shown.key, shown.result), notice.incident
    notice.incident, is_new = incident_open(
        title=Truncator(title).chars(limits.TITLE_LENGTH),
        causes=causes.of_trace(trace=trace, finding=0),
        actor=SYSTEM,
        note=why,
        joining=known,
    )
    notice.save()
    if pause and (is_new or not known):  # Not again, once a person has resumed.
        incident_pause(incident=notice.incident, reason=why, actor=SYSTEM)
