"""Aliases join names into groups. Nothing is merged for good, so each can be undone."""

from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet

from graphs.analysis.reach import Link, along, reach
from graphs.models import Alias, Dataset
from graphs.services.derived import derived_refresh
from graphs.services.lock import record_lock
from lineage_core import bulk
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import BacktrailError


@record_lock()
def alias_set(*, dataset: Dataset, same_as: Dataset, same: bool, actor: str) -> Alias:
    """Say that two names are one dataset, or that they are not, whatever pipelines say."""
    if dataset == same_as:
        raise BacktrailError("An alias needs two different names.")
    between = _between(dataset, same_as)
    if not between.update(undone=not same):
        origin = Alias.Origin.MANUAL
        Alias.objects.create(dataset=dataset, same_as=same_as, origin=origin, undone=not same)
    _regroup({dataset.pk, same_as.pk})
    action = "alias.make" if same else "alias.undo"
    audit(actor=actor, action=action, subject=dataset, names=[dataset.full_name, same_as.full_name])
    return between.select_related("dataset", "same_as").earliest("pk")


def aliases_state(datasets: Sequence[Dataset], aliases: Sequence[Alias]) -> None:
    """Make these the aliases that pipelines state of these datasets."""
    stated = Alias.objects.exclude(origin=Alias.Origin.MANUAL)
    known = {_key(a): a for batch in batches(datasets) for a in stated.filter(dataset__in=batch)}
    wanted = {_key(alias): alias for alias in aliases}
    new = [alias for key, alias in wanted.items() if key not in known]
    gone = [alias for key, alias in known.items() if key not in wanted and not alias.undone]
    undone = Alias.objects.filter(undone=True).values_list("dataset", "same_as") if new else ()
    kept_apart = set(map(frozenset, undone))
    for alias in new:
        alias.undone = {alias.dataset_id, alias.same_as_id} in kept_apart
    Alias.objects.bulk_create(new)
    for alias in gone:
        alias.delete()
    if changed := {end for alias in new + gone for end in (alias.dataset_id, alias.same_as_id)}:
        _regroup(changed)


def _key(alias: Alias) -> tuple[UUID, UUID, str]:
    return alias.dataset_id, alias.same_as_id, alias.origin


def _between(a: Dataset, b: Dataset) -> QuerySet[Alias]:
    return Alias.objects.filter(Q(dataset=a, same_as=b) | Q(dataset=b, same_as=a))


def _regroup(ids: Collection[UUID]) -> None:
    """A group goes by a name that others point at, such as a table's rather than its path's."""
    pointing: set[UUID] = set()

    def step(frontier: Sequence[UUID]) -> Iterator[Link[UUID]]:
        for batch in batches(frontier):
            for near, far in (("dataset", "same_as"), ("same_as", "dataset")):
                found = Alias.objects.filter(undone=False, **{f"{near}__in": batch})
                for link in (Link(*ends) for ends in found.values_list(near, far)):
                    pointing.add(link.near if near == "dataset" else link.far)
                    yield link

    touched = reach(ids, step)
    datasets, joined = Dataset.objects.in_bulk(touched.depth), along(touched.links)
    groups: dict[UUID, UUID] = {}
    for shown in sorted(datasets.values(), key=lambda d: (d.pk in pointing, d.full_name)):
        if shown.pk not in groups:
            groups |= dict.fromkeys(reach([shown.pk], joined).depth, shown.pk)
    moved = [dataset for pk, dataset in datasets.items() if dataset.group_id != groups[pk]]
    for dataset in moved:
        dataset.group_id = groups[dataset.pk]
    bulk.upsert(moved, fields=["group"])
    derived_refresh(groups)
