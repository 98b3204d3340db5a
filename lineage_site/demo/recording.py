"""Runs the meter pipeline, and records it as any pipeline would."""

from pathlib import Path
from typing import Any

import polars as pl

import backtrail
from backtrail import group, offset, same_key
from lineage_site.demo import meters
from lineage_site.demo.estate import VENDOR_FILE
from lineage_site.demo.meters import READING

CELL = ["region", "period"]
MONTHLY: dict[str, Any] = {"key": READING, "period": "period"}
BILLING: dict[str, Any] = {"value": "m3", "owner": "billing-analytics"}


def record_run(readings: pl.DataFrame, folder: Path, **facts: Any) -> Path:
    """`facts` tell one run from another."""
    screened = meters.screen(readings)
    deduped = meters.dedupe(screened)
    used = meters.consumption(deduped)
    totals = meters.summary(used)
    served = meters.serve(totals)

    vendor: dict[str, Any] = {"namespace": VENDOR_FILE.namespace, "dataset": VENDOR_FILE.name}
    cells: dict[str, Any] = {"key": CELL, "period": "period", "tolerance": 0.02}
    two_months = [same_key(), offset("period", -1, "month")]
    with backtrail.record("meters", namespace="prod", out=folder, **facts) as run:
        run.stage("source", readings, **MONTHLY, **vendor)
        run.stage("screen", screened, inputs={"source": same_key()}, **MONTHLY, owner="ingestion")
        run.stage("dedupe", deduped, inputs={"screen": same_key()}, **MONTHLY, owner="ingestion")
        run.stage("consumption", used, inputs={"dedupe": two_months}, **MONTHLY, value="m3")
        run.stage("summary", totals, inputs={"consumption": group(*CELL)}, **cells, **BILLING)
        by_region = {"summary": group("region")}
        run.stage("serve", served, inputs=by_region, key="region", served=True, **BILLING)
    return folder
