"""What people have declared, and is incomplete or no longer true."""

from collections.abc import Iterator

from graphs.analysis.derivations import is_among
from graphs.analysis.specs import Sort
from graphs.models import Spec
from graphs.selectors.schemas import columns_in
from lineage_core.wording import some
from triage.selectors.blind_spots.inventory import Inventory
from triage.selectors.blind_spots.spots import Brief, Findings, Spot


def unconsumed_contracts(inventory: Inventory) -> Findings:
    contracts = inventory.specs[Sort.CONTRACT]
    spots = [
        Spot(
            inventory.subject_of(spec),
            "This contract lists no consumer.",
            "Add its consumers, or make it inactive.",
            f"{spec.get_absolute_url()}#edit",
        )
        for spec in contracts
        if not spec.content["consumers"]
    ]
    return Findings(len(contracts), spots)


def outdated_specs(inventory: Inventory) -> Findings:
    """Of those that name a field of a dataset whose schema is known."""
    specs = (spec for of_sort in inventory.specs.values() for spec in of_sort)
    named = {spec: fields for spec in specs if (fields := list(_fields(spec, inventory)))}
    schemas = columns_in(schema for fields in named.values() for *_, schema in fields)
    spots = []
    for spec, fields in named.items():
        gone = {
            f"{d}.{field}" for d, field, schema in fields if not is_among(field, schemas[schema])
        }
        if gone:
            subject = inventory.subject_of(spec)
            spots.append(
                Spot(
                    subject._replace(key=(spec.pk, sorted(gone))),
                    f"This {spec.sort} names {some(sorted(gone))}, which today's schema lacks.",
                    "Correct it, or make it inactive.",
                    f"{subject.url}#edit",
                )
            )
    return Findings(len(named), spots)


def _fields(spec: Spec, inventory: Inventory) -> Iterator[tuple[Brief, str, str]]:
    """Each with its dataset, and the digest of that one's schema."""
    named = [(party.name, field) for party in spec.terms.parties() for field in party.fields]
    for name, field in {*named, *(flow[:2] for flow in spec.terms.flows())}:
        for dataset in inventory.named([name]):
            if field and dataset.schema:
                yield dataset, field, dataset.schema
