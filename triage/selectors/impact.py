"""An incident's stored marks and holds, gathered by dataset, for pages, messages and reports."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.owners import NearestOwner, Owners
from graphs.analysis.reach import Reach
from graphs.analysis.versions import Node
from graphs.models import Certainty, Dataset, ManualFlow, Mark, Team
from graphs.selectors.flows import flows_into
from graphs.selectors.lineage import Direction, Lineage, VersionRef, version_refs
from graphs.selectors.profiles import Profile, load_writers, profiles
from graphs.selectors.teams import teams
from triage.models import Incident, Marking
from triage.selectors.downstream import Downstream
from triage.selectors.holds import Held, State, fared, gate_habits, pausable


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


@dataclass
class Affected:
    """A dataset that is suspect, has been, or is downstream of one."""

    profile: Profile
    is_bad: bool
    suspects: list[Suspect]
    """The one that best explains it first."""
    last_good: VersionRef | None
    held: Held | None
    team: Team | None = None
    nearest: NearestOwner | None = None
    """If it has no owner of its own."""
    flows: list[ManualFlow] = field(default_factory=list)
    """The manual flows that bring it affected data."""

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
    def state(self) -> str:
        return "suspect" if self.lasts else "replaced" if self.suspects else "downstream"

    @property
    def is_contained(self) -> bool:
        return bool(self.held and self.held.state.holds)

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
        # Read first, so that marks are never older than it says.
        self.marking = Marking.objects.get(incident=incident)
        self.downstream = Downstream(incident)

    @cached_property
    def suspects(self) -> list[Suspect]:
        """Nearest first."""
        marks = list(Mark.objects.filter(incident=self.incident.pk).select_related("dataset"))
        versions = version_refs(mark.node for mark in marks if mark.version_id)
        found = (Suspect(mark, mark.dataset, versions.get(mark.node)) for mark in marks)
        return sorted(found, key=lambda suspect: suspect.order)

    @cached_property
    def affected(self) -> list[Affected]:
        """Ranked."""
        marked, held = defaultdict(list), {h.hold.dataset.group_id: h for h in self.held}
        for suspect in sorted(self.suspects, key=_best_first):
            marked[suspect.dataset.group_id].append(suspect)
        reached = {node.dataset for node in self._downstream.depth}
        known = profiles({*marked, *held, *self.bad, *reached})
        load_writers(known.values())
        good = {id_: uid for id_, (first, *_) in marked.items() if (uid := first.mark.last_good_id)}
        versions = version_refs(good.values())
        last_good = {id_: versions[uid] for id_, uid in good.items()}
        affected = [
            Affected(profile, id_ in self.bad, marked[id_], last_good.get(id_), held.get(id_))
            for id_, profile in known.items()
            if not profile.dataset.incidental or marked[id_] or id_ in held
        ]
        self._find_teams(affected)
        flows = flows_into(known)
        for each in affected:
            each.flows = [flow for flow in flows[each.id] if flow.source.group_id in known]
        return sorted(affected, key=lambda each: each.rank)

    @cached_property
    def by_id(self) -> dict[UUID, Affected]:
        return {each.id: each for each in self.affected}

    @cached_property
    def by_team(self) -> dict[Team | None, list[Affected]]:
        """Those with something to hear: it is bad, marked or paused. The source's team is first."""
        found = defaultdict(list)
        for each in sorted(self.affected, key=lambda each: not each.is_bad):
            if each.is_bad or each.suspects or each.held or not self.marking.reached:
                copiers = (self._teams.get(flow.owner) for flow in each.flows)
                for team in dict.fromkeys([each.team, *copiers]):
                    found[team].append(each)
        return found

    @cached_property
    def bad(self) -> set[UUID]:
        return set(self.downstream.reported)

    @cached_property
    def held(self) -> list[Held]:
        return fared(self.incident.holds.filter(resumed_at=None).select_related("dataset"))

    @property
    def lasting(self) -> list[Affected]:
        return [each for each in self.affected if each.lasts]

    @cached_property
    def preview(self) -> list[Pausable]:
        """What pausing all would add."""
        wanted = {dataset.group_id for dataset in pausable(self.downstream)}
        habits = gate_habits(wanted)
        free = (each for each in self.affected if each.id in wanted and not each.held)
        return [Pausable(each, habits[each.id]) for each in free]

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

    def via(self, suspect: Suspect) -> Suspect | None:
        return self._by_node.get(suspect.mark.via)

    def path(self, suspect: Suspect) -> list[Suspect]:
        """From what was reported to this one."""
        path = {suspect.mark.node: suspect}
        while (via := self.via(suspect)) and via.mark.node not in path:
            suspect = path[via.mark.node] = via
        return list(path.values())[::-1]

    def route(self, affected: Affected) -> list[UUID]:
        """The datasets between a bad one and this, through its marks or else in today's graph."""
        if affected.suspects:
            return list(dict.fromkeys(s.dataset.group_id for s in self.path(affected.suspects[0])))
        first, *rest = (
            node.dataset for node in self._downstream.path(Node(affected.id, affected.id))
        )
        start = self.by_id.get(first)
        return [*(self.route(start) if start and start.suspects else [first]), *rest]

    @cached_property
    def _by_node(self) -> dict[UUID | None, Suspect]:
        return {suspect.mark.node: suspect for suspect in self.suspects}

    @cached_property
    def _downstream(self) -> Reach[Node]:
        """What may yet be built on it. A closed incident shows only what was."""
        return self.downstream.reached if self.incident.is_open else Reach({}, [], set())

    @cached_property
    def _teams(self) -> dict[str, Team]:
        return {team.name: team for team in teams().prefetch_related("destinations")}

    def _find_teams(self, affected: Iterable[Affected]) -> None:
        by_name, owners = self._teams, None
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


def _best_first(suspect: Suspect) -> tuple[bool, bool]:
    return not suspect.mark.lasts, suspect.mark.certainty != Certainty.CERTAIN
