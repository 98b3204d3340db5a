"""An incident in outline: enough of each dataset to count, rank, search and draw them all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.owners import NearestOwner
from graphs.models import Team
from graphs.selectors.gaps import Gap
from triage.selectors.coverage import blind_spots_touching
from triage.selectors.doubts import delays_of, doubts_of
from triage.selectors.impact import Affected, Impact, Pausable, state_of
from triage.selectors.pauses import gate_habits


class Entry(NamedTuple):
    """Of one affected dataset. Its place is its rank."""

    place: int
    id: UUID
    name: str
    text: str
    """What a search looks through."""
    is_bad: bool
    is_marked: bool
    lasts: str
    is_outward: bool
    is_held: bool
    is_contained: bool
    is_pausable: bool
    team: str
    nearest: NearestOwner | None
    told: list[str]
    """The teams that are to hear of it. A blank name stands for nobody."""
    route: list[int]
    """The places between a bad dataset and this one."""

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        return state_of(self.lasts, is_marked=self.is_marked)


class Flow(NamedTuple):
    """Between two places."""

    source: int
    target: int
    certain: bool | None
    """As in `Impact.links`."""


class Outline:
    """Worked out afresh, and only as far as it is asked."""

    def __init__(self, impact: Impact) -> None:
        self.impact, self.incident, self.marking = impact, impact.incident, impact.marking

    @cached_property
    def entries(self) -> list[Entry]:
        return [self._entry(each) for each in self.impact.affected]

    @cached_property
    def flows(self) -> list[Flow]:
        """Those into the highest ranked first."""
        places = self._places
        links = ((places.get(a), places.get(b), how) for (a, b), how in self.impact.links.items())
        flows = (Flow(a, b, how) for a, b, how in links if a is not None and b is not None)
        return sorted(flows, key=lambda flow: (flow.target, flow.source))

    @cached_property
    def doubts(self) -> list[Gap]:
        return list(doubts_of(self.impact))

    @cached_property
    def blind_spots(self) -> list[UUID]:
        return blind_spots_touching(self.impact)

    @cached_property
    def ruled_out(self) -> list[UUID]:
        downstream = self.impact.downstream
        return [dataset.pk for dataset in downstream.ruled_out] if downstream.is_narrowed else []

    def shown(self, entries: Iterable[Entry]) -> list[Affected]:
        """In full."""
        return [self.impact.by_id[entry.id] for entry in entries]

    def previewed(self, entries: Iterable[Entry]) -> list[Pausable]:
        shown = self.shown(entries)
        habits = gate_habits(each.id for each in shown)
        return [Pausable(each, habits[each.id]) for each in shown]

    @property
    def gaps(self) -> list[Gap]:
        return [*delays_of(self.impact), *self.doubts]

    @property
    def preview(self) -> list[Entry]:
        """What pausing all would add."""
        return [entry for entry in self.entries if entry.is_pausable and not entry.is_held]

    @property
    def held(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_held]

    @property
    def by_team(self) -> dict[Team | None, list[Entry]]:
        """The source's team is first."""
        found = defaultdict(list)
        for entry in sorted(self.entries, key=lambda entry: not entry.is_bad):
            for team in entry.told:
                found[team].append(entry)
        return {self.impact.teams.get(team): theirs for team, theirs in found.items()}

    def entry_of(self, id_: UUID | None) -> Entry | None:
        return self.entries[self._places[id_]] if id_ and id_ in self._places else None

    def matching(self, q: str) -> Sequence[Entry]:
        found = self.entries
        for word in q.casefold().split():
            found = [entry for entry in found if word in entry.text]
        return found

    @cached_property
    def _places(self) -> dict[UUID, int]:
        return {each.id: place for place, each in enumerate(self.impact.affected)}

    def _entry(self, each: Affected) -> Entry:
        impact, places, team = self.impact, self._places, str(each.team or "")
        names = (part for dataset in each.profile.names for part in dataset.full_name)
        return Entry(
            place=places[each.id],
            id=each.id,
            name=str(each),
            text=" ".join([*names, team]).casefold(),
            is_bad=each.is_bad,
            is_marked=bool(each.suspects),
            lasts=each.lasts,
            is_outward=each.profile.is_outward,
            is_held=bool(each.held),
            is_contained=each.is_contained,
            is_pausable=impact.is_pausable(each),
            team=team,
            nearest=each.nearest,
            told=[str(told or "") for told in impact.told_of(each)],
            route=[places[id_] for id_ in impact.route(each) if id_ in places],
        )
