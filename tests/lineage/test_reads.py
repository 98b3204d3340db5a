"""Which versions a run read: a history, and what `out@read` was built from."""

import pytest

from tests.support.events import (
    NS,
    STREAM,
    at,
    columns,
    dataset_id,
    dbt,
    ds,
    event,
    nominal,
    partition,
    run,
    symlink,
    version,
)


def load(number, start, end=None, facets=(), **more):
    return run(f"w{number}", start, end or start + 1, [], ds("t", **dict(facets)), **more)


def read(start=50, end=55, *inputs, **facets):
    return run("read", start, end, list(inputs) or ds("t", **facets), "out")


def lifecycle(word, **more):
    return {"lifecycleStateChange": {"lifecycleStateChange": word, **more}}


def subset(condition):
    return {"subset": {"inputCondition": condition}}


def compare(field, comparison, value):
    return {
        "type": "compare",
        "comparison": comparison,
        "left": {"field": field},
        "right": {"value": value},
    }


def located(*paths):
    return subset({"type": "location", "locations": paths})


def either(operator, left, right):
    return subset({"type": "binary", "operator": operator, "left": left, "right": right})


APPEND, MONDAY, TUESDAY = dbt("incremental"), partition(day="mon"), partition(day="tue")
TWO_DAYS = [load(1, 0, facets=MONDAY), load(2, 10, facets=TUESDAY)]
VIEW = run("v", 5, 6, "t", ds("view", **dbt("view")))
VIEW_TYPE = {"datasetType": {"datasetType": "VIEW"}}

CASES = {
    "the last version before its start": ([load(1, 0), load(2, 10), load(3, 60), read()], "t@w2"),
    "possibly what came while it ran": ([load(1, 0), load(2, 51), read()], "t@w1 t@w2?"),
    "a version from the instant of its start": ([load(1, 0), load(2, 40, 50), read()], "t@w2"),
    "nothing that was not yet complete": ([load(1, 0), load(2, 40, 70), read()], "t@w1"),
    "nothing that is still running": ([load(1, 0), run("w2", 5, None, [], "t"), read()], "t@w1"),
    "a version that nobody recorded": ([read()], "t"),
    "the same, where the first write came too late": ([load(1, 51), read()], "t t@w1?"),
    "the higher run id, at equal times": ([load(2, 0), load(1, 0), read()], "t@w2"),
    "what a failed run may have half written": (
        [load(1, 0), load(2, 10, ends="FAIL"), read()],
        "t@w1 t@w2?",
    ),
    "not once that is replaced": ([load(1, 0, ends="ABORT"), load(2, 10), read()], "t@w2"),
    "FAIL outranks a later COMPLETE": (
        [load(1, 0), load(2, 10, ends="FAIL"), load(2, 10, 12), read()],
        "t@w1 t@w2?",
    ),
    "from its earliest event, with no START": (
        [load(1, 0), load(2, 51), event("RUNNING", 50, "read"), read()[1]],
        "t@w1 t@w2?",
    ),
    "the last full version and each append": (
        [load(1, 0), load(2, 5), load(3, 10, facets=APPEND), load(4, 20, facets=APPEND), read()],
        "t@w2 t@w3 t@w4",
    ),
    "a full refresh replaces": (
        [load(1, 0), load(2, 5, facets=APPEND, dbt_run={"full_refresh": True}), read()],
        "t@w2",
    ),
    "ALTER keeps the rows": (
        [load(1, 0), load(2, 5, facets=lifecycle("ALTER")), read()],
        "t@w1 t@w2",
    ),
    "a creation keeps the insert that it wraps": (
        [load(1, 0), load(3, 10, 20, lifecycle("CREATE")), load(2, 12), read()],
        "t@w2 t@w3",
    ),
    "each partition not since replaced": (
        [load(0, -5), *TWO_DAYS, load(3, 20, facets=MONDAY), read()],
        "t@w0 t@w2 t@w3",
    ),
    "a day replaces its hours, and an hour not its day": (
        [
            load(1, 0, facets=partition(day="mon", hour="1")),
            load(2, 5, facets=MONDAY),
            load(3, 9, facets=partition(day="mon", hour="2")),
            read(),
        ],
        "t@w2 t@w3",
    ),
    "narrowed by its own subset": ([*TWO_DAYS, read(**TUESDAY)], "t@w2"),
    "by an equality": ([*TWO_DAYS, read(**subset(compare("DAY", "EQUAL", "mon")))], "t@w1"),
    "not by a range": (
        [*TWO_DAYS, read(**subset(compare("day", "GREATER_THAN", "mon")))],
        "t@w1 t@w2",
    ),
    "nor by another dimension": ([*TWO_DAYS, read(**partition(region="east"))], "t@w1 t@w2"),
    "by half of an AND": (
        [*TWO_DAYS, read(**either("AND", compare("day", "EQUAL", "mon"), {"type": "new"}))],
        "t@w1",
    ),
    "not by half of an OR": (
        [*TWO_DAYS, read(**either("OR", compare("day", "EQUAL", "mon"), {"type": "new"}))],
        "t@w1 t@w2",
    ),
    "a write to part of a partition replaces nothing": (
        [
            TWO_DAYS[0],
            load(
                2,
                5,
                facets=either(
                    "AND", compare("day", "EQUAL", "mon"), compare("n", "LESS_THAN", "3")
                ),
            ),
            read(),
        ],
        "t@w1 t@w2",
    ),
    "by a folder, which holds its files": (
        [
            load(1, 0, facets=located("s3://b/a/1")),
            load(2, 5, facets=located("s3://b/ab")),
            read(**located("s3a://b/a/")),
        ],
        "t@w1",
    ),
    "each subset of an input that is listed twice": (
        [*TWO_DAYS, read(50, 55, ds("t", **MONDAY), ds("t", **TUESDAY))],
        "t@w1 t@w2",
    ),
    "possibly each nominal interval": (
        [
            load(1, 0, **nominal(0, 1)),
            load(2, 5, **nominal(1, 2)),
            load(3, 9, **nominal(1, 2)),
            read(),
        ],
        "t@w1? t@w3",
    ),
    "unless a write says that it replaces": (
        [load(1, 0, **nominal(0, 1)), load(2, 5, facets=dbt("table"), **nominal(1, 2)), read()],
        "t@w2",
    ),
    "the version that it names, and no later": (
        [load(1, 0, facets=version("a")), load(2, 5), load(3, 51), read(**version("a"))],
        "t@a",
    ),
    "and the appends under that version": (
        [
            load(1, 0),
            load(2, 5, facets=APPEND | version("a")),
            load(3, 9, facets=APPEND),
            read(**version("a")),
        ],
        "t@w1 t@a",
    ),
    "a name that only its COMPLETE gives": (
        [load(1, 0, facets=version("a")), load(2, 5), read()[0], read(**version("a"))[1]],
        "t@a",
    ),
    "possibly the current one, where the name is unknown": (
        [load(1, 0), read(**version("z"))],
        "t@w1?",
    ),
    "a stream from its start, however it ends": (
        [load(1, 0, 90, ends="FAIL", job_facets=STREAM), read()],
        "t@w1",
    ),
    "a stream that no later write stops": (
        [run("w1", 0, None, [], "t", job_facets=STREAM), load(2, 10), read()],
        "t@w1 t@w2",
    ),
    "possibly what a restarted stream wrote before": (
        [load(1, 0, 9, job_facets=STREAM), load(2, 10, 90, job_facets=STREAM), read()],
        "t@w1? t@w2",
    ),
    "its own table as it was before, even in one instant": (
        [run("w1", 0, 1, [], "out"), event("COMPLETE", 50, "read", "out", "out")],
        "out@w1",
    ),
    "a view's tables as they are now": (
        [load(1, 0), VIEW, load(2, 10), load(3, 60), read(50, 55, "view")],
        "view@v t@w2",
    ),
    "through two views": (
        [
            load(1, 0),
            VIEW,
            run("u", 7, 8, "view", ds("top", **dbt("view"))),
            load(2, 10),
            read(50, 55, "top"),
        ],
        "top@u view@v t@w2",
    ),
    "an old view, by name, over today's table": (
        [
            load(1, 0),
            run("v1", 5, 6, "t", ds("view", **dbt("view"), **version("a"))),
            run("v2", 7, 8, [], "view"),
            load(2, 10),
            read(50, 55, ds("view", **version("a"))),
        ],
        "view@a t@w2",
    ),
    "a view that only a dataset event calls one": (
        [
            load(1, 0),
            run("v", 5, 6, "t", "view"),
            {"eventTime": at(0), "dataset": ds("view", **VIEW_TYPE)},
            load(2, 10),
            read(50, 55, "view"),
        ],
        "view@v t@w2",
    ),
    "a view that was altered and not redefined": (
        [
            load(1, 0),
            VIEW,
            run("alter", 7, 8, [], ds("view", **VIEW_TYPE, **lifecycle("ALTER"))),
            read(50, 55, "view"),
        ],
        "view@v view@alter t@w1",
    ),
    "what a child wrote, where its parent lists it too": (
        [load(1, 0), load(2, 10, 20), load(3, 12, parent={"run": {"runId": "w2"}}), read()],
        "t@w3 t@w2",
    ),
    "possibly what came before its retry": (
        [load(1, 0), read(), load(2, 60), read(70, 75)],
        "t@w1 t@w2?",
    ),
    "possibly each micro-batch": (
        [*(event("COMPLETE", n, f"w{n}", [], "t", job_facets=STREAM) for n in (1, 2)), read()],
        "t@w1? t@w2",
    ),
    "possibly the table that it has just written": (
        [load(1, 0), run("read", 50, 55, "t", ["t", ds("out", **columns("t"))])],
        "t@w1 t@read?",
    ),
    "all that a glob may match": (
        [load(1, 0, facets=located("/a/day=1")), read(**located("/a/day=*"))],
        "t@w1",
    ),
    "a number, however it is padded": (
        [load(1, 0, facets=partition(month="03")), read(**subset(compare("month", "EQUAL", 3)))],
        "t@w1",
    ),
    "a partition given as a path": (
        [
            *TWO_DAYS,
            read(**subset({"type": "partition", "partitions": [{"identifier": "day=mon/hour=2"}]})),
        ],
        "t@w1",
    ),
    "each subset that its events give": (
        [*TWO_DAYS, read(**MONDAY)[0], read(**TUESDAY)[1]],
        "t@w1 t@w2",
    ),
    "the version of an input that lineage names by its symlink": (
        [
            load(1, 0),
            load(2, 5),
            run(
                "read",
                50,
                55,
                ds("t", **version("w1"), **symlink("tbl")),
                ds("out", **columns("tbl")),
            ),
        ],
        "t@w1",
    ),
    "a table under its path": ([load(1, 0, facets=symlink("tbl")), read(50, 55, "tbl")], "t@w1"),
    "s3 under Hadoop's names for it": (
        [run("w1", 0, 1, [], ds("k", "s3a://b")), read(50, 55, ds("k", "s3n://b"))],
        "k@w1",
    ),
    "not a name in another letter case": ([load(1, 0), read(50, 55, "T")], "T"),
    "the table that it renamed": (
        [
            load(1, 0),
            run("read", 50, 55, [], ds("out", **lifecycle("RENAME", previousIdentifier=ds("t")))),
        ],
        "t@w1",
    ),
}


@pytest.mark.parametrize(("history", "expected"), CASES.values(), ids=CASES)
def test_a_run_read(estate, history, expected):
    estate.send(*history)
    assert estate.up("out@read") == expected

    upstream = {s["run_id"]: s["certainty"] for s in estate.walk("upstream", "out@read")["results"]}
    for written in estate.versions("t") if expected.count("t@") > expected.count("out@") else []:
        below = estate.walk("downstream", f"t@{written['run_id']}")["results"]
        certainty = next((stop["certainty"] for stop in below if stop["run_id"] == "read"), None)
        assert certainty == upstream.get(written["run_id"])


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("", "t@w2 t@w3"),
        ("replace", "t@w3"),
        ("append", "t@w1 t@w2 t@w3"),
        ("interval", "t@w1 t@w3"),
    ],
)
def test_a_setting_outranks_the_evidence(estate, setting, expected):
    writes = [(dbt("table"), 0), (dbt("table"), 1), (APPEND, 1)]
    estate.send(
        *(load(n, n * 5, facets=f, **nominal(i, i + 1)) for n, (f, i) in enumerate(writes, 1)),
        read(),
    )
    estate.call("PATCH", f"datasets/{dataset_id('t')}", {"writes": setting})
    assert estate.up("out@read") == expected


def test_a_script_passes_a_bad_input_on_through_the_table_that_it_writes_and_reads(estate):
    outputs = [ds("b", **columns("t")), ds("c", **columns("b"))]
    estate.send(load(1, 0), run("script", 5, 6, "t b", outputs), run("rep", 9, 10, "c", "report"))
    assert estate.down("t@w1") == "b@script c@script? report@rep?"


def test_a_bad_table_reaches_a_view_but_not_those_who_read_the_view_earlier(estate):
    early, late = run("early", 8, 9, "view", "a"), run("late", 20, 21, "view", "b")
    estate.send(load(1, 0), VIEW, early, load(2, 10), late, load(3, 30))
    assert estate.down("t@w2") == "view@v b@late"
    assert estate.down("view@v") == "a@early b@late"
    assert estate.up("view@v") == "t@w1 t@w2 t@w3"


def lineage(**sources):
    entries = [
        {"type": "DATASET", "namespace": NS, "name": name, "inputs": inputs}
        for name, inputs in sources.items()
    ]
    return {"lineage": {"entries": entries}}


FEEDS = {
    "no evidence": (["x", "y"], {}, {"a": "same_run", "b": "same_run", "f": "same_run"}),
    "column lineage, and an input that only filters": (
        [ds("x", **columns("a")), ds("y", **columns("b"))],
        {},
        {"a": "column_lineage", "f": "same_run"},
    ),
    "column lineage on another output only": (
        ["x", ds("y", **columns("b"))],
        {},
        {"a": "same_run", "b": "same_run", "f": "same_run"},
    ),
    "explicit lineage over column lineage": (
        [ds("x", **columns("a"))],
        lineage(x=[ds("b"), ds("unlisted")]),
        {"b": "explicit_lineage", "unlisted": "explicit_lineage"},
    ),
    "explicitly none": (["x"], lineage(x=[]), {}),
    "explicitly the job, and so all that it read": (
        ["x"],
        lineage(x=[{"type": "JOB"}]),
        {"a": "same_run", "b": "same_run", "f": "same_run"},
    ),
}


@pytest.mark.parametrize(("outputs", "job_facets", "expected"), FEEDS.values(), ids=FEEDS)
@pytest.mark.parametrize("start", ["x", "x@job"])
def test_what_feeds_an_output(estate, outputs, job_facets, expected, start):
    estate.send(run("job", 0, 1, "a b f", outputs, job_facets=job_facets))
    found = estate.walk("upstream", start)["results"]
    assert {stop["dataset"]: stop["evidence"] for stop in found} == expected
