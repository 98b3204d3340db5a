"""The reference cases, through the API of a running server."""

import json

import pytest

from tests.support.folders import zipped
from tests.support.servers import SHARED

CASES = SHARED / "cases"
PIPELINES = ["meters", "shop", "shop-daily"] if CASES.is_dir() else []
EXPECTED = [
    pytest.param(pipeline, case, id=f"{pipeline}-{case['run']}-{case['key'][0]}")
    for pipeline in PIPELINES
    for case in map(json.loads, (CASES / pipeline / "expected.jsonl").read_text().splitlines())
]

pytestmark = [
    pytest.mark.cases,
    pytest.mark.postgres,
    pytest.mark.skipif(not PIPELINES, reason="No reference cases: set BACKTRAIL_TEST_SHARED"),
]


@pytest.fixture(scope="module")
def loaded(new_site):
    with new_site() as site:
        site.serve()
        folders = [path.parent for name in PIPELINES for path in CASES.glob(f"{name}/*/run.json")]
        for response in [site.upload(zipped(folder)) for folder in folders]:
            assert site.finished("/imports", response)["error"] is None
        site.settle()
        yield site


@pytest.mark.parametrize(("pipeline", "case"), EXPECTED)
def test_expected_trace(loaded, pipeline, case):
    answer = loaded.trace(pipeline, case["run"], case["stage"], case["key"])
    by_history = answer["against"] == "history"  # Such a case gives only the first finding.
    fields = ("stage", "kind", "segment") if by_history else ("stage", "kind", "count", "keys")
    findings = answer["findings"][:1] if by_history else answer["findings"]
    answer["findings"] = [{field: finding[field] for field in fields} for finding in findings]
    assert {field: answer[field] for field in case} == case


@pytest.mark.parametrize("run", ["healthy", "late_arrival", "schema_changed"])
def test_the_demo_pipeline_computes_the_reference_rows(loaded, site, run):
    def stages(where):
        run_id = where.trace("meters", run, "serve", ["east"])["run_id"]
        found = where.api.get(f"/runs/{run_id}").json()["stages"]
        return [(stage["stage"], stage["fingerprint"], stage["links"]) for stage in found]

    assert stages(site) == stages(loaded)
