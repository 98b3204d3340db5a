"""Inputs that another pipeline wrote."""

from tests.support.folders import all_into, one_to_one, stage
from tests.support.lab import found, gaps
from triage.models import RowGroup
from triage.selectors import rows_of_group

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

    [row] = rows_of_group(RowGroup.objects.get(pk=finding["group"]))[:]
    assert (row.trace["pipeline"], row.trace["run"], row.trace["baseline"]) == ("fx", "v3", "v1")


def test_a_version_that_both_runs_read_is_the_same(lab):
    publish(lab, "v1", AB)
    answer = lab.twin(reading(v1=AB), reading(v1={"a": 1}))
    assert found(answer) == [("total", "dropped", ["b"])]
    assert answer["findings"][0]["keys_of"] == "clean"


def test_several_versions_of_a_dataset_are_one_table(lab):
    monday, tuesday = {"a": 1, "c": 3}, {"b": 2, "d": 4}
    publish(lab, "mon", monday, mode="append")
    publish(lab, "tue", tuesday, mode="append")
    publish(lab, "tue2", {"d": 5}, mode="append")
    answer = lab.twin(reading(mon=monday, tue=tuesday), reading(mon=monday, tue2={"d": 5}))
    assert found(answer) == [("raw", "never_arrived", ["b"]), ("raw", "changed", ["d"])]
    assert answer["looked_at"] == {"total": 1, "clean": 4, "raw": 2}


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
