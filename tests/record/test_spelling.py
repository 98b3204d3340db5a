"""How the files of a run folder are read together."""

import json

import pytest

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
