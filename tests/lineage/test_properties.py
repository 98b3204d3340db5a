"""Random histories, each from a seed."""

import json
import random
from datetime import date
from itertools import count

import pytest
from django.conf import settings
from django.db import transaction

from graphs.intake.openlineage import fold
from graphs.intake.openlineage.receive import receive
from graphs.models import Alias, Assertion, Declaration, Read, Rejection, Run, Version
from graphs.selectors.lineage import Direction, Lineage
from graphs.services.events import events_refold
from lineage_site.demo.fortnight import fortnight
from tests.support.events import (
    STREAM,
    at,
    columns,
    dbt,
    ds,
    event,
    nominal,
    partition,
    symlink,
    version,
)

TABLES = "abcde"
OURS = slice(settings.ON_POSTGRES, None, 2)  # The two databases share the seeds out.


def history(seed, *, ties):
    """Everything that bears on the graph, thrown together."""
    dice = random.Random(seed)
    minutes = iter(dice.sample(range(200), 200))

    def perhaps(*choices):
        return {k: v for choice in choices if dice.random() < 0.17 for k, v in choice.items()}

    def dataset():
        return ds(
            dice.choice(TABLES),
            **perhaps(
                version(dice.choice("123")),
                partition(day=dice.choice("12")),
                dbt(dice.choice(["view", "table", "incremental"])),
                columns(dice.choice(TABLES)),
                {"outputStatistics": {"rowCount": dice.randrange(3)}},
                {
                    "ownership": dice.choice(
                        [{"_deleted": True}, {"owners": [{"name": dice.choice("xy")}]}]
                    )
                },
            ),
            **(
                dice.choice([symlink(dice.choice(TABLES)), {"symlinks": {"_deleted": True}}])
                if dice.random() < 0.03
                else {}
            ),
        )

    for number in range(12):
        kinds = [
            k for k in ("START", "RUNNING", "RUNNING", "RUNNING", "OTHER") if dice.random() < 0.6
        ]
        kinds += dice.choices(
            ["COMPLETE", "FAIL", "ABORT"], [6, 1, 1], k=dice.choice([0, 1, 1, 1, 2])
        )
        times = sorted(dice.randrange(12) if ties else next(minutes) for _ in kinds)
        job, job_facets = dice.choice("jk"), perhaps(STREAM)
        for kind, minute in zip(kinds, times, strict=True):
            sides = ([dataset() for _ in range(dice.randrange(2))] for _ in "io")
            facets = perhaps(nominal(day := dice.randrange(2), day + 1))
            name = "renamed" if dice.random() < 0.05 else job
            yield event(
                kind, minute, f"r{number}", *sides, job=name, job_facets=job_facets, **facets
            )
    for _ in range(2):
        yield event("", dice.randrange(3), None, dataset(), dataset(), job=dice.choice("jk"))
        yield {"eventTime": at(dice.randrange(3)), "dataset": dataset()}


def take(events):
    assert receive(events, sender="tests").refused == {}
    fold.fold_waiting()
    assert not Rejection.objects.exists()


def everything(estate):
    """What the API says, byte for byte."""
    routes = [("aliases", {})]
    for dataset in estate.get("datasets")["results"]:
        routes += [(f"datasets/{dataset['id']}{more}", {}) for more in ("", "/versions")]
        name = {field: dataset[field] for field in ("namespace", "dataset")}
        starts = [
            name,
            *(name | {"version": v["run_id"]} for v in estate.versions(dataset["dataset"])[:2]),
        ]
        routes += [(way, start) for way in Direction for start in starts]
    routes += [
        (f"{kind}/{each['id']}", {})
        for kind in ("jobs", "runs")
        for each in estate.get(kind)["results"]
    ]
    return [
        (route, estate.client.get(f"/api/v1/{route}", query).content) for route, query in routes
    ]


@pytest.mark.parametrize("seed", range(6)[OURS])
def test_any_order_and_any_repeats_give_the_same_graph(estate, seed):
    events, dice = list(history(seed, ties=seed % 2)), random.Random(seed)
    with transaction.atomic():
        take(events)
        expected = everything(estate)
        transaction.set_rollback(True)

    with transaction.atomic():
        shuffled = dice.sample(events + dice.choices(events, k=10), len(events) + 10)
        while shuffled:
            take(shuffled[: (size := dice.choice([1, 1, 2, 8]))])
            del shuffled[:size]
        assert everything(estate) == expected


def test_all_that_is_folded_can_be_rebuilt(estate):
    with transaction.atomic():
        take(list(history(1, ties=False)))
        expected = everything(estate)
        for model in (Read, Assertion, Declaration, Alias):
            model.objects.all().delete()
        Run.objects.update(state="aborted")
        Version.objects.update(name="lost", mode="append")
        assert everything(estate) != expected

        events_refold(actor="tests")
        fold.fold_waiting()
        assert everything(estate) == expected


@pytest.mark.parametrize("seed", [*range(8), 13, 21, 27, 32][OURS])
def test_downstream_finds_all_that_upstream_does(db, seed):
    """The two steps are written apart, and a descendant that is missed is a false all-clear."""
    take(list(history(seed, ties=False)))
    found = {
        way: {
            (start.uid, stop.node.id)[:: -1 if way == Direction.UP else 1]
            for start in Version.objects.all()
            for stop in Lineage.of_versions([start], way).stops
            if stop.version
        }
        for way in Direction
    }
    assert found[Direction.UP]
    assert found[Direction.UP] <= found[Direction.DOWN]
    if not Version.objects.filter(mode="view").exists():
        assert found[Direction.UP] == found[Direction.DOWN]


def test_an_event_with_any_field_garbled_is_refused_or_folded(db):
    dice, ids = random.Random(0), count()
    samples = [*list(fortnight(date(2026, 1, 1)))[-70:], *history(3, ties=True)]
    junk = [None, "", "x", -1, 1e99, 10**30, True, [], {}, [None], [[1]], {"name": {}}, "9" * 5_000]

    def places(holder):
        for field in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, field
            if isinstance(holder[field], dict | list):
                yield from places(holder[field])

    def garbled(sample):
        event = json.loads(json.dumps(sample).replace('"runId": "', f'"runId": "{next(ids)}'))
        holder, field = dice.choice(list(places(event)))
        holder[field] = dice.choice(junk)
        return event

    receipt = receive([garbled(dice.choice(samples)) for _ in range(1_200)], sender="tests")
    refused = Rejection.objects.count()
    fold.fold_waiting()
    assert 0 < len(receipt.refused) < receipt.new
    assert Rejection.objects.count() == refused
