"""Jobs and their runs, wherever they came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When

from graphs.analysis.claims import Owner
from graphs.analysis.names import run_id
from graphs.analysis.timeline import Timeline
from graphs.models import Claim, Dataset, Edge, Job, Read, Run, Version
from graphs.models.catalog import BY_NAME
from graphs.models.runs import HEX_ID, WORDED
from graphs.selectors.history import StoredHistory
from graphs.selectors.lineage import VersionRef, certainty, version_refs
from graphs.selectors.matching import matching, words_of
from graphs.selectors.today import dependencies
from graphs.selectors.versions import versions
from lineage_core.errors import NotFound

_VERSIONS_LISTED = 20


def jobs(*, q: str = "", namespace: str = "", everything: bool = False) -> QuerySet[Job]:
    found = Job.objects.filter(matching(q), **({"namespace": namespace} if namespace else {}))
    return (found if everything else found.filter(incidental=False)).order_by(*BY_NAME)


def runs(
    *,
    q: str = "",
    job_id: UUID | None = None,
    parent_id: str = "",
    state: str = "",
    everything: bool = False,
) -> QuerySet[Run]:
    """The newest first. A run that dbt skipped is not among the failed."""
    found = Run.objects.filter(*map(_called, words_of(q))).newest_first()
    given = {"job": job_id, "parent": run_id(parent_id), "state": state}
    found = found.filter(**{field: value for field, value in given.items() if value})
    if state == Run.State.FAILED:
        found = found.filter(skipped=False)
    if not (everything or job_id):
        found = found.exclude(job__in=Job.objects.filter(incidental=True))
    return found.select_related("job").defer("stack_trace")


def _called(word: str) -> Q:
    """It is in the run's id or name, or its job's. Each way has an index, bar a part of a UUID."""
    ways = [
        Run.objects.filter(job__in=Job.objects.filter(matching(word, "name"))),
        Run.objects.filter(WORDED, matching(word, "uid", "name")),
        *([] if word.lower().strip(HEX_ID) else [Run.objects.filter(uid__contains=word.lower())]),
    ]
    first, *others = (each.values("pk") for each in ways)
    return Q(pk__in=first.union(*others, all=True))


def run_by_id(uid: str) -> Run:
    found = (
        None if "\0" in uid else Run.objects.select_related("job").filter(uid=run_id(uid)).first()
    )
    if found is None:
        raise NotFound("There is no such run.")
    return found


def children_of(run: Run) -> QuerySet[Run]:
    """What failed first, then in running order."""
    failed = Case(When(state=Run.State.FAILED, skipped=False, then=0), default=1)
    return runs(parent_id=run.uid, everything=True).order_by(failed, "started_at", "pk")


def failing() -> QuerySet[Run]:
    """Failed runs whose job has not completed since. A backfill of other data does not count."""
    same_data = Q(
        interval_start__lte=OuterRef("interval_start"), interval_end__gte=OuterRef("interval_end")
    )
    ended = Run.objects.filter(job=OuterRef("job"), skipped=False).exclude(state=Run.State.RUNNING)
    ended = ended.filter(Q(kind=Run.Kind.ORDINARY) | Q(kind=OuterRef("kind")) | same_data)
    return runs(state=Run.State.FAILED).filter(pk=Subquery(ended.newest_first().values("pk")[:1]))


@dataclass(frozen=True)
class JobProfile:
    job: Job
    last_run: Run | None
    owner: Owner | None


def job_profiles(found: Iterable[Job]) -> list[JobProfile]:
    wanted = list(found)
    newest = Run.objects.filter(job=OuterRef("pk")).newest_first().values("pk")[:1]
    ids = Job.objects.filter(pk__in=[job.pk for job in wanted]).values_list(
        Subquery(newest), flat=True
    )
    last = {run.job_id: run for run in runs(everything=True).filter(pk__in=list(ids))}
    outputs: dict[UUID, list[Dataset]] = {job.pk: [] for job in wanted}
    for version in versions().filter(run__in=last.values(), is_copy=False).order_by("uid"):
        outputs[version.run.job_id].append(version.dataset)
    claimed = Claim.gathered()

    def owner(job: Job) -> Owner | None:
        return claimed.owner(
            jobs=[job.full_name],
            stated_on_job=job.stated_owner,
            datasets=[dataset.full_name for dataset in outputs[job.pk]],
            stated_on_dataset=next(filter(None, (d.stated_owner for d in outputs[job.pk])), ""),
        )

    return [JobProfile(job, last.get(job.pk), owner(job)) for job in wanted]


class JobEdge(NamedTuple):
    source: Dataset
    target: Dataset
    evidence: str
    declared: bool


def dependencies_of(job: Job) -> list[JobEdge]:
    found = set(dependencies(job=[job.pk]))
    named = Dataset.objects.in_bulk({end for each in found for end in each[:2]})
    edges = (JobEdge(named[e.source], named[e.target], e.evidence, e.declared) for e in found)
    return sorted(
        (edge for edge in edges if not edge.target.incidental),
        key=lambda e: (e.declared, e.target.full_name, e.source.full_name, e.evidence),
    )


def outputs_of(run: Run) -> QuerySet[Version]:
    own = Q(run__parent=run, run__origin=Run.Origin.FOLDER) if run.is_pipeline else Q(run=run)
    return versions().filter(own).order_by("dataset__namespace", "dataset__name", "uid")


class VersionRead(NamedTuple):
    version: VersionRef
    certain: bool

    @property
    def certainty(self) -> str:
        return certainty(self.certain)


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    version: str
    """As the run named it."""
    watermark: str
    row_count: int | None
    partitions: list[dict[str, str]]
    versions_read: int
    newest_read: list[VersionRead]


def inputs_of(run: Run) -> list[Input]:
    """Those of a run folder's run are what its stages read from outside."""
    stages = Run.objects.filter(parent=run, origin=Run.Origin.FOLDER)
    own = stages if run.is_pipeline else Run.objects.filter(pk=run.pk)
    history = StoredHistory()
    readings = list(history.readings(own))
    writes = history.writes({dataset for _, dataset, _ in readings})
    seen = {}
    for pk, dataset, reading in readings:
        timeline = Timeline(writes.get(dataset, ()))
        found = sorted(timeline.seen_by(reading).items(), reverse=True)
        seen[pk] = [(timeline.writes[index].id, certain) for index, certain in found]
    edges = (
        Edge.objects.of_versions()
        .filter(run__in=own)
        .exclude(source__run__in=own)
        .exclude(link_count=None, declared=False, source__is_copy=False)  # These are reads too.
        .select_related("source__dataset")
    )
    listed = [uid for each in seen.values() for uid, _ in each[:_VERSIONS_LISTED]]
    refs = version_refs([*listed, *(edge.source.whole_id for edge in edges)])

    def of_read(read: Read) -> Input:
        found = seen.get(read.pk, [])
        newest = [VersionRead(refs[uid], certain) for uid, certain in found[:_VERSIONS_LISTED]]
        stated = read.version, read.watermark, read.row_count, read.partitions
        return Input(read.dataset, *stated, len(found), newest)

    def of_edge(edge: Edge) -> Input:
        source = edge.source
        stated = source.name, edge.watermark, source.row_count
        return Input(source.dataset, *stated, [], 1, [VersionRead(refs[source.whole_id], True)])

    reads = Read.objects.filter(run__in=own).select_related("dataset")
    inputs = [*map(of_read, reads), *map(of_edge, edges)]
    return sorted(inputs, key=lambda each: (each.dataset.full_name, each.version))
