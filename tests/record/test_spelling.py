"""How the files of a run folder are read together."""

import json

import pytest

from graphs.models import LinkBlock
from lineage_core.errors import BacktrailError
from tests.support.folders import all_into, one_to_one, stage
from tests.support.lab import found


def written(lab, stages, files, **fields):
    """A run folder with these files in place of the clean ones. Dicts are written as JSON Lines."""
    folder = lab.folder(stages, **fields)
    for name, content in files.items():
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("ignore", "warnings"),
    [
        ("Loaded", []),
        ("lodaed", ["0.csv lacks the ignored column 'lodaed'. Did you mean 'loaded'?"]),
        ("batch", ["0.csv lacks the ignored column 'batch'."]),
    ],
)
def test_an_ignored_column_that_is_not_there_is_a_warning(lab, ignore, warnings):
    folder = written(lab, [stage("src", {}, ignore=[ignore])], {"0.csv": "id,loaded\n1,2\n"})
    assert lab.load(folder).warnings == warnings


def test_a_trace_follows_a_link_between_null_keys(lab):
    def stages(values):
        total = {None: sum(values.values())}
        return [
            stage("src", values, value="v"),
            stage("sum", total, inputs={"src": all_into(None, values)}, value="v"),
            stage("serve", total, inputs={"sum": one_to_one(total)}, value="v"),
        ]

    answer = lab.twin(stages({"a": 10, "b": 20}), stages({"a": 10}), stage="serve", key=[""])
    assert [(at, keys) for at, _, keys in found(answer)] == [("src", ["b"])]


@pytest.mark.parametrize(
    ("parents", "children", "count"),
    [
        (["a"], ["a"], 1),
        (["a", None], ["a"], 1),
        (["a"], ["a", None], 1),
        (["a", None], ["a", None], 2),
    ],
)
def test_bare_separators_are_a_link_only_between_null_keys(lab, parents, children, count):
    stages = [
        stage("src", dict.fromkeys(parents, 1)),
        stage("out", dict.fromkeys(children, 1), inputs={"src": []}),
    ]
    folder = written(lab, stages, {"1.0.csv": "out_id,in_id\na,a\n,\n,\n"})
    assert lab.load(folder).link_count == count


def test_a_link_to_a_skipped_row_says_how_to_keep_the_row(lab):
    stages = [stage("src", {None: None}), stage("out", {"a": 1}, inputs={"src": [("a", None)]})]
    with pytest.raises(BacktrailError, match='write a row with no values as ""'):
        lab.record(stages)
    assert lab.load(written(lab, stages, {"0.csv": 'id,v\n"",""\n'})).link_count == 1


def test_lists_that_differ_by_a_zero_are_not_the_same(lab):
    runs = ([stage("total", [{"id": "all", "shelves": cell}])] for cell in ("3,10", "3,1"))
    answer = lab.twin(*runs)
    assert answer["verdict"] != "same"
    assert [(at, keys) for at, _, keys in found(answer)] == [("total", ["all"])]


def test_an_exponent_in_one_row_changes_no_other(lab):
    for last, healthy in (("3,5", True), ("1,5E-05", False)):
        files = {"0.csv": f"id;v\nall;1,5\nlast;{last}\n"}
        run = lab.load(written(lab, [stage("total", {}, value="v")], files, healthy=healthy))
    answer = lab.trace(run)
    assert (answer["verdict"], answer["value"], run.warnings) == ("same", 1.5, [])


def linked_position(lab, rows, link, separator=",", **source_fields):
    """Where, among the source's sorted keys, the one link points."""
    stages = [stage("src", {}, **source_fields), stage("out", {"x": 1}, inputs={"src": []})]
    links = f'out_id{separator}in_id\nx{separator}"{link}"\n'
    lab.load(written(lab, stages, {"0.csv": rows, "1.0.csv": links}))
    return LinkBlock.objects.get().first_parent


@pytest.mark.parametrize(
    ("rows", "link", "options", "position"),
    [
        ('id\n"1,2"\n"1,2,3"\n1.2', "1,2", {"separator": ";"}, 0),
        ("id\n13/02/2026\n01/02/2026\n02/01/2026", "01/02/2026", {}, 1),
        ("id\n02/13/2026\n01/02/2026\n02/01/2026", "1/2/2026", {}, 0),
        ("id\n01/02/2026\n02/01/2026", "01/02/2026", {"dates": "dmy"}, 1),
        ("id\n01/02/2026\nnone\nother", "01/02/2026", {}, 0),
        ("id;v\n1,2;a\n1.200;b", "1.200", {}, 1),
        ("id\n1.200\n1200", "1.200", {"separator": ";"}, 0),
        ([{"id": 1}, {"id": 1.125}], "1.125", {"separator": ";"}, 1),
        ([{"id": 1}, {"id": 1.5}], "1,5", {}, 1),
        ("id\n2026-03-02\n2026-03-14", "3/14/2026", {}, 1),
        ("id\n02.03.2026\n14.03.2026", "3/14/2026", {}, 1),
    ],
)
def test_a_link_reads_as_the_key_that_it_points_at(lab, rows, link, options, position):
    assert linked_position(lab, rows, link, **options) == position


def test_a_link_is_not_reread_until_it_finds_a_row(lab):
    with pytest.raises(BacktrailError, match="src has no row with the key '2026-02-01'"):
        linked_position(lab, "id\n13/02/2026\n02/01/2026", "01/02/2026")


def test_a_link_finds_a_text_key_of_another_run(lab):
    lab.record([stage("src", {"3,1": 1, "3,10": 2}, version="v1")])
    stages = [stage("out", {"x": 1}, inputs={("p.src", "v1"): []})]
    lab.load(written(lab, stages, {"0.0.csv": "out_id;in_id\nx;3,10\n"}))
    assert LinkBlock.objects.get().first_parent == 1
