"""An incident's stored marks and holds, gathered by dataset, for pages, messages and reports."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from graphs.analysis.owners import NearestOwner, Owners
from graphs.analysis.reach import Reach
from graphs.analysis.versions import Node
from graphs.models import Certainty, Dataset, ManualFlow, Mark, Team, Version
from graphs.selectors.flows import flows_into
from graphs.selectors.gaps import backlog
from graphs.selectors.lineage import Direction, Lineage, VersionRef, version_refs
from graphs.selectors.profiles import Profile, load_writers, profiles
from graphs.selectors.teams import teams
from lineage_core.batches import batches
from triage.models import Incident, Marking, Pause
from triage.selectors.downstream import Downstream
from triage.selectors.pauses import Held, State, fared


@dataclass(frozen=True)
class Suspect:
    mark: Mark
    dataset: Dataset
    """As its writer spelled it."""
    version: VersionRef | None

    def __str__(self) -> str:
        return f"{self.dataset}@{self.version.name}" if self.version else str(self.dataset)

    @property
    def order(self) -> tuple[object, ...]:
        at = [self.version.written_at] if self.version else []
        return self.mark.depth, self.dataset.full_name, at, self.mark.node


def state_of(lasts: str, *, is_marked: bool) -> str:
    return "suspect" if lasts else "replaced" if is_marked else "downstream"


def marks_of(incident: Incident) -> QuerySet[Mark]:
    """Nearest first."""
    # Joined, every version there is would be read for a large incident.
    at = Version.objects.filter(uid=OuterRef("version")).values("written_at")
    written = Subquery(at).asc(nulls_first=True)
    found = Mark.objects.filter(incident=incident.pk).select_related("dataset")
    return found.order_by("depth", "dataset__namespace", "dataset__name", written, "node")


def suspects_of(marks: Iterable[Mark]) -> list[Suspect]:
    wanted = list(marks)
    versions = version_refs(mark.node for mark in wanted if mark.version_id)
    return [Suspect(mark, mark.dataset, versions.get(mark.node)) for mark in wanted]


@dataclass
class Affected:
    """A dataset that is suspect, has been, or is downstream of one."""

    profile: Profile
    is_bad: bool
    suspects: list[Suspect]
    """The one that best explains it first."""
    last_good: VersionRef | None
    held: Held | None
    by_node: Mapping[UUID | None, Suspect]
    """Its suspects, and those on the way to them."""
    flows: list[ManualFlow]
    """The manual flows that bring it affected data."""
    team: Team | None = None
    nearest: NearestOwner | None = None
    """If it has no owner of its own."""

    def __str__(self) -> str:
        return str(self.profile)

    @property
    def id(self) -> UUID:
        return self.profile.dataset.pk

    @cached_property
    def lasts(self) -> str:
        return Certainty.strongest(suspect.mark.lasts for suspect in self.suspects)

    @property
    def certainty(self) -> str:
        return self.lasts or Certainty.strongest(s.mark.certainty for s in self.suspects)

    @property
    def columns(self) -> list[str]:
        """Those that are suspect. None: any may be."""
        marked = [suspect.mark.columns for suspect in self.suspects]
        return sorted(set().union(*marked)) if all(marked) else []

    @property
    def path(self) -> list[Suspect]:
        """From what was reported to the suspect that best explains it."""
        path = {suspect.mark.node: suspect for suspect in self.suspects[:1]}
        last = next(iter(self.suspects), None)
        while last and (last := self.by_node.get(last.mark.via)) and last.mark.node not in path:
            path[last.mark.node] = last
        return list(path.values())[::-1]

    @property
    def state(self) -> str:
        return state_of(self.lasts, is_marked=bool(self.suspects))

    @property
    def is_contained(self) -> bool:
        return bool(self.held and self.held.state.stops_it)

    @property
    def rank(self) -> tuple[object, ...]:
        """What is suspect now; then what leaves the pipelines; then the most critical."""
        urgency, inward = self.profile.rank
        doubt = self.certainty != Certainty.CERTAIN
        return (
            not self.lasts,
            not self.suspects,
            inward,
            urgency,
            doubt,
            self.profile.dataset.full_name,
        )


class Pausable(NamedTuple):
    affected: Affected
    outlook: State


class Impact:
    def __init__(self, incident: Incident) -> None:
        self.incident = incident
        # Read first, and in this order, so that marks are never older than these two say.
        self.backlog = backlog() if incident.is_open else []
        self.marking = Marking.objects.defer("links").get(incident=incident)
        self.downstream = Downstream(incident)

    @cached_property
    def suspects(self) -> list[Suspect]:
        """Nearest first."""
        return sorted(suspects_of(self._marks), key=lambda suspect: suspect.order)

    @cached_property
    def affected(self) -> list[Affected]:
        """Ranked."""
        marked = (suspect.dataset.group_id for suspect in self.suspects)
        held = (each.pause.dataset.group_id for each in self.held)
        ids = {*marked, *held, *self.bad, *(node.dataset for node in self._downstream.depth)}
        affected = [
            each
            for each in self._gathered(ids, self.suspects, self.held, among=ids)
            if not each.profile.dataset.incidental or each.suspects or each.held
        ]
        self._find_teams(affected)
        return sorted(affected, key=lambda each: each.rank)

    def only(
        self, ids: Collection[UUID], on_the_way: Iterable[UUID], *, among: Container[UUID]
    ) -> list[Affected]:
        """Some of those that are `among` the affected, less their teams, without the rest."""
        marks = (self._marks.filter(dataset__group__in=b) for b in batches({*ids, *on_the_way}))
        suspects = suspects_of(mark for batch in marks for mark in batch)
        held = fared(self._pauses.filter(dataset__group__in=ids))
        return self._gathered(ids, suspects, held, among=among)

    @cached_property
    def by_id(self) -> dict[UUID, Affected]:
        return {each.id: each for each in self.affected}

    def told_of(self, each: Affected) -> list[Team | None]:
        """There is something to hear if it is bad, marked or paused."""
        if not (each.is_bad or each.suspects or each.held) and self.marking.reached:
            return []
        copiers = (self.teams.get(flow.owner) for flow in each.flows)
        return list(dict.fromkeys([each.team, *copiers]))

    @cached_property
    def bad(self) -> set[UUID]:
        return set(self.downstream.reported)

    @cached_property
    def held(self) -> list[Held]:
        return fared(self._pauses)

    def is_pausable(self, each: Affected) -> bool:
        """Whether it is among those that `pauses.pausable` gives."""
        reached = Node(each.id, each.id) in self._downstream.depth
        return reached and not (each.is_bad or each.profile.dataset.incidental)

    @property
    def complete(self) -> bool:
        return self.marking.complete and self._downstream.complete

    @cached_property
    def links(self) -> dict[tuple[UUID, UUID], bool | None]:
        """True where suspect data certainly flowed, False where possibly, None where not yet."""
        links: dict[tuple[UUID, UUID], bool | None] = {
            (link.near.dataset, link.far.dataset): None for link in self._downstream.links
        }
        return links | {(UUID(a), UUID(b)): certain for a, b, certain in self.marking.links}

    def route(self, affected: Affected) -> list[UUID]:
        """The datasets between a bad one and this, through its marks or else in today's graph."""
        if affected.suspects:
            return list(dict.fromkeys(suspect.dataset.group_id for suspect in affected.path))
        first, *rest = (
            node.dataset for node in self._downstream.path(Node(affected.id, affected.id))
        )
        start = self.by_id.get(first)
        return [*(self.route(start) if start and start.suspects else [first]), *rest]

    @property
    def _marks(self) -> QuerySet[Mark]:
        return Mark.objects.filter(incident=self.incident.pk).select_related("dataset")

    @property
    def _pauses(self) -> QuerySet[Pause]:
        return self.incident.pauses.filter(resumed_at=None).select_related("dataset")

    @cached_property
    def _downstream(self) -> Reach[Node]:
        """What may yet be built on it. A closed incident shows only what was."""
        return self.downstream.reached if self.incident.is_open else Reach({}, [], set())

    @cached_property
    def teams(self) -> dict[str, Team]:
        return {team.name: team for team in teams().prefetch_related("destinations")}

    def _gathered(
        self,
        ids: Collection[UUID],
        suspects: Collection[Suspect],
        held: Iterable[Held],
        *,
        among: Container[UUID],
    ) -> list[Affected]:
        marked = defaultdict(list)
        for suspect in sorted(suspects, key=_best_first):
            marked[suspect.dataset.group_id].append(suspect)
        by_node: dict[UUID | None, Suspect] = {each.mark.node: each for each in suspects}
        pauses = {each.pause.dataset.group_id: each for each in held}
        good = {id_: uid for id_ in ids for s in marked[id_][:1] if (uid := s.mark.last_good_id)}
        known, versions, flows = profiles(ids), version_refs(good.values()), flows_into(ids)
        load_writers(known.values())
        return [
            Affected(
                profile=known[id_],
                is_bad=id_ in self.bad,
                suspects=marked[id_],
                last_good=versions[good[id_]] if id_ in good else None,
                held=pauses.get(id_),
                by_node=by_node,
                flows=[flow for flow in flows[id_] if flow.source.group_id in among],
            )
            for id_ in ids
            if id_ in known
        ]

    def _find_teams(self, affected: Iterable[Affected]) -> None:
        by_name, owners = self.teams, None
        for each in affected:
            if each.profile.owner:
                each.team = by_name.get(each.profile.owner.team)
                continue
            owners = owners or self._owners([other.profile for other in affected])
            each.nearest = owners.nearest(each.id)
            each.team = by_name.get(each.nearest["team"]) if each.nearest else None

    def _owners(self, known: list[Profile]) -> Owners[UUID]:
        """The nearest may be upstream of the fault."""
        above = Lineage.today_of(self.bad, Direction.UP)
        load_writers(others := [stop.profile for stop in above.stops])
        flows = [(link.far.dataset, link.near.dataset) for link in above.reached.links]
        owned = {p.dataset.pk: (p.owner.team, str(p)) for p in known + others if p.owner}
        return Owners(owned, [*flows, *self.links])


def _best_first(suspect: Suspect) -> tuple[object, ...]:
    return not suspect.mark.lasts, suspect.mark.certainty != Certainty.CERTAIN, suspect.order
