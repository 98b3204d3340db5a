"""Generated pipelines, with weekends or nights, growth, noise, and filters that always drop."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from benchmarks.history.pipelines import PERIOD, Frames, Shape, Step

_START = datetime(2026, 1, 5, tzinfo=UTC)
_AT_A_SOURCE = ("never_arrived", "added", "duplicated", "changed")
_ON_THE_WAY = ("dropped", "duplicated", "changed")
_USD = {"USD": 1.0, "EUR": 1.09, "GBP": 1.27, "JPY": 0.0067}


def _choice(random: np.random.Generator, size: int, **shares: float) -> pl.Series:
    return pl.Series(list(shares)).gather(random.choice(len(shares), size, p=list(shares.values())))


def _stamps(random: np.random.Generator, labels: list[str], usual: Any) -> pl.Series:
    """A period for each row: the usual number, times growth and the luck of the day."""
    luck = random.lognormal(0, 0.05, len(labels)) * np.linspace(
        1, random.uniform(0.9, 1.5), len(labels)
    )
    return pl.Series(labels).gather(np.repeat(np.arange(len(labels)), random.poisson(usual * luck)))


def _ids(prefix: str, numbers: Any) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String).str.zfill(7)


def shop(
    seed: int,
    name: str = "shop",
    *,
    a_day: int = 1_200,
    days: int = 112,
    by: tuple[str, ...] = (),
    runs: bool = False,
) -> Shape:
    """Orders, a filter, a join to daily rates, a join that always misses some, and a total."""
    random = np.random.default_rng(seed)
    labels = [f"{_START + timedelta(day):%F}" for day in range(days)]
    day = _stamps(random, labels, a_day * np.resize([1, 1.03, 1, 1.05, 0.97, 0.7, 0.66], days))
    size, people = len(day), 3_000
    currency = _choice(random, size, USD=0.38, EUR=0.27, GBP=0.18, JPY=0.17)
    dollars = random.lognormal(3.5, 0.7, size)
    orders = pl.DataFrame(
        {
            "order_id": _ids("o", np.arange(size)),
            "customer_id": _ids("c", random.integers(0, people, size)),
            "day": day,
            "currency": currency,
            "channel": _choice(random, size, web=0.48, ios=0.3, android=0.22),
            "status": _choice(random, size, paid=0.75, cancelled=0.25),
            "amount": (dollars / currency.replace_strict(_USD).to_numpy()).round(2),
            "weight": random.integers(50, 5_000, size),
            PERIOD: day,
        }
    )
    drift = np.exp(random.normal(0, 0.004, (len(_USD), days)).cumsum(axis=1))
    rates = pl.DataFrame(
        {
            "currency": np.repeat(list(_USD), days),
            "day": labels * len(_USD),
            "usd": (drift * np.array([*_USD.values()])[:, None]).ravel().round(7),
        }
    ).with_columns(pl.col("day").alias(PERIOD))
    known = np.flatnonzero(random.random(people) > 0.02)
    customers = pl.DataFrame(
        {
            "customer_id": _ids("c", known),
            "region": _choice(random, len(known), north=0.4, south=0.33, west=0.27),
            "tier": _choice(random, len(known), basic=0.7, plus=0.3),
        }
    )

    def priced(frames: Frames) -> pl.DataFrame:
        joined = frames["paid"].join(frames["rates"].drop(PERIOD), ["currency", "day"])
        return joined.with_columns(usd=(pl.col("amount") * pl.col("usd")).round(2)).drop(
            "amount", "status"
        )

    def total(frames: Frames) -> pl.DataFrame:
        return frames["enriched"].group_by(*by, "day", PERIOD).agg(pl.sum("usd"))

    one, rows = ["order_id"], ("channel", "currency")
    dated, valued = {"period": "day"}, {"period": "day", "value": "usd"}
    is_paid = pl.col("status") == "paid"
    steps = [
        Step(
            "orders",
            one,
            lambda _: orders,
            number="amount",
            fields=dated,
            faults=_AT_A_SOURCE,
            segments=rows,
        ),
        Step("customers", ["customer_id"], lambda _: customers),
        Step(
            "rates",
            ["currency", "day"],
            lambda _: rates,
            number="usd",
            fields=valued,
            faults=("never_arrived", "duplicated", "changed"),
            segments=["currency"],
            is_lookup=True,
        ),
        Step(
            "paid",
            one,
            lambda f: f["orders"].filter(is_paid),
            links={"orders": one},
            number="amount",
            fields=dated,
            faults=(*_ON_THE_WAY, "added"),
            segments=rows,
            loosened=lambda f: f["orders"].remove(is_paid),
        ),
        Step(
            "priced",
            one,
            priced,
            links={"paid": one, "rates": ["currency", "day"]},
            number="usd",
            fields=valued,
            faults=_ON_THE_WAY,
            segments=rows,
        ),
        Step(
            "enriched",
            one,
            lambda f: f["priced"].join(f["customers"], "customer_id"),
            links={"priced": one, "customers": ["customer_id"]},
            number="usd",
            fields=valued,
            faults=_ON_THE_WAY,
            segments=rows,
        ),
        Step(
            "revenue",
            [*by, "day"],
            total,
            sums="enriched",
            number="usd",
            fields=valued,
            faults=("dropped", "changed"),
            segments=(*rows, "tier"),
        ),
    ]
    return Shape(name, steps, labels[35:], labels if runs else ())


def regions(seed: int) -> Shape:
    """The total is by a column that only a joined table has."""
    return shop(seed, "shop by region", a_day=3_000, by=("region",))


def daily_runs(seed: int) -> Shape:
    return shop(seed, "shop, one run a day", days=84, runs=True)


def small_shop(seed: int) -> Shape:
    return shop(seed, "shop, 250 orders a day", a_day=250)


def meters(seed: int) -> Shape:
    """Monthly readings of meters that come and go. Each month's use needs the month before."""
    random, months, count = np.random.default_rng(seed), 96, 2_500
    labels = [f"{2018 + month // 12}-{month % 12 + 1:02}" for month in range(months)]
    joins = random.integers(-2 * months, months, count)
    leaves = joins + random.geometric(1 / 400, count)
    season = 1 + 0.25 * np.sin(np.arange(months) * np.pi / 6) * random.lognormal(0, 0.1, months)
    used = (
        random.lognormal(2.5, 0.5, (count, 1)) * season * random.lognormal(0, 0.2, (count, months))
    )
    meter, month = np.nonzero(
        (joins[:, None] <= np.arange(months))
        & (np.arange(months) < leaves[:, None])
        & (random.random((count, months)) > 0.01)
    )
    readings = pl.DataFrame(
        {
            "meter": _ids("m", meter),
            "month": pl.Series(labels).gather(month),
            "district": _choice(random, count, a=0.3, b=0.26, c=0.24, d=0.2).gather(meter),
            "use": _choice(random, count, home=0.62, shop=0.38).gather(meter),
            "quality": _choice(random, len(meter), read=0.96, garbled=0.04),
            "index": used.cumsum(axis=1)[meter, month].round(1),
            "_before": pl.Series(["", *labels]).gather(month),
        }
    ).with_columns(pl.col("month").alias(PERIOD))

    def consumption(frames: Frames) -> pl.DataFrame:
        before = frames["screened"].select("meter", _before="month", _index="index")
        joined = frames["screened"].join(before, ["meter", "_before"])
        return joined.with_columns(m3=(pl.col("index") - pl.col("_index")).round(1)).drop(
            "index", "_index"
        )

    key, rows, dated = ["meter", "month"], ("district", "use"), {"period": "month"}
    valued = {**dated, "value": "m3"}
    steps = [
        Step(
            "readings",
            key,
            lambda _: readings,
            number="index",
            fields=dated,
            faults=("never_arrived", "duplicated", "changed"),
            segments=rows,
        ),
        Step(
            "screened",
            key,
            lambda f: f["readings"].filter(quality="read"),
            links={"readings": key},
            number="index",
            fields=dated,
            faults=_ON_THE_WAY,
            segments=rows,
        ),
        Step(
            "used",
            key,
            consumption,
            links={"screened": key, "screened before": ["meter", "_before"]},
            number="m3",
            fields=valued,
            faults=_ON_THE_WAY,
            segments=rows,
        ),
        Step(
            "billed",
            ["month"],
            lambda f: f["used"].group_by("month", PERIOD).agg(pl.sum("m3")),
            sums="used",
            number="m3",
            fields=valued,
            faults=("dropped", "changed"),
            segments=rows,
        ),
    ]
    return Shape("meters, monthly", steps, labels[24:])


def clicks(seed: int) -> Shape:
    """Hourly events from two feeds, joined end to end, less the robots."""
    random, hours = np.random.default_rng(seed), 24 * 12
    labels = [f"{_START + timedelta(hours=hour):%FT%H}:00:00Z" for hour in range(hours)]
    rhythm = 1 + 0.5 * np.sin((np.arange(hours) % 24 - 8) * np.pi / 12)

    def feed(prefix: str, usual: int) -> pl.DataFrame:
        hour = _stamps(random, labels, usual * rhythm)
        size = len(hour)
        return pl.DataFrame(
            {
                "event_id": _ids(prefix, np.arange(size)),
                "hour": hour,
                "country": _choice(random, size, de=0.4, fr=0.33, it=0.27),
                "slot": _choice(random, size, top=0.55, side=0.45),
                "agent": _choice(random, size, person=0.8, robot=0.2),
                "cents": random.gamma(3, 12, size).round(1),
                PERIOD: hour,
                f"_{prefix}": _ids(prefix, np.arange(size)),
            }
        )

    web, app, one, rows = feed("w", 600), feed("a", 450), ["event_id"], ("country", "slot")

    def both(frames: Frames) -> pl.DataFrame:
        parts = frames["web"].with_columns(_w="event_id"), frames["app"].with_columns(_a="event_id")
        return pl.concat(parts, how="diagonal_relaxed")

    dated, is_person = {"period": "hour"}, pl.col("agent") == "person"
    valued = {**dated, "value": "cents"}
    steps = [
        Step(
            "web",
            one,
            lambda _: web,
            number="cents",
            fields=dated,
            faults=_AT_A_SOURCE,
            segments=rows,
        ),
        Step(
            "app",
            one,
            lambda _: app,
            number="cents",
            fields=dated,
            faults=_AT_A_SOURCE,
            segments=rows,
        ),
        Step(
            "events",
            one,
            both,
            links={"web": ["_w"], "app": ["_a"]},
            number="cents",
            fields=dated,
            faults=_ON_THE_WAY,
            segments=rows,
        ),
        Step(
            "human",
            one,
            lambda f: f["events"].filter(is_person),
            links={"events": one},
            number="cents",
            fields=valued,
            faults=(*_ON_THE_WAY, "added"),
            segments=rows,
            loosened=lambda f: f["events"].remove(is_person),
        ),
        Step(
            "spend",
            ["hour"],
            lambda f: f["human"].group_by("hour", PERIOD).agg(pl.sum("cents")),
            sums="human",
            number="cents",
            fields=valued,
            faults=("dropped", "changed"),
            segments=rows,
        ),
    ]
    return Shape("clicks, hourly", steps, labels[-120:])
