"""A trace's queries grow with its stages, and not with its rows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.rows import link_blocks, row_blocks
from lineage_core.progress import unwatched
from tests.support.folders import one_to_one, stage, summed
from triage.services.traces import trace_answer, trace_request


def line(depth, ids):
    values = dict.fromkeys(ids, 1)
    stages = [stage("s0", values)]
    stages += [
        stage(f"s{n}", values, inputs={f"s{n - 1}": one_to_one(ids)}) for n in range(1, depth)
    ]
    return [*stages, summed(values, source=f"s{depth - 1}")]


@pytest.mark.parametrize(("depth", "budget"), [(2, 30), (5, 39)])
@pytest.mark.parametrize("rows", [1_000, 10_000])
def test_trace(lab, monkeypatch, depth, budget, rows):
    monkeypatch.setattr(row_blocks, "KEYS_PER_BLOCK", 200)
    monkeypatch.setattr(link_blocks, "LINKS_PER_BLOCK", 200)
    lab.record(line(depth, range(rows)), healthy=True)
    run = lab.record(line(depth, range(0, rows, 2)))
    trace = trace_request(run=run, stage="total", key=["all"], actor="tests")

    with CaptureQueriesContext(connection) as queries:
        trace_answer(trace=trace, progress=unwatched)

    trace.refresh_from_db()
    assert trace.result["findings"][0]["count"] == rows // 2
    assert len(queries) == budget, "\n".join(query["sql"][:200] for query in queries)


@pytest.mark.parametrize("size", [6, 10])
def test_pages(lab, signed_in, size):
    for number in range(size):
        lab.record(line(1, range(3)), pipeline=f"other{number}")
        run = lab.record(line(size, range(3)), healthy=True)
    client = signed_in()
    budgets = {"/": 16, "/fragments/off": 9, run.job.get_absolute_url(): 15}
    budgets[f"/api/v1/runs/{run.uid}"] = 15
    spent = {}
    for path in budgets:
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        spent[path] = len(queries)
    assert spent == budgets
