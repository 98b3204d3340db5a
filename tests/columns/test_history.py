"""Did the data move, or the code?"""

from datetime import date

import pytest

from graphs.models import Document, Version
from lineage_site.demo.trial import record_trial
from tests.support.events import dataset_id, made, run
from tests.support.incidents import Case


def history(estate, name="t", namespace="db", **query):
    found = estate.get(f"datasets/{dataset_id(name, namespace)}/derivations", **query)
    return found["results"][::-1]


def labels(found):
    return " ".join(each["derivation"] for each in found)


def edges(diff):
    return [
        (c["change"], c["source_dataset"], c["source_column"], c["column"], c["breaking"])
        for c in diff["changes"]
    ]


@pytest.fixture
def trial(lab, tmp_path):
    return [lab.load(folder) for folder in record_trial(tmp_path / "trial", date(2026, 3, 3))]


def test_the_subject_table(trial, estate, lab):
    _, second, third = found = history(estate, "adsl", "clinical")
    assert labels(found) == "first unchanged changed"
    assert len(set(Version.objects.filter(dataset__name="adsl").values_list("derivation"))) == 2

    diff = estate.get(f"versions/{third['version']['id']}/diff")
    assert diff["against"] == second["version"]
    expected = [
        ("removed", "dm", "actarm", "trt01a", True),
        ("added", "dm", "arm", "trt01a", False),
    ]
    assert edges(diff) == expected
    flag = estate.walk("upstream", "adsl@3", "clinical", column="SAFFL")["results"]
    assert [(c["dataset"], c["column"]) for c in flag if c["how"]["direct"]] == [("ex", "exstdtc")]

    answer = lab.trace(trial[2], "adsl", ["S04"])
    assert [(f["stage"], f["kind"]) for f in answer["findings"]] == [("adsl", "changed")]
    assert [(each["stage"], edges(each)) for each in answer["derivations"]] == [("adsl", expected)]


def test_a_version_with_no_derivation_is_never_unchanged(estate, signed_in):
    same = made("t", x="s.x")
    estate.send(
        run("job1", 0, 1, "s", "t"),
        run("job2", 2, 3, "s", same),
        run("job3", 4, 5, "s", "t"),
        run("job4", 6, 7, "s", "t"),
    )
    found = history(estate)
    assert labels(found) == "unknown first unknown unknown"
    first, second, *_ = (each["version"]["id"] for each in found)
    diff = estate.get(f"versions/{second}/diff", against=first)
    assert (diff["derivation"], diff["changes"]) == ("unknown", [])
    reader = signed_in("viewer")
    assert "cannot be compared" in reader.get(f"/versions/{second}/diff?against={first}").text
    assert "may have changed since" in reader.get(f"/datasets/{dataset_id('t')}/derivations").text

    estate.send(run("job5", 8, 9, "s", made("t", x="s.y")))
    assert labels(history(estate, changes_only=True)) == "first changed"


def test_each_job_is_held_against_its_own_last_published_version(estate):
    east, west = made("t", x="east.x"), made("t", x="west.x")
    estate.send(
        run("east1", 0, 1, "east", east),
        run("west1", 2, 3, "west", west),
        run("east2", 4, 5, "east", made("t", x="east.y"), ends="FAIL"),
        run("east3", 6, 7, "east", east),
        run("west2", 7, 7, "west", west),
    )
    assert labels(history(estate)) == "first changed changed unchanged unchanged"


def test_edges_and_columns_that_come_go_and_change(estate):
    estate.send(
        run("job1", 0, 1, "s", made("t", a="s.a", gone="s.b")),
        run("job2", 2, 3, "s", made("t", where="s.a", a="s.a", new="s.b")),
    )
    diff = estate.get(f"versions/{history(estate)[1]['version']['id']}/diff")
    assert edges(diff) == [
        ("changed", "s", "a", "a", True),
        ("removed", None, None, "gone", True),
        ("removed", "s", "b", "gone", True),
        ("added", None, None, "new", False),
        ("added", "s", "a", "new", False),
        ("added", "s", "b", "new", False),
    ]


def test_an_incident_lists_the_change_upstream(estate):
    estate.send(
        run("job1", 0, 1, "s", made("t", x="s.x")),
        run("job2", 2, 3, "s", made("t", x="s.y")),
        run("use1", 4, 5, "t", "u"),
    )
    [change] = Case(estate, "u").get("changes")["results"]
    assert (change["dataset"], change["kind"], change["run_id"]) == ("t", "derivation", "job2")


def test_the_order_and_repetition_of_edges_is_no_change(estate):
    estate.send(run("job1", 0, 1, "s", made("t", a="s.a s.b", b="s.b")))
    stored = Document.objects.count()
    again = made("t", schema="a b", b="s.b s.b", a="s.b s.a")
    estate.send(run("job2", 2, 3, "s", again))
    assert (labels(history(estate)), Document.objects.count()) == ("first unchanged", stored)


def test_sql_that_changes_under_one_derivation_is_shown(estate, signed_in):
    for number, least in enumerate(("0", "<b>10")):
        facets = {"sql": {"query": f"select x from s\nwhere x > '{least}'"}}
        estate.send(run(f"job{number}", number, number, "s", made("t", x="s.x"), job_facets=facets))
    newest = history(estate)[1]
    assert (newest["derivation"], newest["sql_changed"]) == ("unchanged", True)
    page = signed_in("viewer").get(f"/versions/{newest['version']['id']}/diff").text
    assert "<ins>+where x &gt; &#x27;&lt;b&gt;10&#x27;</ins>" in page
