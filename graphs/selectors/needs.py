"""Why a run that is past its days is kept all the same. `triage` adds reasons of its own."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When

from graphs.analysis.inputs import PipelineRun, inputs_of
from graphs.models import Edge, Event, Job, Run
from graphs.selectors.pipelines import baseline_for, runs_of, unsuspected, unsuspected_before
from graphs.selectors.storage import runs_among
from lineage_core.batches import batches


class Why(StrEnum):
    """The most telling first."""

    INCIDENT = "incident"
    BASELINE = "baseline"
    NEWEST = "newest"
    COMPARED = "compared"
    INPUT = "input"
    RUNNING = "running"
    PENDING = "pending"


_WORDS = {
    Why.INCIDENT: "Open {by} needs it.",
    Why.BASELINE: "It is a current baseline.",
    Why.NEWEST: "It is the newest run of its job.",
    Why.COMPARED: "{by} is compared with it.",
    Why.INPUT: "{by} is kept, and was built from it.",
    Why.RUNNING: "It has not ended.",
    Why.PENDING: "Work that may use it is under way.",
}


class Need(NamedTuple):
    run: int
    why: Why
    by: str = ""
    rows_only: bool = False

    @property
    def text(self) -> str:
        return _WORDS[self.why].format(by=self.by)


def needs_of(runs: QuerySet[Run], why: Why, by: str = "") -> Iterator[Need]:
    """A run folder's stages expire with their pipeline run, so that is what is needed."""
    stage = When(origin=Run.Origin.FOLDER, parent__isnull=False, then="parent__id")
    wholes = runs.order_by().values_list(Case(stage, default="id"), flat=True)
    return (Need(run, why, by) for run in set(wholes))


def needs_of_versions(versions: Iterable[UUID], why: Why, by: str) -> Iterator[Need]:
    for batch in batches(versions):
        yield from needs_of(Run.objects.filter(outputs__whole__uid__in=batch), why, by)


def unsettled(old: QuerySet[Run]) -> Iterator[Need]:
    """Those that are the last word on something, or are yet to have it."""
    later = Run.objects.filter(
        job=OuterRef("job"), origin=OuterRef("origin"), at__gt=OuterRef("at")
    )
    yield from needs_of(old.filter(~Exists(later)), Why.NEWEST)
    yield from needs_of(old.filter(state=Run.State.RUNNING), Why.RUNNING)
    waiting = Event.objects.filter(state=Event.State.WAITING).values("run_id")
    yield from needs_of(old.filter(uid__in=waiting), Why.PENDING)


def references(pipeline: Job, cutoff: datetime | None) -> Iterator[Need]:
    """What the next run will be compared with; and the newest, and those since the cutoff."""
    runs = runs_of(pipeline).filter(rows_expired_at=None)
    if (newest := runs.ordinary().first() or runs.first()) is None:
        return
    healthy = unsuspected(pipeline).filter(healthy=True, rows_expired_at=None)
    yield Need(newest.pk, Why.NEWEST)
    yield from (
        Need(run.pk, Why.BASELINE) for run in (healthy.first(), baseline_for(newest)) if run
    )
    if cutoff is None:
        return
    recent = list(runs.filter(at__gte=cutoff).reverse()) or [newest]
    if before := unsuspected_before(recent[0]).first():
        yield Need(before.pk, Why.COMPARED, str(recent[0]), rows_only=True)
    for run in _with_old_baselines(recent, healthy.filter(at__lt=cutoff)):
        if baseline := baseline_for(run):
            yield Need(baseline.pk, Why.COMPARED, str(run), rows_only=True)


def _with_old_baselines(recent: list[Run], healthy: QuerySet[Run]) -> Iterator[Run]:
    """Saves asking of each run. Of those over one interval, the first has the oldest baseline."""
    starts = set(healthy.values_list("interval_start", flat=True))
    last = max(filter(None, starts), default=None)
    for run in {run.interval: run for run in reversed(recent)}.values() if starts else ():
        if None in starts or not run.interval_start or (last and run.interval_start <= last):
            yield run


def inputs(leaving: Collection[int], pipelines: Collection[UUID]) -> Iterator[Need]:
    """What any other run was built from, in the pipelines whose rows may expire."""
    ends = [
        f"{end}__run__parent__{field}" for end in ("target", "source") for field in ("id", "job")
    ]
    edges = Edge.objects.of_rows().filter(
        ~Q(source__run__parent=F("target__run__parent")),
        source__run__parent__job__in=pipelines,
        source__run__rows_expired_at=None,
        target__run__rows_expired_at=None,
    )
    pairs = edges.values_list(*ends).distinct()
    reads = [(PipelineRun(*row[:2]), PipelineRun(*row[2:])) for row in pairs]
    needed = inputs_of((reader for reader, _ in reads if reader.id not in leaving), reads)
    readers = {run: reader for run, reader in needed.items() if run in leaving}
    names = _names(set(readers.values()))
    return (Need(run, Why.INPUT, names[by], rows_only=True) for run, by in readers.items())


def _names(runs: Collection[int]) -> Mapping[int, str]:
    return {run.pk: str(run) for run in Run.objects.of_pipelines().filter(runs_among(runs))}
