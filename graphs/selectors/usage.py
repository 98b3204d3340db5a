"""What each pipeline takes up: measured now, or as a worker last found it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Count
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from graphs.models import Job, MeasuredUsage, Retention, Run
from graphs.selectors.storage import Contents, by_kind, first_runs
from lineage_core.models import Work
from lineage_core.wording import count

LARGE = 20_000  # Runs, which take about half a second to measure.


class Usage(NamedTuple):
    policy: Retention
    """Unsaved, if it has none."""
    runs: int
    bytes: dict[str, int]


class Storage(NamedTuple):
    pipelines: Sequence[Usage]
    """The largest first."""
    bytes: dict[str, int]
    measured_at: datetime
    last_applied: Work | None

    @property
    def summary(self) -> str:
        held = f"Runs hold {filesizeformat(self.bytes['total'])}"
        if not self.pipelines:
            return f"{held}."
        policy, _, sizes = self.pipelines[0]
        most = f"{policy.job} holds the most, {filesizeformat(sizes['total'])}"
        bounded = Retention.objects.exclude(rows_days=None, history_days=None).count()
        of = count(len(self.pipelines), "pipeline")
        return f"{held}; {most}. Retention is set for {bounded:,} of {of}."


def is_large() -> bool:
    return Run.objects.all()[LARGE:].exists()


def storage_now() -> Storage:
    now, sizes = timezone.now(), Contents(Run.objects.of_pipelines(), Run.objects.all()).sizes()
    firsts = first_runs().values("job")
    counts = dict(firsts.annotate(runs=Count("pk")).values_list("job", "runs"))
    policies = Retention.objects.select_related("job").in_bulk()
    found = [
        Usage(policies.get(job.pk) or Retention(job=job), counts[job.pk], by_kind([sizes[job.pk]]))
        for job in Job.objects.filter(pk__in=firsts).defer("facts")
        if job.pk in counts
    ]
    found.sort(key=lambda usage: (-usage.bytes["total"], usage.policy.job.full_name))
    return Storage(found, by_kind(sizes.values()), now, _last_applied())


def storage_measured() -> Storage | None:
    rows = MeasuredUsage.objects.order_by("place")
    whole, last = rows.first(), rows.last()
    if not (whole and last):
        return None
    return Storage(_Measured(last.place), _in_order(whole.bytes), whole.at, _last_applied())


class _Measured(Sequence[Usage]):
    """Reads only the slice that is asked for. The policies are today's."""

    def __init__(self, length: int) -> None:
        self._places = range(1, length + 1)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, which: Any) -> Any:
        if not isinstance(which, slice):
            return self[which : which + 1][0]
        places = self._places[which]
        rows = MeasuredUsage.objects.filter(place__gte=places.start, place__lt=places.stop)
        found = list(rows.select_related("job").order_by("place"))
        policies = Retention.objects.select_related("job").in_bulk([row.job_id for row in found])
        return [
            Usage(
                policies.get(row.job_id) or Retention(job=row.job), row.runs, _in_order(row.bytes)
            )
            for row in found
        ]


def _in_order(sizes: dict[str, int]) -> dict[str, int]:
    """PostgreSQL sorts the keys of JSON."""
    return {kind: sizes[kind] for kind in by_kind([])}


def _last_applied() -> Work | None:
    return Work.objects.filter(task=Retention.TASK).order_by("-created_at").first()
