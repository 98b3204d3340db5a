"""All that the API says of the story, and whether it still says it."""

import json
import re
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock
from urllib.parse import quote

from django.test import Client, override_settings

from graphs import models as graphs
from graphs.analysis.specs import Sort
from tests.support.estate import Estate
from triage import models as triage

TOKEN = "this-token-opens-only-the-stored-fixtures"
TOLD_AT = datetime(2026, 3, 2, 12, tzinfo=UTC)
ASKED_AT = TOLD_AT + timedelta(hours=1)

_ABOUT_A_DATASET = ("gate", "suspicion", "upstream", "downstream", "impact")
_ASKED_OF = ("db&dataset=Prices", "db&dataset=report_eu", "prod&dataset=tills.paid")
_BY_HAND = [
    *(f"{route}?namespace={name}" for route in _ABOUT_A_DATASET for name in _ASKED_OF),
    *(f"entities/order/1/{part}" for part in ("upstream", "links", "events", "projections")),
    "changes/1/plan.md",
    "impact?namespace=db&dataset=rates&column=rate",
    "entities?id=1",
    "search?q=r",
]
# These tell of the installation, which a restore changes, and not of what it stores.
_LEFT_OUT = re.compile(r"audit|parked|status|storage|work")


@contextmanager
def back_then(moment, *, ticking=False):
    """The story's clock and secret key, on which ages and replay passes depend."""
    start = time.monotonic()

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return moment + timedelta(seconds=(time.monotonic() - start) * ticking)

    with mock.patch("django.utils.timezone.datetime", Clock), override_settings(SECRET_KEY=TOKEN):
        yield Estate(Client(headers={"Authorization": f"Bearer bt_{TOKEN}", "Host": "localhost"}))


def questions(description):
    """Each GET route that needs no query, for a few of the things that it can be asked about."""
    yield from _BY_HAND  # First, since the gate notes that it was asked.
    subjects = _subjects()
    for path, methods in description["paths"].items():
        route = path.removeprefix("/api/v1/")
        needed = [p for p in methods.get("get", {}).get("parameters", []) if p.get("required")]
        if "get" not in methods or _LEFT_OUT.match(route):
            continue
        if not needed:
            yield route
        elif [parameter["in"] for parameter in needed] == ["path"]:
            for subject in subjects.get(route.partition("/")[0], []):
                yield re.sub(r"{\w+}", quote(str(subject)), route)
    for run in graphs.Run.objects.filter(job__name="tills"):
        yield from (f"runs/{run.uid}/rows?stage={name}" for name in ("sales", "takings"))
        yield f"runs/{run.uid}/journeys?key=2026-03-01/1"


def ask(routes):
    """The body of each answer, unless it is a refusal."""
    with back_then(ASKED_AT) as estate:
        found = ((route, estate.client.get(f"/api/v1/{route}")) for route in routes)
        return {route: r.getvalue().decode() for route, r in found if r.status_code == 200}


def differences(stored, given):
    old, new = ({route: _parsed(text) for route, text in each.items()} for each in (stored, given))
    return list(lost(old, new))


def lost(old, new, path=""):
    """Says where `new` does not give what `old` gave. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from lost(value, new[name], f"{path} > {name}")
            else:
                yield f"{path} > {name} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, f"{path}[{index}]")
    elif (type(old), old) != (type(new), new):
        yield f"{path} was {old!r:.300} and is {new!r:.300}"


def _parsed(text):
    try:
        return json.loads(text)
    except ValueError:
        return text.splitlines()


def _subjects():
    def first(rows, field="pk", most=2):
        return list(rows.order_by(field).values_list(field, flat=True)[:most])

    central = graphs.Dataset.objects.filter(name__in=["Prices", "tills.paid"])
    return {
        "backfills": first(graphs.Backfill.objects, "run__uid"),
        "changes": first(triage.ChangePlan.objects),
        "comparisons": first(triage.Comparison.objects),
        "datasets": first(central),
        "erasures": first(graphs.Erasure.objects),
        "events": first(graphs.Event.objects, "digest", 1),
        "flows": first(graphs.ManualFlow.objects),
        "groups": first(triage.RowGroup.objects),
        "imports": first(graphs.Import.objects),
        "incidents": first(triage.Incident.objects, most=3),
        "jobs": first(graphs.Job.objects.filter(name__in=["price", "tills"])),
        "runs": first(graphs.Run.objects.filter(job__name__in=["price", "tills"]), "uid"),
        "teams": first(graphs.Team.objects),
        "traces": first(triage.Trace.objects, most=5),
        "versions": first(graphs.Version.objects.filter(dataset__in=central), "uid"),
        "webhooks": first(triage.Webhook.objects),
        **{f"{sort}s": first(graphs.Spec.objects.filter(sort=sort)) for sort in Sort},
    }
