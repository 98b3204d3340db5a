"""History with the edges that are only declared, which suspicion follows and lineage does not."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import Min

from graphs.analysis.spread import Declared
from graphs.analysis.timeline import Status
from graphs.analysis.versions import Evidence, Feed, Node
from graphs.models import Declaration, Read, Version
from graphs.selectors.history import RUN_FIELDS, StoredHistory, reading_during
from lineage_core.batches import batches


class DeclaredHistory(StoredHistory):
    def __init__(self) -> None:
        self._declared: dict[UUID, list[Declared]] = {}

    def declared_from(self, datasets: Collection[UUID]) -> list[Declared]:
        for batch in batches(set(datasets) - self._declared.keys()):
            self._declared |= {dataset: [] for dataset in batch}
            for each in _declarations(batch):
                self._declared[each.source].append(each)
        return [each for dataset in datasets for each in self._declared[dataset]]

    def feeds_from(self, datasets: Collection[UUID]) -> Iterator[Feed]:
        """A run possibly read what was declared, unless it speaks of that input itself."""
        yield from super().feeds_from(datasets)
        into = defaultdict(list)
        for each in self.declared_from(datasets):
            into[each.target].append(each)
        for batch in batches(into):
            reads = Read.objects.filter(run__outputs__dataset__group__in=batch)
            reported = set(reads.values_list("run__uid", "dataset__group"))
            writes = Version.objects.filter(dataset__group__in=batch, is_copy=False)
            fields = "dataset__group", "whole", "run__job", *RUN_FIELDS
            for row in writes.values_list(*fields, named=True):
                for each in into[row.dataset__group]:
                    is_silent = (row.run__uid, each.source) not in reported
                    if is_silent and each.job in (None, row.run__job):
                        target = Node(each.target, row.whole)
                        yield Feed(
                            each.source, reading_during(row), target, Evidence.DECLARED, False
                        )


def _declarations(sources: list[UUID]) -> Iterator[Declared]:
    found = Declaration.objects.filter(source__group__in=sources).order_by("job")
    if edges := list(found.values_list("source__group", "target__group", "job")):
        writes = Version.objects.filter(
            dataset__group__in=found.values("target__group"), status=Status.PUBLISHED, is_copy=False
        )
        by_job = writes.values_list("dataset__group", "run__job").annotate(Min("written_at"))
        # With no job to go by, only a run that reads the source shows that the flow is recorded.
        reading = writes.values_list("dataset__group", "run__reads__dataset__group")
        first = {
            (target, by): at for target, by, at in (*by_job, *reading.annotate(Min("written_at")))
        }
        for source, target, job in dict.fromkeys(edges):
            if source != target:
                yield Declared(source, target, job, first.get((target, job or source)))
