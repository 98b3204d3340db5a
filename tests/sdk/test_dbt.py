"""`make tools-check`: the wrapper around real dbt, on DuckDB."""

import json
import subprocess

import pytest

from tests.sdk.shop import AFTER_ORDERS, EVERYTHING, NAMESPACE, wrap
from tests.sdk.stub import DOWN, HOLD, PASS, reply
from tests.sdk.targets import TARGETS
from tests.sdk.tools import programs

pytestmark = pytest.mark.tools


def tables(names):
    return {f"shop.main.{name}" for name in names.split()}


def asked(stub):
    return {(d["namespace"], d["dataset"]) for r in stub.requests for d in r["datasets"]}


def test_with_nothing_paused_all_is_built_under_the_names_of_dbt_ol(stub, project, monkeypatch):
    events = project / "events.jsonl"
    transport = {"type": "file", "log_file_path": str(events), "append": True}
    (project / "openlineage.yml").write_text(json.dumps({"transport": transport}))
    monkeypatch.delenv("OPENLINEAGE_DISABLED")
    assert wrap(project, "--openlineage", "build")[0] == EVERYTHING
    sent = [json.loads(line) for line in events.read_text().splitlines()]
    named = {(d["namespace"], d["name"]) for e in sent for d in e["inputs"] + e["outputs"]}
    # dbt-ol leaves out a seed, and never uses a source's identifier.
    assert asked(stub) == named | {(NAMESPACE, name) for name in tables("rates raw_fx")}


def test_a_paused_model_takes_its_descendants_and_no_namesake(stub, project):
    stub.paused = tables("orders prices_v1")
    built, said = wrap(project, "build")
    assert built == EVERYTHING - AFTER_ORDERS - {"prices.v1"}
    assert "model.shop.orders is paused" in said
    assert "snapshot.shop.history depends on model.shop.orders, which is paused" in said
    assert all(str(value) in said for value in HOLD.values())


def test_a_paused_seed_or_source_holds_back_what_reads_it(stub, project):
    stub.paused = tables("rates raw_fx vendor_orders")
    assert wrap(project, "build")[0] == EVERYTHING - AFTER_ORDERS - {"rates", "fx", "vendor.orders"}


def test_the_users_options_still_work_from_another_folder(stub, project, tmp_path):
    stub.paused = {"prod.main.inventory"}
    words = ["run", "-s", "stock", "refunds+", "--exclude", "prices.v2", "-tprod", "--threads", "2"]
    words += ["--vars", "{stock: inventory}", "--project-dir", project, f"--profiles-dir={project}"]
    assert wrap(project, *words, cwd=tmp_path)[0] == {"refunds"}
    assert asked(stub) == {
        ("duckdb://./prod.duckdb", f"prod.main.{n}") for n in ("inventory", "refunds")
    }


@pytest.mark.parametrize("words", [["--selector", "nightly"], []], ids=["named", "default"])
def test_a_selector_is_narrowed_and_keeps_its_tests(stub, project, monkeypatch, words):
    monkeypatch.setenv("SHOP_NIGHTLY", str(not words))
    stub.paused = tables("orders")
    assert wrap(project, "build", *words)[0] == EVERYTHING - AFTER_ORDERS - {"fx", "vendor.orders"}


def test_a_pause_above_the_selection_counts(stub, project):
    stub.paused = tables("orders")
    built, said = wrap(project, "build", "--select", "revenue")
    assert built is None
    assert "Nothing is left to build" in said
    read = {d["dataset"] for d in stub.requests[0]["datasets"] if d.get("read_only")}
    assert read == tables("rates orders glue")


@pytest.mark.parametrize(
    ("way", "told"),
    [
        (["--pass", PASS], "Let through by pass"),
        (["--override", "Month end"], "Let through by override"),
        (["--log-only"], "would have left out 2"),
    ],
)
def test_ways_through(stub, project, way, told):
    stub.paused = tables("rates orders")
    built, said = wrap(project, *way, "build", "--select", "+shop.orders", "--exclude", "refunds")
    assert built == {"rates", "orders"}
    assert told in said


def test_without_an_answer_dbt_runs_only_if_told_to(stub, project):
    stub.script = [DOWN, reply(401), DOWN]
    assert wrap(project, "seed", status=2)[0] is None
    assert wrap(project, "--no-answer", "go", "seed", status=2)[0] is None
    assert wrap(project, "--no-answer", "go", "seed")[0] == {"rates"}


def test_unknown_names_are_warned_of_and_a_failed_build_keeps_its_status(stub, project):
    stub.unknown = tables("orders")
    _, said = wrap(
        project, "--namespace", "mine", "run", "-s", "shop.orders,file:orders.sql", status=1
    )
    assert "knows NONE" in said
    assert {namespace for namespace, _ in asked(stub)} == {"mine"}


def test_a_broken_project_shows_dbts_own_error(stub, project):
    (project / "models/broken.sql").write_text("select * from {{ ref('absent') }}")
    built, said = wrap(project, "build", status=2)
    assert built is None
    assert "absent" in said


def test_a_postgres_target_is_named_as_typed(stub, project, monkeypatch):
    target = {"type": "postgres", "host": "127.0.0.1", "user": "u", "password": "p"}
    target |= {"port": "{{ env_var('SHOP_PORT') | as_number }}", "dbname": "shop", "schema": "main"}
    (project / "profiles.yml").write_text(json.dumps({"shop": {"outputs": {"pg": target}}}))
    port = stub.url.rpartition(":")[2]
    monkeypatch.setenv("SHOP_PORT", port)
    monkeypatch.setenv("DBT_TARGET", "pg")
    stub.paused = tables("rates")
    assert wrap(project, "seed")[0] is None
    assert asked(stub) == {(f"postgres://127.0.0.1:{port}", "shop.main.rates")}


def test_the_expected_namespaces_are_those_of_dbt_ol():
    script = """
import json, sys
from openlineage.common.provider.dbt.processor import DbtArtifactProcessor
processor = DbtArtifactProcessor("producer", "jobs")
for target in json.load(sys.stdin):
    processor.extract_adapter_type(target)
    print(processor.extract_namespace(target))
"""
    targets, namespaces = zip(*TARGETS, strict=True)
    command = [programs("dbt") / "python", "-c", script]
    output = subprocess.check_output(command, input=json.dumps(targets), text=True)
    assert tuple(output.splitlines()) == namespaces
