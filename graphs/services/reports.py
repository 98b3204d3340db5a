"""Stores what pipelines report of backfills and migrations. Call these under the record's lock."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from graphs.analysis.backfills import Exceptions
from graphs.models import Backfill, ExceptionRow, Run
from graphs.services.kinds import kinds_refresh


def reports_store(reports: Mapping[Run, dict[str, Any] | None]) -> set[UUID]:
    """For every run just recorded, since one with no report may take its parent's kind.

    Returns the datasets for which something else is now usual.
    """
    Backfill.objects.bulk_create(
        [Backfill(run=run, reported=told) for run, told in reports.items() if told is not None],
        update_conflicts=True,
        unique_fields=["run"],
        update_fields=["reported"],
    )
    return kinds_refresh([run.uid for run in reports])


def folder_report_store(run: Run, report: dict[str, Any], exceptions: Exceptions | None) -> None:
    """Once its stages are recorded."""
    reports_store({run: report or None})
    run.refresh_from_db(fields=["kind"])
    if exceptions:
        exceptions_store(Backfill.objects.get(run=run), exceptions)


def exceptions_store(backfill: Backfill, exceptions: Exceptions) -> None:
    backfill.exception_columns, backfill.exceptions_kept = exceptions.columns, len(exceptions.rows)
    backfill.save()
    backfill.exceptions.all().delete()
    ExceptionRow.objects.bulk_create(
        ExceptionRow(backfill=backfill, cells=cells) for cells in exceptions.rows
    )
