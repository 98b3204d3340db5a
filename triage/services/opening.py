"""Opening an incident. A second report of the same cause joins the first."""

from collections.abc import Sequence

from graphs.models import Criticality
from graphs.services.lock import record_lock
from lineage_core.errors import NotFound
from lineage_core.models import User
from lineage_core.work import work_ensure
from triage.models import Cause, Clearance, Incident, Marking, Trace
from triage.selectors.causes import Start, causes_of, starts_of
from triage.services.coverage import coverage_freshen
from triage.services.following import marks_outdate
from triage.services.log import log, names

_IDENTITY = (
    "kind",
    "dataset_id",
    "version_id",
    "version_name",
    "since",
    "until",
    "run_id",
    "trace_id",
)


@record_lock()
def incident_open(
    *,
    title: str,
    causes: Sequence[Cause],
    actor: str,
    severity: str = "",
    assignee: User | None = None,
    note: str = "",
    joining: Incident | None = None,
) -> tuple[Incident, bool]:
    """`causes` are unsaved. Returns the incident, and whether it is new."""
    traces = {cause.trace_id for cause in causes if cause.trace_id}
    if traces and Trace.objects.filter(pk__in=traces).count() < len(traces):
        raise NotFound("That trace has just expired. Trace the row again.")
    if incident := _still_firing(causes):
        return incident, False
    if incident := joining or _with_the_same_cause(causes):
        _join(incident, causes, severity)
        log(incident, actor, "incident.join", note, title=title, causes=names(causes))
        return incident, False
    incident = Incident.objects.create(
        title=title, severity=severity or Criticality.HIGH, assignee=assignee, opened_by=actor
    )
    _add(incident, causes)
    Marking.objects.create(incident=incident)
    told = {"title": title, "severity": incident.severity, "causes": names(causes)}
    log(incident, actor, "incident.open", note, **told, assignee=str(assignee or ""))
    work_ensure(Marking.TASK)
    coverage_freshen()
    return incident, True


def _still_firing(causes: Sequence[Cause]) -> Incident | None:
    """An alert that repeats itself must not condemn the repair that has been written since."""
    alerts = {cause.alert for cause in causes} - {""}
    return Incident.objects.open().filter(causes__alert__in=alerts).order_by("pk").first()


def _with_the_same_cause(causes: Sequence[Cause]) -> Incident | None:
    starts, identities = starts_of(causes), set(map(_identity, causes))
    for incident in Incident.objects.open().order_by("pk"):
        known = list(causes_of(incident).filter(by_hand=False))
        if identities & set(map(_identity, known)) or _overlap(starts, starts_of(known)):
            return incident
    return None


def _overlap(some: Sequence[Start], others: Sequence[Start]) -> bool:
    shared = {start.node.id for start in some} & {start.node.id for start in others}
    left, right = ([s for s in starts if s.node.id in shared] for starts in (some, others))
    return any(a.overlaps(b) for a in left for b in right)


def _join(incident: Incident, causes: Sequence[Cause], severity: str) -> None:
    def report(cause: Cause) -> tuple[object, ...]:
        return _identity(cause), cause.alert, *cause.columns

    known = set(map(report, incident.causes.filter(by_hand=False)))
    _add(incident, [cause for cause in causes if report(cause) not in known])
    reported = {start.node.id for start in starts_of(causes)}  # This outranks an earlier all-clear.
    for pk, version, group in incident.clearances.values_list(
        "pk", "version__whole", "dataset__group"
    ):
        if (version or group) in reported:
            Clearance.objects.filter(pk=pk).delete()
    incident.severity = max(
        incident.severity, severity or incident.severity, key=Criticality.values.index
    )
    incident.save()
    marks_outdate(incident)


def _add(incident: Incident, causes: Sequence[Cause]) -> None:
    for cause in causes:
        cause.incident = incident
    Cause.objects.bulk_create(causes)


def _identity(cause: Cause) -> tuple[object, ...]:
    return tuple(getattr(cause, field) for field in _IDENTITY)
