"""What several checks look at, read once for each refresh."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet
from django.urls import reverse

from graphs.analysis.names import Name
from graphs.analysis.portable import Portable
from graphs.analysis.timeline import NEVER, Mode
from graphs.models import Dataset, Declaration, Run, Spec, Version
from graphs.selectors.datasets import datasets
from graphs.selectors.profiles import load_writers, profiles
from graphs.selectors.read_logs import Reader, Readers
from graphs.selectors.today import dependencies
from lineage_core.batches import batches
from triage.selectors.blind_spots.spots import Brief, Subject

AT_ONCE = 2_000


@dataclass
class Stage:
    """A job that handles data as a matter of course."""

    id: UUID
    name: Name
    datasets: dict[UUID, Brief] = field(default_factory=dict)
    """What it writes or says that it will, and what it copies as a run folder's source."""
    fills: set[UUID] = field(default_factory=set)
    """Those to which its runs write rows. Defining a view writes none."""

    def subject(self, only: Iterable[Brief] = ()) -> Subject:
        concerned = list(only or self.datasets.values())
        first = min(concerned, key=lambda each: (not each.team, each.rank, each.name))
        return Subject(self.id, self.name, reverse("job", args=[self.id]), first.team, concerned)


class Ends(NamedTuple):
    feeding: set[UUID]
    fed: set[UUID]


class Inventory:
    @cached_property
    def datasets(self) -> dict[UUID, Brief]:
        """By group of aliases. Those that are incidental or were dropped are left out."""
        found: dict[UUID, Brief] = {}
        for batch in batches(set(datasets().values_list("pk", flat=True)) - _dropped(), AT_ONCE):
            load_writers(some := profiles(batch).values())
            found |= {profile.dataset.pk: Brief.of(profile) for profile in some}
        return found

    def named(self, names: Iterable[Name]) -> list[Brief]:
        return self.among(self._aliases.get(id_, id_) for id_ in (name.id for name in names))

    def among(self, groups: Iterable[UUID]) -> list[Brief]:
        return [self.datasets[id_] for id_ in dict.fromkeys(groups) if id_ in self.datasets]

    @cached_property
    def ends(self) -> Ends:
        """Of the edges of today's graph. A table that reads itself is none the better known."""
        found = Ends(set(), set())
        for each in (each for each in dependencies() if each.source != each.target):
            found.feeding.add(each.source)
            found.fed.add(each.target)
        return found

    @cached_property
    def stages(self) -> dict[UUID, Stage]:
        found: dict[UUID, Stage] = {}
        for id_, name, group, fills in _handled():
            dataset = self.datasets.get(group)
            if dataset and not _stands_in_for_a_document(name, dataset):
                stage = found.setdefault(id_, Stage(id_, name))
                stage.datasets[group] = dataset
                stage.fills.update([group] if fills else [])
        return found

    def filled_by(self, job: UUID, group: UUID) -> Brief | None:
        stage = self.stages.get(job)
        return stage.datasets[group] if stage and group in stage.fills else None

    @cached_property
    def specs(self) -> dict[str, list[Spec]]:
        """The active ones, by sort."""
        found = defaultdict(list)
        for spec in Spec.objects.filter(active=True):
            found[spec.sort].append(spec)
        return found

    @cached_property
    def readers(self) -> list[Reader]:
        return Readers.of_all_logs().all

    @cached_property
    def _aliases(self) -> dict[UUID, UUID]:
        return dict(Dataset.objects.exclude(group=F("pk")).values_list("pk", "group"))


def routine_writes() -> QuerySet[Version]:
    """Not those of a backfill or a migration, nor a fingerprint that someone registered."""
    found = Version.objects.filter(run__job__incidental=False, run__kind=Run.Kind.ORDINARY)
    return found.exclude(run__origin=Run.Origin.ARTIFACT)


def _handled() -> Iterator[tuple[UUID, Name, UUID, bool]]:
    of_job = "run__job", "run__job__namespace", "run__job__name", "dataset__group"
    current = routine_writes().filter(is_current=True)
    for id_, *name, group, mode, writes in current.values_list(*of_job, "mode", "dataset__writes"):
        yield id_, Name(*name), group, (writes or mode) != Mode.VIEW
    copied = routine_writes().filter(is_copy=True).values_list(*of_job).distinct()
    declared = Declaration.objects.filter(job__incidental=False).values_list(
        "job", "job__namespace", "job__name", "target__group"
    )
    for id_, *name, group in (*copied, *declared.distinct()):
        yield id_, Name(*name), group, False


def _dropped() -> set[UUID]:
    """Under none of its names has it been written since."""
    gone = Dataset.objects.filter(latest__lifecycle="DROP")
    newest = Dataset.objects.filter(group__in=gone.values("group"), latest__isnull=False)
    last = dict(newest.order_by("latest__written_at").values_list("group", "latest__lifecycle"))
    return {group for group, lifecycle in last.items() if lifecycle == "DROP"}


def _stands_in_for_a_document(job: Name, dataset: Brief) -> bool:
    return job == Portable(dataset.name, "", NEVER).writer
