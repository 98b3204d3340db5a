"""Reads the stored blind spots, and says how far they can be trusted."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from graphs.models import Dataset
from graphs.selectors.gaps import Gap, backlog
from graphs.selectors.matching import matching
from lineage_core.batches import among
from lineage_core.models import Work
from lineage_core.wording import count, duration, some
from triage.models import BlindSpot, Inspection, Touch
from triage.models.coverage import BY_RANK
from triage.selectors.blind_spots import KINDS
from triage.selectors.impact import Impact

_STALE_AFTER = 2 * Inspection.EVERY


def blind_spots(
    *, kind: str = "", team: str = "", namespace: str = "", q: str = "", accepted: bool = False
) -> QuerySet[BlindSpot]:
    """What concerns the most critical data first. A namespace is its own, or a dataset's."""
    exact = {field: text for field, text in {"kind": kind, "team": team}.items() if text}
    found = BlindSpot.objects.filter(matching(q, "subject"), accepted_at__isnull=not accepted)
    if namespace:
        within = Touch.objects.filter(spot=OuterRef("pk"), dataset__namespace=namespace)
        found = found.filter(Q(namespace=namespace) | Exists(within))
    return found.filter(**exact).order_by(*BY_RANK)


def blind_spots_touching(impact: Impact) -> list[UUID]:
    """Their ids, ranked. The accepted are among them, last: they hide as much as ever."""
    touches = Touch.objects.filter(dataset__group__in=among(each.id for each in impact.affected))
    namespaces = {name.namespace for each in impact.affected for name in each.profile.names}
    logs = BlindSpot.objects.filter(kind="stale_read_log").values_list("pk", "namespace")
    ids = [*touches.values_list("spot", flat=True), *(pk for pk, of in logs if of in namespaces)]
    is_accepted = Q(accepted_at__isnull=False)
    found = BlindSpot.objects.filter(pk__in=among(ids)).alias(is_accepted=is_accepted)
    return list(found.order_by("is_accepted", *BY_RANK).values_list("pk", flat=True))


def blind_spots_among(ids: Iterable[UUID]) -> list[BlindSpot]:
    """A refresh may just have removed some."""
    found = BlindSpot.objects.in_bulk(wanted := list(ids))
    return [found[id_] for id_ in wanted if id_ in found]


class Standing(NamedTuple):
    """Of one check, over the whole record."""

    kind: str
    inspection: Inspection
    found: int
    """Not counting the accepted."""
    accepted: int

    @property
    def title(self) -> str:
        return KINDS[self.kind].title

    @property
    def among(self) -> str:
        return count(self.inspection.examined, KINDS[self.kind].among)


class Coverage:
    def __init__(self) -> None:
        # The work is read first: once it is seen to be over, all that it found can be.
        rows = list(Work.objects.filter(task=Inspection.TASK).order_by("-pk")[:2])
        self.work = next((work for work in reversed(rows) if work.is_pending), None)
        self._broke_off = bool(rows) and rows[0].status == Work.Status.FAILED
        self._turns = [f"{work.pk}:{work.status}" for work in rows]
        stored = Inspection.objects.in_bulk()
        self._inspections = [stored.get(kind) or Inspection(kind=kind) for kind in KINDS]

    @cached_property
    def checks(self) -> list[Standing]:
        rows = BlindSpot.objects.values_list("kind").annotate(Count("kind"), Count("accepted_at"))
        counts = {kind: (total - accepted, accepted) for kind, total, accepted in rows}
        return [Standing(i.kind, i, *counts.get(i.kind, (0, 0))) for i in self._inspections]

    @property
    def refreshed_at(self) -> datetime | None:
        """Every check that has not failed is at least this fresh."""
        return min((i.at for i in self._inspections if i.at and not i.failed), default=None)

    @property
    def refreshing(self) -> bool:
        return self.work is not None

    @property
    def stamp(self) -> str:
        """Changes when a refresh starts or ends, and when a gap opens or closes."""
        return " ".join([*self._turns, *(gap.code for gap in self.gaps)])

    @cached_property
    def gaps(self) -> list[Gap]:
        """Why the list may not be all there is."""
        return list(self._gaps())

    @property
    def complete(self) -> bool:
        return not self.gaps

    def _gaps(self) -> Iterator[Gap]:
        inspections, at = self._inspections, self.refreshed_at
        if untried := [each for each in inspections if not (each.at or each.failed)]:
            which = "No check has" if untried == inspections else f"{_titles(untried)} have not"
            yield Gap("never_refreshed", f"{which} been run yet.")
        if at and (age := timezone.now() - at) > _STALE_AFTER:
            yield Gap("stale", f"The last refresh was {duration(age)} ago. Is a worker running?")
        if at and (new := Dataset.objects.count() - max(each.datasets for each in inspections)):
            yield Gap("new_datasets", f"New since the last refresh: {count(new, 'dataset')}.")
        if self.work and self.work.is_stalled:
            yield Gap("no_worker", "A refresh is waiting, and no worker has taken it up.")
        if self._broke_off:
            yield Gap("refresh_failed", "The last refresh broke off. The worker's log says why.")
        if failed := [each for each in inspections if each.failed]:
            kept = "Entries from before are kept, and the worker's log says why."
            yield Gap("check_failed", f"The search failed for {_titles(failed)}. {kept}")
        if cut := [each for each in inspections if not each.complete]:
            yield Gap("walk_limit", f"A walk reached its limit, in the search for {_titles(cut)}.")
        yield from backlog()


def _titles(inspections: Iterable[Inspection]) -> str:
    return some([f"“{KINDS[each.kind].title}”" for each in inspections])
