from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.selectors.events import events_waiting
from lineage_core import limits
from lineage_core.work import working_here
from tests.support.events import STREAM, brief, dataset_id, ds, event, run, symlink, version


def test_an_input_that_a_job_stopped_reading_leaves_today_and_stays_in_history(estate):
    estate.send(run("j2", 10, 11, "a", "out"))
    estate.send(run("j1", 0, 1, "a old", "out"), run("j3", 20, 21, "typo", "out", ends="FAIL"))
    assert (estate.up("out"), estate.down("old")) == ("a", "")
    assert estate.up("out@j1") == "a old"


def test_two_runs_of_one_job_keep_their_own_edges(estate):
    estate.send(run("copy1", 0, 1, "eu", "eu2"), run("copy2", 5, 6, "us", "us2"))
    assert (estate.down("eu"), estate.down("us")) == ("eu2", "us2")


def test_declared_edges_are_kept_apart_and_the_newest_declaration_counts(estate):
    estate.send(event("", 5, None, "b", "out", job="j"), run("j1", 0, 1, "a", "out"))
    estate.send(event("", 4, None, "older", "out", job="j"))
    assert (estate.up("out"), estate.up("out@j1")) == ("a b?", "a")
    [job] = estate.get("jobs")["results"]
    edges = estate.get(f"jobs/{job['id']}")["edges"]
    assert [(e["source"]["dataset"], e["declared"]) for e in edges] == [("a", False), ("b", True)]
    assert estate.get("runs")["count"] == 1


def test_a_dataset_event_declares_its_own_inputs(estate):
    described = ds("view", lineage={"inputs": [ds("a")]}, schema={"fields": [{"name": "c"}]})
    estate.send({"eventTime": "2026-01-01T00:00Z", "dataset": described})
    assert (estate.up("view"), estate.dataset("view")["schema"][0]["name"]) == ("a?", "c")


def test_roots_are_orphans_until_someone_calls_them_sources(estate):
    estate.send(run("load", 0, 1, [], "loaded"), run("j", 5, 6, "loaded typed drop/1 lost", "out"))

    def roots(start):
        found = estate.walk("upstream", start)
        return brief(found["root_sources"]), brief(found["orphan_roots"])

    assert roots("out") == ("", "drop/1 loaded lost typed")
    estate.call("PATCH", f"datasets/{dataset_id('typed')}", {"type": "source"})
    rule = estate.call("POST", "sources", {"namespace": "*", "name": "drop/*"})
    assert roots("out") == ("drop/1 typed", "loaded lost")
    assert roots("out@j") == ("drop/1 typed", "loaded@load lost")
    assert roots("lost") == ("", "lost")
    estate.call("DELETE", f"sources/{rule['id']}")
    orphans = estate.get("orphan-roots")["results"]
    assert [each["dataset"] for each in orphans] == ["drop/1", "loaded", "lost"]


def test_a_table_that_feeds_itself_is_no_cycle_and_two_streams_may_be_one(estate):
    estate.send(*(run(f"m{n}", n * 5, n * 5 + 1, "total", "total") for n in range(3)))
    estate.send(*(run(a, 0, None, a, b, job_facets=STREAM) for a, b in ("xy", "yx")))
    assert estate.down("total@m0") == "total@m1 total@m2"
    acyclic = {s: estate.walk("upstream", s)["acyclic"] for s in ("total", "total@m2", "x", "x@y")}
    assert acyclic == {"total": True, "total@m2": True, "x": False, "x@y": False}


def test_a_certain_path_explains_a_stop_before_a_shorter_possible_one(estate):
    estate.send(run("a", 0, 10, [], "a"), run("b", 11, 12, "a", "b"))
    estate.send(run("c", 5, 20, ["a", ds("b", **version("b"))], "c"))
    [_, c] = estate.walk("downstream", "a@a")["results"]
    assert (c["certainty"], c["depth"], c["via"]["dataset"]) == ("certain", 1, "b")


def test_a_walk_that_meets_a_limit_says_so_and_names_no_false_root(estate, monkeypatch):
    estate.send(*(run(f"{b}1", 0, 1, a, b) for a, b in ("ab", "bc", "cd")))
    cut, whole = (estate.walk("upstream", "d", depth=depth) for depth in (2, 3))
    assert (brief(cut["results"]), cut["complete"], cut["orphan_roots"]) == ("c b", False, [])
    assert (whole["complete"], brief(whole["orphan_roots"])) == (True, "a")

    monkeypatch.setattr(limits, "LINKS_PER_WALK", 1)
    cut = estate.walk("upstream", "d")
    assert (brief(cut["results"]), cut["complete"], cut["orphan_roots"]) == ("c", False, [])


def test_a_walk_tells_of_events_that_it_could_not_see_yet(estate):
    estate.send(run("j", 0, 1, "a", "b"))
    with working_here():
        estate.client.post(
            "/api/v1/lineage", event("COMPLETE", 5, "k", "b", "c"), "application/json"
        )
        assert estate.walk("downstream", "a")["gaps"] == [
            {"code": "events_waiting", "message": "Not yet in the graph: 1 event."}
        ]
        assert estate.get("status")["pending"] == 1
    assert (estate.down("a"), events_waiting(), estate.get("status")["pending"]) == ("b c", 0, 0)


def test_ranked_puts_the_critical_and_the_outward_first(estate):
    def tagged(name, **tags):
        return ds(name, tags={"tags": [{"key": k, "value": v} for k, v in tags.items()]})

    outputs = [tagged("a", criticality="low"), "b", tagged("c", type="export")]
    estate.send(run("j", 0, 1, "t", outputs), run("k", 2, 3, "a", tagged("z", criticality="HIGH")))
    assert (estate.down("t"), estate.down("t", ranked=True)) == ("a b c z", "z c b a")


def test_a_walk_names_the_runs_whose_producers_missed_some_lineage(estate):
    estate.send(
        run("j", 0, 1, "a", "b", extractionError={"failedTasks": 1}), run("k", 2, 3, "b", "c")
    )
    assert [brief(estate.walk("upstream", s)["partly_known"]) for s in ("c", "c@k")] == ["b", "b@j"]


def test_a_dropped_input_leaves_although_the_output_has_a_new_name(estate):
    estate.send(
        run("j1", 0, 1, "old", "path"), run("j2", 5, 6, "new", ds("table", **symlink("path")))
    )
    assert estate.up("table") == "new"


def test_a_wide_run_is_stored_by_its_datasets_and_not_by_their_pairs(estate):
    inputs, outputs = ([f"{side}{n}" for n in range(300)] for side in "io")
    with CaptureQueriesContext(connection) as queries:
        estate.send(event("COMPLETE", 0, "wide", inputs, outputs))
    assert len(queries) < 100
    assert estate.walk("downstream", "i7")["count"] == estate.walk("upstream", "o7")["count"] == 300
