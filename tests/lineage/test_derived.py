"""What is stored of each dataset's versions, which a fold works out from the newest few."""

import random
from collections import defaultdict

import pytest
from django.db import connection

from graphs.analysis.rhythm import Rhythm
from graphs.models import Dataset, Version
from tests.lineage.test_properties import history, take
from tests.support.events import STREAM, dataset_id, event, run

pytestmark = [pytest.mark.both, pytest.mark.django_db]


def current():
    return sorted(Version.objects.filter(is_current=True).values_list("run__uid", flat=True))


def hourly(hours, **more):
    return [event("COMPLETE", 60 * n, f"load{n}", [], "t", **more) for n in hours]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([], event("START", 300, "load5", [], "t"), ["load2"]),
        ([], event("COMPLETE", 30, "load9", [], "t"), ["load2"]),
        ([], event("FAIL", 121, "load2"), ["load1"]),
        ([], event("OTHER", 121, "load2", job="renamed"), ["load1", "load2"]),
        ([], event("OTHER", 121, "load2", backtrail={"kind": "backfill"}), ["load1"]),
        (
            [event("RUNNING", 130, "load3", [], "t", job_facets=STREAM)],
            event("START", 5, "load3"),
            ["load2"],
        ),
    ],
    ids=["unfinished", "late", "failed after all", "renamed", "a backfill", "started earlier"],
)
def test_the_right_version_is_current_after_one_more_event(before, after, expected):
    take([*hourly(range(3)), *before])
    take([after])
    assert current() == expected


@pytest.mark.parametrize("seed", range(2))
def test_it_is_what_the_whole_history_gives(seed):
    events = [*history(seed, ties=seed), *run("x1", 0, 1, [], "t"), *hourly(range(30))]
    random.Random(seed).shuffle(events)
    for start in range(0, len(events), 9):
        take(events[start : start + 9])

    best, times = {}, defaultdict(list)
    versions = list(Version.objects.select_related("run", "dataset").newest_first())
    for each in sorted(versions, key=lambda each: each.status != "published"):
        best.setdefault((each.dataset.group_id, each.run.job_id), each.run)
        times[each.dataset.group_id] += [each.run.at] * (each.status == "published")
    for each in versions:
        assert each.is_current == (best[each.dataset.group_id, each.run.job_id] == each.run)
    for dataset in Dataset.objects.all():
        own = [each for each in versions if each.dataset == dataset] or [None]
        latest = next((each for each in own if each and each.status == "published"), None)
        due_at = Rhythm.of(times[dataset.pk]).due_at if times[dataset.pk] else None
        assert (dataset.latest, dataset.last_attempt) == (latest, own[0])
        assert (dataset.usual, dataset.due_at) == (latest or own[0], due_at)


@pytest.mark.postgres
def test_a_fold_does_not_read_a_datasets_history():
    def versions_read():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables "
                "WHERE relname = 'graphs_version'"
            )
            return cursor.fetchone()[0]

    take(hourly(range(600)))
    connection.cursor().execute("ANALYZE graphs_version; SET LOCAL enable_seqscan = off")
    before = versions_read()
    take(hourly([600]))
    assert versions_read() - before < 100
    assert Dataset.objects.get(pk=dataset_id("t")).latest.name == "load600"
