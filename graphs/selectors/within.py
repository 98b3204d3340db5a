"""What lies within a limit. Rows lie where they were written, whatever aliases there are."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import OuterRef, Q, Subquery

from graphs.models import Backfill, Dataset, Version
from graphs.selectors.backfills import datasets_of
from lineage_core.batches import batches
from lineage_core.namespaces import Limit


def named_within(limit: Limit, group: str = "group") -> Q:
    """A dataset is, if any of its names is."""
    return Q(**{f"{group}__in": Dataset.objects.filter(limit.on()).values("group")})


def runs_within(limit: Limit) -> Q:
    return limit.on("job__namespace")


def require_datasets(limit: Limit, groups: Iterable[UUID]) -> None:
    for batch in batches(groups if limit else ()):
        outside = Dataset.objects.filter(pk__in=batch).exclude(named_within(limit))
        limit.require(outside.values_list("namespace", flat=True), "That dataset")


def require_backfill(limit: Limit, backfill: Backfill) -> None:
    """What is said of it holds for the runs within it too."""
    if limit:
        runs = (each.run for each in (backfill, *backfill.within))
        limit.require((run.job.namespace for run in runs), "That run, or one within it,")
        require_datasets(limit, (each.group_id for each in datasets_of(backfill)[1]))


def rows_outside(limit: Limit, versions: Iterable[int]) -> dict[int, str]:
    """The namespace of each that lies outside. Intermediate rows also lie in their stage's."""
    whole = Version.objects.filter(
        run__parent=OuterRef("run__parent"), run__name=OuterRef("rows__part_of")
    )
    homes = Version.objects.values_list(
        "pk", "dataset__namespace", Subquery(whole.values("dataset__namespace")[:1])
    )
    return {
        version: namespace
        for batch in batches(versions if limit else ())
        for version, *namespaces in homes.filter(pk__in=batch)
        for namespace in namespaces
        if namespace and namespace not in limit
    }


def stages_outside(limit: Limit, pipelines: Iterable[UUID]) -> dict[tuple[UUID, str], str]:
    """By pipeline and stage, where any of its runs wrote outside. History reads them all."""
    told = Version.objects.filter(rows__isnull=False).values_list(
        "run__parent__job", "run__name", "rows__part_of", "dataset__namespace"
    )
    stages = [
        stage
        for batch in batches(pipelines if limit else ())
        for stage in told.filter(run__parent__job__in=batch).distinct()
    ]
    found = {(job, name): home for job, name, _, home in stages if home not in limit}
    parts = {(job, name): found[job, of] for job, name, of, _ in stages if (job, of) in found}
    return found | parts
