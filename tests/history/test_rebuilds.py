"""What only the run before can show, and what the check must not pass over."""

from collections import Counter

import pytest

from tests.support.folders import one_to_one, stage
from tests.support.lab import gaps
from tests.support.tills import DAYS, LAST, after, alter, gist, lose, one_day, sales_of, tills

pytestmark = pytest.mark.analysis

APP = {"till": "app"}
SHORT = DAYS[-15:]
LATER = {"finished_at": after(LAST).replace("T02", "T05")}


def flat(day):
    return 120


def no_app(rows):
    return [row for row in rows if row["till"] != "app"]


def off(estate):
    entries = estate.get("inbox/off")["results"]
    return sorted("/".join(value["key"]) for each in entries for value in each["values"])


def totals(values, **fields):
    rows = [{"day": day, "v": value} for day, value in values.items()]
    return [stage("total", rows, "day", period="day", value="v", served=True, **fields)]


def test_a_fault_in_every_period_shows_until_it_is_repaired(lab, estate, nightly):
    good = nightly(SHORT[:-2], size=flat)
    nightly(SHORT[:-1], size=flat, paid=no_app)
    answer = lab.trace(nightly(SHORT, size=flat, paid=no_app), "takings", [LAST])
    assert gist(answer) == [("paid", "dropped", APP, "accounting")]
    assert answer["history"]["rewritten_since"] == good.name
    assert "Most earlier periods changed too" in answer["summary"]
    assert LAST in off(estate)

    nightly(SHORT, size=flat, run=LATER)
    assert off(estate) == []


def test_a_rebuild_that_someone_dismissed_is_the_new_normal(lab, estate):
    lab.record(totals(dict.fromkeys(SHORT[:-2], 100)), finished_at=after(SHORT[-3]))
    lab.record(totals(dict.fromkeys(SHORT[:-1], 200)), finished_at=after(SHORT[-2]))
    [entry] = estate.get("inbox/off")["results"]
    estate.call("POST", f"inbox/off/{entry['id']}/dismiss", {"reason": "Now in cents"}, 204)
    run = lab.record(totals(dict.fromkeys(SHORT, 200)), finished_at=after(LAST))
    assert (off(estate), lab.trace(run, key=[LAST])["verdict"]) == ([], "same")


def test_a_lookup_table_that_lost_rows_is_blamed(lab):
    def stages(days, fruit):
        sales = [row for day in days for row in sales_of(day, 60)]
        kept = [row for row in sales if row["fruit"] in fruit]
        joined = {"sales": one_to_one(row["id"] for row in kept)}
        joined["fruit"] = [(row["id"], row["fruit"]) for row in kept]
        summed = {"known": [(row["day"], row["id"]) for row in kept]}
        return [
            stage("sales", sales, period="day"),
            stage("fruit", [{"id": name} for name in fruit]),
            stage("known", kept, inputs=joined, period="day"),
            *totals(Counter(row["day"] for row in kept), inputs=summed),
        ]

    lab.record(stages(SHORT[:-1], ["apple", "pear", "plum"]), finished_at=after(SHORT[-2]))
    run = lab.record(stages(SHORT, ["apple", "pear"]), finished_at=after(LAST))
    finding = lab.trace(run, key=[LAST])["findings"][0]
    assert (finding["stage"], finding["kind"]) == ("fruit", "never_arrived")
    assert (finding["keys"], finding["periods"]) == ([["plum"]], [])

    lost = stages(SHORT, ["apple", "pear", "plum"])
    lost[2]["rows"] = alter("kilos", lambda kilos: None)(lost[2]["rows"])
    lost[2]["value"] = "kilos"
    alone = lab.trace(lab.record(lost, pipeline="alone", **LATER), key=[LAST])
    assert "It may have begun at fruit, which could not be compared." in alone["summary"]


STEADY = dict.fromkeys(DAYS[-22:], 100)
BEFORE = {day: 100 for day in STEADY if day < LAST}
WORKING = {day: 100 for day in BEFORE if DAYS.index(day) % 7 < 5}


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        (STEADY, STEADY | {LAST: 10}, [LAST]),
        (BEFORE, {day: 100 for day in STEADY if day != DAYS[-9]}, [DAYS[-9]]),
        (BEFORE, {}, DAYS[-8:]),
        (WORKING, WORKING, [LAST]),
        (WORKING, WORKING | {LAST: 100}, []),
        (BEFORE, dict.fromkeys(DAYS[-20:], 100), []),
        (None, STEADY | {LAST: 10, "2099-01-01": 100}, [LAST]),
    ],
    ids=[
        "a rerun spoils the newest day",
        "an old day is gone",
        "the table is empty",
        "Monday is missing",
        "the weekend is not",
        "a window moves on",
        "a date lies in the future",
    ],
)
def test_the_check_looks_at_what_changed_or_is_overdue(lab, estate, before, now, expected):
    if before:
        lab.record(totals(before), finished_at=after(SHORT[-2] if LAST not in before else LAST))
    lab.record(totals(now), **LATER)
    assert off(estate) == expected


def test_a_daily_run_that_sends_yesterday_again_is_missed(lab, estate):
    for day in DAYS[-9:]:
        lab.record(totals({min(day, DAYS[-2]): 100}), **one_day(day))
    assert off(estate) == [LAST]


def test_a_fault_does_not_become_usual_by_lasting(lab, estate):
    for day in DAYS[-6:]:
        values = {each: 100 if each < DAYS[-6] else 30 for each in DAYS if each <= day}
        run = lab.record(totals(values), finished_at=after(day))
    assert (lab.trace(run, key=[LAST])["verdict"], off(estate)) == ("explained", DAYS[-6:])

    [entry] = estate.get("inbox/off")["results"]
    estate.call("POST", f"inbox/off/{entry['id']}/dismiss", {"reason": "A shop closed"}, 204)
    answer = lab.trace(run, key=[LAST])
    assert (answer["verdict"], answer["history"]["has_shifted"]) == ("same", True)
    assert "It moved there some periods ago" in answer["summary"]


def test_a_morning_is_held_against_mornings(lab, estate):
    for day in DAYS[-9:]:
        for hour in (8, 20) if day < LAST else (8,):
            values = {each: 240 for each in DAYS[-9:] if each < day} | {day: 10 * hour}
            run = lab.record(totals(values), finished_at=f"{day}T{hour:02}:00Z")
    answer = lab.trace(run, key=[LAST])
    assert (answer["verdict"], round(answer["baseline_value"])) == ("same", 80)


def test_a_later_cause_in_other_columns_gets_its_own_entry(estate, nightly):
    early = lose(**APP, day=SHORT[-3])
    nightly(SHORT[:-2], size=lambda day: 300, sales=early)
    nightly(SHORT, size=lambda day: 300, sales=lambda rows: lose(shop="west")(early(rows)))
    assert estate.get("inbox/off")["count"] == 2


def test_when_two_tills_of_three_are_gone_the_third_was_not_added(traced):
    answer = traced(
        periods=SHORT, size=lambda day: 60, sales=lambda r: lose(**APP)(lose(till="cash")(r))
    )
    assert {finding["kind"] for finding in answer["findings"]} == {"never_arrived"}


def test_to_a_stage_that_names_no_value_any_column_matters(lab):
    stages = tills(SHORT, size=flat, sales=alter("kilos", lambda kilos: kilos * 100))
    unvalued = [{name: each[name] for name in each if name != "value"} for each in stages]
    answer = lab.trace(lab.record(unvalued, finished_at=after(LAST)), "takings", [LAST])
    assert gist(answer)[0] == ("sales", "changed", {}, "level")


class TestBesideATwin:
    def stages(self, days, scale=1, **options):
        found = tills(days, size=flat, **options)
        takings = found[-1]["rows"]
        total = {"all": scale * round(sum(row["eur"] for row in takings), 2)}
        links = {"takings": [("all", row["day"]) for row in takings]}
        found[-1]["served"] = False
        return [*found, stage("total", total, inputs=links, value="v", served=True)]

    def answer(self, lab, before, **options):
        lab.record(self.stages(before), healthy=True, finished_at=after(before[-1]))
        return lab.trace(lab.record(self.stages(SHORT, **options), **LATER))

    def test_a_new_day_that_was_lost_whole(self, lab, estate):
        answer = self.answer(lab, SHORT[:-1], paid=lose())
        assert (gist(answer), off(estate)) == ([("paid", "dropped", {}, "accounting")], ["all"])

    def test_new_data_does_not_excuse_any_change(self, lab):
        answer = self.answer(lab, SHORT[:-1], scale=100)
        assert (answer["verdict"], gaps(answer)) == (
            "incomplete",
            [("total", "beyond_new_data", None)],
        )

    def test_a_control_total_holds_though_the_twin_agrees(self, lab, estate):
        controls = {"sales": {"controls": [{"rows": 5_000}]}}
        answer = self.answer(lab, SHORT, fields=controls)
        assert gist(answer) == [("sales", "never_arrived", {}, "control_total")]
        assert (answer["findings"][0]["periods"], off(estate)) == ([], ["all"])

    def test_a_day_that_the_baseline_had_only_begun_is_no_fault(self, lab, estate):
        lab.record(totals(STEADY | {LAST: 8}), healthy=True, finished_at=f"{LAST}T02:00Z")
        answer = lab.trace(lab.record(totals(STEADY), **LATER), key=[LAST])
        assert (answer["against"], answer["verdict"], off(estate)) == ("history", "same", [])
