"""Keeps the stored blind spots in step with the record. No check runs in a transaction."""

import logging
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from graphs.analysis.names import id_for
from graphs.models import Criticality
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
_WRITTEN_AT_ONCE = 500
_RANK_WITH_NO_DATASET = URGENCY.index(Criticality.MEDIUM), True


@transaction.atomic
def coverage_request() -> None:
    work_ensure(Inspection.TASK)


def coverage_freshen() -> None:
    """For a new incident. The first refresh of all is started by the clock."""
    if Inspection.objects.filter(at__lt=timezone.now() - _FRESH_FOR_AN_INCIDENT).exists():
        coverage_request()


def coverage_refresh(progress: Progress) -> None:
    """A check that fails keeps its entries, and does not stop the others."""
    inventory, now = Inventory(), timezone.now()
    for number, (kind, check) in enumerate(KINDS.items()):
        progress(f"Looking for {check.title.lower()}", number / len(KINDS))
        try:
            examined, spots, complete = check.find(inventory)
            _store(kind, spots, now)
            outcome = {"at": now, "examined": examined, "complete": complete, "failed": False}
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
    changed = ((id_, spot) for id_, spot in found.items() if stored.get(id_) != _digest(kind, spot))
    for batch in batches(changed, _WRITTEN_AT_ONCE):
        _write(kind, dict(batch), now)
    for gone in batches(stored.keys() - found.keys(), _WRITTEN_AT_ONCE):
        BlindSpot.objects.filter(pk__in=gone).delete()


def _write(kind: str, spots: dict[UUID, Spot], now: datetime) -> None:
    fields = {id_: _fields(kind, s) | {"digest": _digest(kind, s)} for id_, s in spots.items()}
    rows = [BlindSpot(id=id_, first_seen_at=now, **told) for id_, told in fields.items()]
    touches = [
        Touch(spot_id=id_, dataset_id=dataset.id)
        for id_, spot in spots.items()
        for dataset in spot.subject.datasets
    ]
    rewritten = fields[rows[0].pk].keys()
    with transaction.atomic():
        BlindSpot.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["id"], update_fields=rewritten
        )
        Touch.objects.filter(spot__in=spots).delete()
        Touch.objects.bulk_create(touches)


def _fields(kind: str, spot: Spot) -> dict[str, Any]:
    subject = spot.subject
    urgency, inward = min((each.rank for each in subject.datasets), default=_RANK_WITH_NO_DATASET)
    return {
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


def _digest(kind: str, spot: Spot) -> UUID:
    touched = sorted(each.id.hex for each in spot.subject.datasets)
    return id_for(*map(str, _fields(kind, spot).values()), *touched)
