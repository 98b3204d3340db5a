"""The demo's half-done plan to change the unit of an amount."""

from typing import Any

from graphs.selectors.datasets import dataset_named
from lineage_site.demo import estate
from triage.models import ChangePlan
from triage.services.change_plans import change_plan_save, checklists_fill

_DONE = {"met": True, "signed_off": True}
_ENTRIES: dict[str, dict[str, Any]] = {
    estate.INVOICES.name: {
        "requirement": "Sum in millicents, and round to cents once for each invoice.",
        "fixture": "tests/invoices/half_a_cent.yml",
        **_DONE,
    },
    "finance.revenue_by_region": {"fixture": "tests/revenue/both_units.yml", **_DONE},
    "finance.receivables": {"fixture": "tests/receivables/paid_in_full.yml", "met": True},
    "Revenue board": {"fixture": "bi/snapshots/revenue_board.csv"},
    "/inbound/direct_debits.xml": {"requirement": "The bank takes whole cents, and nothing else."},
}


def plan_unit_change() -> None:
    if ChangePlan.objects.exists():
        return
    review = change_plan_save(
        dataset=dataset_named(namespace=estate.WAREHOUSE, dataset="finance.priced_usage"),
        column="amount_cents",
        kind=ChangePlan.Kind.UNIT,
        note="From cents to millicents, so that small readings stop rounding to nothing.",
        actor="billing-analytics",
    )
    for consumer in review.survey.consumers:
        if entries := _ENTRIES.get(consumer.name):
            actor = consumer.owner or "demo"
            checklists_fill(plan=review.plan, consumers=[consumer.id], actor=actor, **entries)
