"""One small pipeline for each line of the rules in docs/concepts/traces.md."""

import pytest

from lineage_core import limits
from tests.support.folders import all_into, one_to_one, source_and_total, stage, summed
from tests.support.lab import found, gaps
from triage.wording.traces import extent_text, is_for_the_supplier

pytestmark = [pytest.mark.analysis, pytest.mark.unchecked]

ABC = {"a": 10, "b": 20, "c": 30}


def chain(src=ABC, mid=None, links=None, fed=None, **mid_fields):
    """src -> mid -> total. By default each stage does its job."""
    mid = src if mid is None else mid
    inputs = {"src": one_to_one(mid) if links is None else links}
    total = summed({id_: mid[id_] for id_ in fed or mid}, source="mid")
    return [stage("src", src), stage("mid", mid, inputs=inputs, value="v", **mid_fields), total]


def copies(*ids):
    return [{"id": id_, "v": ABC[id_]} for id_ in ids]


def with_rows(stages, **rows):
    return [{**entry, "rows": rows.get(entry["name"], entry["rows"])} for entry in stages]


TWICE, MORE = copies(*"aabc"), [{"id": "all", "v": 70}]
RULES = {
    "a source lacks a row": (chain({"a": 10, "c": 30}), [("src", "never_arrived", ["b"])]),
    "a source has a new row": (chain(ABC | {"d": 1}), [("src", "added", ["d"])]),
    "a source has another value": (chain(ABC | {"b": 2}), [("src", "changed", ["b"])]),
    "a source repeats a row": (
        with_rows(chain(), src=TWICE, mid=TWICE, total=MORE),
        [("src", "duplicated", ["a"])],
    ),
    "a filter drops a row": (chain(mid={"a": 10, "c": 30}), [("mid", "dropped", ["b"])]),
    "a total leaves a row out": (chain(fed="ac"), [("total", "dropped", ["b"])]),
    "a total leaves out a row that changed": (
        chain(ABC | {"b": 2}, fed="ac"),
        [("src", "changed", ["b"]), ("total", "dropped", ["b"])],
    ),
    "a changed row no longer passes a filter": (
        chain(ABC | {"b": -1}, mid={"a": 10, "c": 30}),
        [("src", "changed", ["b"]), ("mid", "dropped", ["b"])],
    ),
    "a stage invents a row": (
        chain(mid=ABC | {"d": 5}, links=[*one_to_one(ABC), ("d", "a")]),
        [("mid", "added", ["d"])],
    ),
    "a join fans out": (with_rows(chain(), mid=TWICE, total=MORE), [("mid", "duplicated", ["a"])]),
    "a row is built from another parent": (
        chain(mid=ABC | {"a": 20}, links=[("a", "b"), *one_to_one("bc")]),
        [("mid", "relinked", ["a"])],
    ),
    "the logic moved": (chain(mid=ABC | {"a": 1000}), [("mid", "changed", ["a"])]),
    "the larger of two faults comes first, though it has fewer rows": (
        chain({"c": 30}, mid={"c": 3000}),
        [("mid", "changed", ["c"]), ("src", "never_arrived", ["a", "b"])],
    ),
    "and second, where it is the smaller": (
        chain({"c": 30}, mid={"c": 31}),
        [("src", "never_arrived", ["a", "b"]), ("mid", "changed", ["c"])],
    ),
}


@pytest.mark.parametrize("title", RULES)
def test_rule(lab, title):
    broken, expected = RULES[title]
    answer = lab.twin(chain(), broken)
    assert (answer["verdict"], found(answer)) == ("explained", expected)


def test_fewer_copies_is_a_change_and_a_key_is_worth_the_sum_of_its_copies(lab):
    healthy, broken = ([stage("src", rows, value="v")] for rows in (TWICE, copies(*"abc")))
    answer = lab.twin(healthy, broken, stage="src", key=["a"])
    assert found(answer) == [("src", "changed", ["a"])]
    assert (answer["value"], answer["baseline_value"]) == (10, 20)


def test_a_row_that_moves_to_another_group_was_not_dropped(lab):
    def grouped(x, y):
        totals = {"x": sum(map(ABC.get, x)), "y": sum(map(ABC.get, y))}
        links = all_into("x", x) + all_into("y", y)
        return [stage("src", ABC), stage("total", totals, inputs={"src": links})]

    answer = lab.twin(grouped("ab", "c"), grouped("a", "bc"), key=["x"])
    assert (found(answer), answer["loss_stage"]) == ([("total", "relinked", ["x"])], None)


def test_the_loss_stage_lost_the_most_rows_and_on_a_tie_is_upstream(lab):
    five = dict.fromkeys("abcde", 1)
    four = dict.fromkeys("abcd", 1)
    assert lab.twin(chain(five), chain(four, fed="ab"))["loss_stage"] == "total"
    assert lab.twin(chain(five), chain(four, fed="abc"))["loss_stage"] == "src"


@pytest.mark.parametrize(
    ("formula", "before", "now", "first"),
    [
        (lambda big, small: big + small, (100_000, 10), (90_000, 5), "big"),
        (lambda big, small: big + small, (100_000, 10), (99_999, 5), "small"),
        (lambda big, small: big + small, (100_000, 18_000), (90_000, 27_000), "big"),
        (lambda big, small: big - small, (100_000, 10), (90_000, 5), "big"),
        (lambda big, small: (big + small) / 2_000, (100_000, 10), (90_000, 5), "big"),
        (lambda big, small: big * small, (100_000, 10), (90_000, 5), "small"),
        (lambda big, small: big * small, (100, 1), (110, 0.85), "small"),
        (lambda big, small: big / small, (100_000, 10), (90_000, 5), "small"),
    ],
)
def test_findings_in_two_inputs_are_ranked_by_share_of_the_gap(lab, formula, before, now, first):
    def run(big, small):
        inputs = {"big": [("all", "a")], "small": [("all", "a")]}
        return [
            stage("big", {"a": big}, value="v"),
            stage("small", {"a": small}, value="v"),
            stage("total", {"all": formula(big, small)}, inputs=inputs, value="v"),
        ]

    assert found(lab.twin(run(*before), run(*now)))[0] == (first, "changed", ["a"])


def test_a_value_that_is_gone_altogether_can_be_traced(lab):
    gone = [stage("src", {}), stage("total", {}, inputs={"src": []}, value="v")]
    answer = lab.twin(source_and_total(ABC), gone)
    assert (answer["verdict"], answer["value"], answer["baseline_value"]) == ("explained", None, 60)
    assert answer["summary"].startswith("all is missing (it was 60): 3 rows never arrived at src.")


def test_the_first_hundred_keys_are_listed_and_all_are_counted(lab):
    many = {f"k{number:03}": 1 for number in range(150)}
    [finding] = lab.twin(source_and_total(many | ABC), source_and_total(ABC))["findings"]
    assert (finding["count"], finding["keys"]) == (150, [[key] for key in list(many)[:100]])


class TestBands:
    def test_a_row_within_its_band_stays_closed_and_the_answer_says_so(self, lab):
        answer = lab.twin(chain(tolerance=0.02), chain({"a": 10.1, "c": 30}, tolerance=0.02))
        assert found(answer) == [("src", "never_arrived", ["b"])]
        assert [s["within_band"] for s in answer["stages"]] == [0, 1, 0]
        assert "1 row within tolerance was not opened" in answer["summary"]

    def test_the_user_can_ask_for_no_bands(self, lab):
        broken = chain({"a": 10.1, "c": 30}, tolerance=0.02)
        answer = lab.twin(chain(tolerance=0.02), broken, bands=False)
        assert [kind for _, kind, _ in found(answer)] == ["never_arrived", "changed"]

    def test_a_walk_that_finds_nothing_is_made_again_with_none(self, lab):
        answer = lab.twin(chain(tolerance=0.02), chain(ABC | {"a": 10.1}, tolerance=0.02))
        assert found(answer) == [("src", "changed", ["a"])]

    @pytest.mark.parametrize(
        ("large", "fed", "cleared"),
        [
            ({"a": 1000}, "a", True),
            ({"a": 1001, "b": 4}, "ab", True),
            ({"a": 1000, "b": 4}, "a", False),
            ({"a": 1001, "b": 4}, "", False),
        ],
        ids=["never arrived", "changed at the source", "dropped", "unlinked"],
    )
    def test_the_supplier_is_named_only_after_a_look_behind_them(self, lab, large, fed, cleared):
        def run(large, fed, small):
            sums = {"x": sum(large[id_] for id_ in fed or large), "y": sum(small.values())}
            inputs = {"src": all_into("x", fed) + all_into("y", small)}
            mid = stage("mid", sums, inputs=inputs, value="v", tolerance=0.05)
            return [stage("src", large | small), mid, summed(sums, source="mid")]

        healthy = run({"a": 1000, "b": 4}, "ab", {"c": 5, "d": 5})
        answer = lab.twin(healthy, run(large, fed, {"c": 5}))
        assert found(answer) == [("src", "never_arrived", ["d"])]
        assert is_for_the_supplier(answer) is cleared

    def test_the_target_has_none(self, lab):
        broken = chain(ABC | {"a": 10.1}, tolerance=0.5)
        assert lab.twin(chain(), broken, stage="mid", key=["a"])["verdict"] == "explained"


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        ({"v": "0.3"}, {"v": "0.30000000000000004"}, "same"),
        ({"v": "3"}, {"v": "2.9999999999999996"}, "same"),
        ({"v": "0.3"}, {"v": "0.3000001"}, "explained"),
        ({"v": "10000000000000"}, {"v": "10000000000001"}, "explained"),
        ({"v": "017.5"}, {"v": "17.5"}, "explained"),
        ({"v": "DE"}, {"v": "DE "}, "explained"),
        ({"v": "0"}, {"v": ""}, "explained"),
        ({"v": "1"}, {"v": "1", "new": ""}, "same"),
        ({"v": "1"}, {"v": "1", "new": "x"}, "explained"),
        ({"v": "1", "loaded": "1"}, {"v": "1", "loaded": "2"}, "same"),
    ],
)
def test_what_counts_as_a_difference(lab, before, now, verdict):
    runs = ([stage("total", [{"id": "all", **row}], ignore=["loaded"])] for row in (before, now))
    assert lab.twin(*runs)["verdict"] == verdict


class TestRunsThatDescribeTheirColumnsDifferently:
    def total(self, cells, **layout):
        return [stage("total", [{"id": "all", **cells}], **layout)]

    @pytest.mark.parametrize(
        ("before", "was", "now", "is_", "expected"),
        [
            ({"eur": 10, "n": 1}, {"value": "n", "ignore": ["eur"]},
             {"eur": 999, "n": 1}, {"value": "eur"}, ("explained", 999, 1)),
            ({"eur": 10}, {"ignore": ["eur"]},
             {"eur": 999}, {"value": "eur"}, ("explained", 999, 10)),
            ({"eur": 10}, {"value": "eur"},
             {"eur": 999}, {"ignore": ["eur"]}, ("explained", 999, 10)),
            ({"a": 10, "b": 20}, {"value": "a"},
             {"a": 10, "b": 20}, {"value": "b"}, ("explained", 20, 10)),
            ({"a": 10, "b": None}, {"value": "a"},
             {"a": 10, "b": None}, {"value": "b"}, ("explained", None, 10)),
            ({"a": 10, "b": 10}, {"value": "a"},
             {"a": 10, "b": 10}, {"value": "b"}, ("same", 10, 10)),
            ({"eur": 10}, {"value": "eur"},
             {"amount": 10}, {"value": "amount"}, ("explained", 10, 10)),
            ({"v": 1, "at": 1}, {"value": "v"},
             {"v": 1, "at": 2}, {"value": "v", "ignore": ["at"]}, ("same", 1, 1)),
            ({"v": 1, "at": 1}, {"value": "v", "ignore": ["at"]},
             {"v": 1}, {"value": "v"}, ("same", 1, 1)),
        ],
    )  # fmt: skip
    def test_each_value_is_that_of_its_own_run(self, lab, before, was, now, is_, expected):
        answer = lab.twin(self.total(before, **was), self.total(now, **is_))
        assert (answer["verdict"], answer["value"], answer["baseline_value"]) == expected

    def test_the_answer_says_that_the_value_moved(self, lab):
        answer = lab.twin(*(self.total({"a": 10, "b": 20}, value=column) for column in "ab"))
        assert answer["summary"].startswith(
            "all is 20, up 10 (its value column is b, and was a): 1 row changed at total."
        )

    def test_a_column_taken_out_of_ignore_is_compared(self, lab):
        answer = lab.twin(source_and_total(ABC, ignore=["v"]), source_and_total(ABC | {"a": 11}))
        assert found(answer) == [("src", "changed", ["a"])]

    def test_a_parent_whose_value_only_moved_is_no_cause(self, lab):
        def run(column, total):
            return [stage("src", [{"id": "a", "x": 1, "y": 2}], value=column), summed({"a": total})]

        assert found(lab.twin(run("x", 1), run("y", 5))) == [("total", "changed", ["all"])]


def test_copies_of_a_key_are_paired_without_regard_to_ignored_columns(lab):
    def run(*loads):
        rows = [{"id": "all", "at": at, "v": v} for v, at in enumerate(loads)]
        return [stage("total", rows, ignore=["at"])]

    assert lab.twin(run(1, 2), run(2, 1))["verdict"] == "same"


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        ("0.3", "0.30000000000000004", "same"),
        ("3", "2.9999999999999996", "same"),
        ("0.1234567895", "0.12345678950000001", "same"),
        ("0.3", "0.31", "explained"),
        ("10000000000000", "10000000000001", "explained"),
    ],
)
def test_copies_of_a_key_are_paired_without_regard_to_noise(lab, before, now, verdict):
    def run(x, y):
        rows = [{"id": "all", "a": x, "tag": "x"}, {"id": "all", "a": y, "tag": "y"}]
        return [stage("total", rows)]

    assert lab.twin(run(before, now), run(now, before))["verdict"] == verdict


def test_missing_rows_are_not_counted_among_those_of_the_run(lab):
    answer = lab.twin(source_and_total(ABC), source_and_total({"a": 10}))
    assert extent_text(answer) == "Looked at 4 rows: 2 in this run, 2 that only the baseline has."
    assert [s["extent"] for s in answer["stages"]] == ["1 of 1 row and 2 missing", "1 of 1 row"]


class TestAnIncompleteRecord:
    """None of these may end as `explained`, let alone as `same`."""

    CHANGED = ABC | {"a": 11}

    def answer(self, lab, healthy, broken):
        answer = lab.twin(healthy, broken)
        assert answer["verdict"] == "incomplete"
        assert "The record is incomplete" in answer["summary"]
        return answer

    @pytest.mark.parametrize("links", [None, []])
    def test_an_input_has_no_links_now(self, lab, links):
        broken = chain(self.CHANGED)
        broken[1]["inputs"]["src"] = links
        answer = self.answer(lab, chain(), broken)
        assert gaps(answer) == [("mid", "links_missing", "src")]
        assert found(answer) == [("src", "changed", ["a"])]

    def test_an_input_had_no_links_in_the_baseline(self, lab):
        answer = self.answer(lab, chain(links=[]), chain({"b": 20, "c": 30}))
        assert (gaps(answer), found(answer)) == ([("mid", "baseline_links_missing", "src")], [])

    @pytest.mark.parametrize(
        ("healthy", "broken"),
        [
            (chain(), chain(mid=CHANGED, links=one_to_one("bc"))),
            (chain(links=one_to_one("bc")), chain({"b": 20, "c": 30})),
        ],
    )
    def test_one_row_has_no_links(self, lab, healthy, broken):
        answer = self.answer(lab, healthy, broken)
        assert (gaps(answer), found(answer)) == ([("mid", "rows_unlinked", None)], [])

    def test_an_orphan_root_is_no_source(self, lab):
        runs = (source_and_total(values, type="transformation") for values in (ABC, {"a": 10}))
        answer = self.answer(lab, *runs)
        assert (gaps(answer), found(answer)) == ([("src", "orphan_root", None)], [])

    def test_a_stage_was_put_in_between(self, lab):
        answer = self.answer(lab, source_and_total(ABC), chain(self.CHANGED))
        assert gaps(answer) == [("total", "input_added", "mid"), ("total", "input_removed", "src")]
        assert found(answer) == [("src", "changed", ["a"])]

    def test_a_filter_was_put_in_between(self, lab):
        answer = self.answer(lab, source_and_total(ABC), chain(mid={"a": 10, "c": 30}))
        assert (found(answer), answer["loss_stage"]) == ([("mid", "dropped", ["b"])], "mid")
        assert answer["summary"].startswith("all is 40, down 20: 1 row of src was dropped at mid.")

    def test_new_stages_that_share_the_rows_drop_none(self, lab):
        arms = {"x": {"a": 11}, "y": {"b": 20, "c": 30}}
        broken = [
            stage("src", self.CHANGED),
            *(stage(name, rows, inputs={"src": one_to_one(rows)}) for name, rows in arms.items()),
            stage("total", {"all": 61}, inputs={n: all_into("all", arms[n]) for n in arms}),
        ]
        assert found(self.answer(lab, source_and_total(ABC), broken)) == [("src", "changed", ["a"])]

    def test_a_source_was_renamed(self, lab):
        broken = [stage("new", self.CHANGED), summed(self.CHANGED, source="new")]
        answer = self.answer(lab, source_and_total(ABC), broken)
        assert (found(answer), answer["loss_stage"]) == ([], None)

    def test_a_stage_was_taken_out(self, lab):
        answer = self.answer(lab, chain(), source_and_total(self.CHANGED))
        assert answer["looked_at"] == {"total": 1, "mid": 3, "src": 3}
        assert found(answer) == [("src", "changed", ["a"])]

    def test_two_stages_changed_places(self, lab):
        def run(first, second, values):
            middle = stage(second, values, inputs={first: one_to_one(values)})
            return [stage(first, values), middle, summed(values, source=second)]

        answer = self.answer(lab, run("x", "y", ABC), run("y", "x", self.CHANGED))
        assert answer["looked_at"] == {"total": 1, "x": 3, "y": 3}

    def test_an_input_has_another_key(self, lab):
        links = {"src": [("all", ("a", 10))]}
        broken = [stage("src", ABC, key="id v"), stage("total", {"all": 10}, inputs=links)]
        answer = self.answer(lab, source_and_total(ABC), broken)
        assert gaps(answer) == [("total", "key_changed", "src")]

    def test_the_walk_reaches_its_limit(self, lab, monkeypatch):
        monkeypatch.setattr(limits, "STAGES_PER_WALK", 1)
        assert gaps(self.answer(lab, chain(), chain(self.CHANGED))) == [("mid", "too_deep", None)]


class TestNothingToNarrowBy:
    def test_with_no_baseline_every_ancestor_is_counted(self, lab):
        answer = lab.trace(lab.record(chain(fed="ab")))
        assert (answer["verdict"], answer["value"], answer["baseline_value"]) == (
            "no_baseline",
            30,
            None,
        )
        assert answer["ancestors"] == {"total": 1, "mid": 2, "src": 2}

    def test_so_too_with_nothing_wrong(self, lab):
        answer = lab.twin(chain(ABC | {"0": 1}, fed="ab"), chain(fed="ab"))
        assert (answer["verdict"], answer["looked_at"]) == ("same", {"total": 1})
        assert answer["ancestors"] == {"total": 1, "mid": 2, "src": 2}
        assert "no promise that it is correct" in answer["summary"]

    def test_ancestors_that_cannot_all_be_counted_say_so(self, lab):
        answer = lab.twin(chain(), chain(links=[]))
        assert (answer["verdict"], gaps(answer)) == ("same", [("mid", "links_missing", "src")])

    def test_the_baseline_lacks_the_stage(self, lab):
        answer = lab.twin([stage("src", ABC)], source_and_total(ABC))
        assert (answer["verdict"], answer["no_baseline_because"]) == (
            "no_baseline",
            "stage_differs",
        )

    @pytest.mark.parametrize(
        ("day", "against", "verdict"),
        [
            ("tue", None, "no_baseline"),
            ("tue", "twin", "explained"),
            ("mon", None, "explained"),
            ("", None, "explained"),
            ("#REF!", None, "explained"),
        ],
    )
    def test_a_new_period_has_no_twin_unless_the_user_insists(self, lab, day, against, verdict):
        monday = [{"id": "a", "day": "mon"}]
        runs = (
            [stage("total", rows, period="day")] for rows in (monday, [{"id": "all", "day": day}])
        )
        assert lab.twin(*runs, against=against)["verdict"] == verdict


def test_opened_stages_whose_code_changed_are_listed(lab):
    answer = lab.twin(chain(code_version="1"), chain(ABC | {"a": 11}, code_version="2"))
    assert answer["code_changes"] == [{"stage": "mid", "baseline": "1", "now": "2"}]


@pytest.mark.parametrize(
    ("owners", "expected"),
    [
        ({"mid": "etl"}, "Owner: etl."),
        ({"src": "crm"}, "No owner there; nearest: crm, 1 step up."),
        ({"src": "crm", "total": "bi"}, "No owner there; nearest: bi, 1 step down."),
        ({"side": "ml"}, "No owner there; nearest: ml, 2 steps away."),
        ({}, "No owner there, nor at any stage near it."),
    ],
)
def test_the_answer_names_an_owner_or_the_nearest(lab, owners, expected):
    side = stage("side", ABC, inputs={"src": one_to_one(ABC)})
    broken = [s | {"owner": owners.get(s["name"])} for s in [*chain(mid=ABC | {"a": 1}), side]]
    assert (
        lab.twin(chain(), broken)["summary"]
        == f"all is 51, down 9: 1 row changed at mid (v). {expected}"
    )
