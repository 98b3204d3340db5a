"""What people have declared, and is incomplete or no longer true."""

from collections.abc import Iterator

from graphs.analysis.derivations import is_among
from graphs.analysis.specs import Sort
from graphs.models import Spec
from graphs.selectors.schemas import columns_in
from lineage_core.wording import some
from triage.selectors.blind_spots.inventory import Inventory
from triage.selectors.blind_spots.spots import Brief, Findings, Spot, Subject


def unowned_mappings(inventory: Inventory) -> Findings:
    mappings = inventory.specs[Sort.MAPPING]
    unowned = (spec for spec in mappings if not spec.content["owner"])
    spots = [_spot(spec, inventory, "names no owner", "Fill in its owner") for spec in unowned]
    return Findings(len(mappings), spots)


def unconsumed_contracts(inventory: Inventory) -> Findings:
    contracts = inventory.specs[Sort.CONTRACT]
    unread = (spec for spec in contracts if not spec.content["consumers"])
    spots = [_spot(spec, inventory, "lists no consumer", "Add its consumers") for spec in unread]
    return Findings(len(contracts), spots)


def outdated_specs(inventory: Inventory) -> Findings:
    """Of those that name a field of a dataset whose schema is known."""
    specs = (spec for of_sort in inventory.specs.values() for spec in of_sort)
    named = {spec: fields for spec in specs if (fields := list(_fields(spec, inventory)))}
    columns = columns_in(schema for fields in named.values() for *_, schema in fields)
    spots = []
    for spec, fields in named.items():
        if gone := {f"{d}.{f}" for d, f, schema in fields if not is_among(f, columns[schema])}:
            fault = f"names {some(sorted(gone), 10)}, which today's schema lacks"
            spots.append(_spot(spec, inventory, fault, "Correct it"))
    return Findings(len(named), spots)


def _spot(spec: Spec, inventory: Inventory, fault: str, fix: str) -> Spot:
    url, terms = spec.get_absolute_url(), spec.terms
    subject = Subject(
        (spec.pk, fault),
        terms.subject._replace(name=str(spec)),
        url,
        spec.content["owner"] or next((d.team for d in inventory.named([terms.subject])), ""),
        inventory.named(party.name for party in terms.parties()),
    )
    return Spot(
        subject, f"This {spec.sort} {fault}.", f"{fix}, or make it inactive.", f"{url}#edit"
    )


def _fields(spec: Spec, inventory: Inventory) -> Iterator[tuple[Brief, str, str]]:
    """Each with its dataset, and the digest of that one's schema."""
    named = [(party.name, field) for party in spec.terms.parties() for field in party.fields]
    for name, field in {*named, *(flow[:2] for flow in spec.terms.flows())}:
        for dataset in inventory.named([name]):
            if field and dataset.schema:
                yield dataset, field, dataset.schema
