"""The jobs of a fictional water company, around its meter pipeline."""

from dataclasses import dataclass, field
from typing import Any

from graphs.analysis.names import Name

DAYS = 14
VENDOR_FILE = Name("sftp://meter-vendor", "/outbound/readings.csv")
WAREHOUSE = "snowflake://waterworks"


def table(name: str) -> Name:
    return Name(WAREHOUSE, name)


def lake(path: str) -> Name:
    return Name("s3://waterworks-lake", path)


def crm(name: str) -> Name:
    return Name("postgres://crm-db:5432", f"crm.public.{name}")


def billing(name: str) -> Name:
    return Name("postgres://billing-db:5432", f"billing.public.{name}")


def topic(name: str) -> Name:
    return Name("kafka://broker:9092", name)


def report(name: str) -> Name:
    return Name("superset://bi", name)


@dataclass(frozen=True)
class Task:
    tool: str
    name: str
    at: str
    """When it ends each day, in UTC."""
    reads: list[Name]
    writes: Name
    rows: int
    columns: str
    write: str = "table"
    """As dbt names it, or "partition" for one a day."""
    facets: dict[str, Any] = field(default_factory=dict)


def tagged(**tags: str) -> dict[str, Any]:
    return {"tags": {"tags": [{"key": key, "value": value} for key, value in tags.items()]}}


RATES_FEED = Name("https://rates.example.com", "v1/daily")
RATES = table("finance.fx_rates")
TARIFFS = table("raw.tariffs")
OLD_TARIFFS = Name("file", "/shared/finance/tariffs_legacy.xlsx")
SERVED_METERS = Name("prod", "meters.serve")
LEAK_MODEL = lake("models/leak_detector.onnx")
PRESSURE = Name("s3a://waterworks-lake", "curated/pressure_hourly")
PRESSURE_TABLE = Name("hive://metastore", "network.pressure_hourly")
INVOICES = table("finance.invoices")

# fmt: off
TASKS = [
    Task("vendor", "deliver_readings", "01:30", [], VENDOR_FILE, 2_400, "subscriber period index unit"),
    Task("airflow", "ingest.archive_readings", "01:45", [VENDOR_FILE], lake("raw/readings"), 2_400, "subscriber period index unit", "partition"),
    Task("airflow", "ingest.customers", "02:10", [crm("customers")], table("raw.customers"), 48_000, "customer_id name email segment"),
    Task("airflow", "ingest.contracts", "02:15", [crm("contracts")], table("raw.contracts"), 51_000, "contract_id customer_id subscriber tariff_id"),
    Task("airflow", "ingest.tickets", "02:20", [crm("tickets")], table("raw.tickets"), 310, "ticket_id customer_id topic opened_at", "partition"),
    Task("airflow", "ingest.payments", "02:30", [billing("payments")], table("raw.payments"), 1_900, "payment_id invoice_id amount_cents currency", "partition"),
    Task("airflow", "ingest.tariffs", "02:35", [billing("tariffs")], TARIFFS, 42, "tariff_id price_cents currency"),
    Task("airflow", "ingest.readings", "02:45", [lake("raw/readings")], table("raw.readings"), 2_400, "subscriber period index"),
    Task("spark", "network.aggregate_pressure", "03:00", [topic("pressure.cleaned")], PRESSURE, 86_000, "sensor_id hour bar", "partition",
         {"symlinks": {"identifiers": [{**PRESSURE_TABLE._asdict(), "type": "TABLE"}]}}),
    Task("spark", "leaks.build_features", "03:30", [PRESSURE_TABLE, lake("raw/readings"), Name("postgres://gis-db:5432", "gis.public.pipes")], lake("features/leaks"), 3_600, "sensor_id night_flow pipe_age",
         facets=tagged(type="feature_store")),
    Task("spark", "leaks.score", "04:00", [lake("features/leaks"), LEAK_MODEL], table("ml.leak_scores"), 3_600, "sensor_id score", facets=tagged(type="model_inference", criticality="high")),
    Task("airflow", "dispatch.plan_crews", "04:20", [table("ml.leak_scores")], Name("postgres://field-db:5432", "field.public.work_orders"), 14, "order_id sensor_id crew", "partition",
         tagged(type="decision", criticality="critical")),
    Task("airflow", "treasury.load_rates", "06:10", [RATES_FEED], RATES, 31, "currency day rate"),
    Task("dbt", "stg_customers", "06:20", [table("raw.customers")], table("staging.customers"), 0, "customer_id segment email_hash", "view"),
    Task("dbt", "stg_contracts", "06:21", [table("raw.contracts")], table("staging.contracts"), 0, "contract_id customer_id subscriber tariff_id", "view"),
    Task("dbt", "dim_customers", "06:24", [table("staging.customers"), table("staging.contracts")], table("core.customers"), 48_000, "customer_id segment email_hash contract_id"),
    Task("dbt", "priced_usage", "06:30", [table("raw.readings"), table("staging.contracts"), TARIFFS, RATES], table("finance.priced_usage"), 2_200, "subscriber period amount_cents"),
    Task("dbt", "invoices", "06:36", [table("finance.priced_usage"), table("core.customers"), INVOICES], INVOICES, 1_650, "invoice_id customer_id amount_cents", "incremental", tagged(criticality="critical")),
    Task("dbt", "receivables", "06:42", [INVOICES, table("raw.payments")], table("finance.receivables"), 5_200, "invoice_id amount_cents days_late", facets=tagged(criticality="high")),
    Task("dbt", "revenue_by_region", "06:46", [table("finance.priced_usage"), SERVED_METERS], table("finance.revenue_by_region"), 55, "region period amount_cents", facets=tagged(criticality="high")),
    Task("dbt", "support_load", "06:50", [table("raw.tickets"), table("core.customers")], table("care.support_load"), 120, "segment topic tickets"),
    Task("dbt", "churn_signals", "06:54", [table("care.support_load"), table("finance.receivables")], table("care.churn_signals"), 47_000, "customer_id tickets days_late"),
    Task("airflow", "publish.bank_file", "07:10", [INVOICES], Name("sftp://bank", "/inbound/direct_debits.xml"), 1_400, "invoice_id amount_cents", facets=tagged(type="export", criticality="critical")),
    Task("airflow", "publish.reminders", "07:15", [table("finance.receivables"), table("raw.customers")], topic("billing.reminders"), 90, "invoice_id customer_id email amount_cents", "partition", tagged(type="decision", criticality="high")),
    Task("airflow", "publish.revenue_board", "07:20", [table("finance.revenue_by_region"), RATES], report("Revenue board"), 55, "region amount_cents", facets=tagged(type="report", criticality="critical")),
    Task("airflow", "publish.care_board", "07:25", [table("care.support_load"), table("care.churn_signals")], report("Customer care"), 120, "segment tickets", facets=tagged(type="report", criticality="low")),
    Task("airflow", "publish.network_board", "07:30", [table("ML.LEAK_SCORES"), PRESSURE_TABLE], report("Network health"), 3_600, "sensor_id score", facets=tagged(type="report")),
]
# fmt: on
TASK_NAMED = {task.name: task for task in TASKS}

SOURCES = ["postgres://crm-db*", "postgres://billing-db*", "sftp://meter-vendor", "https://rates*"]

TEAMS = {
    "platform": [("namespace", WAREHOUSE, "*"), ("namespace", "superset://*", "*")],
    "ingestion": [("stage", "airflow", "ingest.*")],
    "treasury": [("stage", "airflow", "treasury.*"), ("dataset", "sftp://bank", "*")],
    "billing-analytics": [("dataset", WAREHOUSE, "finance.*"), ("dataset", "*", "billing.*")],
    "customer-care": [("dataset", WAREHOUSE, "care.*"), ("namespace", "postgres://crm-db*", "*")],
    "network-ops": [("stage", "*", "network.*"), ("stage", "airflow", "dispatch.*")],
    "data-science": [("stage", "spark", "leaks.*"), ("dataset", "s3://*", "models/*")],
}
