"""Records runs that were folded from events, over whatever was folded of them before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from graphs.models import Assertion, Read, Run, Version
from graphs.services.catalog import documents_store
from graphs.services.derived import derived_refresh
from graphs.services.reports import reports_store

M = TypeVar("M", Run, Version)


@dataclass(frozen=True)
class Observation:
    """All unsaved."""

    run: Run
    versions: list[Version]
    reads: list[Read]
    assertions: list[Assertion]
    report: dict[str, Any] | None
    """Of a backfill or migration."""


def observations_record(observations: Sequence[Observation]) -> None:
    """Call this under the record's lock, once the jobs and datasets exist."""
    runs = [each.run for each in observations]
    versions = [version for each in observations for version in each.versions]
    documents_store(
        [*(r.sql for r in runs), *(d for v in versions for d in (v.schema, v.derivation))]
    )
    _overwrite(Run, runs)
    _overwrite(Version, versions)
    Read.objects.filter(run__in=runs).delete()
    Read.objects.bulk_create(read for each in observations for read in each.reads)
    Assertion.objects.filter(run__in=runs).delete()
    Assertion.objects.bulk_create(found for each in observations for found in each.assertions)
    relabelled = reports_store({each.run: each.report for each in observations})
    derived_refresh(relabelled | {version.dataset_id for version in versions})


def _overwrite(model: type[M], rows: list[M]) -> None:
    """A run's kind stays, since more than its own events decide it."""
    fields = [f.name for f in model._meta.concrete_fields if not f.unique and f.name != "kind"]
    model.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["uid"], update_fields=fields
    )
