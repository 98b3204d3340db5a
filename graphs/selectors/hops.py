"""Gives a column walk its links between tables, each with the derivation at its end."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from graphs.analysis.columns import Hop
from graphs.analysis.names import Name
from graphs.analysis.reach import Link, Step
from graphs.analysis.versions import Evidence, Node
from graphs.models import Dataset
from graphs.selectors.derivations import derivations, digests_of
from graphs.selectors.today import dependencies_at
from lineage_core.batches import batches


class StoredHops:
    """Remembers what it has read, so make one for each question."""

    def __init__(self, *, upstream: bool) -> None:
        self._upstream = upstream
        self._names: dict[UUID, list[Name]] = defaultdict(list)

    def today(self, nodes: Sequence[Node]) -> Iterator[Hop]:
        """A flow that is described gains nothing from being declared without its columns.

        A manual flow is another way between the two, and what is described does not bind it.
        """
        found = set(dependencies_at(nodes, upstream=self._upstream, derivations=True))
        described = {e[:2] for e in found if e.derivation and e.evidence != Evidence.DECLARED}
        hops = self.over(
            (each.link(upstream=self._upstream), each.derivation)
            for each in found
            if each.derivation or each.is_manual or not (each.declared and each[:2] in described)
        )
        # A table that is described from elsewhere reads itself only to see what is new.
        return (
            hop
            for hop in hops
            if hop.link.near != hop.link.far or hop.is_described or not hop.derivation
        )

    def along(self, step: Step[Node], nodes: Sequence[Node]) -> Iterator[Hop]:
        """For a step over versions."""
        links = [(link, (link.near if self._upstream else link.far).id) for link in step(nodes)]
        digests = digests_of({version for _, version in links})
        return self.over((link, digests.get(version)) for link, version in links)

    def along_or_declared(self, step: Step[Node], nodes: Sequence[Node]) -> Iterator[Hop]:
        """Adds the column edges that are declared between the same two datasets, as possible."""
        declared = defaultdict(list)
        for hop in self.today(nodes):
            if hop.link.evidence == Evidence.DECLARED:
                declared[hop.link.near.dataset, hop.link.far.dataset].append(hop)
        for own in self.along(step, nodes):
            told = declared[own.link.near.dataset, own.link.far.dataset]
            is_told_whole = any(hop.derivation and not hop.derivation.only_adds for hop in told)
            is_observed = own.link.evidence != Evidence.DECLARED
            if is_observed or not is_told_whole:
                yield own
            link = own.link._replace(certain=False, evidence=Evidence.DECLARED)
            yield from (h._replace(link=link) for h in told if h.derivation or not is_observed)

    def over(self, links: Iterable[tuple[Link[Node], str | None]]) -> Iterator[Hop]:
        """Each link comes with the digest of its downstream end's derivation."""
        found = [
            (link, digest, (link.far if self._upstream else link.near).dataset)
            for link, digest in sorted(links, key=lambda told: told[1] or "")
        ]
        made = derivations(digest for _, digest, _ in found if digest)
        names = Dataset.objects.values_list("group", "namespace", "name").order_by("pk")
        for batch in batches({source for *_, source in found} - self._names.keys()):
            for group, *name in names.filter(group__in=batch):
                self._names[group].append(Name(*name))
        for link, digest, source in found:
            yield Hop(link, made[digest] if digest else None, self._names[source])
