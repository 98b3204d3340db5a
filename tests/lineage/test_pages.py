import html
import re
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.analysis.folding import unfold
from graphs.models import Dataset, Team
from lineage_site.demo.incident import replay_job
from lineage_site.demo.load import last_day_of, load_demo
from tests.support.events import columns, dataset_id, ds, event, partition, run, symlink, version
from tests.support.incidents import Case
from triage.services import outlines

ODD = """<img src=x>"'&/#?{0}"""


def words(response):
    assert response.status_code == 200, response.content
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", response.content.decode())).split())


def crawl(client, most_of_a_kind=4):
    """Follows links from the home page, and yields each page."""
    waiting, seen = ["/", "/search?q=i"], []
    for path in waiting:
        kind = re.sub(r"[0-9a-f-]{32,}|\d+|#.*", "", path)
        if seen.count(kind) < most_of_a_kind:
            seen.append(kind)
            response = client.get(path, follow=True)
            assert response.status_code == 200, path
            yield path, (text := response.getvalue().decode())
            links = map(
                html.unescape, re.findall(r'(?:<a[^>]* href|data-view-url)="(/[^"]*)', text)
            )
            waiting += (link for link in dict.fromkeys(links) if link not in waiting)


@pytest.mark.postgres
def test_the_demo_is_an_estate_whose_links_work_and_whose_incident_can_be_repaired(
    signed_in, estate, tmp_path
):
    load_demo(tmp_path)
    assert estate.get("datasets")["count"] >= 40
    assert Team.objects.count() >= 5
    board = estate.walk("upstream", "Revenue board", namespace="superset://bi")
    assert {"meters.serve", "finance.fx_rates"} <= {stop["dataset"] for stop in board["results"]}
    assert len(list(crawl(signed_in(), 2))) > 50

    waiting = {each["pipeline"]: each["summary"] for each in estate.get("inbox/off")["results"]}
    assert "never arrived at source" in waiting.pop("meters")
    assert re.search("channel = app for .* never arrived at received", waiting.pop("payments"))

    [incident] = estate.get("incidents", status="open")["results"]
    assert (incident["onset"][11:16], incident["suspect"], incident["paused"]) == ("06:10", 16, 0)
    route = f"incidents/{incident['id']}"
    assert [c["kind"] for c in estate.get(f"{route}/changes")["results"]] == [
        "failed",
        "code",
        "derivation",
        "volume",
    ]
    estate.call("POST", f"{route}/pause", {"reason": "Bad rates"})
    plan = estate.get(f"{route}/replay")
    for step in plan["steps"]:
        if step["command"]:
            replay_job(step["job"], last_day_of(tmp_path), plan["pass"])
        else:
            estate.call("POST", f"{route}/replay/{step['id']}", {"reason": "Not filed yet"})
    assert (estate.get(route)["suspect"], estate.get(route)["steps_left"]) == (0, 0)
    repaired = signed_in().get(estate.get(f"{route}/replay")["steps"][0]["compare_url"])
    assert "Rows 19 3" in words(repaired)


def test_names_stay_text_on_every_page(signed_in, estate):
    owners = {"ownership": {"owners": [{"name": ODD}]}}
    about = {"schema": {"fields": [{"name": ODD}]}, "documentation": {"description": ODD}}
    output = ds(
        ODD, ODD, **about, **version(ODD), **partition(k=ODD), **symlink(ODD), **columns(ODD + "2")
    )
    estate.send(
        run(ODD, 0, 1, ODD.upper(), output, job_facets=owners, errorMessage={"message": ODD})
    )
    estate.send(run("r1", 2, 3, ds(ODD, ODD), ds(ODD + "3"), job=ODD + "4"))
    estate.call("POST", "lineage", {"eventTime": ODD}, 400)
    case = Case(estate, namespace=ODD, dataset=ODD, title=ODD, note=ODD)
    case.post("pause", reason=ODD, notify=True)
    pages = {path: text for path, text in crawl(signed_in()) if not path.startswith("/api/")}
    assert sum("&lt;img" in text for text in pages.values()) > 12
    assert [
        path for path, text in pages.items() if "<img src=x" in text and "/fragments" not in path
    ] == []
    for path in filter(re.compile("/fragments").match, pages):
        assert "<img" not in signed_in().get(path).json()["panel"]


def test_a_dataset_page_says_what_is_missing_assumed_or_overdue(signed_in, estate):
    estate.send(*(run(f"w{n}", n * 60, n * 60 + 1, [], "t") for n in range(5)))
    estate.send(run("w9", 500, 501, [], "t", ends="FAIL"))
    text = words(signed_in("viewer").get(f"/datasets/{dataset_id('t')}"))
    for phrase in (
        "no owner",
        "overdue",
        "Usually every 60 min",
        "assumed",
        "missing",
        "last run failed",
    ):
        assert phrase in text
    assert "Save settings" not in text


def test_the_home_page_lists_a_failure_until_its_job_completes(signed_in, estate):
    estate.send(
        run("load1", 0, 1, ends="FAIL", errorMessage={"message": "Disk full"}),
        run("load2", 5, None),
    )
    assert "last run failed Run" in words(signed_in().get("/"))
    estate.send(run("load2", 5, 6))
    assert "last run failed" not in words(signed_in().get("/"))


def test_the_intake_page_gives_the_address_for_producers(signed_in):
    assert "OPENLINEAGE_URL=http://testserver " in words(signed_in("pipeline").get("/events"))


def readers(estate, first, last):
    estate.send(
        [
            event("COMPLETE", 5, f"r{n}", "hub", f"out{n:04}", job=f"j{n}")
            for n in range(first, last)
        ]
    )


def test_a_table_with_many_readers_is_folded_with_exact_totals(signed_in, estate):
    readers(estate, 0, 300)
    Dataset.objects.filter(name="out0250").update(criticality="critical")
    client, hub = signed_in(), dataset_id("hub")

    def view(**query):
        return client.get(f"/fragments/datasets/{hub}/graph", query).json()

    focus, first, *others = view()["nodes"]
    assert (focus["folded"], first["name"], len(others)) == ({"downstream": 294}, "out0250", 5)
    assert "feeds 300" in view()["panel"]
    assert view(down=[hub, hub])["nodes"][0]["folded"] == {"downstream": 274}
    assert view(down=[hub] * 50)["full"]
    assert view(selected=dataset_id("out0177"))["nodes"][-1]["name"] == "out0177"
    assert re.findall(r">(out\d+)<", view(q="OUT029 9")["panel"]) == [
        f"out029{n}" for n in range(10)
    ]
    assert client.get(f"/datasets/{hub}/graph", {"version": uuid4()}).status_code == 404


def test_a_small_graph_is_drawn_whole_and_a_long_one_for_two_hops():
    def drawn(length):
        return unfold(0, [(n, n + 1) for n in range(length)], opened=[], pinned=[])

    assert (len(drawn(8).shown), drawn(8).folded) == (9, {})
    assert (drawn(30).shown, drawn(30).folded) == ([0, 1, 2], {2: 1})


def test_queries_do_not_grow_with_the_readers(signed_in, estate, monkeypatch):
    monkeypatch.setattr(outlines, "LARGE", 10_000)
    estate.send(run("w", 0, 1, [], "hub"))
    client, hub, case = signed_in(), dataset_id("hub"), Case(estate, "hub@w")
    case.post("pause")
    graph = f"/fragments/datasets/{hub}/graph"
    paths = [
        "/",
        "/datasets",
        "/jobs",
        "/runs",
        "/search?q=1",
        *(f"/incidents/{case.id}{tab}" for tab in ("", "/pauses", "/owners", "/replay", "/close")),
        *(f"/api/v1/{case.route}/{part}" for part in ("suspects", "impact", "replay", "report")),
        f"/fragments/incidents/{case.id}/graph",
        f"/datasets/{hub}",
        graph,
        "/aliases",
        "/sources",
    ]
    paths += [f"{graph}?q=out", "/api/v1/downstream?namespace=db&dataset=hub&limit=1000"]
    paths += [
        f"{graph}?version={estate.versions('hub')[0]['id']}",
        "/api/v1/datasets",
        "/api/v1/jobs",
    ]

    def queries():
        for path in paths:
            with CaptureQueriesContext(connection) as captured:
                assert client.get(path).status_code == 200
            yield path, len(captured)

    readers(estate, 0, 10)
    few = dict(queries())
    readers(estate, 10, 1_100 if connection.vendor == "sqlite" else 120)  # Past its 1,000 terms.
    assert {path: many for path, many in queries() if many > few[path]} == {}
