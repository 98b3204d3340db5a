"""Runs the meter pipeline, and writes what it did as a run folder."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from lineage_site.demo import meters
from lineage_site.demo.estate import VENDOR_FILE
from lineage_site.demo.meters import READING

CELL = ["region", "period"]


def record_run(readings: pl.DataFrame, folder: Path, **run: Any) -> Path:
    """`run` holds the fields of run.json that tell one run from another."""
    screened = meters.screen(readings)
    deduped = meters.dedupe(screened)
    used = meters.consumption(deduped)
    totals = meters.summary(used)
    served = meters.serve(totals)

    this_month = _links(used, READING, READING)
    last_month = this_month.with_columns(in_period=meters.month_before(pl.col("in_period")))
    links = {
        "screen": _links(screened, READING, READING),
        "dedupe": _links(deduped, READING, READING),
        "consumption": pl.concat([this_month, last_month]),
        "summary": _links(used, CELL, READING),
        "serve": _links(totals, ["region"], CELL),
    }
    monthly, billing = {"period": "period"}, {"value": "m3", "owner": "billing-analytics"}
    vendor = {"namespace": VENDOR_FILE.namespace, "dataset": VENDOR_FILE.name}
    stages: list[tuple[str, pl.DataFrame, dict[str, Any]]] = [
        ("source", readings, {"key": READING, **monthly, **vendor}),
        ("screen", screened, {"key": READING, **monthly, "owner": "ingestion"}),
        ("dedupe", deduped, {"key": READING, **monthly, "owner": "ingestion"}),
        ("consumption", used, {"key": READING, **monthly, "value": "m3"}),
        ("summary", totals, {"key": CELL, **monthly, **billing, "tolerance": 0.02}),
        ("serve", served, {"key": ["region"], **billing, "served": True}),
    ]

    folder.mkdir(parents=True, exist_ok=True)
    entries: list[dict[str, Any]] = []
    for name, rows, fields in stages:
        rows.write_csv(folder / f"{name}.csv")
        if entries:
            source = entries[-1]["name"]
            fields["inputs"] = [{"stage": source, "links": f"{name}.from.{source}.csv"}]
            links[name].write_csv(folder / fields["inputs"][0]["links"])
        entries.append({"name": name, "rows": f"{name}.csv", **fields})
    manifest = {"format": 1, "namespace": "prod", "pipeline": "meters", **run, "stages": entries}
    (folder / "run.json").write_text(json.dumps(manifest, indent=2))
    return folder


def _links(rows: pl.DataFrame, out_key: list[str], in_key: list[str]) -> pl.DataFrame:
    return rows.select(pl.col(out_key).name.prefix("out_"), pl.col(in_key).name.prefix("in_"))
