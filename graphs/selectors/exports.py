"""A version and all that it was built from, in a form that can leave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from django.db.models import Count, Exists, OuterRef

from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name, id_for
from graphs.analysis.portable import Input, Portable
from graphs.analysis.reach import Reach
from graphs.analysis.versions import Node
from graphs.models import Dataset, Version
from graphs.selectors.derivations import derivations, digests_of
from graphs.selectors.lineage import Direction, Lineage
from graphs.selectors.versions import versions
from lineage_core.batches import batches


def with_upstream(version: Version) -> list[Portable]:
    """That version first, then the oldest first."""
    reached = Lineage.of_versions([version], Direction.UP).reached
    found = _versions(node.id for node in reached.depth if not node.is_unrecorded)
    start = found.pop(version.whole_id)
    others = sorted((v for v in found.values() if not v.is_copy), key=_age)
    export = _Export([start, *others], reached)
    return [export.portable(each) for each in export.versions.values()]


class _Export:
    """Aliases stay behind, so each dataset goes by one name: its newest writer's."""

    def __init__(self, versions: list[Version], reached: Reach[Node]) -> None:
        self.versions = {version.uid: version for version in versions}
        self._cut_short = {node.id for node in reached.unfinished}
        self._sources = defaultdict[UUID, set[Node]](set)
        for link in reached.links:
            self._sources[link.near.id].add(Node(link.far.dataset, link.far.id))
        self._digests = digests_of(self.versions)
        self._derivations = derivations(self._digests.values())
        self._groups, self._names = dict[Name, UUID](), dict[UUID, Name]()
        for batch in batches({node.dataset for node in reached.depth}):
            members = Dataset.objects.filter(group__in=batch)
            for pk, group, *name in members.values_list("pk", "group", "namespace", "name"):
                self._groups[Name(*name)] = group
                if pk == group:
                    self._names[group] = Name(*name)
        self._names |= {v.dataset.group_id: v.dataset.full_name for v in [*versions, versions[0]]}
        self._called, taken = dict[UUID, Input](), set[Input]()
        for version in versions:
            # A name that was reused could not say which of its versions was read.
            word = version.run.uid if vars(version)["has_namesakes"] else version.name
            called = Input(self._names[version.dataset.group_id], word)
            if called in taken:  # One run wrote it under two aliases.
                called = called._replace(version=str(version.uid))
            self._called[version.uid] = called
            taken.add(called)

    def portable(self, version: Version) -> Portable:
        derivation, run = self._derivation(version), version.run
        began = run.started_at
        inputs = list(dict.fromkeys(self._inputs(version)))
        unread = set(derivation.inputs if derivation else ()) - {each.dataset for each in inputs}
        return Portable(
            *self._called[version.uid],
            version.written_at,
            derivation,
            inputs + [Input(name) for name in sorted(unread)],
            version.schema.content if version.schema else (),
            run.sql.content if run.sql and derivation else "",  # Else an import might derive one.
            version.status,
            partial=run.lineage_is_partial or version.uid in self._cut_short,
            started_at=began if began and began < version.written_at else None,
            job=run.job.full_name,
            run=_run_id(version),
        )

    def _inputs(self, version: Version) -> Iterator[Input]:
        """A stage's copy of what it read stands for the versions that it copied."""
        read, unrecorded, copies = list[Version](), set[UUID](), [version.uid]
        for copy in copies:
            for node in self._sources[copy]:
                if node.id in self.versions:
                    read.append(self.versions[node.id])
                elif not self._sources[node.id]:
                    unrecorded.add(node.dataset)
                elif node.id not in copies:
                    copies.append(node.id)
        yield from sorted(Input(self._names[group]) for group in unrecorded)
        yield from (self._called[each.uid] for each in sorted(read, key=_age))

    def _derivation(self, version: Version) -> Derivation | None:
        if (found := self._derivations.get(self._digests.get(version.uid, ""))) is None:
            return None
        names = {n: self._names[self._groups[n]] if n in self._groups else n for n in found.inputs}
        if all(old == new for old, new in names.items()):
            return found
        edges = (edge._replace(source=names[edge.source]) for edge in found.edges)
        return Derivation.of(edges, found.columns, found.undescribed)


def _versions(uids: Iterable[UUID]) -> dict[UUID, Version]:
    same = Version.objects.writes().filter(dataset__group=OuterRef("dataset__group"))
    namesakes = same.filter(name=OuterRef("name")).exclude(pk=OuterRef("pk"))
    found = (
        versions()
        .prefetch_related("schema", "run__sql")
        .annotate(beside=Count("run__outputs"), has_namesakes=Exists(namesakes))
    )
    return {v.uid: v for batch in batches(set(uids)) for v in found.filter(uid__in=batch)}


def _age(version: Version) -> tuple[object, ...]:
    return version.written_at, version.dataset.full_name, version.name, version.uid


def _run_id(version: Version) -> str:
    """Each version leaves as a run of its own, and the spec wants a UUID."""
    uid = version.run.uid
    try:
        is_fit = version.from_events and vars(version)["beside"] == 1 and str(UUID(uid)) == uid
    except ValueError:
        is_fit = False
    return uid if is_fit else str(id_for("export", str(version.uid)))
