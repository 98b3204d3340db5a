"""How the estate's jobs make their columns, as a `columnLineage` facet tells it."""

import re
from typing import Any

from lineage_site.demo.estate import Task

Json = dict[str, Any]

_REFERENCE = re.compile(r"\b([a-z_]+)\.([a-z_0-9]+)")

# Any other column is a copy from the first input. An input goes by the last part of its name.
_FORMULAS = {
    "stg_customers": {"email_hash": "sha256(customers.email)"},
    "dim_customers": {"contract_id": "contracts.contract_id"},
    "priced_usage": {"amount_cents": "readings.index * tariffs.price_cents * fx_rates.rate"},
    "invoices": {
        "invoice_id": "customers.contract_id || priced_usage.period",
        "customer_id": "customers.customer_id",
        "amount_cents": "sum(priced_usage.amount_cents)",
    },
    "receivables": {
        "amount_cents": "invoices.amount_cents - payments.amount_cents",
        "days_late": "days_since_issue(invoices.invoice_id)",
    },
    "revenue_by_region": {
        "region": "serve.region",
        "amount_cents": "sum(priced_usage.amount_cents)",
    },
    "support_load": {"segment": "customers.segment", "tickets": "count(tickets.ticket_id)"},
    "churn_signals": {
        "customer_id": "customer_of(receivables.invoice_id)",
        "days_late": "max(receivables.days_late)",
    },
    "publish.reminders": {"customer_id": "customers.customer_id", "email": "customers.email"},
    "publish.revenue_board": {"amount_cents": "revenue_by_region.amount_cents / fx_rates.rate"},
    "publish.care_board": {"tickets": "support_load.tickets + churn_signals.tickets"},
}
_JOINS = {
    "dim_customers": "customers.customer_id = contracts.customer_id",
    "priced_usage": "readings.subscriber = contracts.subscriber"
    " and contracts.tariff_id = tariffs.tariff_id and tariffs.currency = fx_rates.currency",
    "receivables": "invoices.invoice_id = payments.invoice_id",
    "support_load": "tickets.customer_id = customers.customer_id",
}
_SILENT = ("leaks.", "network.", "dispatch.", "publish.network_board", "publish.bank_file")


def column_lineage(task: Task, where: str = "") -> Json:
    """Nothing, for the jobs whose tools do not report columns."""
    if not task.reads or task.name.startswith(_SILENT):
        return {}
    first, formulas = _short(task.reads[0].name), _FORMULAS.get(task.name, {})
    fields = {}
    for column in task.columns.split():
        formula = formulas.get(column, f"{first}.{column}")
        fields[column] = {"inputFields": _inputs(task, formula, _direct(formula))}
    joined = _inputs(task, _JOINS.get(task.name, ""), {"type": "INDIRECT", "subtype": "JOIN"})
    filtered = _inputs(task, where, {"type": "INDIRECT", "subtype": "FILTER"})
    return {"columnLineage": {"fields": fields, "dataset": joined + filtered}}


def _direct(formula: str) -> Json:
    function = formula.partition("(")[0]
    kind = "AGGREGATION" if function in ("sum", "count", "max") else "TRANSFORMATION"
    if _REFERENCE.fullmatch(formula):
        return {"type": "DIRECT", "subtype": "IDENTITY", "description": ""}
    return {"type": "DIRECT", "subtype": kind, "masking": function in ("sha256", "count")}


def _inputs(task: Task, expression: str, how: Json) -> list[Json]:
    inputs = {_short(read.name): read for read in task.reads}
    step = {"description": expression, **how}
    return [
        {**inputs[table]._asdict(), "field": column, "transformations": [step]}
        for table, column in _REFERENCE.findall(expression)
    ]


def _short(name: str) -> str:
    return re.split(r"[./]", name.removesuffix(".csv"))[-1]
