"""Manual flows, and their way into the graph."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from graphs.analysis.names import Name
from graphs.analysis.versions import Evidence
from graphs.models import Dataset, Declaration, ManualFlow, Team
from graphs.selectors.flows import flows
from graphs.services.catalog import Statement, catalog_note
from graphs.services.declaring import AUDITED, Receipt, datasets_hide_unused, names_unknown
from graphs.services.lock import record_lock
from graphs.signals import graph_changed
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import BacktrailError, Conflict, NotFound

_REVIEW_EVERY = timedelta(days=180)

_DETAILS = "kind", "owner", "note", "review_on"
_REGISTERED = "A flow between those two is registered already. Edit that one."


class Ends(NamedTuple):
    source: Name
    target: Name

    @classmethod
    def of(cls, flow: ManualFlow) -> "Ends":
        return cls(flow.source.full_name, flow.target.full_name)


Details = Mapping[str, Any]
"""Any of a flow's kind, owner, note and review date."""


@record_lock()
def flow_register(
    *, source: Name, target: Name, overwrite: bool = True, actor: str, **details: Any
) -> ManualFlow:
    """One that is registered already takes the details given, and keeps the rest."""
    held = flows().filter(source=source.id, target=target.id).first()
    if held and not overwrite:
        raise Conflict(_REGISTERED)
    before = _told(held) if held else None
    flow = _revised(held, Ends(source, target), details)
    if _told(flow) != before:
        _store([flow])
        audit(actor=actor, action="flow.save", subject=flow, before=before, after=_told(flow))
    return flow


@record_lock()
def flow_edit(*, pk: int, actor: str, **changes: Any) -> ManualFlow:
    flow = _held(pk)
    before, old = _told(flow), Ends.of(flow)
    ends = Ends(changes.pop("source", old.source), changes.pop("target", old.target))
    if flows().filter(source=ends.source.id, target=ends.target.id).exclude(pk=pk).exists():
        raise Conflict(_REGISTERED)
    _store([_revised(flow, ends, changes)], left=old)
    audit(actor=actor, action="flow.save", subject=flow, before=before, after=_told(flow))
    return flow


@record_lock()
def flow_review(*, pk: int, review_on: date | None = None, actor: str) -> ManualFlow:
    """Someone has checked that it still happens as told. `review_on` is the next time."""
    flow = _held(pk)
    was_due, flow.review_on = flow.review_on, review_on or _next_review()
    flow.save(update_fields=["review_on"])
    audit(actor=actor, action="flow.review", subject=flow, was_due=was_due, next=flow.review_on)
    return flow


@record_lock()
def flow_remove(*, pk: int, actor: str) -> None:
    flow = _held(pk)
    flow.delete()
    _store([], left=Ends.of(flow))
    audit(actor=actor, action="flow.remove", subject=flow, before=_told(flow))


@record_lock()
def flows_load(
    *, given: Mapping[Ends, Details], origin: str, ignored_columns: Sequence[str], actor: str
) -> Receipt:
    """Adds and updates. What the file leaves out stays."""
    held = {
        Ends.of(flow): flow
        for batch in batches({ends.target.id for ends in given})
        for flow in flows().filter(target__in=batch)
    }
    before = {ends: _told(flow) for ends, flow in held.items()}
    revised = {ends: _revised(held.get(ends), ends, details) for ends, details in given.items()}
    saved = [flow for ends, flow in revised.items() if _told(flow) != before.get(ends)]
    added = len(given.keys() - held.keys())
    unknown = names_unknown({name for ends in given for name in ends})
    counts = added, len(saved) - added, len(given) - len(saved), 0
    receipt = Receipt(*counts, unknown, ignored_columns)
    if saved:
        _store(saved)
        told = [_told(flow) for flow in saved[:AUDITED]]
        audit(actor=actor, action="flows.load", subject=origin, summary=receipt.summary, saved=told)
    return receipt


def _next_review() -> date:
    return timezone.localdate() + _REVIEW_EVERY


def _held(pk: int) -> ManualFlow:
    """Read under the lock, since someone else may have changed it."""
    if flow := flows().filter(pk=pk).first():
        return flow
    raise NotFound("There is no such flow. It may have been removed.")


def _told(flow: ManualFlow) -> dict[str, Any]:
    return Ends.of(flow)._asdict() | {name: getattr(flow, name) for name in _DETAILS}


def _revised(flow: ManualFlow | None, ends: Ends, details: Details) -> ManualFlow:
    if ends.source == ends.target:
        raise BacktrailError("A flow's source and target must differ.")
    flow = flow or ManualFlow(review_on=_next_review())
    flow.source, flow.target = (Dataset(id=name.id, **name._asdict()) for name in ends)
    for name, value in details.items():
        setattr(flow, name, value)
    return flow


def _store(saved: Sequence[ManualFlow], left: Collection[Name] = ()) -> None:
    """Then works out afresh what flows say of their targets, and of the names that one has left."""
    catalog_note(Statement(Dataset, name) for flow in saved for name in Ends.of(flow))
    owners = sorted({flow.owner for flow in saved})
    Team.objects.bulk_create([Team(name=name) for name in owners], ignore_conflicts=True)
    ManualFlow.objects.bulk_create(
        saved, update_conflicts=True, unique_fields=["id"], update_fields=[*Ends._fields, *_DETAILS]
    )
    _declare({*left, *(flow.target.full_name for flow in saved)})
    datasets_hide_unused(left)
    graph_changed.send(ManualFlow, written=[])


def _declare(targets: Collection[Name]) -> None:
    into = defaultdict(list)
    for batch in batches(name.id for name in targets):
        Declaration.objects.filter(evidence=Evidence.MANUAL, target__in=batch).delete()
        for flow in ManualFlow.objects.filter(target__in=batch).order_by("pk"):
            into[flow.target_id].append(flow)
    Declaration.objects.bulk_create(
        Declaration(source_id=flow.source_id, target_id=target, evidence=Evidence.MANUAL)
        for target, found in into.items()
        for flow in found
    )
    catalog_note(Statement(Dataset, name, facts=_facts(into[name.id])) for name in targets)


def _facts(into: Sequence[ManualFlow]) -> dict[str, str | None]:
    is_export = any(flow.kind == ManualFlow.Kind.EXPORT for flow in into)
    return {
        "manual owner": into[0].owner if into else None,
        "manual type": Dataset.Type.EXPORT if is_export else None,
    }
