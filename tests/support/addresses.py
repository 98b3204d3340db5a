"""An address for each route that answers GET. Needs Django, set up on the site's database."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from django.db.models import Count
from django.urls import get_resolver

from graphs import models
from graphs.selectors.profiles import profile_of
from lineage_core.models import User
from lineage_site.demo.estate import RATES, WAREHOUSE
from tests.support.routes import views
from triage.models import ChangePlan, Comparison, Incident, RowGroup, Trace, Webhook

Known = dict[str, Any]

_NO_PAGES = re.compile(r"sign-(in/|on|out)|/healthy$|^api/v1/schema$")
# A download holds a whole list, so its time follows its length.
_DOWNLOADS = re.compile(r"download$|\.csv$|/report(\.md)?$|<slug:extension>")

# The first pattern that fits a route gives the names of its arguments, and then its query.
_ARGUMENTS = {
    r"runs/<str:uid>/rows|^fragments/runs/": "folder_run ?stage",
    r"v1/runs/<str:uid>/journeys": "folder_run ?key",
    r"runs/<str:uid>": "folder_run",
    r"backfills?/<text:uid>|/backfill$": "backfill",
    r"runs/<text:uid>": "run",
    r"^comparisons/": "folder_run_pk twin_pk",
    r"comparisons/": "comparison",
    r"traces/": "trace",
    r"groups/": "group",
    r"incidents/<": "incident",
    r"changes/<": "plan",
    r"erasures/<": "erasure",
    r"datasets/<": "dataset",
    r"versions/<": "version",
    r"/policy$|storage/<": "pipeline",
    r"jobs/<": "job",
    r"teams/<": "team",
    r"people/<": "person",
    r"webhooks/<": "webhook",
    r"events/<": "event",
    r"imports/<": "import",
    r"flows/<": "flow",
    r"declared/<|mappings/<": "mapping",
    r"contracts/<": "contract",
    r"metrics/<": "metric",
    r"entities/<": "entity_type entity_id",
    r"entities(/graph)?$": "?entity",
    r"v1/(upstream|downstream|impact|suspicion|gate)$|^incidents/new": "?name",
    r"changes/preview": "?change",
    r"changes/new": "?picked",
    r"covers$": "?moment",
    r"search$": "?word",
}
# Other views of a route, which take another way through the code.
_VARIANTS = {
    r"^(api/v1/)?(datasets|jobs|runs|coverage)$": ["?word"],
    r"^(api/v1/)?runs$": ["?failed"],
    r"^fragments/datasets/": ["dataset ?of_version", "dataset ?column"],
    r"v1/(upstream|downstream)$": ["?name_and_version"],
}


def addresses(known: Known) -> Iterator[tuple[str, str]]:
    """Each under a name that is the same whatever it is about. Only those that `known` can fill."""
    for route in _routes():
        usual = next((needs for fit, needs in _ARGUMENTS.items() if re.search(fit, route)), "")
        others = (each for fit, more in _VARIANTS.items() if re.search(fit, route) for each in more)
        for needs in (usual, *others):
            parts, _, query = needs.partition("?")
            assert len(parts.split()) == route.count("<"), f"Nothing fills the route {route}."
            wanted = needs.replace("?", "").split()
            if all(each in known for each in wanted) and (wanted or "lists" in known):
                values = (quote(str(known[part]), safe="") for part in parts.split())
                path = "/" + re.sub("<.*?>", "{}", route).format(*values)
                name = "/" + re.sub("<.*?>", "*", route) + (f"?{query}" if needs != usual else "")
                yield name, f"{path}?{urlencode(known[query])}" if query else path


def _routes() -> Iterator[str]:
    for route, view in views(get_resolver()):
        takes_get = hasattr(view.view_class, "get") if hasattr(view, "view_class") else True
        if takes_get and not (_NO_PAGES.search(route) or _DOWNLOADS.search(route)):
            yield route


def of_dataset(dataset: models.Dataset) -> Known:
    """And its newest version, with the run, the job and the team behind that."""
    profile = profile_of(dataset)
    assert profile.latest
    version = models.Version.objects.get(pk=profile.latest.pk)
    name = {"namespace": dataset.namespace, "dataset": dataset.name}
    column = profile.schema[-1]["name"] if profile.schema else "id"
    known = {
        "dataset": dataset.pk,
        "version": version.uid,
        "run": version.run.uid,
        "job": version.run.job_id,
        "name": name,
        "name_and_version": name | {"version": version.run.uid},
        "of_version": {"version": version.uid},
        "column": {"column": column},
        "change": name | {"column": column, "kind": "drop"},
        "picked": {"dataset": dataset.pk, "column": column, "kind": "drop"},
        "moment": {"dataset_id": dataset.pk, "at": version.written_at.isoformat()},
        "word": {"q": re.split(r"[./]", dataset.name)[-1]},
    }
    if profile.owner:
        known["team"] = models.Team.objects.get(name=profile.owner.team).pk
    return known


def of_the_demo() -> Known:
    """Its dataset is the warehouse's most read table."""
    written = models.Dataset.objects.filter(namespace=WAREHOUSE, latest__from_events=True)
    dataset = written.annotate(n=Count("reads")).order_by("-n", "name")[0]
    runs = models.Run.objects.of_pipelines().filter(job__name="meters")
    run, twin = runs.get(name="late_arrival"), runs.get(name="healthy")
    trace = Trace.objects.filter(run=run, stage="serve").earliest("pk")
    firsts = {
        "comparison": Comparison.objects.all(),
        "group": RowGroup.objects.filter(trace=trace),
        "incident": Incident.objects.filter(causes__dataset=RATES.id),
        "plan": ChangePlan.objects.all(),
        "erasure": models.Erasure.objects.all(),
        "person": User.objects.all(),
        "webhook": Webhook.objects.all(),
        "import": models.Import.objects.all(),
        "flow": models.ManualFlow.objects.all(),
        **{s: models.Spec.objects.filter(sort=s) for s in ("mapping", "contract", "metric")},
    }
    return {
        **of_dataset(dataset),
        **{name: found.earliest("pk").pk for name, found in firsts.items()},
        "lists": True,
        "pipeline": run.job_id,
        "folder_run": run.uid,
        "folder_run_pk": run.pk,
        "twin_pk": twin.pk,
        "trace": trace.pk,
        "stage": {"stage": "serve"},
        "key": {"key": "east"},
        "failed": {"state": "failed"},
        "backfill": models.Backfill.objects.earliest("run__at").run.uid,
        "event": models.Event.objects.latest("pk").digest,
        "entity": {"type": "order", "id": "1042"},
        "entity_type": "order",
        "entity_id": "1042",
    }
