"""A backfill says nothing of what is usual."""

import pytest

from graphs.selectors.jobs import failing
from graphs.selectors.pipelines import baseline_for
from tests.support.events import NS, dataset_id, ds, nominal, run
from tests.support.folders import source_and_total
from tests.support.incidents import Case
from tests.support.tills import DAYS, after, days, lose, one_day, tills
from triage.models import Check, Incident

BACKFILL = {"backtrail": {"kind": "backfill"}}


def rows(count):
    return ds("a", outputStatistics={"rowCount": count})


@pytest.mark.analysis
@pytest.mark.unchecked
def test_history_leaves_out_backfills_even_one_so_called_afterwards(lab, estate):
    week = days(9)
    runs = [
        lab.record(tills([day], "shop", lambda day: 30), run=day, **one_day(day)) for day in week
    ]

    def history(of):
        return [point["run"] for point in lab.trace(of, "takings", ["east"])["history"]["points"]]

    assert history(runs[-1]) == week
    estate.call("PATCH", f"backfills/{runs[3].uid}", {"kind": "backfill"})
    estate.call("PATCH", f"backfills/{runs[-1].uid}", {"kind": "backfill"})
    assert history(runs[-1]) == [*week[:3], *week[4:]]

    interval = {"start": f"{week[-1]}T00:00Z", "end": f"{DAYS[10]}T00:00Z"}
    fields = {"kind": "backfill", "interval": interval, "finished_at": after(DAYS[10])}
    longer = lab.record(tills(week[-2:], "shop", lambda day: 30), **fields)
    assert lab.trace(longer, "takings", ["east"])["verdict"] == "no_baseline"


@pytest.mark.unchecked
def test_a_healthy_backfill_is_a_baseline_only_by_choice(lab):
    stages = source_and_total({"a": 1})
    healthy = lab.record(stages, healthy=True)
    backfill, newest = lab.record(stages, healthy=True, kind="backfill"), lab.record(stages)
    assert (baseline_for(newest), baseline_for(newest, backfill.name)) == (healthy, backfill)


@pytest.mark.analysis
def test_a_backfill_is_checked_for_its_own_periods_and_stops_nothing(lab, estate):
    def record(periods, finished, kind="ordinary", **faults):
        stages = tills(periods, size=lambda day: 150, **faults)
        return lab.record(stages, kind=kind, finished_at=after(finished))

    nightly = record(DAYS[:20], DAYS[19])
    estate.call("PATCH", f"jobs/{nightly.job_id}/policy", {"on_finding": "pause"})
    sound = record(DAYS[:15], DAYS[23], "backfill")
    broken = record(DAYS[:15], DAYS[24], "backfill", sales=lose(till="app", day=DAYS[12]))
    checks = [Check.objects.get(run=each) for each in (sound, broken)]
    assert [(each.checked, each.off, each.unchecked) for each in checks] == [(7, 0, 8), (7, 1, 8)]
    assert not Incident.objects.exists()

    record(DAYS[:21], DAYS[20], sales=lose(till="app", day=DAYS[20]))
    assert Incident.objects.count() == 1


def test_a_backfill_is_a_lead_and_sets_no_rhythm_volume_or_inputs(estate, signed_in):
    estate.send(*(run(f"load{n}", n * 60, n * 60 + 1, "feed", rows(100)) for n in range(4)))
    due = estate.dataset("a")["overdue"]
    for n in range(5):
        estate.send(run(f"load1{n}", 400 + n, 400 + n, "archive", rows(9_000), **BACKFILL))
    assert (due, estate.up("a")) == (True, "feed")
    page = signed_in().get(f"/datasets/{dataset_id('a')}").text
    assert "Usually every 60 min" in page
    assert page.count('<rect class="published backfill') == 5

    estate.send(run("load20", 420, 421, "feed", rows(5_000)), run("use1", 430, 431, "a", "b"))
    changes = Case(estate, "b@use1").get("changes")["results"]
    assert [each["text"] for each in changes] == [
        "Not written for 4 h; usually it is every 60 min.",
        *["A backfill wrote 9,000 rows."] * 5,
        "It wrote 5,000 rows, against a usual 100.",
    ]


def test_a_dataset_keeps_its_owner_when_someone_else_backfills_it(estate):
    owned = {"ownership": {"owners": [{"name": "team:loaders"}]}}
    estate.send(run("load1", 0, 1, "feed", "a", job_facets=owned))
    told = {"kind": "backfill", "name": "fix", "target": {"namespace": NS, "dataset": "a"}}
    estate.call("POST", "backfills", told, 201)
    assert estate.dataset("a")["owner"] == "loaders"


def test_only_a_backfill_of_the_same_data_settles_a_failed_run(estate):
    estate.send(run("load1", 60, 61, ends="FAIL", **nominal(0, 60)))
    estate.send(run("load2", 70, 71, **nominal(-60, 0), **BACKFILL))
    assert [each.uid for each in failing()] == ["load1"]
    estate.send(run("load3", 80, 81, **nominal(-60, 60), **BACKFILL))
    assert not failing()
