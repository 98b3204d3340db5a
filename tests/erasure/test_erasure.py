import zlib
from contextlib import suppress
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest
import zstandard
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from graphs.models import Backfill, Erasure, ExceptionRow, Run, Version
from graphs.rows.store import StoredRecord
from graphs.services import erasures as services
from graphs.services import runs
from graphs.services.blocks import blocks_store
from lineage_core.models import AuditEntry, Work
from lineage_core.work import MAX_ATTEMPTS, run_here, working_here
from tests.support.folders import all_into, one_to_one, stage, zipped
from tests.support.incidents import Case
from tests.support.lab import found, gaps
from tests.support.receivers import receiver
from triage.models import Incident, Notice
from triage.services.erasures import previews_discard

EMAIL, STREET, AMOUNT = "canary@example.com", "Canary Wharf 1", 7654321


def shop(amount=AMOUNT, street=STREET, other=20):
    """Ann is customer c1, and has the orders 1 and 2. `sent` has a key of its own."""
    people = [{"id": "c1", "email": EMAIL, "street": street}]
    people += [{"id": f"c{n}", "email": f"{n}@x.org", "street": "Elm"} for n in (2, 3)]
    bought = {1: ("c1", amount), 2: ("c1", "Canary n/a"), 3: ("c2", other), 4: ("c3", 30)}
    by_id = {person["id"]: person for person in people}
    orders = [by_id[who] | {"id": n, "v": v} for n, (who, v) in bought.items()]
    sent = [{"id": f"s{o['id']}", "to": o["street"], "v": o["v"]} for o in orders]
    placed = {"people": [(n, who) for n, (who, _) in bought.items()]}
    copied = {"orders": [(f"s{n}", n) for n in bought]}
    summed = {"sent": all_into("all", [row["id"] for row in sent])}
    return [
        stage("people", people),
        stage("orders", orders, inputs=placed, value="v"),
        stage("sent", sent, inputs=copied, value="v", served=True),
        stage("total", {"all": amount + other + 30}, inputs=summed, value="v", served=True),
    ]


def tables_with(*canaries):
    """Every table of the database, with blocks, zips and deflated data decoded."""

    def text(cell):
        if not isinstance(cell, bytes | memoryview):
            return str(cell)
        if (data := bytes(cell)).startswith(b"PAR1"):
            return str(pl.read_parquet(data).cast(pl.String).rows())
        if data.startswith(b"PK"):
            return str([ZipFile(BytesIO(data)).read(n) for n in ZipFile(BytesIO(data)).namelist()])
        with suppress(zstandard.ZstdError):
            data = zstandard.decompress(data)
        with suppress(zlib.error):
            data = zlib.decompress(data)
        return str(data)

    holding = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            whole = " ".join(text(cell) for row in cursor.fetchall() for cell in row).lower()
            holding |= {table.partition("_")[2] for each in canaries if each in whole}
    return holding


def cells(run, name):
    record = StoredRecord()
    [found] = (each for each in record.stages_of(run.uid) if each.name == name)
    return record.table(found).everything().select(f":{c}" for c in found.columns).rows()


def test_the_cells_are_gone_from_every_table(lab, privacy, estate, signed_in):
    lab.record(shop(), healthy=True)
    folder = lab.folder(shop(amount=AMOUNT + 100, street="Canary Wharf 2"))
    run, admin = lab.load(folder), privacy.client
    backfill = Backfill.objects.create(run=run, exception_columns=["why", "Email"])
    for email in (EMAIL, "2@x.org"):
        ExceptionRow.objects.create(backfill=backfill, cells=["late", email])
    trace = lab.trace(run, "sent", ["s1"])
    with receiver() as server:
        estate.call("POST", "webhooks", {"url": f"http://{server.host}/hook"})
        team = estate.call("POST", "teams", {"name": "shop"})
        estate.call("POST", "claims", {"team": "shop", "level": "namespace", "namespace": "prod"})
        estate.call("POST", f"teams/{team['id']}/destinations", {"url": f"json://{server.host}/a"})
        case = Case(estate, title=f"Orders of {EMAIL} are off", trace=trace["id"])
        case.post("pause", reason=trace["summary"], notify=True)
    canaries = "canary", str(AMOUNT), str(AMOUNT + 100), f"{AMOUNT + 100:,}"
    assert tables_with(*canaries) >= {"block", "storeddiff", "trace", "run", "pause", "notice"}
    assert tables_with(*canaries) >= {"message", "webhookcall"}
    facts = list(Version.objects.order_by("pk").values())

    preview = privacy.preview("EMAIL", f"{EMAIL}, nobody@example.com")
    assert preview["summary"] == (
        "This would erase the cells of 10 rows in 6 versions and 1 exception row, "
        "for 1 of 2 values of EMAIL."
    )
    assert preview["unmatched"] == ["nobody@example.com"]
    assert {k[::2]: n for k, n in privacy.versions(preview).items() if k[1] == run.name} == {
        ("p.people", "named"): 1,
        ("p.orders", "named"): 2,
        ("p.sent", "copy"): 2,
        ("p.total", "aggregate"): 1,
    }
    assert cells(run, "people")[0] == ("c1", EMAIL, "Canary Wharf 2")

    done = privacy.confirm(preview)
    assert cells(run, "people")[:2] == [("c1", None, None), ("c2", "2@x.org", "Elm")]
    assert cells(run, "total") == [("all", str(AMOUNT + 150))]
    assert [row.cells for row in backfill.exceptions.order_by("pk")] == [None, ["late", "2@x.org"]]
    assert list(Version.objects.order_by("pk").values()) == facts
    assert Incident.objects.get().title == "Orders of [erased] are off"
    assert "[erased]" in Notice.objects.first().segment.values()
    # The log never changes, and the answer owns up to it.
    assert tables_with(*canaries, "nobody@") == {"core_auditentry"}
    quoting = [entry.action for entry in AuditEntry.objects.all() if EMAIL in str(vars(entry))]
    assert quoting == ["incident.open"]
    tagged = {"namespace": "prod", "dataset": "p.sent", "column": "id"}
    estate.call("POST", "sensitive/tags", tagged)
    seen = signed_in("viewer").get(f"/api/v1/{case.route}/activity").text
    assert (EMAIL in seen, "quotes an erased cell" in seen) == (False, True)
    assert any("quoted in the audit log" in text for text in done["stays"])
    assert AuditEntry.objects.get(action="erasure.done").details["rows"] == done["rows"] == 10
    if connection.vendor == "sqlite":
        name = connection.settings_dict["NAME"]
        on_disk = b"".join(Path(f"{name}{end}").read_bytes() for end in ("", "-wal"))
        assert b"nobody@" not in on_disk
        assert b"Canary" not in on_disk

    stored = admin.get(f"/api/v1/traces/{trace['id']}").json()
    assert (stored["value"], gaps(stored)) == (None, [("sent", "erased", None)])
    assert lab.load(folder) == run
    assert tables_with(*canaries) == {"core_auditentry"}


@pytest.mark.unchecked
@pytest.mark.analysis
def test_answers_stay_true(lab, privacy, signed_in):
    lab.record(shop(), healthy=True)
    hers, his = lab.record(shop(amount=5)), lab.record(shop(other=25))
    before = lab.trace(his)
    privacy.erase("email", [EMAIL])

    # Her rows were alike in these two runs, which their seals still show.
    after = lab.trace(his)
    assert (after["summary"], found(after)) == (before["summary"], found(before))
    alike = lab.trace(his, "orders", ["1"])
    assert (alike["verdict"], gaps(alike)) == ("same", [("orders", "erased", None)])

    hidden = lab.trace(hers)
    assert (hidden["verdict"], found(hidden)) == ("incomplete", [])
    assert "the cells of 1 row of sent were erased" in hidden["summary"]
    assert lab.trace(hers, "sent", ["s1"])["status_of_row"] == "erased"
    with working_here():
        asked = {"pipeline": "p", "run": hers.name}
        compared = privacy.client.post("/api/v1/comparisons", asked, "application/json").json()
    stages = privacy.client.get(f"/api/v1/comparisons/{compared['id']}").json()["stages"]
    statuses = {each["stage"]: [group["status"] for group in each["groups"]] for each in stages}
    assert statuses == {
        "people": [],
        "orders": ["erased"],
        "sent": ["erased"],
        "total": ["changed"],
    }

    version = Version.objects.get(dataset__name="p.sent", name=hers.name)
    assert privacy.client.get(f"/api/v1/versions/{version.uid}").json()["erased_at"]
    assert "erased on a privacy request" in signed_in().get(version.get_absolute_url()).text


def test_a_later_run_is_stored_as_it_comes_and_raises_no_alarm(lab, privacy, signed_in):
    lab.record(shop(), healthy=True)
    done = privacy.erase("email", [EMAIL])
    later = lab.record(shop())
    assert cells(later, "people")[0][1] == EMAIL
    assert not Notice.objects.exists()
    assert privacy.get(done)["recorded_since"] == 2
    assert "came later" in signed_in().get(f"/fragments/erasures/{done['id']}").text
    assert privacy.erase("email", [EMAIL])["versions"] == 3
    assert tables_with("canary") == set()


@pytest.mark.unchecked
def test_it_says_what_it_leaves(lab, privacy):
    rows = [{"id": n, "name": f"n{n}"} for n in (17, 18, 19)]
    raw = [{"no": row["id"], "name": row["name"]} for row in rows]
    stages = [
        stage("raw", raw, key="no"),
        stage("people", rows, inputs={"raw": one_to_one([17, 18, 19])}),
        stage("cards", raw, key="no", inputs={"people": one_to_one([17, 18, 19])}),
        stage("export", raw, key="no", inputs={"people": None}),
    ]
    run, other = lab.record(stages), lab.record(stages, pipeline="q")
    done = privacy.erase("id", [17.0, "18"], namespace="prod", pipeline="p")
    assert done["summary"] == (
        "Erased the cells of 4 rows in 2 versions, for 2 values of id in p. "
        "The values themselves stay, in the keys of p.cards, p.people and p.raw. "
        "Copies may remain in p.export."
    )
    assert privacy.versions(done) == {
        ("p.people", "r0", "named"): 2,
        ("p.cards", "r0", "copy"): 2,
        ("p.raw", "r0", "origin"): 2,
        ("p.export", "r0", "unlinked"): None,
    }
    assert cells(run, "people") == [("17", None), ("18", None), ("19", "n19")]
    assert cells(other, "people")[0] == ("17", "n17")  # They had shared a block.
    again = privacy.preview("id", "17\n18\n", namespace="prod", dataset="p.people")
    assert again["summary"].startswith("No cells were found")

    lab.trace(other, "people", ["17"])
    Run.objects.filter(Q(pk=other.pk) | Q(parent=other)).update(rows_expired_at=timezone.now())
    everywhere = privacy.erase("name", ["n17"])
    assert any("rows have expired" in text for text in everywhere["stays"])
    assert tables_with("n17") == set()


@pytest.mark.unchecked
def test_imports_beside_it_are_neither_missed_nor_broken(lab, privacy, monkeypatch):
    lab.record(shop())
    preview, admin = privacy.preview("email", [EMAIL]), privacy.client
    admin.post("/api/v1/imports", zipped(lab.folder(shop(amount=1))), "application/zip")
    admin.post(f"/api/v1/erasures/{preview['id']}/confirm")
    upload, erasing = Work.objects.pending().order_by("pk")
    run_here(erasing)
    assert privacy.get(preview)["progress"]["step"] == "Waiting for earlier uploads"
    run_here(upload)

    # It crashes, a run comes in while it works, and another has stored its blocks when it ends.
    replace, interruptions = services._replace_blocks, [lambda: lab.record(shop(amount=2))]
    interruptions.append(lambda: 1 / 0)

    def interrupted(*arguments):
        replace(*arguments)
        if interruptions:
            interruptions.pop()()

    def overtaken(*blocks):
        yield from blocks_store(*blocks)
        monkeypatch.setattr(runs, "blocks_store", blocks_store)
        assert privacy.confirm(preview)["versions"] == 9
        assert tables_with("canary") == set()

    monkeypatch.setattr(services, "_replace_blocks", interrupted)
    Work.objects.filter(pk=erasing.pk).update(attempts=MAX_ATTEMPTS - 1)
    run_here(erasing)
    assert "Some cells may remain" in privacy.get(preview)["summary"]
    monkeypatch.setattr(runs, "blocks_store", overtaken)
    last = lab.record(shop())
    assert cells(last, "people")[0][1] == EMAIL
    assert not Work.objects.parked().exists()
    assert privacy.get(preview)["recorded_since"] == 2
    assert Run.objects.of_pipelines().count() == 4


@pytest.mark.unchecked
def test_bad_requests_are_refused_and_previews_forgotten(lab, privacy):
    lab.record(shop())
    good = {"reference": "PRIV-1", "column": "email", "values": [EMAIL]}
    for change, status, message in [
        ({"column": "emial"}, 404, "Did you mean 'email'?"),
        ({"values": ["", " "]}, 400, "at least one"),
        ({"values": ["a\0"]}, 400, "values[0]"),
        ({"values": ["\ud800"]}, 400, "urrogate"),
        ({"values": [{"a": 1}]}, 400, "values[0]"),
        ({"values": '"open'}, 400, "one on each"),
        ({"values": ["a"] * 10_001}, 400, "at most 10,000"),
        ({"reference": f"From {EMAIL.upper()}"}, 400, "must not hold a value"),
        ({"pipeline": "p"}, 400, "give a namespace"),
        ({"namespace": "prod", "pipeline": "q"}, 404, "no pipeline 'q'"),
    ]:
        assert message in privacy.post(status=status, **good | change)["message"], change

    dropped, forgotten = (privacy.preview("email", '"Doe, Jo", canary') for _ in range(2))
    assert dropped["unmatched"] == ["Doe, Jo", "canary"]
    assert privacy.client.delete(f"/api/v1/erasures/{dropped['id']}").status_code == 204
    previews_discard()
    assert privacy.get(forgotten)["state"] == "previewed"
    Erasure.objects.update(asked_at=timezone.now() - timedelta(days=2))
    previews_discard()
    assert tables_with("doe, jo") == set()

    done = privacy.erase("email", [EMAIL])
    assert privacy.confirm(done) == done
    assert privacy.client.delete(f"/api/v1/erasures/{done['id']}").status_code == 409
