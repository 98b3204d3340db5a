"""Why an incident's marks may not be all there is."""

from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Min, Q, QuerySet

from graphs.analysis.names import Name
from graphs.models import Dataset, Mark, Read, Run, Version
from graphs.selectors.backfills import doubted_writes
from graphs.selectors.gaps import Gap, backlog, losses
from graphs.selectors.lineage import Direction, Lineage
from graphs.selectors.storage import runs_among
from lineage_core.batches import among
from lineage_core.wording import some
from triage.models import Cause, Incident, Marking
from triage.selectors.downstream import Downstream
from triage.selectors.impact import Impact


def delays_of(impact: Impact) -> Iterator[Gap]:
    """What a worker has yet to do, or failed at."""
    marking = impact.marking
    if marking.failed:
        yield Gap("marking_failed", "Marking failed, so marks may be missing. The log says why.")
    elif marking.is_behind:
        yield Gap("marking", "Marking has not caught up with the latest changes.")
    yield from impact.backlog
    if impact.incident.is_open and marking.onset:
        yield from losses(marking.onset)


def doubts_of(impact: Impact) -> Iterator[Gap]:
    """What no worker would settle."""
    marking = impact.marking
    if not impact.complete:
        yield Gap("walk_limit", "The walk reached its limit, so more is affected than is listed.")
    for cause in marking.unresolved:
        yield Gap("unresolved", f"Nothing is recorded of {cause}, so nothing is marked for it.")
    if impact.incident.is_open and (spared := impact.downstream.ruled_out_by_values):
        yield Gap(
            "narrowed",
            f"Ruled out by lineage that names no filter or join: {some([*map(str, spared)])}. "
            "Mark by hand any that filters or joins on a bad column.",
        )
    if marking.onset:
        yield from _blind_runs(impact)
    if marking.onset and impact.incident.is_open:
        marks = _marks_under_doubt(marking.onset).filter(incident=impact.incident.pk)
        if names := sorted(set(marks.values_list("dataset__name", flat=True))):
            yield Gap(
                "doubtful_repair",
                f"A backfill that failed its checks or was rolled back wrote {some(names)}.",
            )


def marks_are_settled(name: Name) -> bool:
    """Whether the lack of a mark on this dataset means anything."""
    open_ = Marking.objects.filter(incident__outcome="")
    doubtful = open_.behind() | open_.filter(Q(complete=False) | ~Q(unresolved=[]))
    if open_.exists() and (backlog() or doubtful.exists()):
        return False
    if not (onset := open_.aggregate(first=Min("onset"))["first"]):
        return True
    if losses(onset):
        return False
    if not (blind := _may_lack_marks(onset)):
        return True
    group = Dataset.objects.filter(pk=name.id).values_list("group", flat=True)
    above = Lineage.today_of(group, Direction.UP).reached
    return above.complete and blind.isdisjoint(node.dataset for node in above.depth)


def _may_lack_marks(since: datetime) -> set[UUID]:
    """Datasets at which marking may have stopped short, so that none after them is sure."""
    partial = Version.objects.filter(run__lineage_is_partial=True)
    written = partial.exclude(run__finished_at__lt=since).values_list("dataset__group", flat=True)
    narrowed = Incident.objects.filter(outcome="", causes__in=Cause.objects.exclude(columns=[]))
    spared = (
        each.pk
        for incident in narrowed.distinct()
        for each in Downstream(incident).ruled_out_by_values
    )
    doubted = _marks_under_doubt(since).filter(incident__in=Incident.objects.open().values("pk"))
    return {*written.distinct(), *spared, *doubted.values_list("dataset__group", flat=True)}


def _marks_under_doubt(since: datetime) -> QuerySet[Mark]:
    """Those that may only seem to have been replaced."""
    doubted = doubted_writes(since)
    newest = Dataset.objects.filter(latest__whole__uid__in=doubted)
    return Mark.objects.upheld().filter(dataset__group__in=newest.values("group"))


def _blind_runs(impact: Impact) -> Iterator[Gap]:
    incident = impact.incident
    runs = Run.objects.filter(job__incidental=False).exclude(finished_at__lt=impact.marking.onset)
    runs = runs.exclude(started_at__gt=incident.closed_at) if incident.closed_at else runs
    if jobs := _jobs(runs.filter(lineage_is_partial=True)):
        yield Gap("partly_known", f"Inputs went unreported, and may be suspect, in runs of {jobs}.")
    marked = Mark.objects.filter(incident=incident.pk).values_list("dataset__group", flat=True)
    reads = Read.objects.filter(dataset__group__in=among(set(marked)))
    blank = set(reads.filter(run__outputs=None).values_list("run", flat=True))
    if jobs := _jobs(runs.filter(runs_among(blank), assertions=None, children=None)):
        yield Gap(
            "unknown_outputs", f"Affected datasets were read by {jobs}, with no output reported."
        )


def _jobs(runs: QuerySet[Run]) -> str:
    return some(sorted(runs.order_by().values_list("job__name", flat=True).distinct()))
