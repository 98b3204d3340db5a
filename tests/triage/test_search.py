"""The one search box."""

import pytest

from graphs.rows import row_blocks
from tests.support.events import ds, run, symlink
from tests.support.folders import stage
from tests.support.incidents import Case

pytestmark = pytest.mark.both


def found(estate, q):
    return {kind: n for kind, n in estate.get("search", q=q)["counts"].items() if n}


def test_datasets_jobs_and_runs_are_found_by_any_words(estate):
    estate.send(
        run("load_Rates7", 0, 1, "fx.rates_by_day 100%", ds("lake/rates", **symlink("fx.rates")))
    )
    assert found(estate, "RATES") == {"datasets": 2, "jobs": 1, "runs": 1}
    closest_first = [each["dataset"] for each in estate.get("search", q="rates")["datasets"]]
    assert closest_first == ["fx.rates", "fx.rates_by_day"]
    assert [found(estate, q) for q in ("db lake", "%", "zz")] == [{"datasets": 1}] * 2 + [{}]


def test_columns_incidents_and_teams_are_found(estate, signed_in):
    schema = {"schema": {"fields": [{"name": "Fee_Cents"}, {"name": "day"}]}}
    estate.send(run("w1", 0, 1, [], ds("orders", **schema)), run("w2", 0, 1, [], "other"))
    case = Case(estate, title="Fees are doubled", dataset="orders")
    estate.call("POST", "teams", {"name": "fee-keepers"}, 201)

    assert found(estate, "fee") == {"columns": 1, "incidents": 1, "teams": 1}
    [column] = estate.get("search", q="orders.fee_c")["columns"]
    assert (column["dataset"], column["column"]) == ("orders", "Fee_Cents")
    assert found(estate, f"#{case.id}") == found(estate, "doubled fees") == {"incidents": 1}
    page = signed_in("viewer").get("/search?q=fee").text
    assert all(text in page for text in ("Fees are doubled", "<b>Fee_Cents</b>", "fee-keepers"))


@pytest.mark.unchecked
def test_a_row_key_is_found_by_its_first_parts_in_whichever_block(lab, estate, monkeypatch):
    monkeypatch.setattr(row_blocks, "KEYS_PER_BLOCK", 2)
    people = [f"K{number}" for number in range(8, 20)]
    rows = [{"id": id_, "day": f"2026-01-0{day}"} for id_ in people for day in (1, 2)]
    recorded = lab.record([stage("src", rows, "id day")])

    for q in (*people, "K12 / 2026-01-02"):
        [match] = estate.get("search", q=q)["row_keys"]
        assert (match["run_id"], match["stage"]) == (recorded.uid, "src")
    assert [found(estate, q) for q in ("K1", "K12 / 2026-01-03", "Z9")] == [{}] * 3
