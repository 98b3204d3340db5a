"""Each kind of fault is found where it began, and normal life is not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.folders import stage
from tests.support.lab import gaps
from tests.support.tills import DAYS, LAST, after, alter, gist, lose, repeat, sales_of, tills

pytestmark = [pytest.mark.analysis, pytest.mark.unchecked]

APP, PLUM = {"till": "app"}, {"fruit": "plum"}


def more(rows):
    extra = [row for row in sales_of(LAST, 500, seed=9) if row["till"] == "app"]
    return rows + [row | {"id": row["id"] + "x"} for row in extra]


FAULTS = {
    "a till sent nothing": ("sales", lose(**APP), "never_arrived", APP, "row_count"),
    "a till sent too much": ("sales", more, "added", APP, "row_count"),
    "a till sent twice": ("sales", repeat(**APP), "duplicated", APP, "accounting"),
    "a unit changed": ("sales", alter("kilos", lambda k: k * 1000, **APP), "changed", APP, "level"),
    "cells came empty": (
        "sales",
        alter("kilos", lambda k: None, **APP),
        "changed",
        APP,
        "null_rate",
    ),
    "a price is missing": ("prices", lose(**PLUM), "never_arrived", PLUM, "recurring_keys"),
    "a price came twice": ("prices", repeat(**PLUM), "duplicated", PLUM, "accounting"),
    "a filter drops a pair": (
        "paid",
        lose(**APP, shop="east"),
        "dropped",
        APP | {"shop": "east"},
        "accounting",
    ),
    "a formula broke": ("priced", alter("eur", lambda e: e / 2, **PLUM), "changed", PLUM, "level"),
    "the sum is wrong": ("takings", alter("eur", lambda e: e * 1.2), "changed", {}, "level"),
}


@pytest.mark.parametrize("title", FAULTS)
def test_a_fault_is_named_where_it_began_and_its_echoes_are_not(traced, title):
    name, fault, *found = FAULTS[title]
    answer = traced(**{name: fault})
    assert (answer["against"], answer["verdict"]) == ("history", "explained")
    assert gist(answer) == [(name, *found)]


def test_the_answer_can_be_pasted_and_its_rows_fetched(lab, estate, traced):
    answer = traced(paid=lose(**APP))
    [finding], app = answer["findings"], [r["id"] for r in sales_of(LAST) if r["till"] == "app"]
    assert answer["summary"].startswith(f"{LAST} is {answer['value']:,}, ")
    assert f"rows of sales with till = app for {LAST} were dropped at paid. No" in answer["summary"]
    assert (answer["loss_stage"], finding["keys_of"], finding["listed"]) == (
        "paid",
        "sales",
        len(app),
    )
    assert finding["count"] == pytest.approx(0.9 * len(app), rel=0.1)
    assert finding["share"] > 0.6
    rows = estate.get(f"groups/{finding['group']}/rows", limit=200)["results"]
    assert [row["key"] for row in rows] == finding["keys"] == [[id_] for id_ in app]
    assert answer["value"] < answer["history"]["low"] < answer["baseline_value"]
    assert answer["history"]["references"] == DAYS[:-1:7]


def test_an_absent_key_is_named_as_it_would_have_come(traced):
    assert traced(prices=lose(**PLUM))["findings"][0]["keys"] == [["plum", LAST]]


def test_a_renamed_value_is_changed_at_the_source_and_lost_at_the_filter(traced):
    answer = traced(sales=alter("state", str.upper, **APP))
    assert [found[:3] for found in gist(answer)] == [
        ("sales", "changed", APP),
        ("paid", "dropped", APP),
    ]
    assert answer["loss_stage"] == "paid"


def test_a_small_oddity_upstream_does_not_hide_a_large_fault(traced):
    small = repeat(**APP, shop="east", fruit="apple")
    answer = traced(sales=small, priced=alter("eur", lambda eur: eur * 100, **PLUM))
    assert gist(answer)[0][:3] == ("priced", "changed", PLUM)


def test_a_cell_answers_only_for_what_feeds_it(lab, nightly):
    run = nightly(by="shop day", size=lambda day: 400, sales=lose(**APP, shop="east"))
    east, west = (lab.trace(run, "takings", [shop, LAST]) for shop in ("east", "west"))
    assert (gist(east), west["verdict"]) == ([("sales", "never_arrived", APP, "row_count")], "same")


def test_a_row_that_is_absent_is_explained_too(traced):
    answer = traced(paid=lose())
    assert gist(answer) == [("paid", "dropped", {}, "accounting")]
    assert answer["summary"].startswith(f"{LAST} is missing (usually ")
    assert [each["stage"] for each in answer["stages"]] == ["paid", "priced", "takings"]


def test_missing_links_are_never_an_all_clear(lab):
    stages = tills()
    stages[2]["inputs"] = {"sales": None}
    answer = lab.trace(lab.record(stages, finished_at=after(LAST)), "takings", [LAST])
    assert (answer["verdict"], gaps(answer)) == ("incomplete", [("paid", "links_missing", "sales")])


def test_a_loss_in_what_another_run_wrote_is_not_put_down_to_its_reader(lab):
    sales, *rest = tills(sales=lose(**APP))
    lab.record([sales], pipeline="shop", run="1")
    rest[1]["inputs"] = {("shop.sales", "1"): rest[1]["inputs"]["sales"]}
    answer = lab.trace(lab.record(rest, finished_at=after(LAST)), "takings", [LAST])
    assert (answer["verdict"], gaps(answer)) == ("incomplete", [("paid", "other_run", "sales")])


@settings(max_examples=3)
@given(st.integers(0, 1000), st.floats(-0.008, 0.02))
def test_weekends_growth_and_a_filter_that_always_drops_are_normal(lab, seed, growth):
    def size(day):
        index = DAYS.index(day)
        return (120 if index % 7 >= 5 else 220) * (1 + growth) ** index

    stages = tills(size=size, seed=seed)
    run = lab.record(stages, pipeline=f"p{seed} {growth}", finished_at=after(LAST))
    assert {lab.trace(run, "takings", [day])["verdict"] for day in DAYS[-3:]} == {"same"}


class TestDeclared:
    """These need no history."""

    def answer(self, lab, *more, **fields):
        stages = tills([LAST], fields=fields, prices=lose(**PLUM))
        return lab.trace(lab.record([*stages, *more]), "takings", [LAST])

    def test_a_roster_names_the_keys_that_did_not_come(self, lab):
        roster = stage("range", [{"fruit": name} for name in ("apple", "pear", "plum")], "fruit")
        answer = self.answer(lab, roster, prices={"roster": "range"})
        [finding] = answer["findings"]
        assert (answer["verdict"], finding["stage"]) == ("explained", "prices")
        assert (finding["evidence"], finding["keys"]) == ("roster", [["plum"]])

    @pytest.mark.parametrize(
        ("cell", "declared", "is_checked"),
        [("14/04/2026", "14/04/2026", True), ("2026-04-14", "Tuesday", False)],
    )
    def test_a_controls_period_is_read_as_the_rows_are(self, lab, cell, declared, is_checked):
        controls = [{"period": declared, "rows": 2}]
        run = lab.record(
            [stage("total", [{"id": 1, "day": cell}], period="day", controls=controls)]
        )
        assert bool(lab.trace(run, key=["1"])["findings"]) == is_checked
        assert any("is not checked" in warning for warning in run.warnings) != is_checked

    @pytest.mark.parametrize(
        ("control", "kinds"),
        [
            ({"rows": 3}, ["never_arrived"]),
            ({"period": LAST, "rows": 1}, ["added"]),
            ({"period": LAST, "rows": 2, "total": 3.5}, ["changed"]),
            ({"period": LAST, "total": 6}, ["never_arrived"]),
            ({"period": LAST, "rows": 2, "total": 3}, []),
            ({"period": DAYS[0], "rows": 3}, []),
        ],
    )
    def test_a_control_total(self, lab, control, kinds):
        answer = self.answer(lab, prices={"controls": [control]})
        assert gist(answer) == [("prices", kind, {}, "control_total") for kind in kinds]
        assert answer["verdict"] == ("explained" if kinds else "no_baseline")
