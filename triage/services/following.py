"""Has a worker bring marks up to date. Call these under the record's lock."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from graphs.models import Dataset, Mark
from lineage_core.batches import batches
from lineage_core.work import work_ensure
from triage.models import Incident, Marking

_REPAIRS_MAY_FAIL = timedelta(days=1)  # A FAIL may follow a COMPLETE.


def marks_outdate(incident: Incident) -> None:
    _outdate(Marking.objects.filter(incident=incident))


def marks_outdate_all(*, written: Collection[UUID] = (), but: Incident | None = None) -> None:
    """Those of open incidents, and of closed ones whose suspect data may have been replaced."""
    ageing: set[int] = set()
    just_closed = Incident.objects.filter(closed_at__gt=timezone.now() - _REPAIRS_MAY_FAIL)
    for batch in batches(written):
        groups = Dataset.objects.filter(pk__in=batch).values("group")
        marks = Mark.objects.upheld().filter(dataset__group__in=groups)
        lasting = marks.filter(~Q(lasts="") | Q(incident__in=just_closed.values("pk")))
        ageing.update(lasting.values_list("incident", flat=True).distinct())
    due = Marking.objects.filter(Q(incident__outcome="") | Q(incident__in=ageing))
    _outdate(due.exclude(incident=but) if but else due)


def _outdate(markings: QuerySet[Marking]) -> None:
    if markings.update(revision=F("revision") + 1):
        work_ensure(Marking.TASK)
