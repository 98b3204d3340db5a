"""Runs the meter pipeline, and records it as any pipeline would."""

from pathlib import Path
from typing import Any

import polars as pl

import backtrail
from backtrail import group, offset, same_key, using
from lineage_site.demo import meters
from lineage_site.demo.estate import VENDOR_FILE
from lineage_site.demo.meters import READING

CELL = ["region", "period"]
MONTHLY: dict[str, Any] = {"key": READING, "period": "period"}
BILLING: dict[str, Any] = {"value": "m3", "owner": "billing-analytics"}
INGESTION: dict[str, Any] = {"owner": "ingestion"}
SERVED: dict[str, Any] = {"key": "region", "served": True}

_BILLABLE = using("index", "unit", kind="filter", expression="index >= 0 and unit = 'm3'")
_LAST = using(*READING, kind="filter", expression="the last row of each subscriber and period")
COLUMNS: dict[str, dict[str, Any]] = {
    "screen": {"*": ["*", _BILLABLE]},
    "dedupe": {"*": ["*", _LAST]},
    "consumption": {"*": "*", "m3": using("index", expression="index - index of the month before")},
    "summary": {"*": "*", "m3": using("m3", kind="aggregation", expression="sum(m3)")},
    "serve": {"*": "*", "m3": using("m3", kind="aggregation", expression="round(mean(m3), 2)")},
}


def record_run(readings: pl.DataFrame, folder: Path, **facts: Any) -> Path:
    """`facts` tell one run from another."""
    screened = meters.screen(readings)
    deduped = meters.dedupe(screened)
    used = meters.consumption(deduped)
    totals = meters.summary(used)
    served = meters.serve(totals)

    vendor: dict[str, Any] = {"namespace": VENDOR_FILE.namespace, "dataset": VENDOR_FILE.name}
    cells: dict[str, Any] = {"key": CELL, "period": "period", "tolerance": 0.02}
    two_months: Any = [same_key(), offset("period", -1, "month")]
    with backtrail.record("meters", namespace="prod", out=folder, **facts) as run:
        run.stage("source", readings, **MONTHLY, **vendor)
        for name, rows, source, relation, fields in (
            ("screen", screened, "source", same_key(), MONTHLY | INGESTION),
            ("dedupe", deduped, "screen", same_key(), MONTHLY | INGESTION),
            ("consumption", used, "dedupe", two_months, MONTHLY | {"value": "m3"}),
            ("summary", totals, "consumption", group(*CELL), cells | BILLING),
            ("serve", served, "summary", group("region"), SERVED | BILLING),
        ):
            run.stage(name, rows, inputs={source: relation}, columns=COLUMNS[name], **fields)
    return folder
