import csv
import gzip
import io
import json

import pytest

from graphs.models import Readership
from lineage_core import limits
from tests.flows.support import upload
from tests.support.events import ds, run
from tests.support.incidents import Case, output

ORDERS = "shop.sales.orders"


@pytest.fixture(autouse=True)
def warehouse(estate):
    estate.send(
        run("load1", 0, 1, [], f"{ORDERS} shop.sales.people shop.crm.people"),
        run("report1", 2, 3, ORDERS, "totals"),
    )


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def compare(estate, *lines, **query):
    """Each line is "reader table day", of March."""
    rows = [(who, what, f"2026-03-{day:0>2}") for who, what, day in map(str.split, lines)]
    return upload(estate, "read-logs", as_csv(("Reader", "Dataset", "Time"), *rows), **query)


def readers(estate, **query):
    return {f"{e['reader']} {e['table']}": e for e in estate.get("readers", **query)["results"]}


def states(estate):
    return {pair: each["state"] for pair, each in readers(estate).items()}


def test_each_warehouse_is_understood(estate):
    objects = [
        {"objectDomain": "FUNCTION", "objectName": "SHOP.SALES.VAT"},
        {"objectDomain": "Table", "objectName": "SHOP.SALES.ORDERS", "columns": []},
    ]
    listed, tables = json.dumps(objects, indent=2), [{"project_id": "shop"}]
    tables[0] |= {"dataset_id": "sales", "table_id": "orders"}
    job = {"creation_time": "2026-03-02 10:00:00.000000 UTC", "project_id": "billing"}
    logs = [
        as_csv(
            ["QUERY_START_TIME", "USER_NAME", "DIRECT_OBJECTS_ACCESSED", "BASE_OBJECTS_ACCESSED"],
            ["2026-03-02 02:00:00.000 -0800", "ann", listed, listed],
            ["2026-03-02 02:00:00.000 -0800", "ann", "[]", "[]"],
        ),
        gzip.compress(
            json.dumps({**job, "user_email": "ann", "referenced_tables": tables}).encode()
        ),
        f"source_table_full_name,created_by,event_time\n{ORDERS},ann,2026-03-02T10:00:00.000+00:00",
        f"user_id,table_id,table_name,start_time,username\n1,7,{ORDERS}  ,2026-03-02 10:00:00,ann ",
        "Reads\n\nUser;Schema;Table;When\nann;sales;orders;02.03.2026 10:00".encode("utf-16"),
        '{"reader": "ann", "table": "[sales].[orders]", "time": 1772445600000}',
    ]
    for log in logs:
        Readership.objects.all().delete()
        upload(estate, "read-logs", log)
        [found] = readers(estate).values()
        facts = [found[name] for name in ("reader", "datasets", "state", "reads", "last_read_at")]
        assert facts == ["ann", [output(ORDERS)], "unknown", 1, "2026-03-02T10:00:00Z"], log


def test_no_name_is_guessed_or_dropped(estate):
    lines = ["ann orders 1", 'ANN "SALES"."ORDERS" 3', "ann people 1", "ann dev.sales.orders 1"]
    receipt = compare(estate, *lines, "REPORT orders 1", "report crm.people 1")
    assert receipt["summary"] == (
        "6 reads in db. The graph does not know of 2 readers of 2 datasets. "
        "1 table name matches several datasets. 1 table name matches no dataset."
    )
    assert states(estate) == {
        "ann orders": "unknown",
        "ann people": "ambiguous",
        "ann dev.sales.orders": "unmatched",
        "REPORT orders": "known",
        "report crm.people": "unknown",
    }
    estate.send(run("try1", 4, 5, [], "dev.sales.orders"))
    assert states(estate)["ann dev.sales.orders"] == "unknown"


def test_logs_that_overlap_count_each_read_once(estate):
    for days in ("234", "234", "345", "1"):
        compare(estate, *(f"ann orders {day}" for day in days))
    [found] = readers(estate).values()
    span = found["first_read_at"][:10], found["last_read_at"][:10]
    assert (found["reads"], *span) == (5, "2026-03-01", "2026-03-05")
    assert estate.get("read-logs")["count"] == 4


def test_a_reader_is_registered_or_dismissed_and_stays_so(estate, signed_in):
    lines = ["ann orders 1", "ann people 1", "etl orders 1", "bob orders 1"]
    compare(estate, *lines)
    route = {pair: f"readers/{each['id']}" for pair, each in readers(estate).items()}
    assert "may be" in signed_in().get("/read-logs?state=ambiguous").text
    flow = estate.call("POST", f"{route['ann orders']}/register", {}, 201)
    assert (flow["source"], flow["owner"]) == (output(ORDERS), "ann")
    assert Case(estate, f"{ORDERS}@load1").impact["ann"]["certainty"] == "possible"
    assert "Say which" in estate.call("POST", f"{route['ann people']}/register", {}, 400)["message"]
    estate.call("POST", f"{route['ann people']}/register", {"source": output("shop.crm.people")})
    estate.call("PATCH", f"flows/{flow['id']}", {"target": output("sheet"), "owner": "finance"})
    estate.call("POST", f"{route['etl orders']}/dismiss", {"everywhere": True})
    estate.call("POST", f"{route['bob orders']}/dismiss", {})

    compare(estate, *lines, "ETL totals 2", "bob totals 2")
    assert states(estate) == {
        **dict.fromkeys(["ann orders", "ann people"], "known"),
        **dict.fromkeys(["etl orders", "ETL totals", "bob orders"], "dismissed"),
        "bob totals": "unknown",
    }
    estate.call("DELETE", f"flows/{flow['id']}")
    estate.call("POST", f"{route['etl orders']}/dismiss", {"dismissed": False})
    unknown = {"ann orders", "etl orders", "ETL totals", "bob totals"}
    assert readers(estate, state="unknown").keys() == unknown


def test_what_cannot_be_told_is_asked_for(estate, monkeypatch):
    def refusal(text, status=400, **query):
        return upload(estate, "read-logs", text, status, **query)["message"]

    estate.send(run("copy1", 4, 5, [], ds(ORDERS, "staging")))
    log = "login,thing,time\nann,orders,2026-03-02"
    assert "Name it as reader_column. Its columns: 'login', 'thing' and 'time'" in refusal(log)
    named = {"reader_column": "Login", "table_column": "thing"}
    assert "found in 'db' and 'staging'. Say which namespace" in refusal(log, **named)
    for line, message in {
        "ann,nothing,2026-03-02": "No table in the log is a known dataset",
        "ann,,2026-03-02": "no line names a table",
        "ann,orders,soon": "line 2: 'soon' is not a time",
        f"ann,orders,{'9' * 400}": "is not a time",
        "ann,orders,9999-12-31T23:00Z": "is in the future",
        "a\0n,orders,2026-03-02": "line 2: the reader's name holds a NUL",
        'ann,"[""\\ud800""]",2026-03-02': "half a character",
        "ann,[{,2026-03-02": "line 2: its list of tables is not JSON",
        "ann,[5],2026-03-02": "an entry with no name",
    }.items():
        assert message in refusal(f"reader,table,time\n{line}")
    assert estate.get("read-logs")["count"] == 0

    [kept] = upload(estate, "read-logs", log, **named, namespace="staging")["logs"]
    assert (kept["namespace"], kept["reads"]) == ("staging", 1)
    monkeypatch.setattr(limits, "READERSHIPS_PER_LOG", 0)
    assert "over the limit" in refusal(log, 413, **named)
