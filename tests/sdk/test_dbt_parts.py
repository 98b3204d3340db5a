"""What the dbt wrapper decides without dbt."""

import pytest

from backtrail import BacktrailError
from backtrail._cli import main
from backtrail._dbt import names, selection
from backtrail._dbt.arguments import Arguments
from backtrail._dbt.project import Project
from tests.sdk.targets import TARGETS


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        ("-s a b+ --threads 4 --exclude c --full-refresh", "--select a b+ --exclude c"),
        ("--models=a b -m c", "--select a b --select c"),
        ("-tprod -f", "--target prod"),
        ("-xft prod -sa b", "--target prod --select a b"),
        ("--vars={a:b=c} --target-path t --empty", "--vars {a:b=c}"),
        ("--selector=x --no-partial-parse --store-failures", "--selector x --no-partial-parse"),
    ],
)
def test_listing_gets_the_options_that_decide_what_is_built(given, listed):
    assert Arguments.parse("build", given.split()).words_for_listing() == listed.split()


def test_options_that_are_not_read_keep_their_order():
    words = Arguments.parse("run", ["--threads", "4", "-fs", "a", "--sample=3 days"]).words()
    assert words == ["--threads", "4", "-f", "--select", "a", "--sample=3 days"]


def test_a_flag_outranks_its_variable(monkeypatch):
    monkeypatch.setenv("DBT_TARGET", "dev")
    assert Arguments.parse("run", []).value("--target") == "dev"
    assert Arguments.parse("run", ["-t", "a", "--target=b"]).value("--target") == "b"


@pytest.mark.parametrize(("target", "namespace"), TARGETS, ids=[name for _, name in TARGETS])
def test_namespaces(target, namespace):
    assert names.namespace(target) == namespace


@pytest.mark.parametrize("target", [{"type": "oracle"}, {"type": "redshift", "host": "h"}, {}])
def test_a_namespace_is_never_guessed(target):
    with pytest.raises(BacktrailError, match="Give --namespace"):
        names.namespace(target)


def chain(*, default_selector=False):
    """b reads a, and c stands apart."""
    nodes = {
        name: {
            "resource_type": "model",
            "package_name": "p",
            "fqn": ["p", "x, y", name],
            "original_file_path": f"models/x, y/{name}.sql",
        }
        for name in "abc"
    }
    return Project(nodes, {"a": [], "b": ["a"], "c": []}, frozenset("abc"), default_selector)


def exactly(name):
    return f"fqn:p.x??y.{name},file:{name}.sql,package:p,resource_type:model"


def narrowed(words, project, paused):
    blocked = selection.with_descendants(project, paused)
    found = selection.narrowed(Arguments.parse("build", words), project, blocked)
    return found and found.words()


def test_a_paused_model_is_excluded_with_its_descendants():
    expected = ["--exclude", "z", "--exclude", exactly("a"), exactly("b")]
    assert narrowed(["--exclude", "z"], chain(), "a") == expected


@pytest.mark.parametrize("words", [["--selector", "s"], []])
def test_a_selector_is_replaced_by_what_it_still_selects(words):
    expected = ["--indirect-selection", "empty", "--select", exactly("c")]
    assert narrowed(words, chain(default_selector=not words), "a") == expected


def test_an_empty_selection_is_not_given_to_dbt_which_would_build_everything():
    assert narrowed(["--selector", "s"], chain(), "ac") is None


@pytest.mark.parametrize("command", ["retry", "clone", "run-operation"])
def test_a_command_that_cannot_be_narrowed_is_refused(command):
    with pytest.raises(SystemExit, match="2"):
        main(["dbt", command])


def test_a_missing_dbt_is_named(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["dbt", "build"]) == 2
    assert "`dbt` is not on PATH" in capsys.readouterr().err
