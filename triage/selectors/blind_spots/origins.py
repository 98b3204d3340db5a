"""What comes from nowhere that is known."""

import json

from django.db.models import Count, Max
from django.urls import reverse

from graphs.analysis.names import Name
from graphs.models import Dataset, Entity
from graphs.models.entities import EVENT
from graphs.selectors.entities import orphan_entities as orphans
from lineage_core.wording import count
from triage.selectors.blind_spots.inventory import Inventory
from triage.selectors.blind_spots.spots import Brief, Findings, Spot, Subject, form_url


def orphan_outputs(inventory: Inventory) -> Findings:
    """The orphan roots, and outputs that would be such if anything read them."""
    feeding, fed = inventory.ends
    in_graph = [
        each
        for each in inventory.datasets.values()
        if each.kind != Dataset.Kind.DASHBOARD and (each.is_published or each.id in feeding)
    ]
    spots = [_orphan(each) for each in in_graph if not (each.is_source or each.id in fed)]
    return Findings(len(in_graph), spots)


def sourceless_dashboards(inventory: Inventory) -> Findings:
    dashboards = [d for d in inventory.datasets.values() if d.kind == Dataset.Kind.DASHBOARD]
    spots = [
        Spot(
            each.subject,
            "Nothing is known to feed this dashboard.",
            "Declare a mapping from each dataset that it reads.",
            form_url("spec-new", "edit", target_system=system, target_entity=entity),
        )
        for each in dashboards
        for system, entity in [each.name]
        if each.id not in inventory.ends.fed
    ]
    return Findings(len(dashboards), spots)


def orphan_entities(inventory: Inventory) -> Findings:
    """One entry for each type, since one faulty service leaves thousands."""
    types = Entity.objects.exclude(type=EVENT).values("type").distinct().count()
    found = list(orphans().order_by().values_list("type").annotate(Count("pk"), Max("pk")))
    spots = [
        Spot(
            Subject(type_, Name("", type_), f"{reverse('entities')}?number={pk}"),
            f"No link leads to {count(number, 'record')} of this type, though most have one.",
            "Have the service that creates them post each one's link to /api/v1/entities/links.",
            send=_link_to(type_),
        )
        for type_, number, pk in found
    ]
    return Findings(types, spots)


def _orphan(dataset: Brief) -> Spot:
    subject = dataset.subject
    missing, otherwise = (
        ("The job that writes it reports no input.", "have the job report its inputs")
        if dataset.is_published
        else ("It is read, and nothing is known to write it.", "join it to its writer's name")
    )
    fix = f"If it comes from outside, set its type to source. If not, {otherwise}."
    return Spot(subject, missing, fix, f"{subject.url}#settings")


def _link_to(type_: str) -> str:
    ends = {"source": {"type": "TYPE", "id": "ID"}, "target": {"type": type_, "id": "ID"}}
    return json.dumps([ends | {"relationship": "created_from"}], ensure_ascii=False)
