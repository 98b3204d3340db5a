"""Aliases and teams."""

import pytest

from graphs.analysis.lookalikes import lookalikes
from graphs.analysis.names import Name, Pattern
from graphs.models import Alias
from graphs.services.events import events_refold
from lineage_core.models import AuditEntry
from lineage_core.work import working_here
from tests.support.events import NS, at, dataset_id, ds, run, symlink
from tests.support.folders import source_and_total


def alias(estate, a, b, **more):
    names = ({"namespace": NS, "dataset": name} for name in (a, b))
    return estate.call(
        "POST", "aliases", dict(zip(("dataset", "same_as"), names, strict=True)) | more
    )


def owned_by(team):
    return {"ownership": {"owners": [{"name": team}]}}


def test_a_suggested_alias_is_made_and_undone(estate):
    estate.send(run("w", 0, 1, "src", "orders"), run("r", 5, 6, "ORDERS", "out"))
    [suggested] = estate.get("aliases/suggested")["results"]
    assert (suggested["dataset"]["dataset"], suggested["same_as"]["dataset"]) == (
        "ORDERS",
        "orders",
    )

    alias(estate, "ORDERS", "orders")
    assert (estate.up("out"), estate.up("out@r")) == ("orders src", "orders@w src")
    [found] = estate.get("datasets", dataset="ORDERS")["results"]
    assert (found["dataset"], found["aliases"]) == (
        "orders",
        [{"namespace": NS, "dataset": "ORDERS"}],
    )

    alias(estate, "orders", "ORDERS", same=False)
    assert estate.up("out@r") == "ORDERS"
    assert estate.get("aliases/suggested")["count"] == 0
    assert [entry.action for entry in AuditEntry.objects.filter(action__startswith="alias")] == [
        "alias.make",
        "alias.undo",
    ]


def test_an_undone_symlink_stays_undone_whatever_events_say(estate):
    estate.send(
        run("w1", 0, 1, [], ds("path", **symlink("table"))), run("r", 9, 10, "table", "out")
    )
    alias(estate, "path", "table", same=False)
    estate.send(
        run("w2", 2, 3, [], ds("path", **symlink("table"))),
        run("x", 4, 5, ds("table", **symlink("path"))),
    )
    with working_here():
        events_refold(actor="tests")
    assert estate.up("out@r") == "table"
    alias(estate, "path", "table")
    assert estate.up("out@r") == "path@w2"


def test_symlinks_add_up_until_they_are_deleted(estate):
    def told(minute, facets):
        estate.send({"eventTime": at(minute), "dataset": ds("path", **facets)})
        return Alias.objects.count(), estate.get("datasets")["count"]

    assert told(1, symlink("hive")) == (1, 1)
    assert told(3, symlink("glue")) == (2, 1)
    assert told(2, {"symlinks": {"_deleted": True}}) == (1, 2)


@pytest.mark.parametrize(
    ("read", "written", "suggested"),
    [
        (("postgresql://DB", '"S".t'), ("postgres://db:5432", "s.t"), True),
        (("file", "cafe\N{COMBINING ACUTE ACCENT}"), ("file", "café"), True),
        (("s3://b", "/k/"), ("s3://b", "k"), True),
        (("pg://db", "public.t"), ("pg://db", "shop.public.t"), True),
        (("pg://replica", "s.t"), ("pg://primary", "s.t"), True),
        (("pg://db", "a.t"), ("pg://db", "b.t"), False),
        (("kafka://b", "t"), ("pg://db", "t"), False),
    ],
)
def test_lookalikes(read, written, suggested):
    found = [each[:2] for each in lookalikes({Name(*read): False, Name(*written): True})]
    assert found == [(read, written)] * suggested


def test_only_a_star_is_special_in_a_pattern():
    assert Pattern("*", "a[1]?.*").matches(Name("x", "a[1]?.\nb"))
    assert not any(
        Pattern("*", "a[1]?.*").matches(Name("x", name)) for name in ("a1x.b", "A[1]?.b")
    )


def test_ownership_falls_from_stage_to_dataset_to_namespace(estate):
    teams = {}

    def claim(team, level, namespace, name=""):
        teams[team] = estate.call("POST", "teams", {"name": team})["id"]
        return estate.call(
            "POST", "claims", {"team": team, "level": level, "namespace": namespace, "name": name}
        )

    def owner():
        found = estate.dataset("fin.t")
        return found["owner"], found["owner_by"]

    estate.send(run("load1", 0, 1, [], "fin.t", job_facets=owned_by("airflow")))
    assert owner() == (None, None)
    claim("platform", "namespace", "d*")
    assert owner() == ("platform", "namespace")
    estate.send(run("load2", 2, 3, [], ds("fin.t", **owned_by("stated"))))
    assert owner() == ("stated", "dataset")
    claim("narrow", "dataset", "*", "fin.*")
    claim("broad", "dataset", "*", "f*")
    assert owner() == ("narrow", "dataset")
    made = claim("loaders", "stage", "jobs", "load")
    assert owner() == ("loaders", "stage")
    assert estate.get("jobs")["results"][0]["owner"] == "loaders"
    estate.call("DELETE", f"claims/{made['id']}")

    owns = {team: estate.get(f"teams/{pk}/datasets")["count"] for team, pk in teams.items()}
    assert owns == {"platform": 0, "narrow": 1, "broad": 0, "loaders": 0}


def test_a_trace_names_the_team_that_claims_a_stage(estate, lab):
    estate.call("POST", "teams", {"name": "crm"})
    estate.call(
        "POST", "claims", {"team": "crm", "level": "stage", "namespace": "prod", "name": "*.src"}
    )
    answer = lab.twin(source_and_total({"a": 1, "b": 1}), source_and_total({"a": 1}))
    assert answer["summary"].endswith("Owner: crm.")


def test_a_team_has_contacts_a_runbook_and_another_team_as_fallback(estate):
    estate.call("POST", "teams", {"name": "platform"})
    given = {"contacts": "#crm", "runbook_url": "http://wiki/crm", "fallback": "platform"}
    team = estate.call("POST", "teams", {"name": "crm", **given})
    assert {field: team[field] for field in given} == given
    estate.call("POST", "teams", {"name": "crm"}, 409)
    for wrong in ({"fallback": "crm"}, {"fallback": "nobody"}, {"runbook_url": "javascript:x"}):
        estate.call("PATCH", f"teams/{team['id']}", wrong, 400)
    assert estate.call("PATCH", f"teams/{team['id']}", {"fallback": ""})["fallback"] is None


def test_what_people_set_outlasts_later_events(estate):
    tags = {"tags": [{"key": "criticality", "value": "low"}]}
    estate.send(run("w1", 0, 1, [], "t"))
    estate.call(
        "PATCH",
        f"datasets/{dataset_id('t')}",
        {"criticality": "critical", "runbook_url": "https://w/1"},
    )
    estate.send(run("w2", 2, 3, [], ds("t", tags=tags, **symlink("new name"))))
    found = estate.dataset("new name")
    assert (found["criticality"], found["settings"]["runbook_url"]) == ("critical", "https://w/1")
    assert (
        estate.call("PATCH", f"datasets/{found['id']}", {"criticality": ""})["criticality"] == "low"
    )
