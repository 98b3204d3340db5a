"""A fictional quarterly rebate. Its oldest run has expired, and more are due to."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import polars as pl

import backtrail
from backtrail import group
from graphs.intake.folders import Directory
from graphs.intake.run_folder import import_folder
from graphs.models import Retention
from graphs.services.retention import retention_set
from lineage_core.work import work_enqueue, working_here

_ACTOR = "demo"
_QUARTER = 91
_QUARTERS = 6
_REGIONS = ["central", "east", "north", "south", "west"]


def retain_rebates(folder: Path, last_day: date) -> None:
    """Retention has just been applied, so the shorter policy waits a day, and has a dry run."""
    with working_here():
        for back in reversed(range(_QUARTERS)):
            recorded = _record(folder, last_day - timedelta(back * _QUARTER), healthy=back == 2)
            run, _ = import_folder(Directory(recorded), actor=_ACTOR)
    with working_here():
        retention_set(job=run.job, rows_days=360, history_days=None, actor=_ACTOR)
        work_enqueue(Retention.TASK)
    retention_set(job=run.job, rows_days=60, history_days=180, actor=_ACTOR)


def _record(into: Path, day: date, *, healthy: bool) -> Path:
    """Runs differ only in a column that is ignored, so none raises a notice."""
    claims = pl.DataFrame({"claim": range(400)}).with_columns(
        region=pl.col("claim").mod(len(_REGIONS)).replace_strict(dict(enumerate(_REGIONS))),
        eur=pl.col("claim").mod(37) + 20,
        exported=pl.lit(day),
    )
    paid = claims.group_by("region").agg(pl.sum("eur"))
    folder = into / str(day)
    facts: dict[str, Any] = {"run": str(day), "finished_at": f"{day}T01:00Z"}
    with backtrail.record("rebates", namespace="prod", out=folder, healthy=healthy, **facts) as run:
        run.stage("claims", claims, key="claim", ignore=["exported"], owner="billing-analytics")
        inputs = {"claims": group("region")}
        run.stage("paid", paid, inputs=inputs, key="region", value="eur", owner="billing-analytics")
    return folder
