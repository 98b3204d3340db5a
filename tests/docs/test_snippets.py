"""The manual's blocks, as they are printed, against one real site."""

import gzip
import io
import json
import os
import re
import uuid
import zipfile
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import patch

import duckdb
import httpx
import pytest
import yaml
from openlineage.client import OpenLineageClient
from openlineage.client import event_v2 as ol

import backtrail
from backtrail._capture.meta import Meta
from lineage_site import sign_on
from tests.columns.test_ducklake import fill
from tests.docs.manual import CLAIMED, PAGES, block, runs
from tests.sdk.documents import adsl, saved
from tests.support.events import ds, event
from tests.support.receivers import receiver
from tests.support.servers import wait_for

pytestmark = pytest.mark.analysis

CLAIMED.append(("connecting/overview.md", "BACKTRAIL_TOKEN"))  # Every `terminal` starts with it.
CLAIMED.append(("reference/api.md", "curl"))  # It follows the Python guide.
ORDERS = {"namespace": "postgres://db:5432", "dataset": "shop.public.orders"}


def get(site, route, **query):
    return site.api.get(route, params=query).raise_for_status().json()


def post(site, route, **body):
    return site.api.post(route, json=body).raise_for_status().json()


def written(site, namespace, dataset, **facets):
    """Reports a run that wrote it, and returns the run."""
    run_id = str(uuid.uuid4())
    sent = event("COMPLETE", 0, run_id, writes=[ds(dataset, namespace, **facets)], job=dataset)
    post(site, "/lineage", **sent)
    site.settle()
    return get(site, f"/runs/{run_id}")


def imported(site, manifest, files):
    """The run's versions, by stage."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, text in {"run.json": json.dumps(manifest), **files}.items():
            zipped.writestr(name, text)
    outcome = site.finished("/imports", site.upload(archive.getvalue()))
    assert outcome["status"] == "done", outcome
    names = {stage["name"] for stage in manifest["stages"]}
    return {name: newest(site, f"{manifest['pipeline']}.{name}") for name in names}


def folder_of(pipeline, *stages):
    told = {"format": 1, "namespace": "prod", "run": "1", "finished_at": "2026-04-15T02:00:00Z"}
    return {**told, "pipeline": pipeline, "stages": stages}


def newest(site, dataset):
    [found] = get(site, "/datasets", dataset=dataset)["results"]
    return get(site, f"/datasets/{found['id']}/versions")["results"][0]


def reached(site, route, namespace, dataset, **query):
    results = get(site, route, namespace=namespace, dataset=dataset, **query)["results"]
    return {(each["dataset"], each.get("column")) for each in results}


def shape(value):
    if isinstance(value, dict):
        return {name: shape(each) for name, each in value.items()}
    return [shape(each) for each in value] if isinstance(value, list) else type(value)


@runs("README.md", "backtrail serve")
def test_the_readme_makes_a_person_and_a_token(site, terminal, blocks):
    """This site is already installed and served."""
    lines = blocks[0].splitlines()
    rest = [line for line in lines if not line.startswith(("pip install", "backtrail serve"))]
    link, token = terminal.run("\n".join(rest)).split()
    with httpx.Client(base_url=site.url, trust_env=False, follow_redirects=True) as reader:
        assert reader.get(httpx.URL(link).path).raise_for_status().url.path == "/"
    asked = site.api.get("/gate", params=ORDERS, headers={"Authorization": f"Bearer {token}"})
    assert asked.status_code == 200


def follow_the_guide(terminal, page, name, script, commands):
    terminal.save(name, script)
    printed = terminal.run(commands)
    [stage] = re.findall(r"The trace says that `(\w+)` dropped order 2", PAGES[page].read_text())
    assert re.search(rf"- 1 row (of \w+ )?was dropped at {stage}\b.*\n.*\n  2\n", printed), printed


@runs("connecting/python.md", "import pandas", "python sales.py")
def test_the_python_guide_and_the_api_example_that_follows_it(site, terminal, blocks):
    follow_the_guide(terminal, "connecting/python.md", "sales.py", *blocks)
    terminal.env["BACKTRAIL_TOKEN"] = site.token
    asked = json.loads(terminal.run(block("reference/api.md", "curl").text))
    site.settle()
    assert get(site, f"/traces/{asked['id']}")["loss_stage"] == "paid"


@runs("connecting/sql.md", "import duckdb", "python shop.py")
def test_the_sql_guide(terminal, blocks):
    follow_the_guide(terminal, "connecting/sql.md", "shop.py", *blocks)


@runs("connecting/python.md", "inputs = {", "columns = {")
def test_relations_and_columns(site, python, blocks):
    relations, columns = (python(text, **vars(backtrail)) for text in blocks)
    months = [{"meter": 1, "month": month} for month in ("2026-02", "2026-03")]
    customer = {"id": 1, "name": "a", "email": "a@example.com"}
    sale = {"id": 1, "eur": 5, "tax": 1}
    where = {"run": "1", "url": site.url, "token": site.job_token}
    with patch.dict(os.environ, BACKTRAIL_OUTBOX="outbox"), backtrail.record("m", **where) as run:
        run.stage("readings", months, key=["meter", "month"])
        run.stage("payments", [{"id": 7, "meter": 1, "paid_on": "2026-03-04"}], key="id")
        run.stage("usage", months[1:], key=["meter", "month"], inputs=relations["inputs"])
        run.stage("customers", [customer], key="id")
        run.stage("sales", [sale], key="id")
        both = dict.fromkeys(["customers", "sales"], backtrail.same_key())
        bill = {"id": 1, "customer": "a", "gross": 6, "contact": "9f"}
        run.stage("bills", [bill], key="id", inputs=both, columns=columns["columns"])
    parents = site.trace("m", "1", "usage", ["1", "2026-03"])["ancestors"]
    assert parents == {"usage": 1, "readings": 2, "payments": 1}
    assert reached(site, "/impact", "default", "m.sales", column="tax") == {("m.bills", "gross")}


@runs("connecting/overview.md", "hashed=", "backtrail hash")
def test_a_hashed_key_is_sent_and_traced(terminal, python, blocks):
    recording, tracing = blocks
    secret = terminal.env["BACKTRAIL_HASH_KEY"] = "a secret of some length"
    rows = [{"email": "ada@example.com", "first_name": "Ada", "notes": "Calls often"}]
    assert python(recording, backtrail=backtrail, customers=rows)["run"].outcome == "imported"
    printed = terminal.run(tracing.replace("...", repr(secret)))
    assert terminal.run("backtrail hash ada@example.com").strip() in printed


@runs("connecting/dbt.md", "backtrail: hashed")
def test_dbt_meta(blocks):
    [model] = yaml.safe_load(blocks[0])["models"]
    meta = Meta.of(model | {"columns": {column["name"]: column for column in model["columns"]}})
    assert (meta.key, meta.hashed, meta.fields["owner"]) == (("city", "day"), ("email",), "finance")


@runs("connecting/openlineage.md", "AIRFLOW__")
def test_airflows_transport_reaches_the_site_through_its_client(site, terminal, blocks):
    terminal.run(blocks[0].replace('"TOKEN"', f'"{site.job_token}"'))
    transport = json.loads(terminal.env["AIRFLOW__OPENLINEAGE__TRANSPORT"])
    assert transport["url"] == site.url
    told = {"eventTime": datetime.now(UTC).isoformat(), "job": ol.Job("airflow", "nightly")}
    run = ol.Run(str(uuid.uuid4()))
    client = OpenLineageClient(config={"transport": transport})
    client.emit(ol.RunEvent(eventType=ol.RunState.START, run=run, **told))
    site.settle()
    assert get(site, f"/runs/{run.runId}")["state"] == "running"


@runs("connecting/gate.md", "publish.sh", "backtrail.gate(", "curl")
def test_a_pause_stops_each_way_of_asking(site, terminal, python, blocks):
    command, call, request = blocks
    terminal.run("echo 'echo published' >publish.sh; chmod +x publish.sh")
    written(site, **ORDERS)
    incident = f"/incidents/{post(site, '/incidents', title='Bad orders', **ORDERS)['id']}"
    published = []
    for action, is_open in (("pause", False), ("resume", True)):
        post(site, f"{incident}/{action}", reason="Testing", datasets=[ORDERS])
        assert ("published\n" in terminal.run(command, status=int(not is_open))) == is_open
        assert json.loads(terminal.run(request))["open"] == is_open
        python(call.replace("wait=1800", "wait=0"), publish=lambda: published.append(True))
        assert any(published) == is_open


@runs("connecting/declared.md", "mappings:", "@lineage.yaml", "/flows", "/read-logs")
def test_what_no_pipeline_reports_is_followed(site, terminal, blocks):
    declared, load, flow, log = blocks
    terminal.save("lineage.yaml", declared)
    terminal.run(load)
    source = ("postgres://billing-db:5432", "billing.public.payments")
    assert ("finance.receivables", None) in reached(site, "/impact", *source)
    assert [get(site, f"/{sort}")["count"] for sort in ("contracts", "metrics")] == [1, 1]

    terminal.run(flow)
    table = "finance.revenue_by_region"
    assert reached(site, "/impact", "snowflake://waterworks", table) == {("Board pack.xlsx", None)}

    reads = f"reader,table,time\nreporting,{table},{datetime.now(UTC).isoformat()}\n"
    (terminal.folder / "reads.csv.gz").write_bytes(gzip.compress(reads.encode()))
    terminal.run(log)
    assert get(site, "/readers", state="unknown")["count"] == 1


@runs("concepts/lineage.md", "/impact")
def test_a_walk_by_column(site, admin, blocks):
    space = "snowflake://waterworks"
    origin = {"namespace": space, "name": "finance.priced_usage", "field": "amount_cents"}
    written(
        site, space, "finance.bills", columnLineage={"fields": {"eur": {"inputFields": [origin]}}}
    )
    found = json.loads(admin.run(blocks[0]))["results"]
    assert [(each["dataset"], each["column"]) for each in found] == [("finance.bills", "eur")]


@runs("connecting/documents.md", "backtrail check main.json")
def test_documents_are_checked_and_imported(terminal, blocks):
    for name in ("main.json", "adsl.json", "branch.json"):
        saved(terminal.folder / name, adsl())
    terminal.run(blocks[0])
    saved(terminal.folder / "branch.json", adsl("ARM"))
    for line in (line for line in blocks[0].splitlines() if " check " in line):
        assert "adsl.TRT01A" in terminal.run(line, status=1)


@runs("connecting/documents.md", "commit_info(", "backtrail ducklake")
def test_a_ducklake_is_given_a_document_and_read(site, terminal, python, blocks):
    """DuckDB would download its extension, so the catalog is made to the specification."""
    commit, read = blocks
    saved(terminal.folder / "adsl.json", adsl())
    sent = []
    lake = SimpleNamespace(execute=lambda sql, given: sent.extend(given))
    python(commit, backtrail=backtrail, lake=lake)
    assert len(json.loads(*sent)["edges"]) == len(adsl()["edges"])
    fill(duckdb.connect(terminal.folder / "metadata.ducklake"))
    terminal.run(read)
    assert newest(site, "gold.report")["version"] == "9"


@runs("connecting/entities.md", "Entities()", "curl")
def test_entities_are_linked(site, terminal, python, blocks):
    assert python(blocks[0])["entities"].outcome == "imported"
    assert json.loads(terminal.run(blocks[1]))["received"] == 1
    assert [each["id"] for each in get(site, "/entities/order/3051/upstream")["results"]] == ["Q-7"]
    assert get(site, "/entities/order/3051/projections")["results"][0]["state"] == "current"


@runs("connecting/backfills.md", "curl", "run.report(")
def test_migrations_are_reported(site, terminal, python, blocks):
    terminal.run(blocks[0])
    given = {"moved": [{"id": 1}], "problems": [], "before": "ab", "after": "AB"}
    given["rejected"] = [{"no": 2, "reason": "No name"}]
    assert python(blocks[1], backtrail=backtrail, **given)["run"].outcome == "imported"
    found = get(site, "/backfills")["results"]
    assert [(each["kind"], each["validation"]) for each in found] == 2 * [("migration", "passed")]


@runs("concepts/history.md", '"roster"')
def test_declared_expectations_find_what_never_arrived(site, blocks):
    currencies = {"name": "currencies", "key": ["currency"], "rows": "currencies.csv"}
    total = {"name": "total", "key": ["day"], "period": "day", "value": "rate", "rows": "total.csv"}
    total["inputs"] = [{"stage": "rates", "links": "links.csv"}]
    files = {
        "currencies.csv": "currency\nCHF\nUSD\n",
        "rates.csv": "currency,day,rate\nUSD,2026-04-14,1.1\n",
        "total.csv": "day,rate\n2026-04-14,1.1\n",
        "links.csv": "out_day,in_currency,in_day\n2026-04-14,USD,2026-04-14\n",
    }
    imported(site, folder_of("fx", currencies, json.loads(blocks[0]), total), files)
    findings = site.trace("fx", "1", "total", ["2026-04-14"])["findings"]
    assert ("rates", "never_arrived") in {(each["stage"], each["kind"]) for each in findings}


@runs("concepts/incidents.md", "{date}")
def test_a_replay_command_is_accepted(site, blocks):
    job = written(site, "db", "my_model")["job_id"]
    command = {"template": blocks[0].strip()}
    site.api.put(f"/jobs/{job}/command", json=command).raise_for_status()
    assert get(site, f"/jobs/{job}/command")["template"] == command["template"]


@runs("concepts/sensitive.md", "curl")
def test_a_column_is_tagged(site, admin, blocks):
    written(site, "prod", "crm.customers", schema={"fields": [{"name": "email"}]})
    admin.run(blocks[0])
    assert [each["dataset"] for each in get(site, "/sensitive")["results"]] == ["crm.customers"]


@runs("reference/run-folders.md", '"format"', '"derivation"')
def test_the_example_of_a_run_folder_is_imported(site, blocks):
    manifest = json.loads(blocks[0])
    manifest["stages"][1] |= json.loads("{" + blocks[1] + "}")
    files = {
        "orders.csv": "order_id,region,eur,paid\n1,east,5,true\n",
        "revenue.csv": "region,eur\neast,5\n",
        "revenue.links.csv": "out_region,in_order_id\neast,1\n",
    }
    imported(site, manifest, files)
    found = reached(site, "/impact", "prod", "webshop.orders", column="paid")
    assert found == {("webshop.revenue", "region"), ("webshop.revenue", "eur")}


@runs("reference/storage.md", "def fingerprint")
def test_the_recipe_gives_the_stored_fingerprint(site, python, blocks):
    rows = [
        {"shop": shop, "id": str(number % 11), "note": note, "empty": None}
        for number, note in enumerate(["z", None, "é", "a b", "a"] * 5)
        for shop in ("b", "ab", "a", None)
    ]
    stage = {"name": "rows", "key": ["shop", "id"], "rows": "rows.jsonl"}
    files = {"rows.jsonl": "\n".join(map(json.dumps, rows))}
    stored = imported(site, folder_of("recipe", stage), files)["rows"]["fingerprint"]
    assert python(blocks[0])["fingerprint"](rows, stage["key"]) == stored


@runs("reference/notifications.md", '"sequence"')
def test_a_webhook_call_has_the_fields_shown(site, blocks):
    board = {"namespace": "db", "dataset": "board"}
    written(site, **board)
    with receiver() as hook:
        added = post(site, "/webhooks", url=f"http://{hook.host}/")
        incident = post(site, "/incidents", title="A bad board", **board)["id"]
        post(site, f"/incidents/{incident}/pause", reason="Testing", datasets=[board])
        site.settle()
        site.api.delete(f"/webhooks/{added['id']}").raise_for_status()
    assert [shape(call.json) for call in hook.received] == [shape(json.loads(blocks[0]))]


@runs("operations/access.md", "--expires", "backtrail audit")
def test_a_limited_token_is_made_and_audited(site, terminal, blocks):
    making, auditing = blocks
    limited = {"Authorization": f"Bearer {terminal.run(making).strip()}"}
    for namespace, status in (("postgres://db1:5432", 200), ("postgres://db2:5432", 403)):
        asked = {"namespace": namespace, "dataset": "orders"}
        assert site.api.get("/gate", params=asked, headers=limited).status_code == status
    digest = get(site, "/audit")["results"][0]["digest"]
    assert terminal.run(auditing.replace("DIGEST", digest)).count("is intact") == 2


@runs("operations/access.md", "OIDC_ISSUER")
def test_the_variables_for_sign_on_are_understood(terminal, blocks):
    terminal.run("set -a\n" + blocks[0])
    with patch.dict(os.environ, terminal.env):
        assert sign_on.from_environment().roles == {
            "data-platform": "admin",
            "on-call": "responder",
        }


@runs("operations/backups.md", "backtrail-monday.zip")
def test_a_backup_is_made_beside_the_server(terminal, blocks):
    terminal.run(blocks[0])
    with zipfile.ZipFile(terminal.folder / "backtrail-monday.zip") as backup:
        tables = json.loads(backup.read("backup.json"))["tables"]
    assert tables["lineage_core_token"]["rows"] >= 2


@runs("operations/erasure.md", '"reference"', "/confirm")
def test_an_erasure_is_previewed_and_confirmed(site, admin, blocks):
    stage = {"name": "loans", "key": ["id"], "rows": "loans.csv"}
    imported(site, folder_of("bank", stage), {"loans.csv": "id,customer_id\n1,17\n2,19\n"})
    erasure = admin.env["ID"] = str(json.loads(admin.run(blocks[0]))["id"])
    site.settle()
    assert json.loads(admin.run(blocks[1].splitlines()[0]))["state"] == "previewed"
    admin.run(blocks[1])
    site.settle()
    assert get(site, f"/erasures/{erasure}")["state"] == "erased"
    assert get(site, f"/versions/{newest(site, 'bank.loans')['id']}")["erased_at"]


@runs("operations/monitoring.md", '"request_id"')
def test_a_request_is_logged_with_the_fields_shown(site, blocks):
    request_id = site.api.get("/gate", params=ORDERS).headers["X-Request-ID"]
    line = wait_for(lambda: re.search(f".*{request_id}.*\n", site.web.log.read_text()), "its line")
    assert shape(json.loads(line[0])) == shape(json.loads(blocks[0]))
