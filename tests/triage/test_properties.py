from random import Random

import pytest

from graphs.analysis import diff
from graphs.rows import link_blocks, row_blocks
from tests.support import pipelines
from tests.support.pipelines import Fault, as_stages, descendants, execute, random_plan
from tests.support.reference import Reference

pytestmark = [pytest.mark.analysis, pytest.mark.unchecked]

TARGET = ("total", "all")


@pytest.fixture(autouse=True)
def _tiny_blocks(monkeypatch):
    """So that these small pipelines cross block boundaries as large ones do."""
    monkeypatch.setattr(row_blocks, "KEYS_PER_BLOCK", 5)
    monkeypatch.setattr(diff, "_BLOCKS_AT_ONCE", 1)
    monkeypatch.setattr(link_blocks, "LINKS_PER_BLOCK", 9)


def findings(answer):
    return {
        (finding["stage"], finding["kind"], finding["keys_of"]): {key for [key] in finding["keys"]}
        for finding in answer["findings"]
    }


def plant(random, plan):
    """Up to three faults at different stages, in rows that reach the total and hide no other."""
    rows, links = execute(plan)
    faults, touched = [], set()
    chosen = random.sample(list(plan)[:-1], random.randint(1, min(3, len(plan) - 1)))
    for name in (name for name in plan if name in chosen):
        kind = random.choice(pipelines.STAGE_FAULTS if links[name] else pipelines.SOURCE_FAULTS)
        keys, paths = rows[name], links
        if kind == "added":
            keys = [f"new{number}" for number in range(9)]
            paths = execute(plan, [*faults, Fault(name, kind, frozenset(keys))])[1]
        visible = [
            k for k in keys if (name, k) not in touched and TARGET in descendants(paths, name, [k])
        ]
        if len(visible) > 1:
            victims = random.sample(visible, random.randint(1, min(3, len(visible) - 1)))
            faults.append(Fault(name, kind, frozenset(victims)))
            touched |= descendants(paths, name, victims)
    return faults


def faulty_plan(random):
    while True:
        plan = random_plan(random)
        faults = plant(random, plan)
        runs = execute(plan), execute(plan, faults)
        if faults and all(all(rows.values()) for rows, _ in runs):
            return runs, faults


@pytest.mark.parametrize("seed", range(24))
def test_each_planted_fault_is_found_at_its_stage_and_nothing_else_is(lab, seed):
    (healthy, broken), faults = faulty_plan(Random(seed))
    answer = lab.twin(as_stages(*healthy), as_stages(*broken))
    assert answer["verdict"] == "explained"
    assert findings(answer) == {(f.stage, f.kind, f.stage): f.keys for f in faults}


def scramble(random, rows, links):
    """Damage that follows no logic: any row may change, and any link may come or go."""
    rows = {
        name: {
            key: random.choices([copies, [copies[0] + 1], [7], copies * 2], [5, 2, 2, 1])[0]
            for key, copies in table.items()
            if name == "total" or random.random() > 0.1
        }
        for name, table in rows.items()
    }
    rows["total"] = {"all": [0]}
    for name, inputs in links.items():
        for source, pairs in inputs.items():
            keep = random.choices([1, 0.8, 0], [4, 5, 0.5])[0]
            kept = [link for link in sorted(pairs) if random.random() < keep]
            stray = zip(
                rows[name], random.sample(list(rows[source]), len(rows[source])), strict=False
            )
            kept += [link for link in stray if keep and random.random() < 0.2]
            inputs[source] = {(k, p) for k, p in kept if k in rows[name] and p in rows[source]}
    return rows, links


@pytest.mark.parametrize("seed", range(18))
def test_the_engine_agrees_with_the_rules_applied_by_hand(lab, seed):
    random = Random(seed)
    plan = random_plan(random)
    healthy, broken = execute(plan), scramble(random, *execute(plan))
    tolerances = {name: 0.01 for name in plan if random.random() < 0.3}
    fields = {name: {"tolerance": tolerance} for name, tolerance in tolerances.items()}

    answer = lab.twin(as_stages(*healthy, **fields), as_stages(*broken, **fields))
    expected = Reference(healthy, broken, tolerances).trace(TARGET)
    assert (answer["verdict"], answer["looked_at"], findings(answer)) == expected
