"""The public surface, read from today's code, and what counts as breaking it.

A line is a name, " : " and words. Each word is a promise that must stay, bar the two in `CAVEATS`,
which may go and must not come.
"""

import argparse
import dataclasses
import inspect
import re
import sys
import types
import typing
from importlib import import_module
from unittest import mock

from django.core.management import get_commands, load_command_class
from drf_spectacular.generators import SchemaGenerator
from prometheus_client.parser import text_string_to_metric_families
from rest_framework import serializers

import backtrail
from backtrail import _cli as sdk
from graphs.intake.manifest_fields import RunFields
from tests.promises.answers import ASKED_AT, back_then
from tests.support.incidents import named
from tests.support.servers import ROOT
from triage.models import WebhookCall

CAVEATS = {"required", "nullable"}
_PACKAGES = ("lineage_site", "triage", "graphs", "lineage_core", "sdk/backtrail")
_VARIABLE = re.compile(r"""["'](BACKTRAIL_[A-Z_]+|DATABASE_URL|REDIS_URL)["']""")


def description():
    return SchemaGenerator().get_schema(public=True)


def current(described):
    """It needs a database that holds the story, and writes to it."""
    with back_then(ASKED_AT) as estate:
        live = [*_webhooks(estate), *_metrics(estate)]
    read = [*api(described), *_commands(), *_sdk(), *_variables(), *fields("run.json", RunFields())]
    return gathered([*read, *live])


def gathered(lines):
    surface = {}
    for name, words in lines:
        surface.setdefault(name, set()).update(word.replace(" ", "_") for word in words if word)
    return surface


def breaks(old, new):
    for name, words in old.items():
        if name not in new:
            if (parent := _parent(name)) in new or parent not in old:
                yield f"{name} is gone"
            continue
        for word in sorted(words - new[name] - CAVEATS):
            yield f"{name} is no longer {word}"
        for word in sorted((new[name] - words) & CAVEATS):
            yield f"{name} is now {word}"
    for name, words in new.items():
        if name not in old and "required" in words and _parent(name) in old:
            yield f"{name} is new and required"


def written(surface):
    lines = (f"{name} : {' '.join(sorted(words))}" for name, words in sorted(surface.items()))
    return "".join(f"{line.removesuffix(' : ')}\n" for line in lines)


def parsed(text):
    lines = (line.partition(" : ") for line in text.splitlines())
    return {name: set(words.split()) for name, _, words in lines}


def _parent(name):
    return name.rpartition(" > ")[0]


def api(described):
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            route = f"api {path} {method.upper()}"
            yield route, []
            for each in operation.get("parameters", []):
                name, needed = f"{route} > {each['in']} {each['name']}", each.get("required")
                yield from _shape(described, name, each["schema"], needed, sent=True)
            body = operation.get("requestBody", {})
            for kind, content in body.get("content", {}).items():
                name, needed = f"{route} > {_body('body', kind)}", body.get("required")
                yield from _shape(described, name, content["schema"], needed, sent=True)
            for status, response in operation["responses"].items():
                if reference := response.get("$ref", "").rpartition("/")[2]:
                    response = described["components"]["responses"][reference]
                answer = f"{route} > {status}" if status < "400" else "api error"
                yield answer, []
                for kind, content in response.get("content", {}).items():
                    name = _body(answer, kind)
                    yield from _shape(described, name, content["schema"], False, sent=False)


def _body(name, kind):
    return name if kind == "application/json" else f"{name} {kind}"


def _shape(described, name, schema, needed, *, sent, within=()):
    """What is `sent` may not come to demand more, nor what is answered to give less."""
    [inner] = schema.get("allOf", [{}])  # How a reference is given words of its own.
    schema = inner | schema
    if reference := schema.get("$ref", "").rpartition("/")[2]:
        schema, within = (
            described["components"]["schemas"][reference] | schema,
            (*within, reference),
        )
    if schema.get("readOnly" if sent else "writeOnly"):
        return
    present, null = ("required", "takes-null") if sent else ("always", "nullable")
    words = [schema.get("type", "any"), needed and present, schema.get("nullable") and null]
    words += [f"={choice}" for choice in schema.get("enum", []) if choice is not None]
    yield name, [*words, sent and "default" in schema and f"default={schema['default']}"]
    if len(set(within)) < len(within):  # It holds itself.
        return
    inner = dict(schema.get("properties", {}))
    for label, keyword in (("[]", "items"), ("*", "additionalProperties")):
        inner |= {label: schema[keyword]} if schema.get(keyword) else {}
    inner |= {f"form {n}": form for n, form in enumerate(schema.get("oneOf", []), 1)}
    for label, part in inner.items():
        needed = label in schema.get("required", [])
        yield from _shape(described, f"{name} > {label}", part, needed, sent=sent, within=within)


def _commands():
    for name in (name for name, app in get_commands().items() if app == "lineage_site"):
        command = load_command_class("lineage_site", name)
        yield from arguments(f"command {name}", command.add_arguments)
    for name, module in sdk.COMMANDS.items():
        yield from arguments(f"command {name}", module.configure)


def arguments(command, configure):
    configure(parser := argparse.ArgumentParser(add_help=False))
    yield command, []
    positionals = [action for action in parser._actions if not action.option_strings]
    for action in (each for each in parser._actions if each.help != argparse.SUPPRESS):
        words = [f"={choice}" for choice in action.choices or []]
        words += [f"takes-{'1' if action.nargs is None else action.nargs}"]
        words += [action.required and "required", getattr(action.type, "__name__", None)]
        for name in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
            yield f"{command} > {name}", words + [action.dest] * (action in positionals)


def _sdk():
    for module in (backtrail, _airflow()):
        for name in module.__all__:
            yield from public(f"sdk {module.__name__}.{name}", getattr(module, name))


def _airflow():
    """Airflow is not installed, and only the sensor's own signatures are wanted."""
    stand_in = mock.Mock(BaseSensorOperator=object)
    modules = dict.fromkeys(("airflow", "airflow.sdk", "airflow.sdk.exceptions"), stand_in)
    with mock.patch.dict(sys.modules, modules):
        return import_module("backtrail.airflow")


def public(name, thing):
    if not inspect.isclass(thing):
        yield from _signature(name, thing)
        return
    yield name, [f"is-{base.__name__}" for base in thing.__mro__[1:-1]]
    for attribute, kind in inspect.get_annotations(thing).items():
        if not attribute.startswith("_"):
            yield f"{name} > {attribute}", _given(kind)
    made_by_users = thing is not backtrail.Run and not dataclasses.is_dataclass(thing)
    special = ["__bool__", "__enter__", *["__init__"] * made_by_users]
    for member, value in vars(thing).items():
        if member in special or not member.startswith("_"):
            if isinstance(value, property):
                yield f"{name} > {member}", _given(inspect.signature(value.fget).return_annotation)
            elif inspect.isfunction(value):
                yield from _signature(f"{name} > {member}", value)


def _signature(name, function):
    signature = inspect.signature(function)
    yield f"{name}()", _given(signature.return_annotation)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters, 1):
        if typing.get_origin(each.annotation) is typing.Unpack:
            for keyword, kind in typing.get_type_hints(*typing.get_args(each.annotation)).items():
                yield f"{name}() > {keyword}", ["keyword", *_types(kind)]
            continue
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        words = _types(each.annotation)
        words += [f"position-{position}"] * (each.kind <= each.VAR_POSITIONAL)
        if not stars:
            words += ["required" if each.default is each.empty else f"default={each.default!r}"]
            words += ["keyword"] * (each.kind != each.POSITIONAL_ONLY)
        yield f"{name}() > {stars or each.name}", words


def _given(annotation):
    """One word, since a caller is ready for just these types."""
    return ["|".join(sorted(_types(annotation)))]


def _types(annotation):
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return [word for part in parts for word in _types(part)]
    if origin is typing.Literal:
        return [f"={part}" for part in parts]
    if annotation is inspect.Parameter.empty:
        return []
    return [getattr(origin or annotation, "__name__", str(annotation)).replace("NoneType", "None")]


def _variables():
    for package in _PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            yield from ((f"variable {name}", []) for name in _VARIABLE.findall(file.read_text()))


def fields(name, field):
    """Types are DRF's own, since the names of our subclasses are private."""
    kind = next(c for c in type(field).__mro__ if c.__module__.startswith("rest_framework"))
    words = [kind.__name__.removesuffix("Field").lower(), field.required and "required"]
    if isinstance(field.default, str | bool):
        words.append(f"default={field.default}")
    choices = field.choices if isinstance(field, serializers.ChoiceField) else []
    yield name, words + [f"={choice}" for choice in choices]
    if isinstance(field, serializers.ListSerializer):
        field = field.child
    for label, inner in getattr(field, "fields", {}).items():
        yield from fields(f"{name} > {label}", inner)


def _webhooks(estate):
    """Outside `working_here`, so the calls are only stored."""
    earlier = list(WebhookCall.objects.values_list("pk", flat=True))
    for what in ("resume", "pause"):
        body = {"reason": "To see", "datasets": named("Prices"), "notify": False}
        estate.client.post(f"/api/v1/incidents/3/{what}", body, "application/json")
    for call in WebhookCall.objects.exclude(pk__in=earlier):
        yield from _values(f"webhook {call.payload['type']}", call.payload)


def _values(name, value):
    yield name, [type(value).__name__]
    if isinstance(value, dict | list):
        for label, inner in value.items() if isinstance(value, dict) else [("[]", value[0])]:
            yield from _values(f"{name} > {label}", inner)


def _metrics(estate):
    scrape = estate.client.get("/metrics")
    for family in text_string_to_metric_families(scrape.text if scrape.status_code == 200 else ""):
        if family.name.startswith("backtrail_"):
            yield f"metric {family.name}", [family.type]
            for sample in family.samples:
                yield from ((f"metric {family.name} > {label}", []) for label in sample.labels)
