"""Run folders, events, artifacts and declared links in one graph."""

from itertools import permutations

import pytest

from lineage_core.errors import BacktrailError
from tests.support.events import NS, at, brief, ds, run, symlink, version
from tests.support.folders import one_to_one, stage, summed

SHA = "ab" * 32
AB = {"a": 1, "b": 2}


def name(text):
    dataset, _, called = text.partition("@")
    return {"namespace": NS, "dataset": dataset, "version": called}


def record(lab, stages, minute, **fields):
    return lab.record(stages, namespace=NS, finished_at=at(minute), **fields)


def test_a_source_stage_derives_from_the_version_then_current_and_is_never_the_newest(estate, lab):
    estate.send(run("w1", 0, 1, [], "t"), run("w2", 30, 31, [], "t"))
    record(lab, [stage("src", AB, dataset="t"), summed(AB)], 10, run="night")
    estate.send(run("board", 20, 21, "t p.total", "report"))

    assert estate.down("t@w1") == "report@board t@night p.total@night"
    assert estate.up("report@board", depth=1) == "p.total@night t@w1"
    assert [each["version"] for each in estate.versions("t")] == ["w2", "w1"]
    assert estate.down("t") == "p.total report"


def test_a_pipeline_may_copy_the_table_that_it_then_writes(estate, lab):
    for minute in (0, 10):
        stages = [stage("src", AB, dataset="t"), summed(AB, dataset="t")]
        record(lab, stages, minute, run=f"n{minute}")
    found = estate.walk("upstream", "t@n10")
    assert (brief(found["results"]), found["acyclic"]) == ("t@n10 t@n0 t@n0", True)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_rows_attach_to_the_version_of_their_run_whichever_comes_first(estate, lab, order):
    stages = [stage("src", AB), summed(AB, dataset="table", run_id="spark1")]
    steps = [
        lambda: record(lab, stages, 8, run="night"),
        lambda: estate.send(
            run("spark1", 0, 5, "lookup", ds("path", **version("7"))), run("r", 6, 7, "table", "z")
        ),
        lambda: estate.send({"eventTime": at(0), "dataset": ds("path", **symlink("table"))}),
    ]
    for step in order:
        steps[step]()

    [only] = estate.versions("table")
    assert (only["version"], only["rows"], only["fingerprint"][:3]) == ("7", 1, "v1:")
    assert estate.up("z@r") == "path@7 lookup p.src@night"
    assert estate.down("table@night") == "z@r"
    linked = stage("out", {"all": 3}, inputs={("path", "7"): one_to_one(["all"])})
    assert record(lab, [linked], 20, pipeline="next").link_count == 1


def test_a_stage_may_read_a_version_from_events_but_not_link_to_its_rows(estate, lab):
    record(lab, [stage("out", AB, inputs={("t", "7"): None})], 20, run="night")
    estate.send(run("w1", 0, 1, [], ds("t", **version("7"))), run("w2", 5, 6, [], "t"))
    assert estate.up("p.out@night") == "t@7"
    with pytest.raises(BacktrailError, match="No rows are recorded of version '7'"):
        record(lab, [stage("out", AB, inputs={("t", "7"): one_to_one(AB)})], 30)


def test_a_run_folder_holds_what_a_run_holds(estate, lab):
    stages = [stage("src", AB), summed(AB, rows_failed=4, contract_version="2", corrects="old")]
    facts = {"parameters": {"n": 1, "db": "pg://a:b@c"}, "ran_by": "cron", "log_url": "http://ci/1"}
    found = estate.get(f"runs/{record(lab, stages, 0, **facts).uid}")
    assert (found["state"], found["parameters"]) == ("complete", {"n": "1", "db": "pg://a:***@c"})
    assert (found["ran_by"], found["log_url"]) == ("cron", "http://ci/1")
    assert (found["outputs"][1]["contract_version"], found["outputs"][1]["corrects"]) == (
        "2",
        "old",
    )
    [total] = estate.get("runs", parent_id=found["id"], q="total")["results"]
    assert (total["rows_in"], total["rows_out"], total["rows_failed"]) == (2, 1, 4)


def test_an_artifact_is_registered_once_and_never_overwritten(estate):
    estate.send(run("w", 0, 1, [], "features"))
    model = name("model@3") | {"sha256": SHA, "written_at": at(5), "inputs": [name("features@w")]}
    assert estate.call("POST", "artifacts", model, 201) == estate.call(
        "POST", "artifacts", model, 200
    )
    refused = estate.call("POST", "artifacts", model | {"sha256": "0" * 64}, 409)
    assert f"already recorded with the fingerprint sha256:{SHA}" in refused["message"]
    assert "sha256" in estate.call("POST", "artifacts", model | {"sha256": "xyz"}, 400)["fields"]

    estate.send(run("score", 9, 10, "model", "scores"))
    assert estate.up("scores@score") == "model@3 features@w"


def test_an_artifact_gives_its_fingerprint_to_a_version_from_events(estate):
    estate.send(run("train", 0, 1, "features", ds("model", **version("3"))))
    assert estate.versions("model")[0]["fingerprint"] is None
    estate.call("POST", "artifacts", name("model@3") | {"sha256": SHA})
    [only] = estate.versions("model")
    assert (only["run_id"], only["fingerprint"]) == ("train", f"sha256:{SHA}")


def test_a_declared_edge_joins_two_versions_unless_it_closes_a_cycle(estate):
    estate.send(run("a", 0, 1, [], "a"), run("b", 2, 3, "a", "b"), run("c", 4, 5, [], "c"))

    def link(source, target, status):
        return estate.call(
            "POST", "edges", {"source": name(source), "target": name(target)}, status
        )

    link("b@b", "c@c", 201)
    link("b@b", "c@c", 200)
    assert (estate.down("a@a"), estate.down("a")) == ("b@b c@c", "b c")
    assert link("c@c", "a@a", 409)["message"].endswith("cycle: a@a -> b@b -> c@c -> a@a.")
    assert link("a@a", "a@a", 409)["code"] == "cycle"
    assert "no version 'x'" in link("a@x", "c@c", 404)["message"]


def test_a_run_folder_that_would_close_a_cycle_is_refused_whole(estate, lab):
    record(lab, [stage("s", AB, inputs={("late.s", "1"): None})], 0, pipeline="early", run="1")
    with pytest.raises(BacktrailError, match="would close a cycle"):
        record(lab, [stage("s", AB, inputs={("early.s", "1"): None})], 5, pipeline="late", run="1")
    assert estate.get("pipelines")["count"] == 1


def test_so_is_one_that_would_close_it_through_events(estate, lab):
    estate.send(run("r", 0, 1, ds("a", **version("1")), ds("b", **version("1"))))
    with pytest.raises(BacktrailError, match="cycle: a@1 -> b@1 -> a@1"):
        record(lab, [stage("s", AB, dataset="a", inputs={("b", "1"): None})], 5, run="1")


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_stage_without_links_read_the_appends_under_its_version(estate, lab, order):
    runs = [("log", day, stage("s", AB, mode="append")) for day in ("mon", "tue")]
    runs.append(("sum", "1", stage("s", AB, inputs={("log.s", "tue"): None})))
    for index in order:
        pipeline, called, only = runs[index]
        record(lab, [only], index, pipeline=pipeline, run=called)
    assert (estate.down("log.s@mon"), estate.up("sum.s@1")) == ("sum.s@1", "log.s@mon log.s@tue")


def test_a_stage_may_name_another_by_its_dataset_and_version(estate, lab):
    stages = [stage("a", AB, inputs={("p.z", "night"): one_to_one(AB)}), stage("z", AB)]
    record(lab, stages, 0, run="night")
    assert estate.down("p.z@night") == "p.a@night"


def test_a_copy_names_its_version_even_if_its_run_has_that_name(estate, lab):
    estate.send(*(run(f"w{n}", n, n, [], ds("t", **version(f"day{n}"))) for n in (1, 2)))
    record(lab, [stage("src", AB, dataset="t", version="day1"), summed(AB)], 9, run="day1")
    assert (estate.down("t@w1"), estate.down("t@w2")) == ("t@day1 p.total@day1", "")


def test_a_self_feeding_stage_of_a_run_from_events_read_the_version_before(estate, lab):
    estate.send(run("w1", 0, 1, [], "t"), run("w2", 5, 6, [], "t"))
    stages = [stage("src", AB, dataset="t"), summed(AB, dataset="t", run_id="w2")]
    record(lab, stages, 7, run="night")
    assert estate.up("t@w2") == "t@night t@w1"


def test_an_artifact_goes_to_the_attempt_that_published_it_and_no_other_content_does(estate):
    model = ds("model", **version("3"))
    estate.send(run("t1", 0, 1, [], model, ends="FAIL"), run("t2", 2, 3, [], model))
    estate.call("POST", "artifacts", name("model@3") | {"sha256": SHA})
    assert [each["fingerprint"] for each in estate.versions("model")] == [f"sha256:{SHA}", None]

    estate.call("POST", "artifacts", name("other@1") | {"sha256": SHA, "run_id": "t9"})
    estate.call("POST", "artifacts", name("other@2") | {"sha256": "0" * 64, "run_id": "t9"}, 409)


def test_a_password_in_a_run_folder_is_blanked_as_in_an_event(estate, lab):
    record(lab, [stage("s", AB, namespace="pg://me:s3cret@db", dataset="t")], 0)
    estate.send(run("r", 5, 6, ds("t", "pg://me:other@db"), "out"))
    assert estate.walk("upstream", "out")["root_sources"][0]["namespace"] == "pg://me:***@db"
    assert estate.get("datasets")["count"] == 2
