"""Requests for each operation that the API describes, and a check of each answer against it."""

import re
from collections import Counter
from functools import cache
from itertools import product
from urllib.parse import quote, unquote

import schemathesis
from django.test import Client
from django.urls import resolve
from requests import PreparedRequest
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from lineage_core.models import Work
from tests.inputs.installation import CLEAN, COLUMN, ENTITY, Request, settle
from tests.inputs.texts import PRINTABLE, STEERING, name

_CONFORMS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
_QUERY = {**CLEAN, "column": COLUMN, "kind": "drop", "stage": name("source"), "key": name("key")}


@cache
def document():
    return Client().get("/api/v1/schema").json()


@cache
def operations():
    files = ["application/zip", "application/jsonl", "text/csv"]
    schemathesis.serializer.alias(files, "application/octet-stream")
    schema = schemathesis.openapi.from_dict(document())
    return [result.ok() for result in schema.get_all_operations()]


@cache
def operation_at(method, path):
    def shape(route):
        return re.sub(r"<.*?>|{.*?}", "{}", route.lstrip("/"))

    wanted = method, shape(resolve(unquote(path)).route)
    return next(each for each in operations() if (each.method.upper(), shape(each.path)) == wanted)


def paths_of(operation, site):
    """With real ids: those that the site knows, or else from the list that the route is under."""

    def values(before, parameter):
        under = before.removeprefix("/api/v1/").strip("/")
        if under.startswith("entities"):
            return [ENTITY[parameter]]
        if parameter == "extension":
            return ["json", "md", "csv"]
        if known := site.ids.get(under) or site.ids.get(under.rpartition("/")[2]):
            return known
        listed = site.get(under)["results"][:1]
        assert listed, f"Add to Installation something for {operation.label} to be about."
        return [each.get(parameter) or each["id"] for each in listed]

    found = re.finditer(r"{(\w+)}", operation.path)
    choices = [values(operation.path[: each.start()], each[1]) for each in found]
    template = re.sub(r"{\w+}", "{}", operation.path)
    return [template.format(*(quote(str(each)) for each in ids)) for ids in product(*choices)]


def good_requests(operation, site):
    """Those that built the site; else, with an empty body, one for each path."""
    if made := [each for each in site.writes if operation_at(each.method, each.path) is operation]:
        return made
    needed = [parameter.name for parameter in operation.query if parameter.is_required]
    query = {parameter: _QUERY.get(parameter, name("raw")) for parameter in needed}
    query |= {
        "/api/v1/covers": {"dataset_id": str(site.clean.pk), "at": site.at(0)},
        "/api/v1/entities": {"id": ENTITY["id"]},
        "/api/v1/search": {"q": "=«"},
    }.get(operation.path, {})
    method = operation.method.upper()
    return [Request(method, path, query, {}) for path in paths_of(operation, site)]


class Examiner:
    """Sends requests, and keeps the first that showed each fault."""

    def __init__(self, site, crashes):
        self._client = Client(headers=site.headers, raise_request_exception=False)
        self._crashes, self.faults, self.statuses = crashes, {}, Counter()

    def send(self, operation, request):
        response = request.send(self._client)
        self.statuses[operation.label, response.status_code] += 1
        body = response.getvalue()  # A download may fail part of the way through.
        if request.method != "GET" and response.status_code < 300:
            settle()
        self.note_crashes(operation.label, request)
        if response.status_code < 500:
            self.check(operation, request, response, body)
        else:
            self.faults.setdefault((operation.label, response.status_code), request)
        return response

    def note_crashes(self, where, request):
        while self._crashes:
            record = self._crashes.pop()
            error = record.exc_info[1] if record.exc_info else record.getMessage()
            self.faults.setdefault((where, ascii(error)[:120]), request)
        if request.method != "GET":
            for work in Work.objects.filter(error__code="crashed"):
                self.faults.setdefault((where, f"{work.task} crashed"), request)

    def check(self, operation, request, response, body):
        sent = PreparedRequest()
        sent.prepare(request.method, "http://testserver/")
        headers = {header: [value] for header, value in response.items()}
        answer = schemathesis.Response(response.status_code, headers, body, sent, 0, False)
        ids = dict.fromkeys(re.findall(r"{(\w+)}", operation.path), "id")
        try:
            operation.Case(path_parameters=ids).validate_response(answer, checks=_CONFORMS)
        except FailureGroup as failures:
            for failure in failures.exceptions:
                self.faults.setdefault((operation.label, str(failure)[:330]), request)

    def report(self):
        return "\n".join(f"{fault}\n    {brief(shown)}" for fault, shown in self.faults.items())


def brief(request):
    shown = ascii((request.path, request.query, request.body))
    shown = shown.replace(ascii(PRINTABLE)[1:-1], "").replace(ascii(STEERING)[1:-1], "")
    return re.sub(r"(.{1,20}?)\1{9,}", r"\1\1…", shown)[:1_000]
