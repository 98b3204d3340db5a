"""Where declared lineage and today's observed graph agree, and where they do not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.agreement import Finding, Observed, Promise, Verdict
from graphs.analysis.columns import ANY, Hop
from graphs.analysis.reach import Link, reach
from graphs.analysis.specs import Sort
from graphs.analysis.versions import Node
from graphs.models import Dataset, Spec, SpecField
from graphs.selectors.hops import StoredHops
from graphs.selectors.profiles import Profile, profiles
from graphs.selectors.schemas import columns_in
from graphs.selectors.specs import groups_named
from graphs.selectors.today import Dependency, dependencies_at
from lineage_core.batches import batches
from lineage_core.wording import count


class Line(NamedTuple):
    """A finding, with its datasets."""

    verdict: str
    reason: str
    source: Dataset
    source_field: str
    target: Dataset
    target_field: str
    spec: int | None


@dataclass(frozen=True)
class Agreement:
    lines: list[Line]
    """Disagreements first, and then by how critical the target is."""

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(line.verdict for line in self.lines)

    @property
    def disagreements(self) -> list[Line]:
        return self.lines[: self.counts[Verdict.NOT_OBSERVED] + self.counts[Verdict.NOT_DECLARED]]

    def lines_with(self, verdict: str) -> list[Line]:
        return [line for line in self.lines if verdict in ("", line.verdict)]

    @property
    def summary(self) -> str:
        if not self.lines:
            return "There is no declared flow to compare with the record."
        unseen, untold, unchecked, agreed = (self.counts[verdict] for verdict in Verdict)
        rest = f"Runs confirm {count(agreed, 'declared flow')}"
        rest += f"; {unchecked:,} cannot be checked." if unchecked else "."
        if unchecked == len(self.lines):
            return f"{count(unchecked, 'declared flow')} cannot be checked against any run."
        if not self.disagreements:
            return f"No disagreement was found. {rest}"
        return (
            f"Declared and observed lineage disagree in {count(unseen + untold, 'place')}: "
            f"{unseen:,} declared but not observed, {untold:,} observed but not declared. {rest}"
        )


def agreement_of(*, system: str, entity: str) -> Agreement:
    return agreement(set(groups_named(system=system, entity=entity)) if system or entity else None)


def agreement_on(spec: Spec) -> Agreement:
    """Its own flows, and what it might have declared and does not."""
    subject = Dataset.objects.get(pk=spec.terms.subject.id).group_id
    field = spec.content.get("target_field", "").casefold()

    def is_its_gap(line: Line) -> bool:
        if spec.sort == Sort.CONTRACT:
            return line.source.pk == subject
        return line.target.pk == subject and field in ("", line.target_field.casefold())

    lines = agreement([subject]).lines if spec.active else []
    return Agreement([e for e in lines if (e.spec == spec.pk if e.spec else is_its_gap(e))])


def agreement(groups: Collection[UUID] | None = None) -> Agreement:
    """Of all that is active, or of the flows into and out of some datasets."""
    specs = list(_active(groups))
    names = {party.name for spec in specs for party in spec.terms.parties()}
    ids, found = {name.id: name for name in names}, Dataset.objects.values_list("pk", "group")
    group = {ids[pk]: of for batch in batches(ids) for pk, of in found.filter(pk__in=batch)}
    promises = [
        Promise(group[flow.source], group[flow.target], flow, spec.sort, spec.pk)
        for spec in specs
        for flow in spec.terms.flows()
    ]
    contracted = {group[spec.terms.subject] for spec in specs if spec.sort == Sort.CONTRACT}
    known = profiles(group.values())
    findings = {*_findings(promises, known), *_unlisted_readers(contracted, promises)}
    if groups is not None:
        findings = {each for each in findings if each.source in groups or each.target in groups}
    known |= profiles({end for f in findings for end in (f.source, f.target)} - known.keys())

    def order(found: Finding) -> tuple[object, ...]:
        source, target = known[found.source], known[found.target]
        ends = target.dataset.full_name, found.target_field, source.dataset.full_name
        return list(Verdict).index(found.verdict), target.rank, *ends, found[3], found.spec or 0

    lines = (
        Line(verdict, why, known[source].dataset, near, known[target].dataset, far, spec)
        for verdict, why, source, near, target, far, spec in sorted(findings, key=order)
    )
    return Agreement(list(lines))


def _active(groups: Collection[UUID] | None) -> Iterable[Spec]:
    """What is not declared of a dataset shows in the specs of its neighbours."""
    found = Spec.objects.filter(active=True)
    if groups is None:
        return found
    links = (each for up in (True, False) for each in _observed(groups, upstream=up))
    near = {*groups, *(end for each in links for end in each[:2])}
    named = SpecField.objects.values("spec")
    return {
        spec
        for batch in batches(near)
        for spec in found.filter(pk__in=named.filter(dataset__group__in=batch))
    }


def _findings(promises: Sequence[Promise], known: dict[UUID, Profile]) -> Iterator[Finding]:
    into = defaultdict(list)
    for promise in promises:
        into[promise.target].append(promise)
    written = {group for group in into if known[group].is_written}
    observed = Observed(_upstream_of(written), written, _schemas(known))
    yield from map(observed.check, promises)
    for target, told in into.items():
        # A contract says nothing of its consumers' other inputs.
        whole = any(promise.sort != Sort.CONTRACT for promise in told)
        for found in observed.undeclared(target, told):
            if whole or (found.source_field and found.source in {each.source for each in told}):
                yield found


def _unlisted_readers(contracted: set[UUID], promises: Sequence[Promise]) -> Iterator[Finding]:
    """A table on the way to a declared consumer is a reader too, and would break as well."""
    told = {promise[:2] for promise in promises}
    mapped = {promise.target for promise in promises if promise.sort != Sort.CONTRACT}
    reason = "Runs read this source, and its contract does not list the target."
    for source, target, *_ in _observed(contracted, upstream=False):
        if source != target and (source, target) not in told and target not in mapped:
            yield Finding(Verdict.NOT_DECLARED, reason, source, ANY, target, ANY)


def _upstream_of(targets: Collection[UUID]) -> list[Hop]:
    stored, hops = StoredHops(upstream=True), list[Hop]()

    def step(nodes: Sequence[Node]) -> list[Link[Node]]:
        found = _observed([node.dataset for node in nodes], upstream=True)
        level = list(stored.over({(each.link(upstream=True), each.derivation) for each in found}))
        hops.extend(hop for hop in level if hop.link.near != hop.link.far or hop.is_described)
        return [hop.link for hop in level]

    reach((Node(group, group) for group in targets), step)
    return hops


def _observed(groups: Iterable[UUID], *, upstream: bool) -> Iterator[Dependency]:
    nodes = [Node(group, group) for group in groups]
    found = dependencies_at(nodes, upstream=upstream, derivations=upstream)
    return (each for each in found if not each.declared)


def _schemas(known: dict[UUID, Profile]) -> dict[UUID, set[str]]:
    digests = {group: profile.schema_digest for group, profile in known.items()}
    columns = columns_in(filter(None, digests.values()))
    return {group: columns[digest] for group, digest in digests.items() if digest}
