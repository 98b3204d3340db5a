from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, UUIDField
from django.db.models.functions import Coalesce
from django.utils import timezone

from graphs.analysis.lookalikes import Lookalike, lookalikes
from graphs.analysis.names import Name
from graphs.analysis.rhythm import WRITES_AVERAGED, Rhythm
from graphs.analysis.timeline import Status
from graphs.models import Alias, Assertion, Dataset, Declaration, Edge, Job, Read, Run, Version
from graphs.models.catalog import BY_NAME, IS_ALIAS, LISTED
from graphs.selectors.matching import matching
from graphs.selectors.profiles import profiles
from graphs.selectors.today import dependencies
from lineage_core.errors import NotFound

_ASSERTIONS_SEARCHED = 500


def datasets(
    *, q: str = "", namespace: str = "", dataset: str = "", everything: bool = False
) -> QuerySet[Dataset]:
    """One for each group of aliases, found by any of its names; or else every name there is."""
    exact = {"namespace": namespace, "name": dataset}
    named = matching(q) & Q(**{field: text for field, text in exact.items() if text})
    if named and not everything:
        named |= Q(pk__in=Dataset.objects.filter(IS_ALIAS, named).values("group"))
    found = Dataset.objects.filter(named, Q() if everything else LISTED)
    return found.order_by(*BY_NAME)


def group_of(dataset: str) -> Coalesce:
    """As `dataset__group`, without a join. Few datasets are aliases."""
    alias = Dataset.objects.filter(IS_ALIAS, pk=OuterRef(dataset))
    return Coalesce(alias.values("group"), dataset, output_field=UUIDField())


def dataset_named(*, namespace: str, dataset: str) -> Dataset:
    return datasets_named([Name(namespace, dataset)])[0]


def datasets_named(names: Sequence[Name]) -> list[Dataset]:
    found = Dataset.objects.in_bulk([name.id for name in names])
    for namespace, name in (name for name in names if name.id not in found):
        raise NotFound(f"There is no dataset {name!r} in the namespace {namespace!r}.")
    return [found[name.id] for name in names]


def orphan_roots() -> list[Dataset]:
    """Those that feed something today, come from nothing known, and are not called a source."""
    feeding, fed = set(), set()
    for each in (each for each in dependencies() if each.source != each.target):
        feeding.add(each.source)
        fed.add(each.target)
    found = profiles(feeding - fed).values()
    return sorted((p.dataset for p in found if not p.is_source), key=lambda d: d.full_name)


def rhythm_of(dataset: Dataset) -> Rhythm | None:
    """The last write may be a backfill's. The usual gap is that between ordinary runs."""
    published = Version.objects.filter(dataset__group=dataset.group_id, status=Status.PUBLISHED)
    times = published.writes().newest_first().values_list("run__at", flat=True)
    if not (newest := times[:WRITES_AVERAGED]):
        return None
    ordinary = times.filter(run__kind=Run.Kind.ORDINARY)[:WRITES_AVERAGED]
    return Rhythm(max(newest), Rhythm.of(ordinary).usual_gap if ordinary else None)


def overdue() -> QuerySet[Dataset]:
    """The most recently due first, since what has been silent for long is most likely retired."""
    return datasets().filter(due_at__lt=timezone.now()).order_by("-due_at", "pk")


def watermarks_of(version: Version) -> list[tuple[str, str]]:
    """How far each input had been read, by the input's name."""
    reads = Read.objects.filter(run__outputs__whole=version).exclude(watermark="")
    edges = Edge.objects.filter(target__whole=version).exclude(watermark="")
    return sorted(
        {*reads.values_list("dataset__name", "watermark")}
        | {*edges.values_list("source__dataset__name", "watermark")}
    )


def newest_assertions(dataset: Dataset) -> list[Assertion]:
    """The last result of each test, failures first."""
    found = Assertion.objects.filter(dataset__group=dataset.group_id).select_related("run")
    newest: dict[tuple[str, str], Assertion] = {}
    for each in found.defer("run__stack_trace").order_by("-run__at")[:_ASSERTIONS_SEARCHED]:
        newest.setdefault((each.name, each.column), each)
    return sorted(newest.values(), key=lambda each: (each.outcome, each.name, each.column))


def writers_of(dataset: Dataset) -> QuerySet[Job]:
    writes = Version.objects.filter(dataset__group=dataset.group_id, is_current=True)
    declared = Declaration.objects.filter(target__group=dataset.group_id)
    return _jobs(writes.values("run__job"), declared.values("job"))


def readers_of(dataset: Dataset) -> QuerySet[Job]:
    """Those of today's graph, and those that write nothing."""
    today = Q(run__outputs__is_current=True) | Q(run__outputs__isnull=True)
    reads = Read.objects.filter(today, dataset__group=dataset.group_id)
    edges = Edge.objects.of_versions().filter(
        source__dataset__group=dataset.group_id, target__is_current=True
    )
    declared = Declaration.objects.filter(source__group=dataset.group_id)
    return _jobs(reads.values("run__job"), edges.values("run__job"), declared.values("job"))


def _jobs(first: QuerySet[Any, Any], *others: QuerySet[Any, Any]) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=first.union(*others), incidental=False).order_by("name", "pk")


def aliases() -> QuerySet[Alias]:
    found = Alias.objects.select_related("dataset", "same_as")
    return found.order_by("undone", "dataset__namespace", "dataset__name", "same_as", "origin")


def likely_duplicates() -> Iterator[Lookalike]:
    """Those that are not yet joined, and that nobody has told apart."""
    rows = Dataset.objects.filter(incidental=False).values_list(
        "namespace", "name", "group", "latest"
    )
    groups = {Name(namespace, name): (group, latest) for namespace, name, group, latest in rows}
    written = {group for group, latest in groups.values() if latest}
    undone = Alias.objects.filter(undone=True).values_list("dataset__group", "same_as__group")
    settled = set(map(frozenset, undone))
    for found in lookalikes({name: group in written for name, (group, _) in groups.items()}):
        pair = frozenset(groups[name][0] for name in found[:2])
        if len(pair) == 2 and pair not in settled:
            settled.add(pair)
            yield found
