"""Erasures, where they look, and what they found."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from graphs.models import Backfill, Erasure, ExceptionRow, Holding, RowSet, Version
from lineage_core.errors import NotFound


def spellings(column: str, columns: Iterable[str]) -> list[str]:
    return [each for each in columns if each.casefold() == column.casefold()]


def row_sets_within(erasure: Erasure, *, expired: bool = False) -> QuerySet[RowSet]:
    """Those in which its column is looked for, or would have been."""
    found = RowSet.objects.filter(version__run__rows_expired_at__isnull=not expired)
    if erasure.pipeline:
        found = found.filter(version__run__parent__job=erasure.pipeline)
    if erasure.dataset:
        found = found.filter(version__dataset__group=erasure.dataset.group_id)
    return found


def exceptions_holding(erasure: Erasure) -> Iterator[tuple[int, str]]:
    """The id of each exception row of a backfill that holds one of its values, and which."""
    values = set(erasure.values)
    for backfill, places in _exception_columns(erasure):
        for row, cells in backfill.exceptions.values_list("pk", "cells") if places else ():
            yield from ((row, cells[i]) for i in places if cells and cells[i] in values)


def exceptions_unsearched(erasure: Erasure) -> list[Backfill]:
    """Those whose exception rows lack its column."""
    return [backfill for backfill, places in _exception_columns(erasure) if not places]


def _exception_columns(erasure: Erasure) -> Iterator[tuple[Backfill, list[int]]]:
    kept = Exists(ExceptionRow.objects.filter(backfill=OuterRef("pk")))
    backfills = Backfill.objects.filter(kept).select_related("run__job")
    if erasure.pipeline:
        backfills = backfills.filter(run__job=erasure.pipeline)
    if erasure.dataset:
        ways = (f"run__{of}{way}" for of in ("", "children__") for way in ("reads", "outputs"))
        touching = (Q(**{f"{way}__dataset__group": erasure.dataset.group_id}) for way in ways)
        backfills = backfills.filter(Q(*touching, _connector=Q.OR)).distinct()
    for backfill in backfills:
        names, columns = backfill.report.carried([erasure.column]), backfill.exception_columns
        yield backfill, [i for i, column in enumerate(columns) if column.casefold() in names]


def erasures() -> QuerySet[Erasure]:
    return Erasure.objects.select_related("work", "pipeline", "dataset")


def erasure_by_id(pk: UUID) -> Erasure:
    if erasure := erasures().filter(pk=pk).first():
        return erasure
    raise NotFound("There is no such erasure. A preview is discarded after a day.")


def holdings_of(erasure: Erasure) -> QuerySet[Holding]:
    """What stays comes first, since it is for a person to decide on."""
    found = erasure.holdings.select_related("version__dataset").defer("positions", "cells")
    is_erased = Q(basis__in=Holding.ERASES)
    return found.alias(is_erased=is_erased).order_by(
        "is_erased", "version__dataset__name", "-version__written_at", "pk"
    )


def erased_at(version: Version) -> datetime | None:
    """When it last lost cells."""
    rows = Holding.objects.filter(version__whole__uid=version.whole_id)
    at: datetime | None = rows.aggregate(at=Max("erased_at"))["at"]
    return at


def recorded_since(erasure: Erasure) -> int:
    """How many versions it has not searched that have its column, or read what it erased."""
    erased = erasure.holdings.filter(basis__in=Holding.ERASES)
    reading = Q(version__edges_in__source__in=erased.values("version"))
    reading |= Q(version__run__reads__dataset__group__in=erased.values("version__dataset__group"))
    later = Q(pk__gt=erasure.searched_to)
    readers = RowSet.objects.filter(later, reading).values_list("version", flat=True)
    return len({*readers, *with_column(erasure, row_sets_within(erasure).filter(later))})


def with_column(erasure: Erasure, row_sets: QuerySet[RowSet]) -> Iterator[int]:
    for version, columns in row_sets.values_list("version", "columns"):
        if spellings(erasure.column, columns):
            yield version
