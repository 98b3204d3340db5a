"""The register of manual flows."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet

from graphs.models import Dataset, Declaration, ManualFlow, Read, Version
from graphs.selectors.matching import matching
from lineage_core.batches import batches
from lineage_core.wording import count

_SEARCHED = (
    "source__namespace",
    "source__name",
    "target__namespace",
    "target__name",
    "owner",
    "note",
)


def flows(*, q: str = "", past_review: bool = False) -> QuerySet[ManualFlow]:
    """The next to be reviewed first."""
    found = ManualFlow.objects.past_review() if past_review else ManualFlow.objects.all()
    found = found.filter(matching(q, *_SEARCHED)).select_related("source", "target")
    return found.order_by("review_on", "source__name", "target__name", "pk")


def flows_at(dataset: Dataset) -> QuerySet[ManualFlow]:
    """To it or from it, under any of its names."""
    return flows().filter(Q(source__group=dataset.group_id) | Q(target__group=dataset.group_id))


def flows_into(groups: Iterable[UUID]) -> defaultdict[UUID, list[ManualFlow]]:
    found = defaultdict(list)
    for batch in batches(set(groups)):
        for flow in flows().filter(target__group__in=batch).order_by("pk"):
            found[flow.target.group_id].append(flow)
    return found


def is_reported(dataset: Dataset) -> bool:
    """Whether a run or a declaration leads to it, or a run reads it. Not so a misspelt name."""
    group = dataset.group_id
    return (
        Version.objects.filter(dataset__group=group).exists()
        or Read.objects.filter(dataset__group=group).exists()
        or Declaration.objects.filter(target__group=group).exists()
    )


def register_summary() -> str:
    if not (total := ManualFlow.objects.count()):
        return "No manual flow is registered."
    late = ManualFlow.objects.past_review().count()
    return (
        f"{count(total, 'manual flow')} registered, {f'{late:,}' if late else 'none'} past review."
    )
