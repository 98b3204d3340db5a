"""The served values that are off, by cause."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from graphs.models import Run
from graphs.selectors.veil import Veil
from triage.models import Cause, Incident, Notice, OffValue, Trace
from triage.selectors.veiled import veil_traces

CHECK_TASK = "triage.tasks.check_run"


@dataclass(frozen=True)
class Entry:
    notice: Notice
    traces: list[Trace]
    """Those of the newest run first, in the order that they were checked."""
    incident: Incident | None


def unsettled() -> QuerySet[Notice]:
    """Not dismissed, and not reported in an incident that has been closed."""
    reported = Cause.objects.filter(incident__closed_at__isnull=False).values("trace")
    closed = OffValue.objects.filter(trace__in=reported).values("notice")
    return Notice.objects.filter(dismissed_at=None).exclude(pk__in=closed)


def values_unsettled() -> QuerySet[OffValue]:
    """Not vouched for, and not dealt with."""
    return OffValue.objects.filter(notice__in=unsettled(), trace__run__healthy=False)


def values_still_off() -> QuerySet[OffValue]:
    return values_unsettled().filter(superseded_by=None).select_related("trace__run__job")


def notices(run: Run | None = None) -> QuerySet[Notice]:
    values = values_still_off().filter(trace__run=run) if run else values_still_off()
    return (
        Notice.objects.filter(pk__in=values.values("notice")).select_related("job").order_by("-pk")
    )


def entries(some: Iterable[Notice], veil: Veil, run: Run | None = None) -> list[Entry]:
    shown, traces = list(some), defaultdict(list)
    values = OffValue.objects.filter(notice__in=shown, superseded_by=None)
    values = values.filter(trace__run=run) if run else values
    off = values.select_related("trace__run__job").order_by("-trace__run__finished_at", "pk")
    for value, (trace, _) in zip(off, veil_traces([v.trace for v in off], veil), strict=True):
        traces[value.notice_id].append(trace)
    causes = Cause.objects.filter(
        trace__in=OffValue.objects.filter(notice__in=shown).values("trace")
    )
    incidents = {cause.trace_id: cause.incident for cause in causes.select_related("incident")}
    return [
        Entry(
            notice,
            traces[notice.pk],
            next(
                (incidents[t.pk] for t in traces[notice.pk] if t.pk in incidents), notice.incident
            ),
        )
        for notice in shown
    ]
