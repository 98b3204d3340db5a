"""A small pipeline with a past: sales, a filter, a join to prices, and takings by period."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.support.folders import one_to_one, stage

FRUIT = {"apple": 1.0, "pear": 2.0, "plum": 3.0}


def days(count, start=datetime(2026, 3, 2, tzinfo=UTC)):
    """From a Monday."""
    return [f"{start + timedelta(day):%F}" for day in range(count)]


DAYS = days(36)
LAST = DAYS[-1]


def sales_of(period, size=None, seed=0):
    chance = random.Random(f"{period}{seed}")
    if size is None:
        is_weekend = datetime.fromisoformat(period).weekday() >= 5
        size = (130 if is_weekend else 240) * chance.uniform(0.95, 1.05)
    return [
        {
            "id": f"{period}.{number:03}",
            "day": period,
            "shop": chance.choice(["east", "west"]),
            "till": chance.choice(["app", "card", "cash"]),
            "fruit": chance.choice(list(FRUIT)),
            "state": "void" if chance.random() < 0.1 else "paid",
            "kilos": round(chance.uniform(1, 5), 2),
        }
        for number in range(round(size))
    ]


def tills(periods=DAYS, by="day", size=lambda period: None, fields=(), seed=0, **faults):
    """Each fault is a function of its stage's rows. `fields` adds to the stages, by name."""

    def through(name, rows):
        return faults.get(name, list)(rows)

    def made(name, rows, key="id", inputs=(), **more):
        dated = {"period": "day"} if "day" in by else {}
        return stage(name, rows, key, inputs, **dated, **more, **dict(fields).get(name, {}))

    sales = through("sales", [row for p in periods for row in sales_of(p, size(p), seed)])
    prices = [{"fruit": f, "day": p, "each": each} for p in periods for f, each in FRUIT.items()]
    prices = through("prices", prices)
    paid = through("paid", [row for row in sales if row["state"] == "paid"])
    offers = defaultdict(list)
    for row in prices:
        offers[row["fruit"], row["day"]].append(row["each"])
    priced = [
        row | {"eur": row["kilos"] and round(row["kilos"] * each, 2)}
        for row in paid
        for each in offers[row["fruit"], row["day"]]
    ]
    priced, totals, key = through("priced", priced), defaultdict(float), by.split()
    for row in priced:
        totals[_cells(row, key)] += row["eur"] or 0
    takings = [dict(zip(key, k, strict=True), eur=round(eur, 2)) for k, eur in totals.items()]
    joined = {
        "paid": one_to_one(row["id"] for row in priced),
        "prices": [(row["id"], (row["fruit"], row["day"])) for row in priced],
    }
    summed = {"priced": [(_cells(row, key), row["id"]) for row in priced]}
    return [
        made("sales", sales, owner="checkout"),
        made("prices", prices, "fruit day", value="each"),
        made("paid", paid, inputs={"sales": one_to_one(row["id"] for row in paid)}),
        made("priced", priced, inputs=joined, value="eur"),
        made("takings", through("takings", takings), by, summed, value="eur", served=True),
    ]


def lose(**where):
    return lambda rows: [row for row in rows if not _fits(row, where)]


def repeat(**where):
    return lambda rows: rows + [row for row in rows if _fits(row, where)]


def alter(column, change, **where):
    def altered(rows):
        return [r | {column: change(r[column])} if _fits(r, where) else r for r in rows]

    return altered


def gist(answer):
    return [(f["stage"], f["kind"], f["segment"], f["evidence"]) for f in answer["findings"]]


def after(day):
    return f"{datetime.fromisoformat(day) + timedelta(1):%F}T02:00Z"


def one_day(day):
    """The fields of a run that covers it."""
    return {
        "finished_at": after(day),
        "interval": {"start": f"{day}T00:00Z", "end": f"{day}T23:59Z"},
    }


def _fits(row, where):
    return ({"day": LAST} | where).items() <= row.items()


def _cells(row, key):
    return tuple(row[column] for column in key)
