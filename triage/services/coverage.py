"""Keeps the stored blind spots in step with the record. No check runs in a transaction."""

import logging
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from graphs.analysis.names import id_for
from graphs.models import Criticality, Dataset
from graphs.selectors.profiles import URGENCY
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import NotFound
from lineage_core.progress import Progress
from lineage_core.work import work_ensure
from triage.models import BlindSpot, Inspection, Touch
from triage.selectors.blind_spots import KINDS
from triage.selectors.blind_spots.inventory import Inventory
from triage.selectors.blind_spots.spots import Spot

logger = logging.getLogger(__name__)

_FRESH_FOR_AN_INCIDENT = timedelta(minutes=5)  # A storm of alerts must not keep a worker at it.
_QUICK_UP_TO = 3_000  # Datasets. A longer refresh would compete with marking.
_WRITTEN_AT_ONCE = 500
_RANK_WITH_NO_DATASET = URGENCY.index(Criticality.MEDIUM), True


@transaction.atomic
def coverage_request() -> None:
    work_ensure(Inspection.TASK)


def coverage_freshen() -> None:
    """For a new incident. The first refresh of all is started by the clock."""
    datasets = Dataset.objects.count()
    behind = Q(at__lt=timezone.now() - _FRESH_FOR_AN_INCIDENT) | Q(datasets__lt=datasets)
    if datasets <= _QUICK_UP_TO and Inspection.objects.filter(behind).exists():
        coverage_request()


def coverage_refresh(progress: Progress) -> None:
    """A check that fails keeps its entries, and does not stop the others."""
    now, datasets, inventory = timezone.now(), Dataset.objects.count(), Inventory()
    passed = {"at": now, "datasets": datasets, "failed": False}
    for number, (kind, check) in enumerate(KINDS.items()):
        progress(f"Looking for {check.title.lower()}", number / len(KINDS))
        try:
            examined, spots, complete = check.find(inventory)
            _store(kind, spots, now)
            outcome = passed | {"examined": examined, "complete": complete}
        except Exception:
            logger.exception("The coverage check %s failed", kind)
            outcome = {"failed": True}
        Inspection.objects.update_or_create(kind=kind, defaults=outcome)


@transaction.atomic
def blind_spot_accept(*, pk: UUID, reason: str, actor: str) -> None:
    spot = _judged(pk, accepted_at=timezone.now(), accepted_by=actor, reason=reason)
    audit(actor=actor, action="coverage.accept", subject=spot, reason=reason, **_described(spot))


@transaction.atomic
def blind_spot_reopen(*, pk: UUID, actor: str) -> None:
    spot = _judged(pk, accepted_at=None, accepted_by="", reason="")
    audit(actor=actor, action="coverage.reopen", subject=spot, **_described(spot))


def _judged(pk: UUID, **acceptance: object) -> BlindSpot:
    if not BlindSpot.objects.filter(pk=pk).update(**acceptance):
        raise NotFound("There is no such blind spot. It may have been fixed since.")
    return BlindSpot.objects.get(pk=pk)


def _described(spot: BlindSpot) -> dict[str, Any]:
    return {"kind": spot.kind, "namespace": spot.namespace, "missing": spot.missing}


def _store(kind: str, spots: list[Spot], now: datetime) -> None:
    """What is new is written before what is gone is removed, so a reader never sees too few."""
    stored = dict(BlindSpot.objects.filter(kind=kind).values_list("pk", "digest"))
    found = {id_for(kind, str(spot.subject.key)): spot for spot in spots}
    for batch in batches(found.items(), _WRITTEN_AT_ONCE):
        rows = {id_: _fields(kind, spot) for id_, spot in batch}
        if changed := {id_: row for id_, row in rows.items() if stored.get(id_) != row["digest"]}:
            _write(changed, found, now)
    for gone in batches(stored.keys() - found.keys(), _WRITTEN_AT_ONCE):
        BlindSpot.objects.filter(pk__in=gone).delete()


@transaction.atomic
def _write(rows: dict[UUID, dict[str, Any]], spots: dict[UUID, Spot], now: datetime) -> None:
    BlindSpot.objects.bulk_create(
        [BlindSpot(id=id_, first_seen_at=now, **row) for id_, row in rows.items()],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=list(next(iter(rows.values()))),
    )
    Touch.objects.filter(spot__in=rows).delete()
    Touch.objects.bulk_create(
        Touch(spot_id=id_, dataset_id=each.id)
        for id_ in rows
        for each in spots[id_].subject.datasets
    )


def _fields(kind: str, spot: Spot) -> dict[str, Any]:
    subject = spot.subject
    urgency, inward = min((each.rank for each in subject.datasets), default=_RANK_WITH_NO_DATASET)
    fields = {
        "kind": kind,
        "namespace": subject.name.namespace,
        "subject": subject.name.name,
        "path": subject.url,
        "team": subject.team,
        "criticality": URGENCY[urgency],
        "outward": not inward,
        "rank": (2 * urgency + inward) * len(KINDS) + list(KINDS).index(kind),
        "missing": spot.missing,
        "fix": spot.fix,
        "fix_path": spot.fix_url,
        "send": spot.send,
    }
    touched = sorted(each.id.hex for each in subject.datasets)
    return fields | {"digest": id_for(*map(str, fields.values()), *touched)}
