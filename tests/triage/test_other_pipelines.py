"""Inputs that another pipeline wrote."""

import pytest

from graphs.selectors.veil import Veil
from tests.support.folders import all_into, one_to_one, stage
from tests.support.lab import found, gaps
from triage.models import RowGroup
from triage.selectors.rows import rows_of_group
from triage.wording.traces import extent_text, gap_text

pytestmark = pytest.mark.unchecked

AB = {"a": 1, "b": 2}


def publish(lab, version, raw, clean=None, **fields):
    clean = raw if clean is None else clean
    cleaned = stage("clean", clean, inputs={"raw": one_to_one(clean)}, owner="treasury", **fields)
    lab.record([stage("raw", raw), cleaned], pipeline="fx", run=version)


def reading(**versions):
    inputs = {("fx.clean", name): all_into("all", values) for name, values in versions.items()}
    total = sum(value for values in versions.values() for value in values.values())
    return [stage("total", {"all": total}, inputs=inputs, value="v")]


def test_the_trace_goes_on_into_the_versions_that_each_run_read(lab):
    publish(lab, "v1", AB)
    publish(lab, "v2", {"a": 7, "b": 7})
    publish(lab, "v3", AB, {"a": 1})
    answer = lab.twin(reading(v1=AB), reading(v3={"a": 1}))

    [finding] = answer["findings"]
    assert (found(answer), answer["loss_stage"]) == ([("clean", "dropped", ["b"])], "clean")
    assert [finding[field] for field in ("pipeline", "run", "dataset", "owner")] == [
        "fx", "v3", "fx.clean", "treasury",
    ]  # fmt: skip
    assert (answer["looked_at"], answer["rows_in_run"]) == ({"total": 1, "clean": 2, "raw": 1}, 1)

    [row] = rows_of_group(RowGroup.objects.get(pk=finding["group"]), Veil())[:]
    assert (row.trace["pipeline"], row.trace["run"], row.trace["baseline"]) == ("fx", "v3", "v1")


def test_a_version_that_both_runs_read_is_the_same(lab):
    publish(lab, "v1", AB)
    answer = lab.twin(reading(v1=AB), reading(v1={"a": 1}))
    assert found(answer) == [("total", "dropped", ["b"])]
    assert answer["findings"][0]["keys_of"] == "clean"


def test_each_version_of_a_dataset_is_an_input_of_its_own(lab):
    monday, tuesday = {"a": 1, "c": 3}, {"b": 2, "d": 4}
    publish(lab, "mon", monday, mode="append")
    publish(lab, "tue", tuesday, mode="append")
    publish(lab, "tue2", {"d": 5}, mode="append")
    answer = lab.twin(reading(mon=monday, tue=tuesday), reading(mon=monday, tue2={"d": 5}))
    assert found(answer) == [("raw", "never_arrived", ["b"]), ("raw", "changed", ["d"])]
    assert answer["looked_at"] == {"total": 1, "clean": 2, "fx.clean@mon": 2, "raw": 2}


def test_rows_that_only_moved_between_versions_are_the_same(lab):
    publish(lab, "both", AB)
    publish(lab, "first", {"a": 1})
    publish(lab, "second", {"b": 3})
    answer = lab.twin(reading(both=AB), reading(first={"a": 1}, second={"b": 3}))
    assert found(answer) == [("raw", "changed", ["b"])]


def test_a_stage_of_the_same_name_in_another_pipeline_is_told_apart(lab):
    publish(lab, "v1", AB)
    publish(lab, "v2", {"a": 1})
    own = stage("raw", AB)
    answer = lab.twin([own, *reading(v1=AB)], [own, *reading(v2={"a": 1})])
    assert (answer["loss_stage"], answer["findings"][0]["dataset"]) == ("fx.raw", "fx.raw")


def test_a_pipeline_is_not_blamed_because_a_run_stopped_reading_it(lab):
    publish(lab, "v1", AB)
    local = [stage("src", AB), stage("total", {"all": 9}, inputs={"src": all_into("all", AB)})]
    answer = lab.twin(reading(v1=AB), local)
    assert ("total", "input_removed", "clean") in gaps(answer)
    assert "fx" not in {finding["pipeline"] for finding in answer["findings"]}


def test_rows_of_other_runs_are_counted_apart(lab):
    publish(lab, "v1", AB)
    publish(lab, "v2", {"a": 1})
    assert extent_text(lab.twin(reading(v1=AB), reading(v2={"a": 1}))) == (
        "Looked at 4 rows: 1 in this run, 1 in other runs, 2 that only the baseline has."
    )
    alone = lab.trace(lab.record(reading(v1=AB)))
    assert extent_text(alone) == "It has 4 ancestors: 0 in this run and 4 in others."


def test_a_change_of_dataset_names_both(lab):
    publish(lab, "v1", AB)
    lab.record([stage("clean", AB)], pipeline="bank", run="v1")
    other = [stage("total", {"all": 9}, inputs={("bank.clean", "v1"): all_into("all", AB)})]
    assert [gap_text(gap) for gap in lab.twin(reading(v1=AB), other)["gaps"]] == [
        "total reads bank.clean, which it did not read in the baseline",
        "total no longer reads fx.clean",
    ]


@pytest.mark.parametrize("kind", ["source", "transformation"])
@pytest.mark.parametrize("blind", [{"old"}, {"new"}, {"old", "new"}])
def test_an_input_without_rows_is_the_only_gap(lab, kind, blind):
    publish(lab, "v1", AB)
    unseen = {("fx.clean", "never imported"): None}
    for name in ("old", "new"):
        stages = [stage("total", {"all": name}, inputs=unseen, type=kind)]
        stages = stages if name in blind else reading(v1=AB)
        run = lab.record(stages, run=name, healthy=name == "old")
    answer = lab.trace(run)
    assert (answer["verdict"], found(answer)) == ("incomplete", [])
    assert gaps(answer) == [("total", "input_without_rows", "fx.clean")]
    assert "total read a version of fx.clean for which no rows are recorded" in answer["summary"]


def test_a_table_that_feeds_itself_is_a_chain_of_versions(lab):
    def balance(run, before, opening, paid, **fields):
        inputs = {"payment": [("all", "p")], ("p.total", before): [("all", "all")]}
        stages = [
            stage("payment", {"p": paid}),
            stage("total", {"all": opening + paid}, inputs=inputs),
        ]
        return lab.record(stages, run=run, **fields)

    lab.record([stage("total", {"all": 0})], run="d0")
    balance("d1", "d0", 0, 10)
    balance("d2", "d1", 10, 5, healthy=True)
    balance("d1b", "d0", 0, 99)
    answer = lab.trace(balance("d2b", "d1b", 99, 5))
    assert found(answer) == [("p.payment", "changed", ["p"])]
    assert answer["findings"][0]["run"] == "d1b"


def test_a_source_that_names_its_dataset_can_be_read_by_another_pipeline(lab):
    for version, values in {"v1": AB, "v2": {"a": 1}}.items():
        lab.record([stage("rates", values, dataset="fx.clean")], pipeline="fx", run=version)
    answer = lab.twin(reading(v1=AB), reading(v2={"a": 1}))
    assert found(answer) == [("rates", "never_arrived", ["b"])]


@pytest.mark.analysis
class TestKeysThatRecurAcrossVersions:
    def daily(self, lab, run, arrived="ABC", kept=None):
        """The same meters feed each day's one row."""
        day, kept = run[:2], kept or arrived
        summary = stage("clean", {day: len(kept)}, inputs={"raw": all_into(day, kept)})
        lab.record([stage("raw", dict.fromkeys(arrived, 1)), summary], pipeline="fx", run=run)

    def rates(self, lab, **rates):
        for run, rate in rates.items():
            lab.record([stage("clean", {"usd": rate}, value="v")], pipeline="fx", run=run)

    def by_day(self, **values):
        """A row for each day, from that day's version."""
        inputs = {("fx.clean", run): [(run[:2], "usd")] for run in values}
        return [stage("total", {run[:2]: v for run, v in values.items()}, inputs=inputs, value="v")]

    def week(self, **rates):
        return reading(**{run: {"usd": rate} for run, rate in rates.items()})

    @pytest.fixture(params=["partition", "interval"])
    def _days_declared(self, request, lab, monkeypatch):
        record = lab.record

        def declaring(stages, **fields):
            if fields["pipeline"] == "fx":
                day = int(fields["run"][1])
                start, end = (f"2026-01-0{d}T00:00Z" for d in (day, day + 1))
                if request.param == "interval":
                    fields["interval"] = {"start": start, "end": end}
                else:
                    stages = [each | {"partition": str(day)} for each in stages]
            return record(stages, **fields)

        monkeypatch.setattr(lab, "record", declaring)

    @pytest.mark.parametrize(
        ("fault", "expected"),
        [
            ({"arrived": "AB"}, ("raw", "never_arrived", ["C"])),
            ({"kept": "AB"}, ("clean", "dropped", ["C"])),
        ],
    )
    def test_one_day_does_not_stand_in_for_another_upstream(self, lab, fault, expected):
        self.daily(lab, "d2")
        self.daily(lab, "d2x", **fault)
        self.daily(lab, "d1")
        answer = lab.twin(reading(d1={"d1": 3}, d2={"d2": 3}), reading(d1={"d1": 3}, d2x={"d2": 2}))
        assert (answer["verdict"], found(answer)) == ("explained", [expected])
        assert answer["findings"][0]["run"] == "d2x"

    def test_a_version_left_out_was_dropped_by_its_reader(self, lab):
        self.daily(lab, "d1")
        self.daily(lab, "d2")
        answer = lab.twin(reading(d1={"d1": 3}, d2={"d2": 3}), reading(d1={"d1": 3}))
        assert (answer["verdict"], found(answer)) == ("explained", [("total", "dropped", ["d2"])])

    def test_one_more_version_is_no_duplicate(self, lab):
        self.rates(lab, d1=10, d2=20)
        answer = lab.twin(self.by_day(d1=10), self.by_day(d1=1000, d2=2000), key=["d1"])
        assert (answer["verdict"], found(answer)) == ("explained", [("total", "changed", ["d1"])])

    def test_versions_are_known_by_what_they_feed_whatever_their_order(self, lab):
        self.rates(lab, d1=10, d2=20, d2x=10, d1x=20)
        answer = lab.twin(self.by_day(d1=10, d2=20), self.by_day(d1x=20, d2x=10), key=["d1"])
        assert (answer["verdict"], found(answer)) == ("explained", [("clean", "changed", ["usd"])])
        assert answer["findings"][0]["run"] == "d1x"

    def test_a_row_that_took_another_version_was_relinked(self, lab):
        def run(value, d1, d2):
            inputs = {("fx.clean", "d1"): d1, ("fx.clean", "d2"): d2}
            return [stage("total", {"all": value}, inputs=inputs)]

        self.rates(lab, d1=10, d2=20)
        answer = lab.twin(run(10, [("all", "usd")], []), run(20, [], [("all", "usd")]))
        assert (answer["verdict"], found(answer)) == ("explained", [("total", "relinked", ["all"])])

    def test_a_load_that_came_empty_is_matched_with_the_one_left(self, lab):
        for run, values in {"d1": AB, "d2": AB, "d2x": {}}.items():
            publish(lab, run, values)
        answer = lab.twin(reading(d1=AB, d2=AB), reading(d1=AB, d2x={}))
        assert answer["verdict"] == "explained"
        assert found(answer) == [("raw", "never_arrived", ["a", "b"])]

    @pytest.mark.parametrize("now", [{"d1x": 10, "d2x": 25}, {"d2x": 25}])
    def test_a_match_by_order_alone_is_incomplete(self, lab, now):
        self.rates(lab, d1=10, d2=20, d2x=25, d1x=10)
        answer = lab.twin(self.week(d1=10, d2=20), self.week(**now))
        assert answer["verdict"] == "incomplete"
        assert [reason for _, reason, _ in gaps(answer)] == ["versions_unmatched"]

    @pytest.mark.usefixtures("_days_declared")
    def test_versions_that_say_what_they_cover_are_matched_by_that(self, lab):
        self.rates(lab, d1=10, d2=20, d2x=25, d1x=10)
        answer = lab.twin(self.week(d1=10, d2=20), self.week(d1x=10, d2x=25))
        assert (answer["verdict"], found(answer)) == ("explained", [("clean", "changed", ["usd"])])
        assert answer["findings"][0]["run"] == "d2x"

    @pytest.mark.usefixtures("_days_declared")
    def test_and_never_with_one_that_covers_other_data(self, lab):
        self.rates(lab, d1=10, d2=20, d3=30)
        answer = lab.twin(self.week(d1=10, d2=20), self.week(d2=20, d3=30))
        assert (answer["verdict"], found(answer)) == ("explained", [("total", "relinked", ["all"])])

    def test_each_version_s_rows_count_as_ancestors(self, lab):
        self.rates(lab, d1=10, d2=20)
        assert sum(lab.trace(lab.record(self.week(d1=10, d2=20)))["ancestors"].values()) == 3
