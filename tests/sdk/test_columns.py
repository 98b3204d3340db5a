"""The column lineage that a Python stage states."""

import polars as pl
import pytest

import backtrail
from backtrail import BacktrailError, group, join, same_key, using
from lineage_site.demo.recording import record_run
from tests.sdk.recorded import Recorded
from tests.support.servers import ROOT

PEOPLE = [{"id": 1, "email": "ada@example.com", "town": "Aldmouth"}]
ORDERS = [{"id": 7, "buyer": 1, "eur": 5}]


def placed(out, rows, columns, **options):
    with backtrail.record("p", out=out, **options) as run:
        run.stage("people", PEOPLE, key="id")
        run.stage("Orders", ORDERS, key="id")
        inputs = {"Orders": same_key(), "people": join(buyer="id") if "buyer" in rows else None}
        run.stage("placed", [rows], key="id", inputs=inputs, columns=columns)
    return Recorded(out)


def test_stated_columns_reach_the_server(lab, tmp_path):
    columns = {
        "ID": "Orders.id",
        "who": using("email", expression="sha(email)", rule="v2", masking=True),
        "one": using(),
        "*": ["*", using("eur", kind="filter", expression="eur > 0")],
    }
    recorded = placed(tmp_path, {"id": 7, "buyer": 1, "who": "x", "one": 1, "new": 2}, columns)
    lab.load(tmp_path)
    derivation = recorded.derivation("placed")
    assert (derivation.columns, derivation.undescribed) == (["buyer", "id", "one", "who"], ["new"])
    assert recorded.made("placed", "who") == {
        "Orders.buyer": "join, rule v2",
        "Orders.eur": "filter, rule v2: eur > 0",
        "people.email": "transformation, masked, rule v2: sha(email)",
        "people.id": "join, rule v2",
    }
    assert recorded.made("placed", "id")["Orders.id"] == "identity"


def test_a_column_that_is_gone_costs_lineage_and_not_the_run(tmp_path, caplog):
    columns = {"id": "Orders.id", "total": using("eur", "tax"), "lost": "eur"}
    recorded = placed(tmp_path, {"id": 7, "total": 5}, columns)
    assert recorded.derivation("placed").undescribed == ["total"]
    assert "placed.total has no column lineage: no input has a column tax" in caplog.text
    assert "placed has no column lost" in caplog.text
    recorded = placed(tmp_path, {"id": 7}, {"*": ["*", using("tax", kind="filter")]})
    assert recorded.derivation("placed") is None


def test_what_is_made_of_a_private_column_is_private(tmp_path):
    columns = {"shout": using("email", expression='email.upper() or "bo@example.com"')}
    rows, secret = {"id": 7, "shout": "ADA@EXAMPLE.COM"}, "a secret of some length"
    recorded = placed(tmp_path, rows, columns, hashed="email", hash_key=secret)
    assert "example.com" not in recorded.text.lower()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (lambda: ["id"], "what each column is made of"),
        (lambda: {"id": group()}, "needs names or using"),
        (lambda: {"id": using("id", kind="sum")}, "aggregation, transformation"),
        (lambda: {"id": using(["id", "eur"])}, "an argument of its own"),
    ],
)
def test_a_wrong_statement_is_refused(tmp_path, columns, message):
    with pytest.raises(BacktrailError, match=message):
        placed(tmp_path, {"id": 7}, columns())


def test_the_demo_describes_every_column_of_the_meter_pipeline(tmp_path):
    readings = pl.read_csv(ROOT / "lineage_site/demo/readings.csv")
    recorded = Recorded(record_run(readings, tmp_path))
    for stage in list(recorded.stages)[1:]:
        assert recorded.derivation(stage).undescribed == []
    assert recorded.made("summary", "m3") == {
        "consumption.m3": "aggregation: sum(m3)",
        "consumption.period": "group_by",
        "consumption.region": "group_by",
    }
