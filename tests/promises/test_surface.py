"""A program written against a release keeps working in every later one."""

import copy

import pytest

from graphs.intake.manifest_fields import RunFields
from tests.promises import surface
from tests.promises.stored import SURFACE, Fixture

pytestmark = pytest.mark.analysis

THING = {"$ref": "#/components/schemas/Thing"}
BODY = {"content": {"application/json": {"schema": THING}}}
API = {
    "paths": {"/things": {"post": {"requestBody": BODY, "responses": {"201": BODY}}}},
    "components": {
        "schemas": {"Thing": {"properties": {"name": {"type": "string"}}, "required": ["name"]}}
    },
}


def broken(old, new):
    """Through the text, as a release keeps it."""
    old, new = (surface.parsed(surface.written(surface.gathered(each))) for each in (old, new))
    return [each.rpartition(" > ")[2] for each in surface.breaks(old, new)]


@pytest.mark.django_db(transaction=True)
def test_the_public_surface_is_listed_and_no_release_is_broken():
    Fixture.current().restore()
    today = surface.current(surface.description())
    for release in Fixture.released():
        assert list(surface.breaks(surface.parsed(release.surface.read_text()), today)) == []
    listed = SURFACE.read_text()
    assert list(surface.breaks(surface.parsed(listed), today)) == []
    changed = set(surface.written(today).splitlines()) ^ set(listed.splitlines())
    assert not changed, "If this is meant, and is to be kept for ever, run `make promises`."
    kinds = {name.split()[0] for name in today}
    assert kinds == {"api", "command", "metric", "run.json", "sdk", "variable", "webhook"}


@pytest.mark.parametrize(
    ("properties", "required", "said"),
    [
        ({"name": {"type": "string"}, "size": {}}, ["name"], []),
        ({"name": {"type": "string"}, "size": {"readOnly": True}}, ["name", "size"], []),
        ({"name": {"type": "string"}, "size": {}}, ["name", "size"], ["size is new and required"]),
        ({"name": {"type": "integer"}}, ["name"], ["name is no longer string"] * 2),
        ({"name": {"type": "string"}}, [], ["name is no longer always"]),
        ({"name": {"type": "string", "nullable": True}}, ["name"], ["name is now nullable"]),
        ({}, [], ["name is gone"] * 2),
    ],
)
def test_changes_to_the_api(properties, required, said):
    changed = copy.deepcopy(API)
    changed["components"]["schemas"]["Thing"] = {"properties": properties, "required": required}
    assert broken(surface.api(API), surface.api(changed)) == said


def test_a_route_that_has_gone_is_named_once():
    assert broken(surface.api(API), []) == ["api /things POST is gone"]


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda a, b=1, *, c=2, d=3: None, []),
        (lambda a=0, b=1, c=2: None, []),
        (lambda a, b=1, *, c=2, d: None, ["d is new and required"]),
        (lambda a, x=0, b=1, *, c=2: None, ["b is no longer position-2"]),
        (lambda a, /, b=1, *, c=2: None, ["a is no longer keyword"]),
        (lambda a, b=1, *, c=5: None, ["c is no longer default=2"]),
        (lambda a, b=1: None, ["c is gone"]),
    ],
)
def test_changes_to_a_function(function, said):
    old = surface.public("f", lambda a, b=1, *, c=2: None)
    assert broken(old, surface.public("f", function)) == said


def test_a_function_may_take_more_types_and_not_give_more():
    def narrow(a: str) -> str: ...
    def wide(a: str | None) -> str | None: ...

    old, new = ([*surface.public("f", each)] for each in (narrow, wide))
    assert broken(old, new) == ["f() is no longer str"]
    assert "a is no longer None" in broken(new, old)


def test_changes_to_a_command():
    def command(*names, **role):
        def configure(parser):
            for name in names:
                parser.add_argument(name)
            parser.add_argument("--role", **{"choices": ["a", "b"], **role})

        return [*surface.arguments("c", configure)]

    old = command("x", "y")
    assert broken(old, command("x", "y", "--new", choices=["a", "b", "c"])) == []
    assert broken(old, command("x", "y", choices=["a"])) == ["--role is no longer =b"]
    assert broken(old, command("x", "y", required=True)) == ["--role is now required"]
    assert broken(old, command("x", "y", "z")) == ["argument 3 is new and required"]
    assert "argument 1 is no longer x" in broken(old, command("y", "x"))


def test_changes_to_a_run_folder():
    changed = RunFields()
    changed.fields["healthy"].required = True
    del changed.fields["stages"].child.fields["served"]
    old, new = (surface.fields("run.json", each) for each in (RunFields(), changed))
    assert broken(old, new) == ["healthy is now required", "served is gone"]
