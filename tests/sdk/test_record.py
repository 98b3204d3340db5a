"""A run from its `with` block to a trace."""

import errno
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

import backtrail
from backtrail import BacktrailError, group, join, same_key
from backtrail._cli import main
from backtrail._record.tables import Spool
from tests.sdk.recorded import Recorded
from tests.support.lab import found, gaps
from tests.support.servers import ROOT

SECRET = "a secret of some length"
PEOPLE = [
    {"email": "ada@example.com", "town": "Aldmouth"},
    {"email": "bo@example.com", "town": "Brindle"},
]
ORDERS = pd.DataFrame(
    {"id": [1, 2, 3], "buyer": ["ada@example.com"] * 2 + ["bo@example.com"], "eur": [5, 7, 9]}
).assign(note="ring twice")


def sales(out, orders=ORDERS, **options):
    with backtrail.record("sales", out=out, **options) as run:
        people = run.stage("people", pl.DataFrame(PEOPLE), key="email")
        run.stage("orders", orders, key="id", owner="checkout")
        placed = orders.merge(pd.DataFrame(people.to_dicts()), left_on="buyer", right_on="email")
        placed = placed.drop(columns="email")
        run.stage(
            "placed", placed, key="id", inputs={"orders": same_key(), "people": join(buyer="email")}
        )
        towns = placed.groupby("town")[["eur"]].sum()
        run.stage("towns", towns, key="town", inputs={"placed": group("town")}, value="eur")
    return out


def trace(lab, tmp_path, broken, key="Aldmouth", **options):
    lab.load(sales(tmp_path / "healthy", healthy=True, **options))
    return lab.trace(lab.load(sales(tmp_path / "broken", broken, **options)), "towns", [key])


def test_a_lost_row_is_traced_to_its_source(lab, tmp_path):
    answer = trace(lab, tmp_path, ORDERS[ORDERS.id != 2])
    assert found(answer) == [("orders", "never_arrived", ["2"])]
    assert (answer["value"], answer["findings"][0]["owner"]) == (5, "checkout")


def test_a_renamed_key_stops_neither_the_pipeline_nor_the_import(lab, tmp_path):
    answer = trace(lab, tmp_path, ORDERS.assign(eur=1).rename(columns={"id": "uid"}))
    assert answer["verdict"] == "incomplete"
    assert ("towns", "links_missing", "placed") in gaps(answer)


def test_a_trace_follows_hashed_keys(lab, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BACKTRAIL_HASH_KEY", SECRET)
    assert main(["hash", "Aldmouth", "2.0"]) == 0
    town, order = capsys.readouterr().out.split()
    # As floats, the ids are still the same keys.
    broken = ORDERS[ORDERS.id != 2].astype({"id": float})
    answer = trace(lab, tmp_path, broken, town, hashed=["Email", "id", "t*n"], omit="note")
    assert found(answer) == [("orders", "never_arrived", [order])]
    recorded = Recorded(tmp_path / "healthy")
    assert not any(clear in recorded.text for clear in ("example.com", "Aldmouth", "ring", SECRET))
    assert list(recorded.rows("orders")[0]) == ["id", "buyer", "eur"]


def test_a_key_that_is_left_out_is_hashed_under_the_secret(tmp_path):
    one, other = (Recorded(sales(tmp_path / c, omit="email", hash_key=c * 16)) for c in "ab")
    assert "example.com" not in one.text
    assert "buyer" not in one.rows("placed")[0]
    assert len(one.links("placed", "people")) == 3
    assert set(one.links("placed", "people")).isdisjoint(other.links("placed", "people"))
    assert one.manifest["parameters"] != other.manifest["parameters"]


def test_neither_controls_nor_reasons_give_a_private_cell_away(tmp_path, caplog):
    with backtrail.record(
        "p", out=tmp_path, hashed=["pay", "name", "typo"], hash_key=SECRET
    ) as run:
        rows, controls = [{"name": "Ada", "pay": 987654}], [{"rows": 1, "total": 987654}]
        run.stage("a", rows, key="name", value="pay", tolerance=0.1, controls=controls)
        run.stage("b", rows, key="name", inputs={"a": group(name=lambda row: int(row["name"]))})
    recorded = Recorded(tmp_path)
    assert "Ada" not in recorded.text + caplog.text
    assert "987654" not in recorded.text
    assert "value" not in recorded.stages["a"]
    assert "No column is named typo" in caplog.text


def test_every_field_reaches_the_server(lab, tmp_path):
    facts = {"interval": (date(2026, 3, 1), "2026-03-02T01:00+01:00"), "parameters": {"n": 1}}
    controls = [{"period": date(2026, 3, 1), "total": Decimal("1.5")}, {"total": float("nan")}]
    rows = [{"id": "x" * 5_000, "Day": "2026-03-01", "v": "1,200", "V": 2}]
    with backtrail.record("p", run="r", out=tmp_path / "run", **facts) as run:
        run.stage("../meters", rows, key="id", dataset="meters", namespace="s3://lake")
        run.stage("nothing", [], key="id", inputs={"../meters": same_key()})
        fields = {"value": "v", "period": "Day", "roster": "../meters", "controls": controls}
        run.stage("read", rows, key="id", inputs={"../meters": same_key()}, **fields)
    assert lab.load(tmp_path / "run").interval_end.isoformat() == "2026-03-02T00:00:00+00:00"
    recorded = Recorded(tmp_path / "run")
    assert recorded.stages["read"]["controls"] == [{"period": "2026-03-01", "total": 1.5}]
    assert recorded.stages["read"]["roster"] == "../meters"
    assert list(recorded.rows("read")[0].values())[1:] == ["2026-03-01", "1,200", "2"]
    assert len(recorded.links("read", "../meters")) == 1


def test_rows_are_recorded_as_they_were_at_the_call(tmp_path):
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("s", [{"id": 1}], key="id")[0]["id"] = 2
    assert Recorded(tmp_path).rows("s") == [{"id": "1"}]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"name": "a"}, "already has a stage"),
        ({"key": []}, "a key is"),
        ({"rows": iter([])}, "list_iterator is none"),
        ({"inputs": {"c": same_key()}}, "no earlier stage"),
        ({"inputs": {"a": same_key}}, "needs a relation"),
        ({"inputs": ["a"]}, "a relation for each input"),
        ({"ownr": "x"}, "Did you mean owner"),
        ({"criticality": "urgent"}, "low, medium"),
        ({"tolerance": 0.1}, "needs a value column"),
    ],
)
def test_a_wrong_call_is_refused(tmp_path, given, message):
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("a", [], key="id")
        with pytest.raises(BacktrailError, match=message):
            run.stage(**{"name": "b", "rows": [], "key": "id"} | given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"out": None}, "BACKTRAIL_URL"),
        ({"hashed": "email"}, "BACKTRAIL_HASH_KEY"),
        ({"omit": "email", "hash_key": "short"}, "at least 16"),
        ({"finished_at": datetime.fromisoformat("2026-01-01T02:00")}, "offset"),
        ({"interval": ("2026-01-02", "2026-01-01")}, "start and then an end"),
    ],
)
def test_a_wrong_setting_is_refused_before_the_pipeline_starts(tmp_path, given, message):
    with pytest.raises(BacktrailError, match=message):
        backtrail.record("p", **{"out": tmp_path} | given)


def test_a_pipeline_that_fails_records_nothing(tmp_path):
    with pytest.raises(KeyError):
        sales(tmp_path / "run", ORDERS.drop(columns="buyer"))
    assert not (tmp_path / "run").exists()


def test_a_full_disk_costs_the_record_and_not_the_pipeline(tmp_path, monkeypatch, caplog):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with backtrail.record("p", out=tmp_path / "run") as run:
        run.stage("a", PEOPLE, key="email")
        monkeypatch.setattr(Spool, "_write", full)
        run.stage("b", PEOPLE, key="email", inputs={"a": same_key()})
        assert run.stage("c", PEOPLE, key="email", inputs={"b": same_key()}) is PEOPLE
    assert (run.outcome, (tmp_path / "run").exists()) == ("failed", False)
    assert "No space left" in caplog.text


def test_a_folder_is_rewritten_and_only_our_own_files_go(tmp_path):
    (sales(tmp_path) / "orders.csv").write_text("mine")
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("s", [], key="id")
    assert {file.name for file in tmp_path.iterdir()} == {
        "001-s.rows.csv",
        "orders.csv",
        "run.json",
    }
    (tmp_path / "001-s.rows.csv").unlink()
    with pytest.raises(BacktrailError, match="did not write"):
        backtrail.record("p", out=tmp_path)


def test_recording_needs_only_the_standard_library(tmp_path):
    script = """if True:
        import backtrail, backtrail._cli
        with backtrail.record("p", out="run") as run:
            run.stage("s", [{"id": 1}], key="id")
        backtrail._cli.main(["capture", "dbt"])
    """
    command, env = [sys.executable, "-S", "-c", script], {"PYTHONPATH": str(ROOT / "sdk")}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert Recorded(tmp_path / "run").rows("s") == [{"id": "1"}]
    assert "its extra `duckdb` or `postgres`" in done.stderr
