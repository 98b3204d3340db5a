"""Two pipelines of any size: the regular meters, and a shop with random keys and real joins."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import polars as pl

from lineage_site.demo import meters

PERIODS = 12
REGIONS = ["central", "east", "north", "south", "west"]
TARGET = "east"
PERIOD = pl.col("period")


@dataclass(frozen=True)
class Stage:
    name: str
    key: list[str]
    rows: pl.DataFrame
    inputs: dict[str, pl.DataFrame] = field(default_factory=dict)
    """The links to each, with the columns of a run folder."""
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Pipeline:
    name: str
    suffix: str
    source: pl.DataFrame
    """With one period more than the healthy run has."""
    amount: str
    """A column of the source that the served value depends on."""
    run: Callable[[pl.DataFrame], list[Stage]]
    feeding: Callable[[pl.DataFrame], pl.DataFrame]
    """Those rows of the source that the traced value is built from."""

    def deliveries(self) -> Iterator[tuple[str, pl.DataFrame]]:
        healthy, july = self.source.filter(PERIOD < "2027"), PERIOD == "2026-07"
        is_changed = pl.Series(np.random.default_rng(1).random(healthy.height) < 0.01)
        some = self.feeding(healthy.filter(july)).sample(40, seed=2)
        yield "healthy", healthy
        yield "1% changed", healthy.with_columns(pl.col(self.amount) + is_changed)
        yield "a period added", self.source
        yield "40 rows lost", healthy.join(some, some.columns, "anti", maintain_order="left")
        yield "a period lost", healthy.remove(july)

    def zipped(self, stages: list[Stage], into: Path, **facts: object) -> Path:
        """A run folder, as it is uploaded."""
        method = ZIP_DEFLATED if self.suffix == "csv" else ZIP_STORED
        with ZipFile(into, "w", method, compresslevel=1) as archive:

            def add(name: str, rows: pl.DataFrame) -> str:
                with archive.open(f"{name}.{self.suffix}", "w", force_zip64=True) as file:
                    (rows.write_csv if self.suffix == "csv" else rows.write_parquet)(file)
                return f"{name}.{self.suffix}"

            def entry(stage: Stage) -> dict[str, object]:
                inputs = [
                    {"stage": source, "links": add(f"{stage.name}.from.{source}", links)}
                    for source, links in stage.inputs.items()
                ]
                told = {"name": stage.name, "key": stage.key, "inputs": inputs}
                return {**told, "rows": add(stage.name, stage.rows), **stage.facts}

            run = {"format": 1, "namespace": "prod", "pipeline": self.name, **facts}
            archive.writestr("run.json", json.dumps({**run, "stages": [*map(entry, stages)]}))
        return into


def _links(rows: pl.DataFrame, out: list[str], into: list[str]) -> pl.DataFrame:
    return rows.select(pl.col(out).name.prefix("out_"), pl.col(into).name.prefix("in_"))


def _served(rows: Stage, totals: pl.DataFrame, value: str, **facts: object) -> list[Stage]:
    cell, told = ["region", "period"], {"value": value, "owner": "analytics"}
    summed = {rows.name: _links(rows.rows, cell, rows.key)}
    served = totals.group_by("region").agg(pl.mean(value).round(4))
    meant = {"summary": _links(totals, ["region"], cell)}
    return [
        Stage("summary", cell, totals, summed, {**told, "period": "period", **facts}),
        Stage("serve", ["region"], served, meant, {**told, "served": True}),
    ]


def _months(numbers: Any) -> pl.Series:
    return pl.Series([f"{2026 + n // 12}-{n % 12 + 1:02}" for n in range(PERIODS + 1)]).gather(
        numbers
    )


def meter_readings(links: int) -> Pipeline:
    """The demo's, as CSV in the order of its keys."""
    random, periods = np.random.default_rng(0), PERIODS + 1
    people = -(-links // (5 * PERIODS - 3))
    each = np.repeat(np.arange(people), periods)
    source = pl.DataFrame(
        {
            "subscriber": pl.Series([f"A{n:06}" for n in range(people)])[each],
            "period": _months(np.tile(np.arange(periods), people)),
            "region": pl.Series(random.choice(REGIONS, people))[each],
            "type": pl.Series(random.choice(["home", "shop"], people))[each],
            "index": random.integers(5, 60, (people, periods)).cumsum(axis=1).ravel(),
            "unit": "m3",
        }
    )

    def run(readings: pl.DataFrame) -> list[Stage]:
        key, dated = meters.READING, {"period": "period"}
        screened = meters.screen(readings)
        deduped = meters.dedupe(screened)
        used = meters.consumption(deduped)
        this_month = _links(used, key, key)
        month_before = this_month.with_columns(in_period=meters.month_before(pl.col("in_period")))
        both = {"dedupe": pl.concat([this_month, month_before])}
        consumption = Stage("consumption", key, used, both, {**dated, "value": "m3"})
        return [
            Stage("source", key, readings, {}, dated),
            Stage("screen", key, screened, {"source": _links(screened, key, key)}, dated),
            Stage("dedupe", key, deduped, {"screen": _links(deduped, key, key)}, dated),
            consumption,
            *_served(consumption, meters.summary(used), "m3", tolerance=0.02),
        ]

    return Pipeline("meters", "csv", source, "index", run, lambda r: r.filter(region=TARGET))


def shop_orders(links: int) -> Pipeline:
    """As Parquet in no order, with ten columns in each large stage."""
    random, paid_share = np.random.default_rng(0), 0.85
    count = int(links / (6 * paid_share) * (PERIODS + 1) / PERIODS * 1.002)

    def ids(size: int) -> pl.Series:
        return pl.Series(np.frombuffer(random.bytes(8 * size).hex().encode(), "S16")).cast(str)

    def one_of(values: Any, size: int, skew: float = 1) -> pl.Series:
        return pl.Series(values)[(random.random(size) ** skew * len(values)).astype(int)]

    people, goods, month = count // 10, count // 100, random.integers(0, PERIODS + 1, count)
    customers = pl.DataFrame(
        {
            "customer": ids(people),
            "region": one_of(REGIONS, people),
            "tier": one_of(["basic", "plus", "trade"], people, 2),
        }
    )
    products = pl.DataFrame(
        {
            "product": ids(goods),
            "category": one_of([f"aisle {n}" for n in range(40)], goods, 2),
            "price": random.lognormal(3, 1, goods).round(2) + 0.5,
        }
    )
    starts = [datetime(2026 + n // 12, n % 12 + 1, 1, tzinfo=UTC) for n in range(PERIODS + 1)]
    seconds = pl.Series(random.integers(0, 28 * 86_400, count) * 1000).cast(pl.Duration("ms"))
    source = pl.DataFrame(
        {
            "order": ids(count),
            "customer": one_of(customers["customer"], count, 2),
            "product": one_of(products["product"], count, 3),
            "period": _months(month),
            "placed_at": pl.Series(starts)[month] + seconds,
            "quantity": random.geometric(0.4, count),
            "discount": (random.random(count) ** 4 / 2).round(2),
            "channel": one_of(["web", "app", "phone", "store"], count, 2),
            "postcode": random.integers(10_000, 99_999, count),
            "status": pl.Series(["open", "paid"])[(random.random(count) < paid_share).astype(int)],
        }
    )

    def run(orders: pl.DataFrame) -> list[Stage]:
        key, dated = ["order"], {"period": "period"}
        valued = {**dated, "value": "amount"}
        amount = (pl.col("price") * pl.col("quantity") * (1 - pl.col("discount"))).round(2)
        paid = orders.filter(status="paid")
        priced = paid.join(products, "product").with_columns(amount=amount)
        priced = priced.drop("status", "discount", "price")
        rich = priced.join(customers, "customer").drop("postcode", "product")

        def joined(name: str, rows: pl.DataFrame, left: str, right: str) -> Stage:
            inputs = {left: _links(rows, key, key), f"{right}s": _links(rows, key, [right])}
            return Stage(name, key, rows, inputs, valued)

        enriched = joined("enriched", rich, "priced", "customer")
        totals = rich.group_by("region", "period").agg(pl.sum("amount").round(2))
        return [
            Stage("source", key, orders, {}, dated),
            Stage("customers", ["customer"], customers),
            Stage("products", ["product"], products, {}, {"value": "price"}),
            Stage("paid", key, paid, {"source": _links(paid, key, key)}, dated),
            joined("priced", priced, "paid", "product"),
            enriched,
            *_served(enriched, totals, "amount"),
        ]

    def feeding(orders: pl.DataFrame) -> pl.DataFrame:
        there = customers.filter(region=TARGET)
        return orders.filter(status="paid").join(there, "customer", "semi", maintain_order="left")

    return Pipeline("shop", "parquet", source, "quantity", run, feeding)
