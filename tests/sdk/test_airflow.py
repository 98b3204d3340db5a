"""`make tools-check`: the sensor in real Airflow, through `airflow dags test`."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.sdk.stub import DOWN, HOLD, PASS, TOKEN, reply
from tests.sdk.tools import programs

pytestmark = pytest.mark.tools

DAG = """
import os
from datetime import datetime

from airflow import DAG

try:
    from airflow.providers.standard.operators.bash import BashOperator
except ImportError:
    from airflow.operators.bash import BashOperator

from backtrail.airflow import GateSensor

with DAG("rates", start_date=datetime(2026, 1, 1), schedule=None) as dag:
    GateSensor(
        task_id="gate",
        namespace="db",
        dataset="{{ dag.dag_id }}",
        conn_id=os.environ.get("CONN_ID"),
        no_answer=os.environ.get("NO_ANSWER", "wait"),
        override="{{ dag_run.conf.get('reason') }}",
        poke_interval=1,
        timeout=int(os.environ.get("TIMEOUT", 120)),
    ) >> BashOperator(task_id="publish", bash_command="true")
"""
PUBLISHED = {"gate": "success", "publish": "success"}
STOPPED = {"gate": "failed", "publish": "upstream_failed"}


class Airflow:
    def __init__(self, tool, home):
        self.programs, self.home = programs(tool), home
        (home / "dags").mkdir()
        (home / "dags/rates.py").write_text(DAG)
        done = self.call("db", "migrate")
        assert done.returncode == 0, done.stdout

    def call(self, *words, **variables):
        # This may run before the fixture that hides a developer's own Airflow database.
        env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        env |= {"AIRFLOW_HOME": str(self.home), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
        return subprocess.run(
            [self.programs / "airflow", *words],
            env=env | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, conf=None, **variables):
        """Returns the state of each task."""
        words = ["dags", "test", "rates", "--conf", json.dumps(conf or {})]
        self.log = self.call(*words, **variables).stdout
        print(self.log)
        assert TOKEN not in self.log
        newest = "SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1"
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            query = f"SELECT task_id, state FROM task_instance WHERE run_id = ({newest})"
            return dict(database.execute(query))


@pytest.fixture(scope="module", params=["airflow3", "airflow2"])
def airflow(request, tmp_path_factory):
    return Airflow(request.param, tmp_path_factory.mktemp(request.param))


def test_the_task_is_rescheduled_until_the_gate_opens(airflow, stub):
    name = {"namespace": "db", "dataset": "rates"}
    paused = name | {"open": False, "known": True, "pauses": [HOLD]}
    stub.script = [reply(200, {"results": [paused]}), DOWN]
    assert airflow.run() == PUBLISHED
    assert stub.requests == [{"datasets": [name]}] * 3
    assert HOLD["reason"] in airflow.log
    assert "up_for_reschedule" in airflow.log.lower()


def test_a_pause_that_outlasts_the_sensor_stops_the_task(airflow, stub):
    stub.paused = {"rates"}
    assert airflow.run({"backtrail_pass": "old"}, TIMEOUT="1") == STOPPED
    assert "The pass did not open the gate" in airflow.log


def test_a_replay_gets_through_on_its_pass_and_a_connection(airflow, stub, monkeypatch):
    stub.paused = {"rates"}
    monkeypatch.delenv("BACKTRAIL_URL")
    monkeypatch.delenv("BACKTRAIL_TOKEN")
    uri = stub.url.replace("//", f"//:{TOKEN}@")
    assert airflow.run({"backtrail_pass": PASS}, CONN_ID="bt", AIRFLOW_CONN_BT=uri) == PUBLISHED
    assert [request["passes"] for request in stub.requests] == [[PASS]]


def test_an_override_comes_from_a_template(airflow, stub):
    stub.paused = {"rates"}
    connection = json.dumps({"conn_type": "http", "host": stub.url, "password": TOKEN})
    variables = {"CONN_ID": "bt", "AIRFLOW_CONN_BT": connection}
    assert airflow.run({"reason": "Month end"}, **variables) == PUBLISHED
    assert [request["override"] for request in stub.requests] == ["Month end"]


@pytest.mark.parametrize(
    ("sent", "choice", "cause"),
    [(reply(401), "go", "Check BACKTRAIL_TOKEN"), (DOWN, "stop", "status 503")],
    ids=["refused", "down"],
)
def test_the_task_fails_at_once_with_the_cause(airflow, stub, sent, choice, cause):
    stub.always = sent
    assert airflow.run(NO_ANSWER=choice) == STOPPED
    assert len(stub.requests) == 1
    assert cause in airflow.log
