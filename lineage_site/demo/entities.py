"""Three customers' orders, from quote to invoice line. Two of them have gone wrong."""

import hashlib
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from graphs.models import Run
from graphs.models.entities import EVENT, EntityName
from graphs.services.entities import entity_events_add, entity_links_add, projections_report

_PRODUCTS = [EntityName("product", "smart-meter"), EntityName("product", "installation")]
_AMENDED = 1042
_STRAY_LINE = EntityName("invoice_line", "INV-2077/3")


def record_orders(last_day: date) -> None:
    invoicing = Run.objects.filter(job__name="invoices").newest_first()[0]
    morning = datetime.combine(last_day - timedelta(days=1), time(9), UTC)
    for place, number in enumerate((1041, _AMENDED, 1043)):
        _record_order(number, morning + timedelta(hours=place), invoicing)
    # Somebody typed this line in, so no charge leads to it.
    _link(_STRAY_LINE, EntityName("invoice", "INV-2077"), "listed on", at=invoicing.at)


def _record_order(number: int, start: datetime, invoicing: Run) -> None:
    quote, order = EntityName("quote", f"Q-{number - 300}"), EntityName("order", str(number))
    invoice = EntityName("invoice", f"INV-{number + 1035}")
    story = {"correlation_id": f"checkout-{_hash(order)[:6]}"}
    made = {"transformation": "accept_quote", "rule_version": "3", "at": start, **story}
    _link(quote, order, "accepted as", source_version="2", target_version="1", **made)
    priced = {"transformation": "price_order", "rule_version": "2026.11", **story}
    billed = {"transformation": "bill_charges", "rule_version": "14", "run_id": invoicing.uid}
    for place, product in enumerate(_PRODUCTS, 1):
        charge = EntityName("charge", f"C-{number}-{place}")
        line = EntityName("invoice_line", f"{invoice.key}/{place}")
        at = start + timedelta(minutes=place)
        _link(order, charge, "charged as", source_version="1", at=at, **priced)
        _link(product, charge, "priced", at=at, **priced)
        # This charge was edited by hand before it was billed.
        edited = {"input_hash": _hash(charge, "edited")} if (number, place) == (_AMENDED, 2) else {}
        _link(charge, line, "billed as", at=invoicing.at, **billed, **edited)
        _link(line, invoice, "listed on", at=invoicing.at, run_id=invoicing.uid)
    names = ["OrderPlaced", "OrderPriced", *["AddressChanged"] * (number == _AMENDED)]
    _record_events(order, names, start, story["correlation_id"])


def _record_events(order: EntityName, names: list[str], start: datetime, correlation: str) -> None:
    ids = [f"ev-{order.key}-{version}" for version in range(1, len(names) + 1)]
    causes = ["", *ids[:-1]]
    events: list[dict[str, Any]] = [
        {
            "id": event_id,
            "name": name,
            "aggregate": order,
            "aggregate_version": version,
            "causation_id": cause,
            "correlation_id": correlation,
            "at": start + timedelta(minutes=3 * (version - 1) ** 3),
        }
        for version, (name, event_id, cause) in enumerate(zip(names, ids, causes, strict=True), 1)
    ]
    entity_events_add(events=events, sender="orders")
    _link(order, EntityName(EVENT, ids[0]), "announced by", at=start, correlation_id=correlation)
    for projection, version, last in (("order_summary", 4, -1), ("delivery_list", 2, 1)):
        applied = events[last]
        built = {"projection": projection, "projection_version": version, "handles": []}
        projections_report(reports=[applied | built | {"event_id": applied["id"]}])


def _link(source: EntityName, target: EntityName, relationship: str, **details: object) -> None:
    ends = {"source": source, "target": target, "relationship": relationship}
    hashes = {"input_hash": _hash(source), "output_hash": _hash(target)}
    is_a_rule = "transformation" in details
    entity_links_add(links=[ends | (hashes if is_a_rule else {}) | details], sender="orders")


def _hash(*content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()
