"""A walk down leaves out readers that had ended before the fault, bar those that still meet it."""

from datetime import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.selectors.history import StoredHistory
from lineage_core.progress import unwatched
from tests.support.events import STREAM, at, dataset_id, dbt, ds, event, run, version
from tests.support.incidents import Case, output
from triage.models import Incident
from triage.selectors.radius import Radius

BAD = run("load2", 50, 51, [], ds("t", **version("v2")))


def test_only_readers_that_had_not_ended_are_fetched(estate):
    estate.send(run("old1", 0, 1, "t", "a"), run("new1", 2, 51, "t", "b"))
    estate.send(run("endless1", 0, None, "t", "c"))
    feeds = StoredHistory().feeds_from([dataset_id("t")], datetime.fromisoformat(at(51)))
    assert sorted(feed.reading.run for feed in feeds) == ["endless1", "new1"]


@pytest.mark.parametrize("told_by", ["its run", "a setting", "a dataset event", "an alias"])
def test_a_view_shows_a_fault_that_came_long_after_it_was_defined(estate, told_by):
    view = ds("v", **dbt("view")) if told_by == "its run" else "v"
    estate.send(run("define1", 0, 1, "t", view), BAD, run("show1", 60, 61, "v", "board"))
    if told_by == "a setting":
        estate.call("PATCH", f"datasets/{dataset_id('v')}", {"writes": "view"})
    elif told_by != "its run":
        name = "v" if told_by == "a dataset event" else "V"
        estate.send(
            [{"eventTime": at(2), "dataset": ds(name, datasetType={"datasetType": "VIEW"})}]
        )
        if name != "v":
            estate.call("POST", "aliases", {"dataset": output(name), "same_as": output("v")})
    assert Case(estate, "t@v2").suspects == "t@v2 v@define1 board@show1"


def test_a_reader_that_names_the_version_counts_whatever_its_clock_says(estate):
    estate.send(BAD, run("skewed1", 0, 1, ds("t", **version("v2")), "out"))
    assert Case(estate, "t@v2").suspects == "t@v2 out@skewed1"


def test_a_run_that_is_retried_after_the_fault_counts(estate):
    estate.send(BAD, run("try1", 0, 1, "t", "out"), [event("START", 60, "try1")])
    assert Case(estate, "t@v2").suspects == "t@v2 out@try1?"


def test_the_walk_goes_back_to_the_start_of_a_stream_even_where_it_has_been(estate):
    estate.send(BAD, run("batch1", 52, 53, "t", ds("topic", **dbt("incremental"))))
    estate.send(run("prepare1", 52, 53, "t", "u"), run("early1", 10, 11, "topic", "out"))
    estate.send(run("stream1", 0, None, "u", "topic", job_facets=STREAM))
    assert "out@early1?" in Case(estate, "t@v2").suspects


def test_a_wider_walk_takes_no_more_queries(estate):
    def queries(readers):
        estate.send(*(run(f"r{n}", 60, 61, "t", f"out{n}") for n in range(readers)))
        incident = Incident.objects.get(pk=case.id)
        with CaptureQueriesContext(connection) as made:
            assert len(Radius(incident, unwatched).marks) == readers + 1
        return len(made)

    estate.send(BAD)
    case = Case(estate, "t@v2")
    assert queries(2) == queries(30)
