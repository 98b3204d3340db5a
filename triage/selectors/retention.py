"""What incidents and pending questions need of old runs, and what goes with a run's history."""

from collections.abc import Iterator

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Length

from graphs.models import Mark, Run
from graphs.selectors.needs import Need, Why, needs_of, needs_of_versions
from graphs.selectors.storage import Contents, Kind, Pile, text_length
from lineage_core.batches import batches
from lineage_core.models import Work
from lineage_core.planner import by_index
from lineage_core.progress import unwatched
from triage.models import Cause, Comparison, Incident, RowGroup, Trace
from triage.selectors.notices import CHECK_TASK, values_unsettled
from triage.selectors.origins import Origins
from triage.selectors.radius import Radius
from triage.selectors.served import ServedValues


def needs(old: QuerySet[Run]) -> Iterator[Need]:
    for incident in Incident.objects.open().order_by("pk"):
        yield from _of_incident(incident, old)
    yield from _of_pending_work(old)


def piles(contents: Contents) -> Iterator[Pile]:
    """A trace stays while an incident cites it, or its value is in the inbox."""
    cited = Q(pk__in=Cause.objects.exclude(trace=None).values("trace"))
    cited |= Q(
        pk__in=values_unsettled().filter(Q(superseded_by=None) | Q(rewritten=True)).values("trace")
    )
    traces = Trace.objects.all() if contents.cutoffs is None else Trace.objects.exclude(cited)
    for name, asked in {"trace": traces, "comparison": Comparison.objects.all()}.items():
        items = asked.filter(
            contents.aged("run__job", "work__finished_at"), run__in=contents.history
        )
        groups = RowGroup.objects.filter(**{name: OuterRef("pk")}).values(name)
        listed = Subquery(groups.annotate(size=Sum(Length("ids"))).values("size"))
        yield Pile(Kind.HISTORY, items, F("run__job"), text_length("result") + Coalesce(listed, 0))


def _of_incident(incident: Incident, old: QuerySet[Run]) -> Iterator[Need]:
    """It is walked afresh, since its marks may not have caught up."""
    with by_index():
        radius, by = Radius(incident, unwatched), (Why.INCIDENT, str(incident))
        marks = [*radius.marks, *Mark.objects.filter(incident=incident.pk)]
    if not radius.reached.complete:
        yield from needs_of(old, *by)
    versions = {each for mark in marks for each in (mark.version_id, mark.last_good_id) if each}
    versions.update(start.node.id for start in radius.starts)
    versions.update(
        incident.clearances.exclude(version=None).values_list("version__whole", flat=True)
    )
    yield from needs_of_versions(versions, *by)

    runs = {change.run for *_, change in Origins(incident).changes}
    runs.update(twin.uid for twin in ServedValues(radius).twins.values() if twin)
    runs.update(run.uid for cause in radius.causes for run in (cause.run, cause.baseline) if run)
    runs.update(incident.steps.values_list("repaired__uid", flat=True))
    for batch in batches(runs - {None}):
        yield from needs_of(Run.objects.filter(uid__in=batch), *by)

    marked = Run.objects.filter(outputs__whole__marks__incident=incident.pk).values("parent")
    about = Q(pk__in=incident.causes.values("trace")) | Q(run__uid__in=marked)
    for trace in Trace.objects.filter(about).select_related("run"):
        yield from needs_of(_read_by(trace), *by)


def _read_by(trace: Trace) -> QuerySet[Run]:
    history = trace.result and trace.result["history"]
    references = {point["run"] for point in history["points"]} if history else ()
    runs = Q(pk__in=[trace.run_id, trace.baseline_id]) | Q(name__in=references)
    return Run.objects.of_pipelines().filter(runs, job=trace.run.job_id)


def _of_pending_work(old: QuerySet[Run]) -> Iterator[Need]:
    """Which runs history will read is not known beforehand, so the whole pipeline waits."""
    pending = Work.objects.pending()
    checks = pending.filter(task=CHECK_TASK).values_list("arguments", flat=True)
    busy = {
        job
        for batch in batches(told["run_id"] for told in checks)
        for job in Run.objects.filter(uid__in=batch).values_list("job", flat=True)
    }
    for inquiries in (Trace.objects, Comparison.objects):
        busy.update(inquiries.filter(work__in=pending).values_list("run__job", flat=True))
    return needs_of(old.filter(job__in=busy), Why.PENDING)
