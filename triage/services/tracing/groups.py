from django.db import transaction

from graphs.analysis.diff import Status
from graphs.analysis.ids import Ids
from graphs.analysis.pairs import Pair
from graphs.rows.codec import pack_ids
from triage.models import Comparison, RowGroup, Trace
from triage.results import ComparisonResult, Group, TraceResult


def row_group(pair: Pair, ids: Ids, status: str) -> RowGroup:
    return RowGroup(
        name=f"{pair.stage.name} {status}",
        versions=[stage.id for stage in pair.now_stages],
        baseline_versions=[stage.id for stage in pair.baseline_stages] if pair.compared else None,
        ids=pack_ids(ids),
    )


class Groups:
    """Collects the row groups that an answer points at, and stores them with it."""

    def __init__(self, inquiry: Trace | Comparison) -> None:
        self._inquiry = inquiry
        self._groups: list[RowGroup] = []

    def add(self, pair: Pair, ids: Ids, status: str) -> Group:
        group = row_group(pair, ids, status)
        setattr(group, "trace" if isinstance(self._inquiry, Trace) else "comparison", self._inquiry)
        self._groups.append(group)
        return {"id": str(group.pk), "status": status, "count": len(ids)}

    def by_status(self, pair: Pair, ids: Ids) -> list[Group]:
        """The rows that differ come first."""
        statuses = pair.diff.status(ids)
        order = sorted(Status, key=lambda status: status == Status.SAME)
        found = ((status, ids[statuses == status]) for status in order)
        return [self.add(pair, rows, status.word) for status, rows in found if len(rows)]

    @transaction.atomic
    def store_with(self, result: TraceResult | ComparisonResult) -> None:
        """The first answer stands, should the task run twice."""
        unanswered = type(self._inquiry).objects.filter(pk=self._inquiry.pk, result__isnull=True)
        if unanswered.update(result=result):
            RowGroup.objects.bulk_create(self._groups)
