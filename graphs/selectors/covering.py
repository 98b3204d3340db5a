"""Which runs covered a time or an offset, input by input."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404

from graphs.analysis.watermarks import Answer, Extent, Point, overall, spelled, verdict
from graphs.models import Dataset, Edge, Job, Read, Run, Version
from graphs.models.runs import RunQuerySet
from graphs.selectors.families import families
from graphs.selectors.jobs import run_by_id
from lineage_core import limits
from lineage_core.batches import batches
from lineage_core.wording import count

Watermarks = dict[int, list[tuple[Dataset | None, str]]]
"""By the key of the run that read them."""


class Input(NamedTuple):
    dataset: Dataset | None
    """None for the run itself, or for a task within it that names no input."""
    watermark: str
    answer: Answer
    evidence: str


class Judged(NamedTuple):
    run: Run
    answer: Answer
    inputs: list[Input]
    """Those that decide the answer first."""

    @property
    def evidence(self) -> str:
        first = self.inputs[0]
        if first.answer != self.answer:
            return "Its inputs disagree, and an offset is of only one."
        return f"{first.dataset}: {first.evidence}" if first.dataset else first.evidence


@dataclass(frozen=True)
class Covering:
    subject: Run | Job | Dataset
    point: Point
    runs: list[Judged]
    """Those that covered it first, then those that may have; the oldest first among each."""
    complete: bool = True
    """False if it has too many runs to examine, or none on record."""

    @property
    def answer(self) -> Answer:
        best = self.runs[0].answer if self.runs else Answer.NO
        return Answer.UNKNOWN if best == Answer.NO and not self.complete else best

    @property
    def summary(self) -> str:
        point, first = spelled(self.point), next(iter(self.runs), None)
        if first and isinstance(self.subject, Run):
            return _OF_A_RUN[self.answer].format(self.subject, point, first.evidence)
        cut = f" Only {len(self.runs):,} were examined." if first else " None is on record."
        more = "" if self.complete else cut
        if first and self.answer == Answer.YES:
            covered = count(sum(each.answer == Answer.YES for each in self.runs), "run")
            since = f"first at {spelled(first.run.at.replace(microsecond=0))}"
            return f"Yes: {covered} of {self.subject} covered {point}, {since}.{more}"
        if self.answer == Answer.NO:
            return f"No recorded run of {self.subject} covered {point}."
        return f"It is not known whether a run of {self.subject} covered {point}.{more}"


_OF_A_RUN = {
    Answer.YES: "Yes: {} covered {}. {}",
    Answer.NO: "No: {} did not cover {}. {}",
    Answer.UNKNOWN: "It is not known whether {} covered {}. {}",
}


def subject_of(
    *, run_id: str = "", job_id: UUID | None = None, dataset_id: UUID | None = None
) -> Run | Job | Dataset:
    if job_id:
        return get_object_or_404(Job, pk=job_id)
    return get_object_or_404(Dataset, pk=dataset_id) if dataset_id else run_by_id(run_id)


def covering(subject: Run | Job | Dataset, point: Point) -> Covering:
    if isinstance(subject, Run):
        return Covering(subject, point, _judged([subject], point))
    runs = _runs_of(subject)
    found = list(_candidates(runs, point)[: limits.RUNS_PER_QUESTION + 1])
    judged = _judged(found[: limits.RUNS_PER_QUESTION], point)
    judged.sort(key=lambda each: (list(Answer).index(each.answer), each.run.at, each.run.uid))
    complete = len(found) <= limits.RUNS_PER_QUESTION and runs.exists()
    return Covering(subject, point, judged, complete)


def _runs_of(subject: Job | Dataset) -> RunQuerySet:
    runs = Run.objects.select_related("job").defer("stack_trace")
    if isinstance(subject, Job):
        return runs.filter(job=subject)
    written = Version.objects.filter(dataset__group=subject.group_id).writes()
    return runs.filter(pk__in=written.values("run"))


def _candidates(runs: RunQuerySet, point: Point) -> QuerySet[Run]:
    """For a time, the earliest that their interval and their end do not rule out."""
    if not isinstance(point, datetime):
        return runs.newest_first()
    no_interval = Q(interval_start=None) | Q(interval_start=F("interval_end"))
    within = Q(interval_start__lte=point, interval_end__gt=point)
    return runs.filter(no_interval | within).exclude(finished_at__lt=point).order_by("at", "pk")


def _judged(runs: Collection[Run], point: Point) -> list[Judged]:
    """A stage is only as far on as what its run folder read."""
    folders = Run.objects.in_bulk({r.parent_id for r in runs if r.is_stage}, field_name="uid")
    heads = {run: folders[run.parent_id] if run.is_stage else run for run in runs}
    within = families(heads.values())
    read = _inputs({member.pk for family in within.values() for member in family})
    found = []
    for run, head in heads.items():
        inputs = list(dict.fromkeys(_of_family(within[head], read, point)))
        answer = overall([each.answer for each in inputs], point)
        inputs.sort(key=lambda i: (i.answer != answer, not i.watermark, str(i.dataset), i.evidence))
        found.append(Judged(run, answer, inputs))
    return found


def _of_family(family: list[Run], read: Watermarks, point: Point) -> Iterator[Input]:
    head, *tasks = family
    telling = [task for task in tasks if task.pk in read or not task.is_complete]
    for run in [head, *telling] if head.pk in read or not telling else telling:
        outcome = (run if head.is_complete else head).outcome
        interval = run.interval or head.interval
        extent = Extent(outcome, run.streaming, run.is_ordinary, run.finished_at, interval)
        for dataset, watermark in read.get(run.pk) or [(None, "")]:
            answer, evidence = verdict(extent, watermark, point)
            whose = "" if dataset or run == head else f"{run.job}: "
            yield Input(dataset, watermark, answer, whose + evidence)


def _inputs(runs: Collection[int]) -> Watermarks:
    """Empty for a run that writes from nothing known. Between stages, only watermarks count."""
    rows, found, spoken_for = set[tuple[int, UUID, str]](), Watermarks(), set[int]()
    for batch in batches(runs):
        roots = Version.objects.filter(run__in=batch, edges_in=None)
        found |= {run: [] for run in roots.values_list("run", flat=True)}
        rows.update(Read.objects.filter(run__in=batch).values_list("run", "dataset", "watermark"))
        edges = Edge.objects.filter(run__in=batch).exclude(joins=Edge.Joins.VERSIONS)
        inner = edges.filter(run__origin=Run.Origin.FOLDER, source__run__parent=F("run__parent"))
        told = edges.exclude(pk__in=inner.filter(watermark=""))
        rows.update(told.values_list("run", "source__dataset", "watermark"))
        spoken_for.update(inner.exclude(watermark="").values_list("source__run", flat=True))
    found = {run: [] for run in found.keys() - spoken_for}
    datasets = Dataset.objects.only("namespace", "name").in_bulk({row[1] for row in rows})
    for run, dataset, watermark in rows:
        if watermark or run not in spoken_for:
            found.setdefault(run, []).append((datasets[dataset], watermark))
    return found
