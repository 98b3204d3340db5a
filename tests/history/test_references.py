"""Which periods a value is compared with."""

import pytest

from lineage_core.errors import NotFound
from lineage_core.work import working_here
from tests.support.folders import stage
from tests.support.tills import DAYS, LAST, after, alter, days, gist, lose, one_day, tills

pytestmark = [pytest.mark.analysis, pytest.mark.unchecked]

APP = {"till": "app"}
NO_APP = [("sales", "never_arrived", APP, "row_count")]


def flat(period):
    return 150


@pytest.mark.parametrize(
    ("periods", "alike"),
    [
        (
            [f"{day}T{hour:02}:00:00Z" for day in days(4) for hour in range(0, 24, 3)],
            "the same hour on like days",
        ),
        ([f"{2024 + month // 12}-{month % 12 + 1:02}" for month in range(14)], "the months before"),
        (
            [f"{2024 + month // 12}-{month % 12 + 1:02}-01" for month in range(14)],
            "the months before",
        ),
        ([f"week {week}" for week in range(1, 13)], "the periods before"),
    ],
    ids=["hours", "months", "first days", "other"],
)
def test_periods_of_any_length(lab, periods, alike):
    run = lab.record(tills(periods, size=flat, sales=lose(**APP, day=periods[-1])))
    answer = lab.trace(run, "takings", periods[-1:])
    assert (gist(answer), answer["history"]["compared_with"]) == (NO_APP, alike)
    assert [point["key"] for point in answer["history"]["points"]] == [[p] for p in periods]


def test_with_one_run_a_day_earlier_runs_are_the_history_bar_the_suspect(lab, estate):
    for day in DAYS[-10:]:
        stages = tills([day], "shop", lambda day: 400, sales=lose(**APP))
        run = lab.record(stages, run=day, **one_day(day))
    bad = {"title": "Bad", "namespace": "prod", "dataset": "p.sales", "version": DAYS[-4]}
    estate.call("POST", "incidents", bad, 201)

    answer = lab.trace(run, "takings", ["east"])

    assert gist(answer) == NO_APP
    assert [p["run"] for p in answer["history"]["points"]] == [*DAYS[-10:-4], *DAYS[-3:]]


def test_a_period_that_an_incident_holds_bad_is_no_reference(lab, estate, nightly):
    run = nightly(sales=lose(**APP, day=DAYS[-8]))
    trace = lab.trace(run, "takings", [DAYS[-8]])
    estate.call("POST", "incidents", {"title": "No app", "trace": trace["id"]}, 201)
    assert lab.trace(run, "takings", [LAST])["history"]["references"] == DAYS[:-8:7]


def test_pinned_references_show_a_slow_drift(lab, estate, nightly):
    def fading(rows):
        return [
            row | {"kilos": round(row["kilos"] * 0.985 ** DAYS.index(row["day"]), 2)}
            for row in rows
        ]

    run = nightly(sales=fading)
    assert lab.trace(run, "takings", [LAST])["verdict"] == "same"

    pinned = lab.trace(run, "takings", [LAST], references=[DAYS[0], "2020-01-01"])
    assert gist(pinned) == [("sales", "changed", {}, "level")]
    assert pinned["history"]["references_missing"] == ["2020-01-01"]

    estate.call("PATCH", f"jobs/{run.job_id}/policy", {"references": f"{DAYS[0]}, {DAYS[7]}"})
    assert gist(lab.trace(run, "takings", [LAST])) == gist(pinned)
    assert lab.trace(run, "takings", [LAST], references=[])["verdict"] == "same"


class TestNoBaseline:
    def test_too_little_history_still_shows_the_accounting(self, traced):
        answer = traced(periods=DAYS[-3:], paid=lose(**APP))
        assert (answer["verdict"], answer["no_baseline_because"]) == (
            "no_baseline",
            "too_little_history",
        )
        rows = {each["stage"]: each for each in answer["accounting"]}
        [loss] = rows["paid"]["losses"]
        assert (loss["keys"], loss["usual_share"]) == (rows["sales"]["rows"], None)
        assert loss["unfed"] == rows["sales"]["rows"] - rows["paid"]["rows"] > 0

    def test_a_day_that_has_just_begun_is_not_held_against_whole_ones(self, traced):
        answer = traced(
            run={"finished_at": f"{LAST}T02:00Z"}, size=lambda day: 9 if day == LAST else 99
        )
        assert (answer["verdict"], answer["no_baseline_because"]) == (
            "no_baseline",
            "period_unfinished",
        )

    def test_one_sale_has_no_history(self, lab, nightly):
        answer = lab.trace(nightly(DAYS[-9:]), "sales", [f"{LAST}.001"])
        assert (answer["verdict"], answer["no_baseline_because"]) == (
            "no_baseline",
            "key_does_not_recur",
        )

    @pytest.mark.parametrize("day", ["", "#REF!"])
    def test_a_period_that_cannot_be_read(self, lab, day):
        rows = [{"day": each, "v": 1} for each in (*DAYS, day)]
        answer = lab.trace(lab.record([stage("total", rows, "day", period="day")]), key=[day])
        assert answer["no_baseline_because"] == "period_unreadable"


@pytest.mark.parametrize("key", [["north", LAST], ["east", "yesterday"]])
def test_a_key_that_no_series_has_is_refused(lab, nightly, key):
    run = nightly(DAYS[-2:], by="shop day")
    with pytest.raises(NotFound, match="has no row"), working_here():
        lab.trace(run, "takings", key)


class TestWithATwin:
    """The baseline ended a day earlier, and the served value spans all days."""

    def answer(self, lab, periods=DAYS, **faults):
        def stages(days, **faults):
            found = tills(days, "shop day", **faults)
            east = [row for row in found[-1]["rows"] if row["shop"] == "east"]
            links = {"takings": [("east", ("east", row["day"])) for row in east]}
            total = [{"shop": "east", "eur": round(sum(row["eur"] for row in east), 2)}]
            return [*found, stage("total", total, "shop", links, value="eur")]

        lab.record(stages(periods[:-1]), healthy=True, finished_at=after(periods[-2]))
        return lab.trace(
            lab.record(stages(periods, **faults), finished_at=after(LAST)), key=["east"]
        )

    def test_new_data_is_set_apart(self, lab):
        answer = self.answer(lab)
        assert (answer["against"], answer["verdict"], answer["findings"]) == ("twin", "same", [])
        [new] = answer["new_data"]
        assert (new["stage"], new["count"], new["periods"]) == ("takings", 1, [LAST])
        assert f"Only new data differs from the baseline, and that of {LAST}" in answer["summary"]

    def test_it_is_checked_against_history_beside_the_rest(self, lab):
        old = alter("kilos", lambda kilos: kilos + 1, till="cash", day=DAYS[3])
        answer = self.answer(lab, sales=old, paid=lose(**APP))
        assert sorted(gist(answer)) == [
            ("paid", "dropped", APP, "accounting"),
            ("sales", "changed", {"till": "cash"}, "twin"),
        ]
        assert answer["loss_stage"] == "paid"

    def test_with_too_little_history_it_is_not_called_usual(self, lab):
        answer = self.answer(lab, DAYS[-3:])
        assert (answer["verdict"], answer["no_baseline_because"]) == ("no_baseline", "new_period")
