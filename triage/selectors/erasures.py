"""What an erasure takes and what it leaves, in numbers and in words."""

from collections.abc import Iterator
from functools import cached_property

from django.db.models import Count, Q, Sum

from graphs.models import Erasure, Holding
from graphs.selectors.erasures import exceptions_unsearched, recorded_since
from lineage_core.wording import count, some
from triage.models import Trace

Basis = Holding.Basis

_LEFT = {
    Basis.ORIGIN: "The rows of {} that they were made from, one for one. They may be the same "
    "data under another column: erase by that column too.",
    Basis.UNLINKED: "Any copies in {}: the links to them were not recorded, or have expired.",
    Basis.AGGREGATE: "The rows of {} that were built on them by combining rows. "
    "If one is about this person alone, erase it by its own column.",
}
_ALWAYS_LEFT = (
    "Each row's key and period, its links, and every version's counts and fingerprint.",
    "What pipelines said (events, SQL, errors), records' ids, what people typed, the audit log, "
    "and messages that were sent.",
    "Backups, downloads and the run folders themselves. A later run is stored as it comes.",
)


class Report:
    def __init__(self, erasure: Erasure) -> None:
        self.erasure = erasure

    @cached_property
    def _totals(self) -> dict[str, int]:
        erased = self.erasure.holdings.filter(basis__in=Holding.ERASES)
        return erased.aggregate(
            count=Sum("rows", default=0),
            versions=Count("version", distinct=True),
        )

    @property
    def rows(self) -> int:
        return self._totals["count"]

    @property
    def versions(self) -> int:
        return self._totals["versions"]

    @cached_property
    def keyed(self) -> list[str]:
        """The datasets in whose keys the values stay."""
        return self._datasets(in_key=True)

    @property
    def unmatched(self) -> list[str] | None:
        values, matched = self.erasure.values, set(self.erasure.matched)
        return values and [value for index, value in enumerate(values) if index not in matched]

    @cached_property
    def recorded_since(self) -> int:
        return recorded_since(self.erasure) if self.erasure.erased_at else 0

    @property
    def summary(self) -> str:
        erasure = self.erasure
        asked = f"{count(erasure.value_count, 'value')} of {erasure.column}"
        asked += f" in {erasure.scope}" if erasure.scope else ""
        match erasure.state:
            case "searching":
                return f"Looking for {asked}. Nothing is erased until you confirm."
            case "erasing":
                return f"Erasing the rows with {asked}."
            case "failed":
                done = "Some cells may remain" if erasure.confirmed_at else "Nothing was erased"
                return f"The request for {asked} failed. {done}: {erasure.work.error['message']}"
        rows = f"{count(self.rows, 'row')} in {count(self.versions, 'version')}"
        found = [rows] if self.rows else []
        if exceptions := erasure.also.get("exception_rows"):
            found.append(count(exceptions, "exception row"))
        unlinked = self._datasets(basis=Basis.UNLINKED)
        doubt = f" Copies may remain in {some(unlinked)}." if unlinked else ""
        if not found:
            return f"No cells were found to erase for {asked}.{doubt}"
        if len(erasure.matched) < erasure.value_count:
            asked = f"{len(erasure.matched):,} of {asked}"
        did = "Erased" if erasure.erased_at else "This would erase"
        keys = f" The values themselves stay, in the keys of {some(self.keyed)}."
        return f"{did} the cells of {some(found)}, for {asked}.{keys * bool(self.keyed)}{doubt}"

    @cached_property
    def stays(self) -> list[str]:
        return [*self._left(), *_ALWAYS_LEFT]

    def _left(self) -> Iterator[str]:
        if later := self.recorded_since:
            yield (
                f"Whatever is in the {count(later, 'version')} recorded since, with this column or "
                "from these rows. Ask again to search there."
            )
        if self.keyed:
            yield f"The values themselves, in the key or period of {some(self.keyed, 10)}."
        if self.erasure.also.get("audit_quotes"):
            yield "Erased cells that an incident quoted in the audit log, which never changes."
        if backfills := exceptions_unsearched(self.erasure):
            jobs = sorted({each.run.job.name for each in backfills})
            yield f"The exception rows of {some(jobs, 10)}, which lack this column."
        if self._has_unsearchable_traces:
            yield "Any values and segments in traces of runs whose rows have expired."
        for basis, text in _LEFT.items():
            if datasets := self._datasets(basis=basis):
                yield text.format(some(datasets, 10))

    @property
    def _has_unsearchable_traces(self) -> bool:
        expired = Q(run__rows_expired_at__isnull=False) | Q(baseline__rows_expired_at__isnull=False)
        return Trace.objects.filter(expired).exists()

    def _datasets(self, **which: object) -> list[str]:
        found = self.erasure.holdings.filter(**which)
        return sorted(found.values_list("version__dataset__name", flat=True).distinct())
