"""A small real job: it bills the demo's readings, asks the gate, and only then publishes."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

import backtrail
from lineage_site.demo.recording import record_run

readings, folder = map(Path, sys.argv[1:])
if not backtrail.gate("prod", "meters.serve"):
    sys.exit("Not published.")
record_run(
    pl.read_csv(readings), folder, run=folder.name, finished_at=datetime.now(UTC).isoformat()
)
