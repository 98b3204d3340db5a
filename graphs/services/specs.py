"""Mappings, contracts and metrics, and their way into the graph."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from graphs.analysis.names import Name
from graphs.analysis.specs import Flow, Party, Sort, derivation_from
from graphs.analysis.versions import Evidence
from graphs.models import (
    Criticality,
    Dataset,
    Declaration,
    Document,
    Spec,
    SpecField,
)
from graphs.services.catalog import Statement, catalog_note, documents_store
from graphs.services.declaring import AUDITED, Receipt, datasets_hide_unused, names_unknown
from graphs.services.lock import record_lock
from graphs.signals import graph_changed
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import Conflict, NotFound


@record_lock()
def spec_save(*, spec: Spec, replacing: int | None = None, actor: str) -> Spec:
    old = [_held(replacing)] if replacing else []
    namesake = Spec.objects.filter(key=spec.key, version=spec.version).first()
    if namesake and namesake.pk != replacing:
        raise Conflict(f"The {spec.sort} {spec} is declared already. Edit that one.")
    spec.pk = replacing
    _replace(old, [spec])
    before = old[0].content if old else None
    audit(actor=actor, action=f"{spec.sort}.save", subject=spec, before=before, after=spec.content)
    return spec


@record_lock()
def spec_remove(*, pk: int, actor: str) -> None:
    spec = _held(pk)
    _replace([spec], [])
    audit(actor=actor, action=f"{spec.sort}.remove", subject=spec, before=spec.content)


@record_lock()
def specs_load(
    *, specs: Sequence[Spec], origin: str, ignored_columns: Sequence[str] = (), actor: str
) -> Receipt:
    """Contracts and metrics keep their other versions. A mapping has only those given here."""
    held = {
        (spec.key, spec.version): spec
        for batch in batches({spec.key for spec in specs})
        for spec in Spec.objects.filter(key__in=batch)
    }
    new, edited = [], []
    for spec in specs:
        before = held.pop((spec.key, spec.version), None)
        if before is None or before.content != spec.content:
            spec.pk = before.pk if before else None
            new.append(spec)
            edited += [before] if before else []
    gone = [spec for spec in held.values() if spec.sort == Sort.MAPPING]
    counts = len(new) - len(edited), len(edited), len(specs) - len(new), len(gone)
    receipt = Receipt(*counts, names_unknown(_names_in(new)), ignored_columns)
    if new or gone:
        _replace(edited + gone, new)
        audit(
            actor=actor,
            action="declared.load",
            subject=origin,
            summary=receipt.summary,
            saved=[str(spec) for spec in new[:AUDITED]],
            removed=[str(spec) for spec in gone[:AUDITED]],
        )
    return receipt


def _held(pk: int) -> Spec:
    """Read under the lock, since someone else may have changed it."""
    if spec := Spec.objects.filter(pk=pk).first():
        return spec
    raise NotFound("It has been removed.")


def _replace(old: Sequence[Spec], new: Sequence[Spec]) -> None:
    """Then works out afresh all that is declared of the datasets that either names."""
    names, still_named = _names_in([*old, *new]), _names_in(new)
    for batch in batches(spec.pk for spec in old):
        Spec.objects.filter(pk__in=batch).delete()
    others = {
        spec.pk: spec
        for batch in batches(name.id for name in names)
        for spec in Spec.objects.filter(
            active=True, pk__in=SpecField.objects.filter(dataset__in=batch).values("spec")
        )
    }
    active = [*others.values(), *(spec for spec in new if spec.active)]
    active.sort(key=lambda spec: (list(Sort).index(Sort(spec.sort)), spec.key, spec.version))
    catalog_note(_statements(names, active))
    Spec.objects.bulk_create(new)
    SpecField.objects.bulk_create(_index(new))
    _declare(names, [flow for spec in active for flow in spec.terms.flows()])
    datasets_hide_unused(names - still_named)
    graph_changed.send(Spec, written=[])


def _statements(names: Collection[Name], specs: Sequence[Spec]) -> Iterator[Statement]:
    said = defaultdict[Name, list[Party]](list)
    for party in (party for spec in specs for party in spec.terms.parties()):
        said[party.name].append(party)
    for name in names:
        facts = {
            "declared kind": next((each.kind for each in said[name] if each.kind), None),
            "declared owner": next((each.owner for each in said[name] if each.owner), None),
            "declared criticality": Criticality.highest(p.criticality for p in said[name]) or None,
        }
        yield Statement(Dataset, name, facts=facts)


def _index(specs: Sequence[Spec]) -> Iterator[SpecField]:
    ids = {name: name.id for name in _names_in(specs)}
    for spec in specs:
        named = {(p.name, f.casefold()) for p in spec.terms.parties() for f in p.fields or [""]}
        yield from (SpecField(spec_id=spec.pk, dataset_id=ids[n], field=f) for n, f in named)


def _declare(targets: Collection[Name], flows: Sequence[Flow]) -> None:
    """Flows that tell only part of the story also get a row with no derivation.

    Any column may then pass that way, unless a pipeline has described the rest.
    """
    alike = defaultdict(list)
    for flow in (flow for flow in flows if flow.target in targets):
        alike[flow.source, flow.target, flow.criticality].append(flow)
    rows = []
    for (source, target, criticality), group in alike.items():
        ends = {"source_id": source.id, "target_id": target.id, "evidence": Evidence.DECLARED}
        if derivation := Document.of(derivation_from(group)):
            rows.append(Declaration(**ends, criticality=criticality, derivation=derivation))
        if derivation is None or any(flow.partial for flow in group):
            rows.append(Declaration(**ends, criticality=criticality))
    for batch in batches(name.id for name in targets):
        Declaration.objects.filter(evidence=Evidence.DECLARED, target__in=batch).delete()
    documents_store(row.derivation for row in rows)
    Declaration.objects.bulk_create(rows)


def _names_in(specs: Sequence[Spec]) -> set[Name]:
    return {party.name for spec in specs for party in spec.terms.parties()}
