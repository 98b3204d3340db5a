"""A small fictional installation with something in every table, made through the API."""

import json
from datetime import date, timedelta
from unittest import mock

from lineage_core.accounts import token_create, user_grant
from lineage_core.work import working_here
from tests.promises.answers import TOKEN
from tests.support import events as e
from tests.support.folders import one_to_one, stage, write_folder, zipped
from tests.support.incidents import Case, named, output
from triage.models import Webhook

_SHORT = {"pipeline": "tills", "run": "tuesday", "stage": "takings", "key": ["2026-03-01"]}
TRACES = [_SHORT | {"against": against} for against in ("twin", "history")]
NOWHERE = "backtrail.invalid"  # No such name can exist, and nothing here is ever delivered.


def tell(estate, scratch):
    with mock.patch("secrets.token_urlsafe", return_value=TOKEN):
        token_create(name="fixture", role="admin", actor="tests")
    user_grant(username="on-call", role="responder", actor="tests")
    _own(estate)
    _send_events(estate)
    _record_rows(estate, scratch)
    _declare(estate)
    _follow_an_order(estate)
    _migrate_a_table(estate)
    _erase_a_customer(estate)
    for question in TRACES:
        _post(estate, "traces", 202, **question)
    _post(estate, "comparisons", 202, pipeline="tills", run="tuesday")
    case = _work_incidents(estate)
    estate.call("POST", "coverage/refresh", {}, 202)
    _leave_work_waiting(estate, case, scratch)


def _post(estate, route, status=None, **body):
    return estate.call("POST", route, body, status)


def _upload(estate, route, content, kind):
    with working_here():
        response = estate.client.post(f"/api/v1/{route}", content, kind)
    assert response.status_code < 300, response.content


def _own(estate):
    for name, pattern in (("Zahlungen", "*"), ("analytics", "report*")):
        _post(estate, "teams", name=name, contacts=f"#{name}")
        _post(estate, "claims", team=name, level="dataset", namespace=e.NS, name=pattern)
    _post(estate, "sources", namespace=e.NS, name="rates")


def _send_events(estate):
    priced = e.made("Prices", where="rates.valid", eur="rates.rate", email="rates.email")
    passed = {"assertions": [{"assertion": "not_null", "column": "eur", "success": True}]}
    tested = e.ds("Prices") | {"inputFacets": {"dataQualityAssertions": passed}}
    for night, start in enumerate((0, 600), 1):
        estate.send(
            e.run(f"load{night}", start, start + 5, writes="rates"),
            e.run(f"price{night}", start + 10, start + 15, "rates", [priced], **e.nominal(0, 60)),
            e.run(f"report{night}", start + 20, start + 25, [tested], "report_été report_eu"),
        )
    estate.send(e.run("mail1", 700, 701, "report_eu old_rates", "letters", ends="FAIL"))
    estate.call("POST", "lineage/batch", [{"eventType": "START", "run": {"runId": "7"}}])
    _post(estate, "aliases", dataset=output("old_rates"), same_as=output("rates"))
    _post(estate, "artifacts", **output("model@3"), sha256="0" * 64, type="source")


def _tills(folder, run, hour, lost=()):
    days = [str(date(2026, 3, 1) - timedelta(back)) for back in range(15)]
    sales = [
        {"id": f"{on}/{n}", "day": on, "shop": "ab"[n % 2], "eur": 10.25 + n, "customer": f"c{n}"}
        for on in days
        for n in range(6)
        if f"{on}/{n}" not in lost
    ]
    takings = [{"day": on, "eur": sum(s["eur"] for s in sales if s["day"] == on)} for on in days]
    each = {"period": "day", "value": "eur"}
    stages = [
        stage("sales", sales, **each),
        stage("paid", sales, inputs={"sales": one_to_one(s["id"] for s in sales)}, **each),
        stage("takings", takings, "day", {"paid": [(s["day"], s["id"]) for s in sales]}, **each),
    ]
    facts = {"pipeline": "tills", "run": run, "finished_at": f"2026-03-02T{hour:02}:00:00.000123Z"}
    return zipped(write_folder(folder / run, stages, healthy=not lost, **facts))


def _record_rows(estate, scratch):
    lost = [f"2026-03-01/{n}" for n in (1, 3, 5)]
    for archive in (_tills(scratch, "monday", 1), _tills(scratch, "tuesday", 2, lost)):
        _upload(estate, "imports", archive, "application/zip")
    job = f"jobs/{e.dataset_id('tills', 'prod')}"
    estate.call("PATCH", f"{job}/policy", {"on_finding": "list"})
    estate.call("PUT", f"{job}/retention", {"rows_days": 400, "history_days": None})
    estate.call("PUT", f"jobs/{e.dataset_id('price', 'jobs')}/command", {"template": "run {job}"})


def _declare(estate):
    source = {"source_system": e.NS, "source_entity": "rates", "source_field": "rate"}
    target = {"target_system": e.NS, "target_entity": "Prices", "target_field": "eur"}
    _post(estate, "mappings", **source, **target)
    _post(estate, "contracts", system=e.NS, entity="Prices", version="1", fields=["eur"])
    _post(estate, "sensitive/tags", **output("rates"), column="email", label="pii")
    _post(estate, f"sensitive/{e.dataset_id('Prices')}/tick", note="Purged.")
    plan = _post(estate, "changes", **output("rates"), column="rate", kind="unit")
    route = f"changes/{plan['id']}/consumers"
    consumers = [estate.get(route)["results"][0]["id"]]
    estate.call("PATCH", route, {"consumers": consumers, "requirement": "Use cents."})
    _post(estate, "flows", source=output("report_eu"), target=output("deck"), owner="analytics")
    reads = "reader,table,time\nbi,Prices,2026-03-02T09:00Z\netl,rates,2026-03-02T09:00Z"
    _upload(estate, "read-logs?name=reads.csv&namespace=db", reads, "text/csv")
    _post(estate, f"readers/{estate.get('readers')['results'][0]['id']}/dismiss", everywhere=True)


def _follow_an_order(estate):
    quote, order = {"type": "quote", "id": "Q-1"}, {"type": "order", "id": "1"}
    link = {"source": quote, "target": order, "relationship": "accepted as"}
    placed = {"aggregate": order, "aggregate_version": 1}
    built = {"projection": "orders", "projection_version": 1, "event_id": "ev-1", **placed}
    estate.call("POST", "entities/links", [link])
    estate.call("POST", "entities/events", [{"id": "ev-1", "name": "OrderPlaced", **placed}])
    estate.call("POST", "entities/projections", [built])


def _migrate_a_table(estate):
    ends = {"source": output("old_shops"), "target": output("shops")}
    run = _post(estate, "backfills", kind="migration", name="move shops", **ends)["id"]
    _upload(estate, f"backfills/{run}/exceptions", "shop,reason\nz,It has closed\n", "text/csv")
    _post(estate, f"backfills/{run}/cutover", decision="go", reason="One shop has closed.")


def _erase_a_customer(estate):
    asked = _post(estate, "erasures", 202, reference="PRIV-1", column="customer", values=["c0"])
    _post(estate, f"erasures/{asked['id']}/confirm", 202)


def _work_incidents(estate):
    closed = Case(estate, "model@3", title="A false alarm")
    closed.post("pause", notify=False)
    closed.post("close", outcome="expected", confirm=True)
    short = {"dataset": "tills.sales", "version": "tuesday"}
    Case(estate, namespace="prod", title="Shop b is missing", **short)
    case = Case(estate, "rates@load2", title="Rates of 1 for € and ¥", assignee="on-call")
    case.post("acknowledge")
    case.post("comments", text='The vendor\'s file\nhas "1" in each row. \\N 🙈')
    case.rule("clear", "report_eu@report2")
    case.post("pause", datasets=named("Prices"), notify=False)
    _post(estate, "gate", datasets=named("Prices"))
    return case


def _leave_work_waiting(estate, case, scratch):
    """Outside `working_here`, so nothing runs: a later release must be able to finish it."""
    team = estate.get("teams")["results"][0]["id"]
    _post(estate, f"teams/{team}/destinations", url=f"json://{NOWHERE}/team")
    _post(estate, "webhooks", url=f"http://{NOWHERE}/hook")
    Webhook.objects.update(secret="whsec_" + "A" * 32)
    pause = {"reason": "It is stale too", "datasets": named("report_été"), "notify": False}
    for route, body, kind in (
        (f"{case.route}/pause", json.dumps(pause), "application/json"),
        (f"teams/{team}/messages", "{}", "application/json"),
        ("imports", _tills(scratch, "wednesday", 3), "application/zip"),
    ):
        response = estate.client.post(f"/api/v1/{route}", body, kind)
        assert response.status_code < 300, response.content
