"""What SQL capture adds to a run folder: intermediate rows, precision, reasons and derivations."""

import json

import pytest

from graphs.intake.errors import BadFile
from tests.support.folders import all_into, one_to_one, stage
from tests.support.incidents import Case
from tests.support.lab import found

ABC = {"a": 10, "b": 20, "c": 30}


def shares(values, summed=None, **fields):
    """Each row over a total, which a subquery works out."""
    summed = list(values) if summed is None else summed
    total = sum(values[key] for key in summed)
    inner = {"src": all_into("all", summed)}
    return [
        stage("src", values, owner="shop"),
        stage("share/1", {"all": total}, inputs=inner, **{"part_of": "share", **fields}),
        stage("share", {"all": 100 / total}, inputs={"share/1": one_to_one(["all"])}, value="v"),
    ]


def test_a_finding_names_the_stage_and_the_graphs_leave_its_parts_out(lab, estate):
    answer = lab.twin(shares(ABC), shares(ABC, "ab"), stage="share")
    assert (found(answer), answer["loss_stage"]) == ([("share", "dropped", ["c"])], "share")
    assert [(s["stage"], s["inputs"]) for s in answer["stages"]] == [
        ("src", []),
        ("share", ["src"]),
    ]

    drawn = estate.get(f"runs/{answer['run_id']}")["stages"]
    assert [(s["stage"], [i["stage"] for i in s["inputs"]]) for s in drawn] == [
        ("src", []),
        ("share", ["src"]),
    ]
    assert {each["dataset"] for each in estate.get("datasets")["results"]} == {"p0.src", "p0.share"}
    assert Case(estate, f"p0.src@{answer['run']}", "prod").plan == "p0.src p0.share"
    for key, outcome in (("a", "passed"), ("c", "dropped")):
        [journey] = estate.get(f"runs/{answer['run_id']}/journeys", key=key)["journeys"]
        assert [(s["stage"], s["outcome"]) for s in journey["steps"][1:]] == [("share", outcome)]


@pytest.mark.analysis
@pytest.mark.parametrize("whole", ["src", "nothing", "share/1"])
def test_a_part_that_is_not_inside_its_stage_is_refused(lab, whole):
    with pytest.raises(BadFile, match="is part of"):
        lab.record(shares(ABC, part_of=whole))


def test_precision_reasons_and_derivations_show(lab, estate, signed_in):
    derivation = [
        {"column": "v", "expression": "sum(v)", "inputs": [{"stage": "a", "column": "v"}]}
    ]
    reads = {"a": all_into("all", ABC), "b": None}
    total = stage("total", {"all": 1}, inputs=reads, derivation=derivation)
    folder = lab.folder([stage("a", ABC), stage("b", ABC), total])
    manifest = json.loads((folder / "run.json").read_text())
    wide, unlinked = manifest["stages"][2]["inputs"]
    wide |= {"precision": "superset", "reason": "a window takes its partition"}
    unlinked |= {"reason": "a <recursive> CTE"}
    (folder / "run.json").write_text(json.dumps(manifest))
    run = lab.load(folder)

    answer = lab.trace(run)
    assert "total recorded no links to b (a <recursive> CTE)" in answer["summary"]
    assert answer["supersets"] == [{"stage": "total", "input": "a", "note": wide["reason"]}]
    inputs = estate.get(f"runs/{run.uid}")["stages"][2]["inputs"]
    assert [each["precision"] for each in inputs] == ["superset", None]
    assert (
        "A &lt;recursive&gt; CTE" in signed_in().get(f"/fragments/runs/{run.uid}?stage=total").text
    )
    [version] = estate.versions("p.total", "prod")
    [origin] = estate.get(f"versions/{version['id']}")["derivation"]["edges"]
    assert (origin["source_dataset"], origin["source_column"], run.warnings) == ("p.a", "v", [])
