"""The few things that are derived from versions and also stored. Call these under the lock."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from django.db.models import Case, F, OuterRef, Q, Subquery, When, Window
from django.db.models.functions import Coalesce, RowNumber

from graphs.analysis.timeline import Status
from graphs.analysis.versions import Evidence
from graphs.models import Dataset, Dependency, Edge, Job, Read, Version
from lineage_core.batches import batches


def derived_refresh(*, jobs: Collection[UUID], datasets: Collection[UUID]) -> None:
    """After these jobs have written these datasets."""
    parts_attach(datasets)
    newest = Version.objects.filter(dataset=OuterRef("pk"), is_copy=False).newest_first()
    for batch in batches(datasets):
        Dataset.objects.filter(pk__in=batch).update(
            latest=Subquery(newest.filter(status=Status.PUBLISHED).values("pk")[:1]),
            last_attempt=Subquery(newest.values("pk")[:1]),
        )
        Dependency.objects.filter(declared=False, job__in=jobs, target__in=batch).delete()
        Dependency.objects.bulk_create(_observed(jobs, batch))


def parts_attach(datasets: Collection[UUID]) -> None:
    """A stage or artifact describes the version that events give the same run or the same name."""
    alike = Version.objects.filter(from_events=True, dataset__group=OuterRef("dataset__group"))
    by_run = alike.filter(run__uid=OuterRef("run__openlineage_id")).order_by("uid")
    by_name = alike.filter(name=OuterRef("name")).order_by("written_at", "uid")
    whole = Coalesce(by_run.values("uid")[:1], by_name.values("uid")[:1], "uid")
    for batch in batches(datasets):
        groups = Dataset.objects.filter(pk__in=batch).values("group")
        parts = Version.objects.filter(dataset__group__in=groups, from_events=False, is_copy=False)
        moved = parts.annotate(now=whole).exclude(whole=F("now")).values_list("pk", "now")
        for pk, now in list(moved):
            Version.objects.filter(pk=pk).update(whole=now)


def dependencies_declare(declarers: Sequence[Job | Dataset]) -> None:
    for declarer in (each for each in declarers if "declared" in each.facts):
        job = declarer if isinstance(declarer, Job) else None
        own = Q(job=job) if job else Q(job=None, target=declarer)
        Dependency.objects.filter(own, declared=True).delete()
        Dependency.objects.bulk_create(
            Dependency(source_id=source, target_id=target, job=job, declared=True, evidence=why)
            for source, target, why in declarer.stated.get("declared", ())
        )


def _observed(jobs: Collection[UUID], datasets: Collection[UUID]) -> Iterator[Dependency]:
    """What each job read when it last published each dataset or, failing that, tried to."""
    order = Case(When(status=Status.PUBLISHED, then=0), default=1), "-written_at", "-run__uid"
    newest = (
        Version.objects.filter(dataset__in=datasets, run__job__in=jobs, is_copy=False)
        .annotate(place=Window(RowNumber(), partition_by=["dataset", "run__job"], order_by=order))
        .filter(place=1)
        .values_list("pk", "run", "run__job", "dataset")
    )
    versions = list(newest)
    reads, edges = defaultdict(list), defaultdict(list)
    for batch in batches(versions):
        for read in Read.objects.filter(run__in={run for _, run, _, _ in batch}):
            reads[read.run_id].append(read)
        stated = Edge.objects.filter(target__in=[pk for pk, *_ in batch]).order_by("-declared")
        for pk, source, declared in stated.values_list("target", "source__dataset", "declared"):
            edges[pk].append((source, Evidence.DECLARED_LINK if declared else Evidence.RUN_FOLDER))
    for pk, run, job, target in versions:
        fed = ((read.dataset_id, Read.evidence(read.feeds, target)) for read in reads[run])
        for source, why in dict([*((s, why) for s, why in fed if why), *edges[pk]]).items():
            yield Dependency(
                source_id=source, target_id=target, job_id=job, declared=False, evidence=why
            )
