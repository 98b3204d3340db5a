"""Eight weeks of fictional payments in one run. On the last day the app's never came."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import backtrail
from backtrail import group, join, same_key

_DAYS = 56
_A_WEEK = (330, 310, 300, 300, 320, 190, 150)
_CHANNELS = {"app": 0.3, "card": 0.25, "direct_debit": 0.45}
_FEES = {"app": 0.012, "card": 0.018, "direct_debit": 0.002}


def record_payments(folder: Path, morning: date) -> Path:
    days = [morning - timedelta(back) for back in range(_DAYS, 0, -1)]
    payments = _received(days).remove(day=days[-1], channel="app")
    fees = pl.DataFrame({"channel": list(_FEES), "fee": list(_FEES.values())})
    settled = payments.filter(status="settled")
    net = settled.join(fees, "channel").with_columns(
        eur=(pl.col("eur") * (1 - pl.col("fee"))).round(2)
    )
    revenue = net.group_by("day").agg(pl.sum("eur").round(2))

    each: dict[str, Any] = {"key": "payment_id", "period": "day", "value": "eur"}
    daily: dict[str, Any] = each | {"key": "day", "served": True, "owner": "billing-analytics"}
    facts: dict[str, Any] = {"run": "nightly", "finished_at": f"{morning}T03:00Z"}
    with backtrail.record("payments", namespace="prod", out=folder, **facts) as run:
        run.stage("received", payments, **each, owner="ingestion")
        run.stage("fees", fees, key="channel", owner="treasury")
        run.stage("settled", settled, inputs={"received": same_key()}, **each, owner="treasury")
        run.stage("net", net, inputs={"settled": same_key(), "fees": join("channel")}, **each)
        run.stage("revenue", revenue, inputs={"net": group("day")}, **daily)
    return folder


def _received(days: list[date]) -> pl.DataFrame:
    random = np.random.default_rng(0)
    counts = random.poisson([_A_WEEK[day.weekday()] * (1 + n / 400) for n, day in enumerate(days)])
    size = int(np.sum(counts))
    return pl.DataFrame(
        {
            "payment_id": [f"P{number:05}" for number in range(size)],
            "day": pl.Series(days).gather(np.repeat(np.arange(_DAYS), counts)),
            "channel": random.choice(list(_CHANNELS), size, p=list(_CHANNELS.values())).tolist(),
            "region": random.choice(["central", "east", "north", "south", "west"], size).tolist(),
            "status": random.choice(["settled", "refused"], size, p=[0.94, 0.06]).tolist(),
            "eur": random.lognormal(3.6, 0.4, size).round(2),
        }
    )
