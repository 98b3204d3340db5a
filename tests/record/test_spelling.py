"""How the files of a run folder are read together."""

import json

import pytest

from tests.support.folders import stage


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
