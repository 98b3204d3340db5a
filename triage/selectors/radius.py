"""An incident's blast radius, walked afresh. The worker stores what this finds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from graphs.analysis.columns import ANY, ColumnWalk
from graphs.analysis.reach import Link, along, reach
from graphs.analysis.spread import Spread
from graphs.analysis.timeline import NEVER
from graphs.analysis.versions import Evidence, Node, VersionGraph
from graphs.models import Certainty, Dataset, Declaration, Mark, Version
from graphs.selectors.declared import DeclaredHistory
from graphs.selectors.hops import StoredHops
from graphs.selectors.lineage import certainty
from lineage_core.batches import among
from lineage_core.progress import Progress
from lineage_core.wording import count
from triage.models import Incident
from triage.selectors.causes import Start, causes_of, repairs_in, starts_of

REPORTED, BY_HAND = "reported", "by_hand"
_LINKS_ALIKE = 32


class Written(NamedTuple):
    dataset: UUID
    run: int
    job: UUID
    interval_start: datetime | None
    interval_end: datetime | None
    at: datetime
    partitions: list[dict[str, str]]


class Radius:
    def __init__(self, incident: Incident, progress: Progress) -> None:
        self.incident, self.walked_at = incident, timezone.now()
        history, repaired = DeclaredHistory(Declaration.objects.all()), repairs_in(incident)
        self.spread = Spread(VersionGraph(history), history.declared_from, repaired)
        self.causes = list(causes_of(incident))
        self.starts = starts_of(self.causes, repaired)
        self._cleared = {
            version or group
            for version, group in incident.clearances.values_list(
                "version__whole", "dataset__group"
            )
        }
        self._last_good: dict[UUID, UUID | None] = {}
        self._progress, self._seen = progress, 0
        starts = [start for start in self.starts if start.node.id not in self._cleared]
        self._walk = self._by_column(starts) if any(c.columns for c in self.causes) else None
        self.reached = (
            self._walk.tables if self._walk else reach((s.node for s in starts), self._thinned)
        )

    @cached_property
    def nodes(self) -> dict[UUID, list[Node]]:
        """By id, the best explained first. dbt's test outputs count only if they are read."""
        reached = self.reached
        found = Dataset.objects.filter(pk__in=among({node.dataset for node in reached.depth}))
        incidental = set(found.filter(incidental=True).values_list("pk", flat=True))
        ends = reached.ends if incidental else ()
        left_out = {node for node in ends if node.dataset in incidental and reached.depth[node]}
        nodes = defaultdict(list)
        for node in sorted(reached.depth, key=lambda node: node not in self._certain):
            if node not in left_out:
                nodes[node.id].append(node)
        return nodes

    @cached_property
    def versions(self) -> dict[UUID, Written]:
        of_run = "run", "run__job", "run__interval_start", "run__interval_end", "run__at"
        rows = Version.objects.values_list("uid", "dataset", *of_run, "partitions")
        return {uid: Written(*facts) for uid, *facts in rows.filter(uid__in=among(self.nodes))}

    @cached_property
    def bad(self) -> set[UUID]:
        """In its datasets: what any incident doubts, and what may since have read anything."""
        others, found = Mark.objects.upheld().exclude(incident=self.incident.pk), {*self.nodes}
        onset = min((start.at for start in self.starts), default=NEVER)
        blind = Version.objects.filter(run__lineage_is_partial=True, written_at__gt=onset)
        own = Q(dataset__group__in=among(self.datasets))
        found.update(others.filter(own).values_list("node", flat=True))
        found.update(blind.filter(own).values_list("uid", flat=True))
        return found

    @cached_property
    def datasets(self) -> set[UUID]:
        return {nodes[0].dataset for nodes in self.nodes.values()}

    @cached_property
    def links(self) -> list[Link[Node]]:
        return [link for link in self.reached.links if link.far.id in self.nodes]

    @cached_property
    def marks(self) -> list[Mark]:
        reported = {start.node.id for start in self.starts if not start.cause.by_hand}
        marks = []
        for id_, (node, *_) in self.nodes.items():
            link = self.reached.arrivals.get(node)
            marks.append(
                Mark(
                    incident=self.incident.pk,
                    node=id_,
                    dataset_id=self._spellings.get(id_, node.dataset),
                    version_id=None if node.is_unrecorded else id_,
                    certainty=certainty(node in self._certain),
                    depth=self.reached.depth[node],
                    via=link.near.id if link else None,
                    evidence=link.evidence if link else REPORTED if id_ in reported else BY_HAND,
                    columns=self._columns(id_),
                    lasts=self.lasts(id_),
                    last_good_id=self.last_good(node.dataset),
                )
            )
        return marks

    def last_good(self, dataset: UUID) -> UUID | None:
        """Beyond the limit of a walk, nothing is known to be good."""
        if dataset not in self._last_good and self.reached.complete:
            self._last_good[dataset] = self.spread.last_good(dataset, self.bad)
        return self._last_good.get(dataset)

    def lasts(self, id_: UUID) -> str:
        if not self.reached.unfinished.isdisjoint(self.nodes[id_]):
            return self._lasts(id_) or Certainty.POSSIBLE
        return self._lasts(id_)

    def _lasts(self, id_: UUID) -> str:
        met = ((self._meets(node), node) for node in self.nodes[id_])
        return Certainty.strongest(
            certainty(surely and node in self._certain)
            for surely, node in met
            if surely is not None
        )

    def still_there(self, mark: Mark) -> bool:
        """Whether a reader could meet it, even if this walk did not reach it."""
        if mark.node in self.nodes:
            return bool(self.lasts(mark.node))
        return bool(mark.lasts) and self._meets(Node(mark.dataset.group_id, mark.node)) is not None

    @cached_property
    def _spellings(self) -> dict[UUID, UUID]:
        """By version, the alias under which it was written. Most datasets have no other name."""
        aliases = Dataset.objects.filter(group__in=among(self.datasets)).exclude(group=F("pk"))
        return dict(Version.objects.filter(dataset__in=aliases).values_list("uid", "dataset"))

    @cached_property
    def _certain(self) -> set[Node]:
        """Some starts are in doubt: a run that failed may have written nothing."""
        sure = {s.node for s in self.starts if s.certain and s.node in self.reached.depth}
        if sure == {node for node, depth in self.reached.depth.items() if not depth}:
            return set(self.reached.certain.depth)
        return set(reach(sure, along(link for link in self.reached.links if link.certain)).depth)

    def _meets(self, node: Node) -> bool | None:
        return node.id in self._standing_copies or self.spread.lasts(node)

    @cached_property
    def _standing_copies(self) -> set[UUID]:
        """A bad copy speaks for its dataset until its stage takes another."""
        newer = Version.objects.filter(
            is_copy=True, run__job=OuterRef("run__job"), written_at__gt=OuterRef("written_at")
        )
        bad = Version.objects.filter(
            is_copy=True,
            uid__in=[s.node.id for s in self.starts if s.cause.kind != s.cause.Kind.WINDOW],
        )
        return set(bad.exclude(Exists(newer)).values_list("uid", flat=True))

    @cached_property
    def _kept(self) -> set[UUID] | None:
        """A closed incident's marks no longer follow the graph. They only age."""
        if self.incident.is_open:
            return None
        return set(Mark.objects.filter(incident=self.incident.pk).values_list("node", flat=True))

    def _step(self, nodes: Sequence[Node]) -> Iterator[Link[Node]]:
        self._seen += len(nodes)
        so_far = f"Marking {self.incident}: {count(self._seen, 'version')} so far"
        self._progress(so_far, 0.8 * (1 - len(nodes) / self._seen))
        for link in self.spread.step(nodes):
            far = link.far.id
            if far not in self._cleared and (self._kept is None or far in self._kept):
                yield link

    def _thinned(self, nodes: Sequence[Node]) -> Iterator[Link[Node]]:
        """Each reader of a table of appends reads all before it. A few links explain as much."""
        alike = Counter[tuple[Node, UUID, bool]]()
        for link in self._step(nodes):
            alike[which := (link.far, link.near.dataset, link.certain)] += 1
            if alike[which] <= _LINKS_ALIKE or link.evidence == Evidence.RUN_FOLDER:
                yield link

    def _by_column(self, starts: Sequence[Start]) -> ColumnWalk:
        """Links that are alike may carry different columns, so none is left out."""
        columns = ((start.node, name) for start in starts for name in start.cause.columns or [ANY])
        hops = partial(StoredHops(upstream=False).along_or_declared, self._step)
        return ColumnWalk(columns, hops, upstream=False)

    def _columns(self, id_: UUID) -> list[str]:
        if not (walk := self._walk):
            return []
        names = {walk.name(column) for node in self.nodes[id_] for column in walk.by_table[node]}
        return [] if ANY in names else sorted(names)
