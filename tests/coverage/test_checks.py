"""Each check finds what it should and nothing else, and its stated fix makes the entry go."""

import json
import shlex
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

from django.utils import timezone

from tests.columns.test_declared import contract, mapping, metric
from tests.support.events import (
    NS,
    STREAM,
    at,
    dataset_id,
    dbt,
    ds,
    event,
    made,
    run,
    symlink,
)
from tests.support.folders import one_to_one, stage
from tests.support.incidents import output

DAY = 24 * 60
BACKFILL = {"backtrail": {"kind": "backfill"}}


def counted(name, **facets):
    return ds(name, outputStatistics={"rowCount": 0}, **facets)


def tagged(name, **tags):
    return ds(name, tags={"tags": [{"key": key, "value": value} for key, value in tags.items()]})


def filled_in(entry):
    return dict(parse_qsl(urlsplit(entry["fix_url"]).query))


def flow(estate, source, target, **more):
    ends = {"source": output(source), "target": output(target)}
    return estate.call("POST", "flows", ends | {"owner": "data", "note": "By hand"} | more)


def test_what_has_no_owner_until_it_is_claimed(estate, board, lab):
    dropped = ds("scratch", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    estate.send(
        run("load1", 0, 1, "raw", ds("orders", **symlink("orders_path"))),
        run("price1", 2, 3, "orders", ds("prices", ownership={"owners": [{"name": "team:fin"}]})),
        run("price2", 4, 5, ends="FAIL"),  # It names no output, and is owned all the same.
        run("test1", 4, 5, "orders", "dbt_test__audit.unique"),
        run("tidy1", 4, 5, "", dropped),
        run("move1", -2, -1, "raw", "orders", **BACKFILL),
    )
    rows = {1: 1}
    inner = stage("inner", rows, inputs={"src": one_to_one(rows)}, part_of="out")
    out = stage("out", rows, inputs={"inner": one_to_one(rows)}, owner="data")
    lab.record([stage("src", rows, owner="data"), inner, out])
    unowned = estate.call("POST", "mappings", mapping("raw", "orders"))
    estate.call("POST", "mappings", mapping("raw.a", "orders.a", active=False))

    stages = board.fresh("unowned_stage")
    assert (set(stages), board.tally("unowned_stage")) == ({"load"}, (1, 4))
    assert board.tally("unowned_dataset") == (2, 5)  # Two names of one dataset count once.
    assert board.tally("unowned_mapping") == (1, 1)

    estate.call("POST", "claims", filled_in(stages["load"]) | {"team": "data"})
    [raw] = board.fresh("unowned_dataset").values()
    estate.call("POST", "claims", filled_in(raw) | {"team": "data"})
    estate.call("PATCH", f"mappings/{unowned['id']}", {"owner": "data"})
    board.refresh()
    assert [board.tally(f"unowned_{n}")[0] for n in ("stage", "dataset", "mapping")] == [0, 0, 0]


def test_what_comes_from_nowhere_until_its_source_is_told(estate, board):
    estate.send(
        run("load1", 0, 1, ["raw", tagged("feed", type="source")], "orders"),
        run("guess1", 0, 1, "forecast", "forecast"),
        run("show1", 2, 3, "orders", ds("Sales", "looker://bi")),
        {"eventTime": at(0), "dataset": ds("Board", "looker://bi")},
    )
    assert set(board.fresh("orphan_output")) == {"raw", "forecast"}
    assert [each["dataset"] for each in estate.get("orphan-roots")["results"]] == ["raw"]
    [dashboard] = board.page(kind="sourceless_dashboard")["results"]
    assert (dashboard["subject"], board.tally("sourceless_dashboard")) == ("Board", (1, 2))

    estate.call("PATCH", f"datasets/{dataset_id('raw')}", {"type": "source"})
    estate.send(run("guess2", 4, 5, "orders", "forecast"))
    source = {"source_system": NS, "source_entity": "orders"}
    estate.call("POST", "mappings", source | filled_in(dashboard))
    assert board.fresh("orphan_output") == {}
    assert board.tally("sourceless_dashboard") == (0, 2)


def test_orphan_records_are_one_entry_for_each_type(estate, board):
    def link(source, target):
        ends = (dict(zip(("type", "id"), e.split(), strict=True)) for e in (source, target))
        return dict(zip(("source", "target"), ends, strict=True), relationship="made")

    links = [link("quote 1", "order 1"), link("order 1", "bill 1"), link("order 2", "bill 2")]
    estate.call("POST", "entities/links", links)
    [entry] = board.fresh("orphan_entity").values()
    assert (entry["subject"], board.tally("orphan_entity")) == ("order", (1, 3))
    assert "1 record " in entry["missing"]
    fix = entry["send"].replace("TYPE", "quote").replace("ID", "2")
    estate.call("POST", "entities/links", json.loads(fix))
    assert board.fresh("orphan_entity") == {}


def test_a_run_with_no_count_until_the_next_gives_one(estate, board, lab):
    estate.send(
        run("load1", 0, 1, "raw", [counted("empty"), "monday"]),
        run("define1", 0, 1, "raw", ds("view", **dbt("view"))),
        run("stream1", 0, None, "raw", "topic", job_facets=STREAM),
        run("crash1", 0, 1, "raw", "broken", ends="FAIL"),
        run("move1", 0, 1, "raw", "moved", **BACKFILL),
        run("captured1", 0, 1, "raw", "rows"),
    )
    lab.record(
        [stage("s", {1: 1}, namespace=NS, dataset="rows", run_id="captured1", type="report")]
    )
    [entry] = board.fresh("uncounted_run").values()
    assert entry["missing"] == "Its last completed run gave no row count for monday."
    estate.send(run("load2", 2, 3, "raw", ds("tuesday") | json.loads(entry["send"])))
    assert board.fresh("uncounted_run") == {}


def test_a_job_is_silent_until_it_runs_again(estate, board, clock):
    def on(days, job, writes, **more):
        return [event("COMPLETE", d * DAY, f"{job}{d}", "raw", writes, **more) for d in days]

    weekdays = [day for day in range(19) if day % 7 < 5]
    estate.send(
        on(range(5), "stopped", "shared"),
        on([20], "stopped", "shared", **BACKFILL),
        on(range(16, 21), "other", "shared"),
        on(weekdays, "office", "desk"),
        on(range(5), "moved", "old", **BACKFILL),
        on(range(5), "define", ds("view", **dbt("view"))),
        on(range(5), "restarted", "topic", job_facets=STREAM),
        on(range(2), "twice", "adhoc"),
        on(range(13, 17), "failing", "stale"),
        [event("FAIL", day * DAY, f"failing{day}") for day in range(17, 21)],
    )
    clock(20.9 * DAY)  # Sunday evening.
    assert set(board.fresh("silent_job")) == {"stopped"}
    assert board.tally("silent_job") == (1, 4)
    estate.send(on([21], "stopped", "shared"), on([21], "other", "shared"), on([21], "failing", ""))
    clock(22 * DAY)
    assert set(board.fresh("silent_job")) == {"office"}


def test_a_sensitive_copy_until_it_is_owned_or_no_longer_taken(estate, board):
    estate.send(
        run("copy1", 0, 1, "people", made("mailing", to="people.email")),
        run("count1", 0, 1, "people", made("ages", age="people.age")),
    )
    estate.call("POST", "sensitive/tags", output("people") | {"column": "email"})
    taken = flow(estate, "mailing", "sheet")
    flow(estate, "ages", "chart")
    found = board.fresh("exposed_copy")
    assert {name: entry["missing"] for name, entry in found.items()} == {
        "mailing": "It holds copies of to, and no team owns it.",
        "sheet": "It may hold sensitive columns, taken by hand from mailing.",
    }
    estate.call("POST", "claims", filled_in(found["mailing"]) | {"team": "data"})
    estate.call("DELETE", f"flows/{taken['id']}")
    assert board.fresh("exposed_copy") == {}


def test_declarations_that_lack_consumers_or_outlive_a_column(estate, board):
    estate.send(run("load1", 0, 1, "raw", made("orders", schema="ID cents address.city")))
    lonely = estate.call("POST", "contracts", contract("orders", fields="id, cents, address"))
    told = estate.call("POST", "mappings", mapping("raw.total", "orders.cents"))
    summed = estate.call("POST", "metrics", metric("revenue", "orders.cents"))
    estate.call("POST", "mappings", mapping("raw.total", "unknown.total"))
    assert board.fresh("outdated_declaration") == {}
    assert board.tally("outdated_declaration") == (0, 3)
    assert board.tally("unconsumed_contract") == (1, 1)

    estate.send(run("load2", 2, 3, "raw", made("orders", schema="id millis address.city")))
    outdated = board.fresh("outdated_declaration")
    assert len(outdated) == 3
    assert all("names orders.cents," in entry["missing"] for entry in outdated.values())

    consumers = [{"system": NS, "entity": "mailer"}]
    estate.call("PATCH", f"contracts/{lonely['id']}", {"fields": "id", "consumers": consumers})
    estate.call("PATCH", f"mappings/{told['id']}", {"target_field": "millis"})
    estate.call("PATCH", f"metrics/{summed['id']}", {"active": False})
    assert board.fresh("outdated_declaration") == {}
    assert board.tally("unconsumed_contract") == (0, 1)


def test_a_change_under_one_code_version_lasts_until_there_is_another(estate, board):
    def built(name, minute, code, reads="raw", **columns):
        facets = {"sourceCodeLocation": {"version": code}} if isinstance(code, str) else code
        writes = made(name, **columns)
        return run(f"{name}{minute}", minute, minute + 1, reads, writes, job_facets=facets)

    estate.send(
        *(built("edited", m, "abc", v=f"raw.{c}") for m, c in [(0, "a"), (2, "b"), (4, "b")]),
        *(built("released", m, f"v{m}", v=f"raw.c{m}") for m in (0, 2)),
        *(built("untold", m, "", v=f"raw.c{m}") for m in (0, 2)),
        built("growing", 0, "abc", v="raw.a"),
        built("growing", 2, "abc", "raw growing", v="raw.a", where="growing.v"),
    )
    [entry] = board.fresh("unversioned_change").values()
    assert (entry["subject"], board.tally("unversioned_change")) == ("edited", (1, 3))
    assert "makes v, and still reports the code version abc" in entry["missing"]
    estate.send(built("edited", 6, json.loads(entry["send"]), v="raw.b"))
    assert board.fresh("unversioned_change") == {}


def test_flows_and_read_logs_until_they_are_looked_at_again(estate, board):
    def compare(days_ago, table="orders"):
        read = f"ann,{table},{(timezone.now() - timedelta(days=days_ago)).isoformat()}"
        route = f"/api/v1/read-logs?name=log.csv&namespace={NS}"
        assert (
            estate.client.post(route, f"reader,table,time\n{read}", "text/csv").status_code == 201
        )
        return [entry["missing"] for entry in board.fresh("stale_read_log").values()]

    estate.send(run("load1", 0, 1, ds("raw", "crm"), ["orders", ds("dump", "s3://lake")]))
    late = flow(estate, "orders", "sheet", review_on="2020-01-31")
    flow(estate, "orders", "slides")
    [entry] = board.fresh("unreviewed_flow").values()
    assert (entry["team"], board.tally("unreviewed_flow")) == ("data", (1, 2))
    assert board.tally("stale_read_log") == (1, 1)

    estate.call("POST", f"flows/{late['id']}/review", {})
    [old] = compare(days_ago=45)
    assert old.startswith("No read after ")
    assert compare(days_ago=1, table="misspelt") == [old]
    assert compare(days_ago=1) == []
    [entry] = board.fresh("unknown_reader").values()
    assert entry["missing"] == "The graph does not know that it is read by ann."
    [reader] = estate.get("readers", state="unknown")["results"]
    estate.call("POST", f"readers/{reader['id']}/dismiss", {})
    assert board.fresh("unknown_reader") == {}
    assert board.tally("unreviewed_flow") == (0, 2)


def test_a_critical_output_until_its_job_obeys_the_gate(estate, board, api):
    view = tagged("view", criticality="critical")
    view["facets"] |= dbt("view")
    critical = [tagged("bank file; rm", criticality="critical"), view]
    estate.send(run("pay1", 0, 1, [tagged("raw", criticality="critical")], [*critical, "log"]))
    [entry] = board.fresh("ungated_output").values()
    _, _, namespace, dataset = shlex.split(entry["send"])

    def after_asking(**how):
        body = {"datasets": [{"namespace": namespace, "dataset": dataset}], **how}
        assert api("pipeline").post("/api/v1/gate", body, "application/json").status_code == 200
        return [entry["missing"] for entry in board.fresh("ungated_output").values()]

    assert after_asking(log_only=True) == ["The job that writes it only logs what the gate says."]
    assert after_asking() == []
    assert board.tally("ungated_output") == (0, 1)
