from random import Random

import pytest

from graphs.rows import row_blocks
from tests.support import pipelines
from tests.support.lab import found, gaps
from tests.support.tills import DAYS, LAST, after, gist, lose, sales_of, tills

pytestmark = [pytest.mark.unchecked, pytest.mark.analysis]


def test_an_erasure_takes_findings_away_only_openly_and_adds_none(lab, privacy, monkeypatch):
    monkeypatch.setattr(row_blocks, "KEYS_PER_BLOCK", 12)
    outcomes = set()
    for seed in range(4):
        random, name = Random(seed), f"p{seed}"
        plan = pipelines.random_plan(random)
        healthy = pipelines.execute(plan)
        spoilt = random.sample(sorted(healthy[0]["src0"]), 3)
        fault = pipelines.Fault("src0", random.choice(["changed", "never_arrived"]), {*spoilt})
        lab.record(pipelines.as_stages(*healthy), pipeline=name, healthy=True)
        run = lab.record(pipelines.as_stages(*pipelines.execute(plan, [fault])), pipeline=name)
        before = lab.trace(run)
        others = sorted(healthy[0]["src0"].keys() - spoilt)
        erased = random.sample(others, 3) + spoilt[: seed % 2]
        privacy.erase("id", erased, namespace="prod", dataset=f"{name}.src0")

        after = lab.trace(run)
        outcomes.add(after["verdict"])
        if after["verdict"] == "incomplete":
            differ = {stage["stage"]: stage["differ"] for stage in before["stages"]}
            assert all(
                gap["reason"] == "erased" and gap["count"] <= differ[gap["stage"]]
                for gap in after["gaps"]
            )
            assert _rows(after) <= _rows(before)
        else:
            assert (after["summary"], found(after)) == (before["summary"], found(before))
        assert after["looked_at"] == before["looked_at"]
    assert outcomes >= {"explained", "incomplete"}


def test_history_takes_erased_rows_for_no_fault_and_still_finds_one(lab, privacy):
    days, sold = DAYS[-15:], sales_of(LAST)
    control = {"period": LAST, "total": round(sum(row["kilos"] for row in sold), 2)}
    fields = {"sales": {"value": "kilos", "controls": [control]}}
    sound = lab.record(tills(days, fields=fields), finished_at=after(LAST))
    faulty = lab.record(tills(days, paid=lose(till="app")), pipeline="q", finished_at=after(LAST))
    first = lab.trace(sound, "takings", [LAST])
    assert (first["verdict"], bool(first["history"]["points"])) == ("same", True)
    cause = gist(lab.trace(faulty, "takings", [LAST]))

    ids = [row["id"] for row in sold]
    privacy.erase("id", ids[:2])
    assert gist(lab.trace(faulty, "takings", [LAST])) == cause != []
    assert lab.trace(faulty, "takings", [days[-2]])["verdict"] == "same"
    few = lab.trace(sound, "takings", [LAST])  # Only the control total is beyond checking.
    assert (found(few), gaps(few)) == ([], [("sales", "erased", None)])

    privacy.erase("id", ids[2:80], namespace="prod", pipeline="p")
    many = lab.trace(sound, "takings", [LAST])
    assert (many["verdict"], found(many), len(gaps(many))) == ("incomplete", [], 3)

    privacy.erase("day", [LAST], namespace="prod", dataset="p.takings")
    itself = lab.trace(sound, "takings", [LAST])
    assert (itself["verdict"], found(itself), itself["value"]) == ("incomplete", [], None)
    stored = privacy.client.get(f"/api/v1/traces/{first['id']}").json()
    assert (stored["value"], stored["history"]["points"]) == (None, [])


def _rows(answer):
    return {(stage, kind, key) for stage, kind, keys in found(answer) for key in keys}
