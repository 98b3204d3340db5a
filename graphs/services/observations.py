"""Records runs that were folded from events, over whatever was folded of them before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from graphs.models import Assertion, Read, Run, Version
from graphs.services.catalog import documents_store
from graphs.services.derived import derived_refresh, set_back_by
from graphs.services.reports import reports_store
from lineage_core import bulk

M = TypeVar("M", Run, Version)

_DERIVED = ("kind", "is_current")  # More than a run's own events decide these.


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
    set_back = set_back_by(versions)
    _overwrite(Run, runs)
    _overwrite(Version, versions)
    Read.objects.filter(run__in=runs).delete()
    bulk.insert(read for each in observations for read in each.reads)
    Assertion.objects.filter(run__in=runs).delete()
    bulk.insert(found for each in observations for found in each.assertions)
    relabelled = reports_store({each.run: each.report for each in observations})
    derived_refresh(relabelled | set_back, advanced=versions)


def _overwrite(model: type[M], rows: list[M]) -> None:
    fields = [f.name for f in model._meta.concrete_fields if not (f.unique or f.name in _DERIVED)]
    bulk.upsert(rows, fields=fields, by="uid")
