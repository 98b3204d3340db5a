import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Case, Count, F, Max, Q, QuerySet, Sum, When

from graphs.models import Criticality, Mark, Version
from graphs.selectors.datasets import group_of
from lineage_core.errors import NotFound
from lineage_core.models import AuditEntry, Work
from triage.models import Incident, Inspection, Marking, Pause, Step


def incidents(*, status: str = "") -> QuerySet[Incident]:
    """The open ones first, by severity; then the newest."""
    urgency = Case(
        *(When(outcome="", severity=s, then=n) for n, s in enumerate(Criticality.values[::-1])),
        default=len(Criticality.values),
    )
    found = Incident.objects.select_related("assignee", "marking").order_by(urgency, "-pk")
    found = found.defer("marking__links", "marking__served")
    return {"open": found.open(), "closed": found.exclude(outcome="")}.get(status, found)


def incident_by_id(pk: int) -> Incident:
    if found := incidents().filter(pk=pk).first():
        return found
    raise NotFound(f"There is no incident {pk}.")


@dataclass(frozen=True)
class Tally:
    incident: Incident
    suspect: int
    """Datasets that are so now."""
    paused: int
    steps_left: int


def tallies(found: Iterable[Incident]) -> list[Tally]:
    wanted = list(found)
    among = Q(incident__in=[incident.pk for incident in wanted])
    counted = (
        Mark.objects.lasting()
        .filter(among)
        .values_list("incident")
        .annotate(n=Count(group_of("dataset"), distinct=True)),
        Pause.objects.active().filter(among).values_list("incident").annotate(n=Count("pk")),
        Step.objects.filter(among, done=False).values_list("incident").annotate(n=Count("pk")),
    )
    counts: list[dict[int, int]] = [dict(each.order_by()) for each in counted]
    return [Tally(each, *(n.get(each.pk, 0) for n in counts)) for each in wanted]


def activity_of(incident: Incident) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(incident=incident.pk)


def upstream_incidents(incident: Incident) -> QuerySet[Incident]:
    """Open ones that had marked what this one starts from, and so may be its real cause."""
    bad = Mark.objects.filter(incident=incident.pk, depth=0).values("node")
    marking = Mark.objects.filter(node__in=bad, depth__gt=0).values("incident")
    return incidents(status="open").filter(pk__in=marking)


def marking_work() -> Work | None:
    """That which is running, or else next, or else parked."""
    rows = Work.objects.unfinished().filter(task=Marking.TASK)
    return rows.order_by(F("parked_at").asc(nulls_first=True), "pk").first()


def stamp_of(incident: Incident) -> str:
    """Changes when its pages would."""
    pauses = incident.pauses.filter(resumed_at=None)
    published = Version.objects.filter(dataset__group__members__pauses__in=pauses)
    marking = Marking.objects.filter(incident=incident)
    parts = (
        activity_of(incident).aggregate(Max("number")),
        Mark.objects.filter(incident=incident.pk).aggregate(
            lasting=Count("pk", filter=~Q(lasts="")),
            certain=Count("pk", filter=Q(certainty="certain")),
        ),
        incident.steps.aggregate(Count("pk"), Sum("outputs"), Sum("broken")),  # Stored after marks.
        pauses.aggregate(Count("seen_at")),
        published.aggregate(Max("written_at")),
        incident.messages.aggregate(Sum("attempts")),
        incident.webhookcalls.aggregate(Sum("attempts")),
        list(marking.values_list("failed", "complete", "unresolved", "served_basis")),
        list(Work.objects.filter(task=Inspection.TASK).order_by("pk").values_list("pk", "status")),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
