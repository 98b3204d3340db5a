from itertools import pairwise
from urllib.parse import quote

import pytest


def ref(name):
    kind, _, key = name.partition(":")
    return {"type": kind, "id": key}


def link(source, target, **details):
    return {"source": ref(source), "target": ref(target), "relationship": "made", **details}


def chain(*names):
    return [link(source, target) for source, target in pairwise(names)]


def event(key, version, name="Changed", aggregate="order:1", **more):
    about = {"aggregate": ref(aggregate), "aggregate_version": version}
    return {"id": key, "name": name, **about, **more}


def report(key, version, projection="summary", built=1, aggregate="order:1", **more):
    about = {"aggregate": ref(aggregate), "aggregate_version": version}
    return {"projection": projection, "projection_version": built, "event_id": key, **about, **more}


class Records:
    def __init__(self, estate):
        self.estate, self.client = estate, estate.client

    def post(self, items, route="links", status=200):
        return self.estate.call("POST", f"entities/{route}", items, status)

    def get(self, name, route, **query):
        path = "/".join(quote(part, safe="") for part in ref(name).values())
        return self.estate.get(f"entities/{path}/{route}", **query)

    def walk(self, name, direction, **query):
        found = self.get(name, direction, **query)["results"]
        return {f"{each['type']}:{each['id']}": each["depth"] for each in found}


@pytest.fixture
def records(estate):
    return Records(estate)
