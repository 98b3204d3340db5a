"""Where a page stops counting, it says so."""

from graphs.selectors import explorer
from lineage_core import pages
from tests.support.events import dataset_id, event, run

RUN = "0f8fad5b-d9cb-469f-a165-70867728950e"


def test_the_explorer_stops_early_unless_it_is_searched_or_told_to_go_on(
    estate, signed_in, monkeypatch
):
    monkeypatch.setattr(explorer, "ENOUGH", 2)
    estate.send(*(run(f"r{n}", n, n, f"t{n}", f"t{n + 1}") for n in range(5)))
    client = signed_in()

    def panel(**query):
        return client.get(f"/fragments/datasets/{dataset_id('t0')}/graph", query).json()["panel"]

    assert "feeds at least 2" in panel()
    assert "Only the nearest are counted" in panel(column="any")
    assert "feeds 5" in panel(whole="true")
    assert ">t5<" in panel(q="t5")


def test_runs_are_counted_only_some_way_beyond_the_page(estate, signed_in, monkeypatch):
    monkeypatch.setattr(pages, "_COUNTED_AHEAD", 55)
    estate.send([event("COMPLETE", n, f"r{n}", [], "t", job="j") for n in range(60)])
    client = signed_in()

    assert "50 of more than 55" in client.get("/runs").text
    assert "60 of 60" in client.get("/runs?page=2").text
    assert "More than 55 events" in client.get("/events?page=x").text
    assert estate.get("runs")["count"] == 60


def test_a_run_is_found_by_any_part_of_its_id_or_of_its_jobs_name(estate):
    estate.send(*(event("COMPLETE", 0, id_, [], "t", job="Load") for id_ in (RUN, "Nightly-D9CB")))

    def found(q):
        return {each["id"] for each in estate.get("runs", q=q)["results"]}

    assert found("D9cb") == found("oad") == {RUN, "Nightly-D9CB"}
    assert found("load 8950E") == {RUN}
    assert found("nightly") == {"Nightly-D9CB"}
