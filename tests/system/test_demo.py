import pytest


def test_the_healthy_run_has_its_rows_and_links(site):
    run = site.api.get(
        f"/runs/{site.trace('meters', 'healthy', 'serve', ['east'])['run_id']}"
    ).json()
    assert (run["rows"], run["links"]) == (9_460, 11_455)


@pytest.mark.parametrize(
    ("region", "readings"),
    [("central", 588), ("north", 552), ("south", 480), ("east", 408), ("west", 372)],
)
def test_each_served_value_stands_on_its_readings(site, region, readings):
    assert site.trace("meters", "healthy", "serve", [region])["ancestors"]["source"] == readings


def test_the_late_readings_never_arrived(site):
    answer = site.trace("meters", "late_arrival", "serve", ["east"])
    assert answer["summary"] == (
        "east is 837.18, down 44.18: 9 rows for 2026-07 never arrived at source. "
        "No owner there; nearest: ingestion, 1 step down."
    )
    assert (sum(answer["looked_at"].values()), answer["rows_in_run"]) == (125, 9_260)
    assert answer["loss_stage"] == "source"


def test_the_renamed_field_was_dropped_at_the_screen(site):
    answer = site.trace("meters", "schema_changed", "serve", ["east"])
    assert [(f["stage"], f["kind"], f["count"], f["columns"]) for f in answer["findings"]] == [
        ("source", "changed", 34, ["index", "index_value"]),
        ("screen", "dropped", 34, []),
    ]
    assert answer["loss_stage"] == "screen"
