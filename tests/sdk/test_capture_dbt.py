"""The example project is built, captured, broken and traced, with real dbt on both engines."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import duckdb
import psycopg
import pytest

from backtrail._cli import main
from tests.sdk.recorded import Recorded
from tests.sdk.tools import programs
from tests.support import servers
from tests.support.lab import found

pytestmark = pytest.mark.dbt
LAST_DAY = "2026-03-14"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def bikes(request, tmp_path_factory):
    """Two builds. The second has a fault in each city, and each in another kind of node."""
    scratch, target = tmp_path_factory.mktemp("dbt"), request.param
    folder, events = scratch / "bikes", scratch / "events.jsonl"
    leftovers = shutil.ignore_patterns("target", "logs", "runs", "*.duckdb")
    shutil.copytree(servers.ROOT / "examples/bikes", folder, ignore=leftovers)
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith(("DBT_", "OPENLINEAGE", "PG"))]:
            patch.delenv(name)
        patch.setenv("PATH", str(programs("dbt")), prepend=os.pathsep)
        patch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
        transport = {"type": "file", "log_file_path": str(events), "append": True}
        patch.setenv("OPENLINEAGE__TRANSPORT", json.dumps(transport))
        if target == "postgres":
            url = stack.enter_context(servers.postgres(servers.free_port()))()
            at = urlsplit(url)
            parts = {
                "HOST": at.hostname,
                "PORT": at.port,
                "USER": at.username,
                "DATABASE": at.path[1:],
            }
            for name, value in parts.items():
                patch.setenv(f"PG{name}", str(value))

        def build(program):
            command = [program, "build", "--target", target, "--profiles-dir", "."]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        def capture(name, *words):
            with patch.context() as without_dbt:
                without_dbt.setenv("PATH", "")
                place = ["--project-dir", str(folder), "--run", name, "--out", str(scratch / name)]
                assert main(["capture", "dbt", *place, *words]) == 0
            return Recorded(scratch / name)

        build("dbt-ol")
        healthy = capture("healthy", "--healthy")
        connection = (
            psycopg.connect(url, autocommit=True)
            if target == "postgres"
            else duckdb.connect(folder / "bikes.duckdb")
        )
        with closing(connection):
            connection.execute("DELETE FROM docks.rides WHERE id IN (6, 12)")
        edit(folder / "seeds/tariffs.csv", "0.12", "1.20")
        edit(folder / "models/staging/stg_rides.sql", "'finished'", "'finished' and id <> 7")
        free = "case when city = 'Corvane' then 4 else 5 end"
        edit(folder / "models/staging/billable_rides.sql", "minutes - 5", f"minutes - {free}")
        build("dbt")
        yield SimpleNamespace(
            healthy=healthy, broken=capture("broken"), capture=capture, events=events
        )


def blamed(answer):
    assert answer["verdict"] == "explained", answer["summary"]
    return [(finding["stage"], finding["kind"]) for finding in answer["findings"]]


def test_each_fault_is_traced_to_its_node(bikes, lab):
    lab.load(bikes.healthy.folder)
    run = lab.load(bikes.broken.folder)
    assert found(lab.trace(run, "station_usage", ["1"])) == [
        ("rides", "never_arrived", ["12", "6"])
    ]
    assert found(lab.trace(run, "station_usage", ["2"])) == [("stg_rides", "dropped", ["7"])]
    priced = lab.trace(run, "daily_revenue", ["Brindle", LAST_DAY])
    assert blamed(priced) == [("tariffs", "changed")]
    assert priced["findings"][0]["owner"] == "pricing"
    timed = lab.trace(run, "daily_revenue", ["Corvane", LAST_DAY])
    assert blamed(timed) == [("billable_rides", "changed")]
    assert lab.trace(run, "daily_revenue", ["Aldmouth", LAST_DAY])["verdict"] == "same"


def test_only_the_edited_models_have_another_derivation(bikes):
    models = [name for name, stage in bikes.healthy.own.items() if "sql" in stage]
    before, after = (
        {m: run.derivation(m) for m in models} for run in (bikes.healthy, bikes.broken)
    )
    assert [made.undescribed for made in before.values()] == [[]] * 6
    changed = {model for model in models if before[model].content != after[model].content}
    assert changed == {"stg_rides", "billable_rides"}


def test_datasets_have_the_names_that_dbt_ol_gives(bikes):
    events = map(json.loads, bikes.events.read_text().splitlines())
    theirs = {(d["namespace"], d["name"]) for e in events for d in e["inputs"] + e["outputs"]}
    ours = {name: (s["namespace"], s["dataset"]) for name, s in bikes.healthy.own.items()}
    assert theirs <= set(ours.values())
    assert {name for name in ours if ours[name] not in theirs} <= {"stations", "tariffs"}


def test_keys_and_roles_are_found(bikes):
    roles = {
        name: (*stage["key"], *(stage.get(role) for role in ("value", "period", "served", "owner")))
        for name, stage in bikes.healthy.own.items()
    }
    assert roles == {
        "rides": ("id", "minutes", "started_at", None, None),
        "stations": ("id", None, None, None, None),
        "tariffs": ("city", "per_minute", None, None, "pricing"),
        "stg_rides": ("ride_id", "minutes", "day", None, "ingestion"),
        "stg_stations": ("station_id", None, None, None, "ingestion"),
        "billable_rides": ("ride_id", "minutes", "day", None, "ingestion"),
        "fares": ("ride_id", "fare", "day", None, "finance"),
        "daily_revenue": ("city", "day", "revenue", "day", True, "finance"),
        "station_usage": ("station_id", "minutes", None, True, "operations"),
    }
    assert bikes.healthy.stages["fares"]["ignore"] == ["priced_at"]


def test_rows_that_an_incremental_model_kept_from_before_are_not_linked(bikes):
    linked = {link.partition("<")[0] for link in bikes.broken.links("fares", "billable_rides")}
    assert ("1" in linked, "6" in linked, "2" in linked, "1004" in linked) == (
        True,
        False,
        False,
        True,
    )
    assert "no links" in bikes.broken.edge("fares", "billable_rides")["reason"]


def test_a_period_cuts_what_it_safely_can(bikes):
    day = ["--period", LAST_DAY, "2026-03-15"]
    cut = bikes.capture("cut", *day, "--select", "+daily_revenue")
    assert {row["day"] for name in ("daily_revenue", "stg_rides") for row in cut.rows(name)} == {
        LAST_DAY
    }
    assert (len(cut.rows("rides")), len(cut.links("stg_rides", "rides"))) == (72, 70)
    # station_usage sums all days, and so needs all rides.
    assert len(bikes.capture("widened", *day).rows("rides")) == 1006


def test_a_private_column_is_followed_through_models_that_are_not_selected(bikes, monkeypatch):
    monkeypatch.setenv("BACKTRAIL_HASH_KEY", "a secret of some length")
    private = bikes.capture("private", "--select", "station_usage", "--hashed", "email")
    assert set(private.own) == {"station_usage", "billable_rides", "stg_stations"}
    assert "example.com" in bikes.broken.text
    assert "example.com" not in private.text
    assert {row["riders"] for row in private.rows("station_usage")} == {"23"}
