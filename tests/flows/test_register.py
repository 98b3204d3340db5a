from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.flows.support import register, upload
from tests.support.incidents import output

HEADER = "source_namespace,source_dataset,target_namespace,target_dataset,owner,review_on\n"


def listed(estate, **query):
    return estate.get("flows", **query)["results"]


def test_a_flow_is_registered_once_then_edited_reviewed_and_removed(estate, signed_in):
    in_half_a_year = str(timezone.localdate() + timedelta(days=180))
    flow = register(estate, "a", "shete", note="Weekly")
    route = f"flows/{flow['id']}"
    assert (flow["kind"], flow["review_on"]) == ("export", in_half_a_year)
    assert register(estate, "a", "shete", note="Weekly") == flow
    late = register(estate, "a", "shete", "legal", review_on="2020-01-01", kind="Notebook")
    changed = {"owner": "legal", "review_on": "2020-01-01", "kind": "notebook", "past_review": True}
    assert listed(estate, past_review=True) == [late] == [flow | changed]
    page = signed_in().get(flow["url"]).text
    assert "Its review was due on 2020-01-01" in page
    assert "No pipeline has reported a." in page

    estate.call("PATCH", route, {"target": output("sheet"), "note": ""})
    assert [each["dataset"] for each in estate.get("datasets")["results"]] == ["a", "sheet"]
    assert estate.call("POST", f"{route}/review", {})["review_on"] == in_half_a_year
    assert listed(estate, past_review=True) == []
    other = register(estate, "a", "b")
    estate.call("PATCH", f"flows/{other['id']}", {"target": output("sheet")}, 409)
    estate.call("DELETE", route)
    estate.call("DELETE", route, status=404)
    assert estate.down("a") == "b?"
    actions = [e["action"] for e in estate.get("audit")["results"] if "flow" in e["action"]]
    assert sorted(actions) == ["flow.remove", "flow.review", *["flow.save"] * 4]


def test_bad_input_is_refused_by_name(estate):
    flow = register(estate, "a", "b")
    for field, value in [
        ("source", "a"),
        ("source", {"namespace": "db"}),
        ("target", {"namespace": "db", "dataset": " "}),
        ("target", output("a")),
        ("owner", "x" * 201),
        ("owner", "\0"),
        ("note", "\ud800"),
        ("kind", ["fax"]),
        ("review_on", "0001-01-01"),
        ("review_on", 5),
    ]:
        body = {"source": output("a"), "target": output("b"), "owner": "o", field: value}
        assert field in estate.call("POST", "flows", body, 400)["message"]
        assert field in estate.call("PATCH", f"flows/{flow['id']}", {field: value}, 400)["message"]
    estate.call("POST", "flows", [], 400)
    estate.call("POST", f"flows/{10**30}/review", {}, 404)
    assert listed(estate) == [flow]


def test_a_spreadsheet_loads_and_its_download_loads_again(estate):
    saved = (
        "Our exports\n\n"
        "Source System;Source Table;Target System;Target;Team;Kind;Review date;Notes;Cost\n"
        "db;a;drive;Größe.xlsx;finance;Upload;31.03.2031;=1+1;3\n;;;;;;;;\n"
        "db;a;drive;b;legal;;;;\n"
    )
    receipt = upload(estate, "flows/upload", saved.encode("cp1252"))
    assert (receipt["added"], receipt["ignored_columns"]) == (2, ["cost"])
    flow = listed(estate, q="finance")[0]
    assert [flow["target"]["dataset"], flow["kind"], flow["review_on"], flow["note"]] == [
        *("Größe.xlsx", "upload", "2031-03-31", "=1+1")
    ]
    download = b"".join(estate.client.get("/api/v1/flows.csv").streaming_content)
    assert b",'=1+1" in download
    assert upload(estate, "flows/upload", download)["unchanged"] == 2

    for text, message in {
        f"{HEADER}db,x,db,y,o,\ndb,x,db,z,,": "line 3: owner: This field is required",
        f"{HEADER}db,x,db,y,o,\ndb,x,db,y,p,": "line 3: line 2 says otherwise",
        f"{HEADER}db,x,db,x,o,": "line 2: A flow's source and target must differ",
        f"{HEADER}db,x,db,y,o,01/02/2031": "may have the day or the month first. Write the year",
        "source,target,owner\nx,y,o": "lacks source_namespace, target_namespace",
        "": "it is empty",
    }.items():
        assert message in upload(estate, "flows/upload", text, 400)["message"]
    assert len(listed(estate)) == 2


def test_its_pages_ask_no_more_as_it_grows(estate, signed_in):
    browser, counts = signed_in(), []
    for size in (2, 30):
        upload(estate, "flows/upload", HEADER + "".join(f"db,a{n},db,b,o,\n" for n in range(size)))
        log = "".join(f"r{n},a{n},2026-03-02\n" for n in range(size))
        upload(estate, "read-logs", f"reader,table,time\n{log}")
        with CaptureQueriesContext(connection) as queries:
            pages = [browser.get(path).text for path in ("/flows", "/read-logs", "/api/v1/flows")]
        assert all(f"a{size - 1}" in page for page in pages)
        counts.append(len(queries))
    assert counts[0] == counts[1]
